"""The segmenter's two stages.

The coarse one scores each class from the texture in wide windows. The fine one sees those scores
and the grey surface around each pixel, and so can follow edges and find small objects.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, ndimage

from ...._io._arrays import Array
from ....feature._dense._multiscale import View, fill_from_nearest
from ....feature._dense._units import Units
from .._tiles import Box, TiledImage, enlarged
from ..anomaly._models import projected

COARSE = View(16, 8, differences=False)
FINE = View(3, 2, (2, 4, 8), differences=False, patterns=False)
#: The fine stage works on tiles of this many pixels a side, whose inputs stay in the cache.
FINE_TILE = 256
#: The Gaussians, in coarse cells, that give the fine stage the context of the level and the scores.
_LEVEL_SIGMAS, _SCORE_SIGMAS = (1.5, 4, 10), (0, 1.5, 4, 10)
#: The Gaussian, in coarse cells, under which a class must score best to grow over an area.
_GROWTH_SIGMA = 2


class Linear(NamedTuple):
    """A ridge regression of the classes' indicators on the coarse features."""

    mean: Array
    weights: Array

    @classmethod
    def fit(cls, rows: Array, targets: Array, count: int, penalty: float) -> Self:
        """Give each class the same weight. `penalty` is in units of a feature's mean variance."""
        sizes = np.bincount(targets, minlength=count)
        shares = (1 / sizes[targets] / np.count_nonzero(sizes)).astype(np.float32)
        mean, roots = shares @ rows, np.sqrt(shares)[:, None]
        centred = rows - mean
        centred *= roots
        system = (centred.T @ centred).astype(float)
        system.flat[:: len(mean) + 1] += penalty * system.diagonal().mean() + 1e-5
        right = centred.T @ (np.eye(count, dtype=np.float32)[targets] * roots)
        return cls(mean, linalg.cho_solve(linalg.cho_factor(system), right).astype(np.float32))

    def apply(self, features: Array) -> Array:
        """Return each cell's score for each class, and last its level."""
        scores = projected(features.reshape(-1, len(self.mean)), self.mean, self.weights)
        level = np.nan_to_num(features[..., :1] - self.mean[0])
        return np.dstack([scores.reshape(*level.shape[:2], -1), level])


def smoothed(maps: Array, sigma: float) -> Array:
    """Blur each of the maps that lie along the last axis."""
    return ndimage.gaussian_filter(maps, (sigma, sigma, 0), truncate=3) if sigma else maps


def grown(coarse: Array, seeds: Array, image: TiledImage) -> Array:
    """Guess the class of unlabelled cells: each label spreads while its class scores best."""
    best = smoothed(coarse[..., :-1], _GROWTH_SIGMA).argmax(axis=2) + 1
    guesses, inside = np.zeros_like(seeds), image.cells_inside(COARSE.step)
    for label in np.unique(seeds[seeds > 0]):
        pieces, _ = ndimage.label((best == label) & inside)
        touched = np.isin(pieces, pieces[seeds == label]) & (pieces > 0)
        # Windows on an area's edge hold two textures.
        guesses[ndimage.binary_erosion(touched, border_value=1) & (seeds == 0)] = label
    return guesses


def context_of(coarse: Array, image: TiledImage) -> Array:
    """Return the (maps, rows, cols) that the fine stage sees of the coarse one."""
    fill_from_nearest(coarse, ~image.cells_inside(COARSE.step))
    # The scores add up to zero, so the first says nothing new.
    scores, level = coarse[..., 1:-1], coarse[..., -1:]
    parts = [(level, sigma) for sigma in _LEVEL_SIGMAS] + [
        (scores, sigma) for sigma in _SCORE_SIGMAS
    ]
    return np.concatenate([np.moveaxis(smoothed(*part), 2, 0) for part in parts])


def context_width(count: int) -> int:
    """Return the number of values that `context_of` gives each cell, for `count` classes."""
    return len(_LEVEL_SIGMAS) + len(_SCORE_SIGMAS) * (count - 1)


def fine_inputs(image: TiledImage, units: Units, context: Array, cells: Box) -> Array:
    """Return the fine stage's (rows, cols, inputs) at some cells. The context comes last."""
    around = enlarged(context, COARSE.step // FINE.step, cells)
    own = np.moveaxis(image.features(FINE, units, cells), 2, 0)
    # Each input is contiguous in memory, which suits the interpolation and the network.
    inputs = np.empty((len(own) + len(around), *own.shape[1:]), np.float32)
    return np.moveaxis(np.concatenate([own, around], out=inputs), 0, 2)
