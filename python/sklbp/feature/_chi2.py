"""Chi-square distances between histograms."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks, _core
from .._io import _arrays
from .._io._arrays import Array


def chi2_distances(
    X: ArrayLike, Y: ArrayLike | None = None, *, workers: int | None = None
) -> Array:
    """Compute the chi-square distance from each row of `X` to each row of `Y`.

    The distance is ``sum((a - b) ** 2 / (a + b))``, with 0/0 = 0. It is symmetric.

    Parameters
    ----------
    X : (n, bins) array_like
        Histograms, with finite, non-negative values.
    Y : (m, bins) array_like, optional
        More histograms: `X` by default.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.

    Returns
    -------
    (n, m) ndarray
        The distances: float32 if both inputs are, or else float64.

    Examples
    --------
    >>> from sklbp.feature import chi2_distances
    >>> chi2_distances([[1, 0, 0], [0.5, 0.5, 0]]).round(3)
    array([[0.   , 0.667],
           [0.667, 0.   ]])
    """
    x, y, dtype = _as_histograms(X, X if Y is None else Y)
    threads = _checks.threads(workers)
    distances = np.empty((len(x), len(y)), dtype)
    _core.chi2_distances(x, y, distances, threads)
    return distances


def chi2_neighbors(
    X: ArrayLike, Y: ArrayLike, k: int = 1, *, workers: int | None = None
) -> tuple[Array, NDArray[np.int64]]:
    """Find the rows of `Y` that are nearest to each row of `X` under `chi2_distances`.

    The matrix of all distances is never held, so `Y` may be large, or a memory map.

    Parameters
    ----------
    X : (n, bins) array_like
        The queries.
    Y : (m, bins) array_like
        The histograms to search.
    k : int, optional
        The number of neighbours, at most m.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.

    Returns
    -------
    distances : (n, k) ndarray
        In ascending order: float32 if both inputs are, or else float64.
    indices : (n, k) ndarray of int64
        The row numbers in `Y`. Equally near rows are listed in ascending order.

    Examples
    --------
    >>> from sklbp.feature import chi2_neighbors
    >>> chi2_neighbors([[3, 1]], [[0, 4], [1, 3], [3, 1]], k=2)
    (array([[0., 2.]]), array([[2, 1]]))
    """
    x, y, dtype = _as_histograms(X, Y)
    k, threads = _checks.whole("k", k, 1, len(y)), _checks.threads(workers)
    distances, indices = np.empty((len(x), k), dtype), np.empty((len(x), k), np.int64)
    _core.chi2_neighbors(x, y, distances, indices, threads)
    return distances, indices


def _as_histograms(X: Any, Y: Any) -> tuple[Array, Array, np.dtype[Any]]:
    x, y = _arrays.real_array("X", X), _arrays.real_array("Y", Y)
    for name, given, matrix in (("X", X, x), ("Y", Y, y)):
        if matrix.ndim != 2 or matrix.size == 0:
            raise ValueError(
                f"{name} must have a row for each histogram, got shape {matrix.shape}; "
                f"for one histogram, pass {name}.reshape(1, -1)"
            )
        if matrix is not given and np.ma.is_masked(given):
            raise ValueError(f"{name} has masked values; fill them, or drop their rows")
    if x.shape[1] != y.shape[1]:
        raise ValueError(f"X and Y must have equally many bins, got {x.shape[1]} and {y.shape[1]}")
    single = all(matrix.dtype.kind == "f" and matrix.itemsize <= 4 for matrix in (x, y))
    return x, y, np.dtype(np.float32 if single else np.float64)
