"""Ridge regression with a Gaussian kernel, on whitened rows."""

from typing import NamedTuple

import numpy as np

from ..._io._arrays import Array
from ..._io._workers import Workers
from . import _cholesky
from ._examples import Examples

#: This many changed copies become centres, or a quarter of the images that do, if that is more.
_COPY_CENTERS = 1000
#: An extra penalty on centres that are changed copies, so that the fit prefers original images.
_COPY_PENALTY = 0.03
#: The number of rows whose kernel values are held in memory at once.
_CHUNK = 2048
#: A system with more centres than this is solved in float32 if it can be, at twice the speed.
_LARGE = 3000
#: Solving in float32 needs at least this penalty on the diagonal, to outweigh rounding errors.
_LEAST_SINGLE_PENALTY = 0.002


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
    mean, projection = whitening
    order = np.lexsort((examples.turns, ~examples.is_original))
    images = int(examples.is_original.sum())
    own = min(images, max_centers)
    # Few copies become centres, since each centre costs time in every prediction.
    copies = order[images:][: max(_COPY_CENTERS, own // 4)]
    chosen = np.concatenate([order[:own], copies])
    if own == images and len(chosen) > _LARGE:
        # With so many images, the other copies would add much time and little else.
        examples, chosen = examples[chosen], np.arange(len(chosen))
    examples = examples.weighted(shares)
    points = np.vstack(
        workers.blocks(lambda part: (examples[part].rows - mean) @ projection, len(examples))
    )
    centers = points[chosen]
    if len(chosen) == len(examples):
        system, right = _exact_equations(examples[chosen], centers, shares, alpha, workers)
    else:
        system, right = _nystrom_equations(examples, points, centers, shares, alpha, workers)
        np.einsum("ii->i", system)[own:] += _COPY_PENALTY
    return Ridge(mean, projection, centers, _cholesky.solve(system, right, workers), shares)


def _wanted(examples: Examples, shares: Array) -> Array:
    return (examples.targets[:, None] == np.arange(len(shares))) - shares


def _exact_equations(
    examples: Examples, points: Array, shares: Array, alpha: float, workers: Workers
) -> tuple[Array, Array]:
    """Return both sides of the equations for the weights, where every row is a centre."""
    penalties = alpha / examples.weights
    if len(points) > _LARGE and alpha >= _LEAST_SINGLE_PENALTY:
        points, penalties = points.astype(np.float32), penalties.clip(_LEAST_SINGLE_PENALTY)
    system = _lower_kernel(points, workers)
    np.einsum("ii->i", system)[:] += penalties
    return system, _wanted(examples, shares)


def _nystrom_equations(
    examples: Examples, points: Array, centers: Array, shares: Array, alpha: float, workers: Workers
) -> tuple[Array, Array]:
    """Return the equations for a regression on all rows with fewer centres (Nyström's method)."""
    system, right = _lower_kernel(centers, workers), np.zeros((len(centers), len(shares)))
    system *= alpha
    buffer = np.empty((min(_CHUNK, len(points)), len(centers)))

    def add(chunk: slice) -> None:
        roots = np.sqrt(examples.weights[chunk])[:, None]
        kernel, wanted = buffer[: len(roots)], _wanted(examples[chunk], shares) * roots

        def fill(part: slice) -> None:
            _gaussian(points[chunk][part], centers, kernel[part])[:] *= roots[part]

        def multiply(part: slice) -> None:
            system[part, : part.stop] += kernel[:, part].T @ kernel[:, : part.stop]
            right[part] += kernel[:, part].T @ wanted

        workers.blocks(fill, len(kernel), 256)
        workers.blocks(multiply, len(centers), 256)

    for start in range(0, len(points), _CHUNK):
        add(slice(start, start + _CHUNK))
    # Equal centres would make the system singular.
    np.einsum("ii->i", system)[:] += 1e-12 * np.trace(system)
    return system, right


def _lower_kernel(points: Array, workers: Workers) -> Array:
    """Return the kernel between the points. Only its lower triangle is complete."""
    kernel = np.zeros((len(points), len(points)), points.dtype)

    def fill(part: slice) -> None:
        kernel[part, : part.stop] = _gaussian(points[part], points[: part.stop])

    workers.blocks(fill, len(points), 256)
    return kernel


def _gaussian(points: Array, centers: Array, out: Array | None = None) -> Array:
    exponents = np.matmul(2 * points, centers.T, out)
    exponents -= np.vecdot(points, points)[:, None]
    exponents -= np.vecdot(centers, centers)
    # The floor keeps products of kernels out of float32's subnormal numbers, which are slow.
    return np.exp(exponents.clip(-30, 0, out=exponents), out=exponents)
