"""Ridge regression with a Gaussian kernel, on whitened rows."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..feature._arrays import Array
from ._examples import Examples
from ._workers import Workers

#: The most changed copies that become centres. Each centre costs time in every prediction.
_COPY_CENTERS = 1000
#: A further penalty on those centres, so that the images' own explain all that they can.
_COPY_PENALTY = 0.03
#: Rows whose kernel is held at a time.
_CHUNK = 2048


class Ridge(NamedTuple):
    """A fitted regression. See the attributes of `WhitenedKernelClassifier`."""

    mean: Array
    projection: Array
    centers: Array
    weights: Array
    priors: Array

    def whitened(self, rows: Array) -> Array:
        """Return the rows in the space of the centres."""
        centred = (rows - self.mean).astype(self.projection.dtype, copy=False)
        return (centred @ self.projection).astype(float, copy=False)

    def scores(self, rows: Array, workers: Workers) -> tuple[Array, Array]:
        """Return each row's score for each class, and its kernel with the nearest centre."""

        def block(part: slice) -> tuple[Array, Array]:
            kernel = _gaussian(self.whitened(rows[part]), self.centers)
            return kernel @ self.weights + self.priors, kernel.max(axis=1)

        scores, nearest = zip(*workers.blocks(block, len(rows), 128), strict=True)
        return np.concatenate(scores), np.concatenate(nearest)


def fit_ridge(
    examples: Examples,
    shares: Array,
    whitening: tuple[Array, Array],
    alpha: float,
    max_centers: int,
    workers: Workers,
) -> Ridge:
    """Regress the classes' indicators on the rows, with each class weighted by its share."""
    (mean, projection), examples = whitening, examples.weighted(shares)
    points = np.vstack(
        workers.blocks(lambda part: (examples[part].rows - mean) @ projection, len(examples))
    )
    order = np.lexsort((examples.turns, ~examples.is_original))
    originals = int(examples.is_original.sum())
    own, copies = order[:originals][:max_centers], order[originals:][:_COPY_CENTERS]
    chosen = np.concatenate([own, copies])
    centers = points[chosen]

    def kernel_of(points: Array) -> Array:
        kernel = np.empty((len(points), len(centers)))
        workers.blocks(
            lambda part: _gaussian(points[part], centers, kernel[part]), len(points), 128
        )
        return kernel

    def wanted(part: Examples) -> Array:
        return (part.targets[:, None] == np.arange(len(shares))) - shares

    system = kernel_of(centers)
    diagonal = np.einsum("ii->i", system)
    if len(chosen) == len(examples):
        right = wanted(examples[chosen])
        diagonal += alpha / examples.weights[chosen]
    else:
        # The same regression on all rows, within the span of the centres (Nyström's method).
        right = np.zeros((len(chosen), len(shares)))
        system *= alpha
        for start in range(0, len(examples), _CHUNK):
            chunk = examples[start : start + _CHUNK]
            kernel, roots = kernel_of(points[start : start + _CHUNK]), np.sqrt(chunk.weights)
            kernel *= roots[:, None]
            _add_products(system, right, kernel, wanted(chunk) * roots[:, None], workers)
        # Equal centres would make the system singular.
        diagonal += 1e-12 * diagonal.sum()
        diagonal[len(own) :] += _COPY_PENALTY
    lower = workers.run(np.linalg.cholesky, system)
    weights = linalg.cho_solve((lower.T, False), right, check_finite=False)
    return Ridge(mean, projection, centers, weights, shares)


def _add_products(
    system: Array, right: Array, kernel: Array, wanted: Array, workers: Workers
) -> None:
    """Add rows to the normal equations. Only the lower triangle of `system` is kept right."""

    def panel(part: slice) -> None:
        system[part, : part.stop] += kernel[:, part].T @ kernel[:, : part.stop]
        right[part] += kernel[:, part].T @ wanted

    workers.blocks(panel, len(system), 256)


def _gaussian(points: Array, centers: Array, out: Array | None = None) -> Array:
    exponents = np.matmul(2 * points, centers.T, out)
    exponents -= np.einsum("ij,ij->i", points, points)[:, None]
    exponents -= np.einsum("ij,ij->i", centers, centers)
    return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)
