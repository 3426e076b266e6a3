"""Two models of normal texture. Each says how far a window's features are from the usual."""

from typing import NamedTuple, Self

import numpy as np

from ...._io._arrays import Array

#: No feature counts as varying less than this. Those that never varied would otherwise be infinite.
_LEAST_DEVIATION = 0.01
#: The bank's number of examples, and of the directions in which it compares them.
_EXAMPLES, _DIRECTIONS = 1000, 64


def sphering(rows: Array, shrinkage: float, count: int | None = None) -> tuple[Array, Array]:
    """Return the mean, and what turns centred rows into their `count` main, whitened directions.

    Each feature is standardised first, and each direction's variance is raised by `shrinkage`.
    """
    mean = rows.mean(axis=0, dtype=float).astype(np.float32)
    centred = rows - mean
    covariance = (centred.T @ centred).astype(float) / len(rows)
    deviations = np.sqrt(covariance.diagonal()).clip(_LEAST_DEVIATION)
    variances, directions = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    projection = directions / np.sqrt(variances.clip(0) + shrinkage) / deviations[:, None]
    return mean, np.ascontiguousarray(projection[:, -(count or len(mean)) :], np.float32)


def projected(rows: Array, mean: Array, projection: Array) -> Array:
    """Return ``(rows - mean) @ projection``, where a missing feature counts as average."""
    # With a row for each direction, the offset is subtracted along long, contiguous lines.
    result = projection.T @ rows.T
    result -= (mean @ projection)[:, None]
    if (is_partial := np.isnan(result[0])).any():
        result[:, is_partial] = (np.nan_to_num(rows[is_partial] - mean) @ projection).T
    return result.T


def _squares(points: Array) -> Array:
    return np.einsum("ij,ij->i", points, points)


class Gaussian(NamedTuple):
    """Measures the Mahalanobis distance from the mean."""

    mean: Array
    projection: Array

    @classmethod
    def fit(cls, rows: Array) -> Self:
        return cls(*sphering(rows, shrinkage=0.1))

    def distances(self, rows: Array) -> Array:
        return np.sqrt(_squares(projected(rows, self.mean, self.projection)))


class MemoryBank(NamedTuple):
    """Measures the distance from the nearest of some examples, chosen to cover all the rows."""

    mean: Array
    projection: Array
    examples: Array

    @classmethod
    def fit(cls, rows: Array) -> Self:
        mean, projection = sphering(rows, shrinkage=1, count=_DIRECTIONS)
        points = np.ascontiguousarray(projected(rows, mean, projection))
        squares, chosen = _squares(points), [0]
        gaps = np.full(len(points), np.inf, np.float32)
        # Each example is the row farthest from those so far, so rare but normal looks get one too.
        while len(chosen) < min(_EXAMPLES, len(points)):
            last = chosen[-1]
            np.minimum(gaps, squares + squares[last] - points @ (2 * points[last]), out=gaps)
            gaps[last] = -1
            chosen.append(int(gaps.argmax()))
        return cls(mean, projection, points[chosen])

    def distances(self, rows: Array) -> Array:
        points = projected(rows, self.mean, self.projection)
        squares = points @ (-2 * self.examples.T)
        squares += _squares(self.examples)
        return np.sqrt((squares.min(axis=1) + _squares(points)).clip(0))
