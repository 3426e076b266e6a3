"""The directions in which classes differ most, relative to how their own members vary."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ..._io._arrays import Array
from ..._io._workers import Workers
from ._examples import Examples

#: Rows with more features than this are first reduced to one coordinate for each image, but to no
#: fewer than this many and no more than twice as many.
WIDEST = 1536


def whitening(
    examples: Examples, shares: Array, count: int, emphasis: float
) -> tuple[Array, Array]:
    """Return the mean, and a projection on at most `count` directions of total variance 1.

    A direction that tells classes apart is stretched by its variance to the power of `emphasis`.
    """
    examples = examples.thinned()
    targets, weights = examples.targets, examples.weighted(shares).weights / len(examples)
    rows = examples.rows.astype(float, copy=False)
    is_constant = (rows == rows[0]).all()
    mean = weights @ rows
    if is_constant:
        return mean, np.zeros((len(mean), 1))
    rows -= mean
    basis = None
    if rows.shape[1] > 2 * len(rows):
        basis = rows.T @ _orthonormal_mixtures(rows @ rows.T)
        rows = rows @ basis
    members = sparse.csr_array((weights, (targets, np.arange(len(targets)))))
    class_weights = members.sum(axis=1)[:, None]
    class_means = members @ rows / class_weights
    rows -= class_means[targets]
    rows *= np.sqrt(weights)[:, None]
    within = rows.T @ rows
    total = within + class_means.T @ (class_weights * class_means)
    # Regularise by adding one row's worth of variance in every direction, since a few rows say
    # little about most directions. A copy counts as half a row of evidence.
    evidence = (len(examples) + examples.is_original.sum()) / 2
    within.flat[:: len(within) + 1] += (np.trace(within) + 1e-3 * np.trace(total)) / evidence
    span = _likely_span(rows, within, class_means, count)
    # SciPy could solve this generalised eigenproblem in one call, but would block Ctrl-C meanwhile.
    sphering = np.linalg.solve(np.linalg.cholesky(span.T @ within @ span), span.T)
    variances, directions = np.linalg.eigh(sphering @ total @ sphering.T)
    kept = np.flatnonzero(variances > 1e-10 * variances[-1])[-count:]
    stretch = np.maximum(variances[kept], 1) ** emphasis
    stretch /= np.sqrt(variances[kept] @ stretch**2)
    projection = sphering.T @ (directions[:, kept] * stretch)
    return mean, projection if basis is None else basis @ projection


def _likely_span(residuals: Array, within: Array, class_means: Array, count: int) -> Array:
    """Return an orthonormal basis of a small space that nearly holds the leading directions.

    The space is spanned by Fisher's discriminants and the directions of greatest variation within
    classes. Searching only there is five times as fast.
    """
    width = len(within)
    if 2 * (len(class_means) + count) > width:
        return np.eye(width)
    greatest = residuals.T @ np.random.default_rng(0).normal(size=(len(residuals), count + 32))
    greatest = within @ np.linalg.qr(greatest).Q
    # The means are centred, so the first follows from the others.
    discriminants = np.linalg.solve(within, class_means[1:].T)
    return np.linalg.qr(np.hstack([discriminants, greatest])).Q


def narrowed(examples: Examples, workers: Workers) -> tuple[Examples, Array, Array]:
    """Express wide rows in the span of a sample of them.

    Returns the examples, a mean and a basis. A row's coordinates are ``(row - mean) @ basis``.
    """
    size = np.clip(examples.is_original.sum(), WIDEST, 2 * WIDEST)
    sample = examples.sample(int(size)).rows.astype(float, copy=False)
    mean = sample.mean(axis=0)
    sample -= mean
    gram = np.vstack(workers.blocks(lambda part: sample[part] @ sample.T, len(sample), 128))
    mixtures = workers.run(_orthonormal_mixtures, gram)
    basis = np.empty((len(mean), mixtures.shape[1]))
    workers.blocks(lambda part: np.matmul(sample.T[part], mixtures, basis[part]), len(mean))
    matrix = examples.matrix
    coordinates = workers.blocks(lambda part: (matrix[part] - mean) @ basis, len(matrix), 128)
    return replace(examples, matrix=np.vstack(coordinates)), mean, basis


def _orthonormal_mixtures(gram: Array) -> Array:
    """From the rows' inner products, return weights that mix them into an orthonormal basis."""
    energies, vectors = np.linalg.eigh(gram)
    kept = energies > 1e-10 * energies[-1]
    return vectors[:, kept] / np.sqrt(energies[kept]) if kept.any() else vectors[:, :1]
