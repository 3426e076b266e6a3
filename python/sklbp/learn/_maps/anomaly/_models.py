"""Two models of normal texture. Each says how far a window's features are from the usual."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...._io._arrays import Array
from .._projection import projected

#: No feature counts as varying less than this. Those that never varied would otherwise be infinite.
_LEAST_DEVIATION = 0.01
#: For each depth from the border, the Gaussian's shrinkage and its independent blocks of features,
#: by their radius. A level needs no ring, and counts as radius 0.
_DEPTHS: tuple[tuple[float, list[tuple[int, ...]]], ...] = (
    # Only the straight border of an image has depth 0. It is mirrored, so that rings fit there.
    (0.1, [(0, 1, 2, 4)]),
    # At the edge of a mask each radius may borrow its features from another window.
    (0.05, [(0, 1), (2,)]),
    (0.1, [(0, 1, 2, 4)]),
    (0.1, [(0, 1, 2, 4, 8)]),
)
#: The bank's number of examples, and of the directions in which it compares them.
_EXAMPLES, _DIRECTIONS = 1000, 64


class Rows(NamedTuple):
    """The features of some training windows, and a number for the image or copy of each."""

    features: Array
    #: The rows of each image lie together.
    images: Array

    def split(self, values: Array) -> list[Array]:
        """Cut values, one for each row, into those of each image."""
        return np.split(values, np.flatnonzero(np.diff(self.images)) + 1)

    def medians(self, values: Array) -> Array:
        """Return, for each row, the median of `values` over the rows of its image."""
        parts = self.split(values)
        return np.repeat([median(part) for part in parts], [len(part) for part in parts], axis=0)


def median(values: Array) -> Array:
    """Return the median along the first axis. For few values NumPy's own is much slower."""
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _range(values: Array) -> Array:
    return np.array([values.min(axis=0), values.max(axis=0)])


def moments(rows: Array) -> tuple[Array, Array]:
    """Return the mean and the covariance."""
    mean = rows.mean(axis=0, dtype=float).astype(np.float32)
    centred = rows - mean
    return mean, (centred.T @ centred).astype(float) / len(rows)


def sphering(covariance: Array, shrinkage: float, count: int | None = None) -> Array:
    """Return the matrix that turns centred rows into their `count` main, whitened directions.

    Each feature is standardised first, and each direction's variance is raised by `shrinkage`.
    """
    deviations = np.sqrt(covariance.diagonal()).clip(_LEAST_DEVIATION)
    variances, directions = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    projection = directions / np.sqrt(variances.clip(0) + shrinkage) / deviations[:, None]
    return np.ascontiguousarray(projection[:, -(count or len(covariance)) :], np.float32)


def _squares(points: Array) -> Array:
    return np.einsum("ij,ij->i", points, points)


class Drift(NamedTuple):
    """The directions in which the features of whole images move, and how far good ones do.

    An image's own position along them is taken from its windows. A change of focus or light then
    cancels, while a blurred patch in a sharp image does not.
    """

    #: (features, directions) and (directions, features): to positions, and back.
    axes: Array
    inverse: Array
    #: (2, directions): the least and the greatest position of a training image or copy.
    limits: Array

    @classmethod
    def fit(cls, rows: Rows, count: int | None) -> tuple[Self, Rows]:
        """Take the `count` main directions, or else the features. Also return the centred rows."""
        axes = inverse = np.eye(rows.features.shape[1], dtype=np.float32)
        if count:
            parts = rows.split(rows.features)
            means = np.array([part.mean(axis=0) for part in parts])
            deviations = np.sqrt(np.mean([part.var(axis=0) for part in parts], axis=0))
            deviations = deviations.clip(_LEAST_DEVIATION)
            *_, main = np.linalg.svd((means - means.mean(axis=0)) / deviations, full_matrices=False)
            axes, inverse = (main[:count] / deviations).T.copy(), main[:count] * deviations
        positions = rows.medians(rows.features @ axes)
        centred = rows._replace(features=rows.features - positions @ inverse)
        return cls(axes, inverse, _range(positions)), centred

    def position(self, rows: Array) -> Array:
        """Return the position of the image that these rows come from."""
        positions = rows @ self.axes
        positions = positions[~np.isnan(positions[:, 0])]
        return median(positions) if len(positions) else self.limits.mean(axis=0)

    def offset(self, position: Array) -> Array:
        """Return the part of an image's features that cancels. What is beyond the limits stays."""
        return position.clip(*self.limits) @ self.inverse


class Gaussian(NamedTuple):
    """Measures the Mahalanobis distance from the mean.

    Near a border the wider rings have no room, so the distance there is that of the other features.
    """

    mean: Array
    #: A projection for each depth from the border. The last also serves all greater depths.
    projections: Array
    #: The limits of what an image's distances are divided by, which is otherwise their median.
    scale_range: Array

    @classmethod
    def fit(cls, rows: Rows, radii: Sequence[int]) -> Self:
        """Fit the model to features of these radii."""
        features, count = rows.features, len(radii)
        mean, covariance = moments(features)
        projections = np.zeros((len(_DEPTHS), count, count), np.float32)
        for projection, (shrinkage, blocks) in zip(projections, _DEPTHS, strict=True):
            for block in blocks:
                used = np.ix_(*[np.isin(radii, block)] * 2)
                projection[used] = sphering(covariance[used], shrinkage)
            some = features[:: len(features) // 2048 + 1]
            # The floor is for flat images, all of whose distances are 0.
            projection /= np.sqrt(median(_squares(projected(some, mean, projection))).clip(1))
        scales = rows.medians(np.sqrt(_squares(projected(features, mean, projection)))).clip(0.5)
        # A smooth image keeps its specks, so its distances are raised by only half as much.
        return cls(mean, projections, np.array([np.sqrt(scales.min()), scales.max()]))

    def distances(self, rows: Array, depths: Array) -> Array:
        squares = _squares(projected(rows, self.mean, self.projections[-1]))
        for depth, projection in enumerate(self.projections[:-1]):
            (near,) = np.nonzero(depths == depth)
            squares[near] = _squares(projected(rows[near], self.mean, projection))
        return np.sqrt(squares)


class MemoryBank(NamedTuple):
    """Measures the distance from the nearest of some examples, chosen to cover all the rows."""

    mean: Array
    projection: Array
    examples: Array

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        mean, covariance = moments(rows.features)
        projection = sphering(covariance, shrinkage=1, count=_DIRECTIONS)
        points = np.ascontiguousarray(projected(rows.features, mean, projection))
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
