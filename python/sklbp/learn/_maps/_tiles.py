"""An item made ready for dense features, and maps of it that are computed in tiles."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from ..._io._arrays import Array
from ...feature._dense._multiscale import View
from ...feature._dense._units import Region, Units

Box: TypeAlias = tuple[slice, slice]
#: Applies a function to each input and yields the results in order, as `map` does.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

#: The side of a tile in pixels, a multiple of every step. Its features take up to 30 MB.
TILE = 1024


@dataclass(frozen=True)
class Scene:
    """The bounding box of an item's region. A *cell* is every `step`-th pixel of it."""

    #: The item's place in `X`.
    index: int
    #: The (channels, rows, cols) pixels of the box.
    planes: Array
    #: The region within the box, or None if that is all of it.
    inside: Array | None
    #: Where the box lies in the item, and the item's (H, W).
    box: Box
    full_shape: tuple[int, ...]
    #: Gives pixels the channels and the scale of the training images.
    conform: Callable[[Array], Array]
    #: What the tiles are run with.
    mapper: Mapper = map

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows and columns of the box."""
        return self.planes.shape[1:]

    @property
    def size(self) -> int:
        """The number of pixels in the region."""
        return self.planes[0].size if self.inside is None else int(np.count_nonzero(self.inside))

    def cells_inside(self, step: int) -> Array:
        """Return whether each cell lies in the region."""
        if self.inside is None:
            return np.ones([-(-side // step) for side in self.shape], bool)
        return self.inside[::step, ::step]

    def region(self, box: Box) -> Region:
        """Return a part of the scene."""
        return self.conform(self.planes[:, *box]), None if self.inside is None else self.inside[box]

    def features(self, view: View, units: Units, cells: Box) -> Array:
        """Return the features of some cells, reading only the pixels that they depend on."""
        # A window at the edge slides inwards, and so reaches further on its other side.
        halo = -(-(view.reach + view.window // 2) // view.step)
        starts = [max(part.start - halo, 0) for part in cells]
        rows, cols = (
            slice(start * view.step, (part.stop + halo) * view.step)
            for start, part in zip(starts, cells, strict=True)
        )
        features = view.of(self.region((rows, cols)), units)
        top, left = starts
        return features[
            cells[0].start - top : cells[0].stop - top, cells[1].start - left : cells[1].stop - left
        ]

    def tiles(self, step: int, side: int | None = None) -> list[Box]:
        """Cut the cells into tiles of up to `side` pixels each way: `TILE` by default."""
        count = (side or TILE) // step
        rows, cols = (
            [slice(start, min(start + count, cells)) for start in range(0, cells, count)]
            for cells in (-(-size // step) for size in self.shape)
        )
        return list(product(rows, cols))

    def map(self, step: int, compute: Callable[[Box], Array]) -> Array:
        """Put together the (rows, cols, ...) values that `compute` gives for each tile's cells."""
        tiles = self.tiles(step)
        parts = self.mapper(compute, tiles)
        first = next(parts)
        if len(tiles) == 1:
            return first
        whole = np.empty((tiles[-1][0].stop, tiles[-1][1].stop, *first.shape[2:]), first.dtype)
        whole[tiles[0]] = first
        for tile, part in zip(tiles[1:], parts, strict=True):
            whole[tile] = part
        return whole

    def sample(
        self,
        step: int,
        odds: Array,
        kinds: Array,
        compute: Callable[[Box], Array],
        side: int | None = None,
    ) -> tuple[Array, tuple[Array, ...]]:
        """Draw each cell of the region with the odds of its kind.

        Returns what `compute` gives for the drawn cells, and their rows and columns.
        """
        rng, chosen = np.random.default_rng(self.index), self.cells_inside(step).copy()
        tiles = self.tiles(step, side)
        for tile in tiles:
            chosen[tile] &= rng.random(kinds[tile].shape, np.float32) < odds[kinds[tile]]

        def of_tile(cells: Box) -> tuple[Array, Array]:
            places = np.argwhere(chosen[cells]) + [part.start for part in cells]
            return compute(cells)[chosen[cells]], places

        tiles = [tile for tile in tiles if chosen[tile].any()] or tiles[:1]
        rows, places = zip(*self.mapper(of_tile, tiles), strict=True)
        return np.concatenate(rows), tuple(np.concatenate(places).T)

    def paint(
        self, compute: Callable[[Box], Array], blank: Array, side: int | None = None
    ) -> Array:
        """Return a full-size image: `compute` of each tile, and `blank` outside the region."""
        image = np.empty((*self.full_shape, *blank.shape), blank.dtype)
        if self.shape != self.full_shape:
            image[...] = blank

        def fill(tile: Box) -> None:
            part = image[self.box][tile]
            part[...] = compute(tile)
            if self.inside is not None:
                part[~self.inside[tile]] = blank

        for _ in self.mapper(fill, self.tiles(1, side)):
            pass
        return image


def enlarged(maps: Array, factor: int, box: Box) -> Array:
    """Return a box of (..., rows, cols) maps made `factor` times as fine, by linear interpolation.

    Past the last cell they stay constant.
    """
    spans = [np.arange(part.start // factor, (part.stop - 1) // factor + 2) for part in box]
    maps = maps[..., spans[0][0] : spans[0][-1] + 1, :].take(spans[1], -1, mode="clip")
    maps = maps.take(spans[0] - spans[0][0], -2, mode="clip")
    # The columns go first, while there are few rows: they are the slow direction.
    for axis in -1, -2:
        first, steps = maps.swapaxes(axis, 0)[:-1], np.diff(maps, axis=axis).swapaxes(axis, 0)
        shape = list(maps.shape)
        shape[axis] = len(first) * factor
        maps = np.empty(shape, maps.dtype)
        lines = maps.swapaxes(axis, 0)
        lines[::factor] = first
        for k in range(1, factor):
            np.add(first, steps * (k / factor), out=lines[k::factor])
    top, left = (part.start % factor for part in box)
    rows, cols = (part.stop - part.start for part in box)
    return maps[..., top : top + rows, left : left + cols]
