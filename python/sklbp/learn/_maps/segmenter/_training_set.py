"""The pixels that the segmenter learns from: a bounded sample of the training images."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...._io._arrays import Array
from ....feature._dense._multiscale import View
from .._tiles import Box, TiledImage
from . import _augmentation, _exposure
from ._features import Features, Group
from ._model import context_of

COARSE, FINE = View(16, 8, differences=False), View(1, 1, differences=False, patterns=False)
LINE_RADII, BLURS = (2, 4), (1.5, 4.0, 10.0)
#: The copies of each image, the original first, and the share of the training that each gets.
COPIES = {None: 0.6, _augmentation.blurred: 0.15, _augmentation.noisy: 0.25}
#: The labelled pixels of a class weigh as their number to this power, which favours rare classes.
BALANCE = 0.75
#: About how many labelled and unlabelled pixels are drawn. Each takes up to 5 kB in each channel,
#: so images with more than three channels get fewer, down to an eighth.
_LABELLED, _UNLABELLED = 16_000, 8_000
#: Images of up to this many pixels, over all channels, keep their coarse features: 160 MB.
_CACHED_PIXELS = 1 << 21


class Points(NamedTuple):
    """Pixels that were drawn from the training images."""

    #: Each one's class, counted from 1, or 0 if it is unlabelled.
    labels: Array
    #: The (copies, points, features) of the fine stage.
    fine: Array
    #: The (channels, copies, cells, features) of the coarse cells that hold any of the points.
    coarse: Array
    #: Each point's index among those cells.
    cells: Array


@dataclass
class TrainingSet:
    """The labelled images. `draw` must be called first."""

    #: Runs a function on each image, and returns the results by index.
    each: Callable[[Callable[[TiledImage], Any]], dict[int, Any]]
    #: Returns a function that gives, for a box of the image, labels like those of `Points`.
    labels_of: Callable[[TiledImage], Callable[[Box], Array]]
    groups: list[Group]
    #: The number of unlabelled pixels, and then of those of each class.
    sizes: Array
    #: The (2, points) rows and columns of each image's points.
    _places: dict[int, Array] = field(default_factory=dict)
    _cache: dict[Any, list[Array]] = field(default_factory=dict)

    def draw(self) -> tuple[Points, Array]:
        """Return the points, and each image's range of brightness."""
        shares = self.sizes[1:] ** BALANCE
        wanted = np.r_[_UNLABELLED, _LABELLED * shares / shares.sum()]
        wanted *= np.clip(3 / len(self.groups), 1 / 8, 1)
        # Every class gets a few points, however rare it is.
        odds = wanted.clip(32) / self.sizes.clip(1)

        def of_image(image: TiledImage) -> tuple[list[Any], Array]:
            of_tile = partial(self._drawn, image, self.labels_of(image), odds)
            tiles = image.mapper(of_tile, image.tiles(COARSE.step))
            return [each for each in tiles if each], _exposure.range_of(image)

        found = self.each(of_image)
        for index, (tiles, _) in found.items():
            self._places[index] = np.hstack([np.empty((2, 0), int), *(at for _, at in tiles)])
        labels, fine, coarse, cells = zip(
            *(points for tiles, _ in found.values() for points, _ in tiles), strict=True
        )
        starts = np.cumsum([0, *(each.shape[2] for each in coarse[:-1])])
        points = Points(
            np.concatenate(labels),
            _imputed(np.concatenate(fine, axis=1)),
            _imputed(np.concatenate(coarse, axis=2)),
            np.concatenate([each + start for each, start in zip(cells, starts, strict=True)]),
        )
        return points, np.array([each for _, each in found.values()])

    def contexts(self, linear: list[dict[str, Array]]) -> Array:
        """Return the (copies, points, inputs) context that this coarse stage gives the points."""

        def of_image(image: TiledImage) -> Array:
            contexts = (
                context_of(image, COARSE, partial(self._coarse, copy), linear, BLURS)
                for copy in self._copies(image)
            )
            return np.array([_interpolated(each, self._places[image.index]) for each in contexts])

        return np.concatenate(list(self.each(of_image).values()), axis=1)

    def _copies(self, image: TiledImage) -> list[Features]:
        return [Features(image, self.groups, augmentation) for augmentation in COPIES]

    def _coarse(self, copy: Features, cells: Box) -> Iterable[Array]:
        if self.sizes.sum() * len(self.groups) > _CACHED_PIXELS:
            return copy.coarse(COARSE, cells)
        key = copy.image.index, copy.augmentation, cells[0].start, cells[1].start
        if key not in self._cache:
            self._cache[key] = list(copy.coarse(COARSE, cells))
        return self._cache[key]

    def _drawn(
        self, image: TiledImage, labels_of: Callable[[Box], Array], odds: Array, cells: Box
    ) -> tuple[Points, Array] | None:
        """Draw each pixel of a tile with the odds of its label. Return them and their places."""
        rows, cols = box = tuple(
            slice(part.start * COARSE.step, min(part.stop * COARSE.step, side))
            for part, side in zip(cells, image.shape, strict=True)
        )
        labels = labels_of((rows, cols))
        rng = np.random.default_rng([image.index, rows.start, cols.start])
        is_drawn = rng.random(labels.shape) < odds[labels]
        y, x = np.nonzero(is_drawn if image.inside is None else is_drawn & image.inside[box])
        if not len(y):
            return None
        shape = [part.stop - part.start for part in cells]
        nearest = (np.array([y, x]) + COARSE.step // 2) // COARSE.step
        held, own = np.unique(
            np.ravel_multi_index(tuple(nearest), shape, "clip"), return_inverse=True
        )
        fine, coarse = [], []
        for copy in self._copies(image):
            fine.append(
                np.hstack([each[y, x] for each in copy.fine(FINE, LINE_RADII, (rows, cols))])
            )
            coarse.append(
                [each[np.unravel_index(held, shape)] for each in self._coarse(copy, cells)]
            )
        points = Points(labels[y, x], np.array(fine), np.array(coarse).swapaxes(0, 1), own)
        return points, np.array([y + rows.start, x + cols.start])


def _interpolated(context: Array, places: Array) -> Array:
    """Return the (points, maps) values that `enlarged` would give at some pixels."""
    (top, left), fractions = np.divmod(places, COARSE.step)
    down, across = (fractions / COARSE.step).astype(np.float32)[..., None]
    cells = np.pad(context.transpose(1, 2, 0), [(0, 1), (0, 1), (0, 0)], "edge")
    upper, lower = (
        cells[row, left] * (1 - across) + cells[row, left + 1] * across for row in (top, top + 1)
    )
    return upper * (1 - down) + lower * down


def _imputed(rows: Array) -> Array:
    """Replace each missing feature of (..., rows, features) by its mean."""
    if (is_missing := np.isnan(rows)).any():
        counts = (~is_missing).sum(axis=-2, keepdims=True).clip(1)
        np.copyto(rows, np.nansum(rows, axis=-2, keepdims=True) / counts, where=is_missing)
    return rows
