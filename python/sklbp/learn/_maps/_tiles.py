"""An item made ready for dense features, and maps of it that are computed in tiles."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, Self, TypeAlias

import numpy as np

from ..._io._arrays import Array, ItemError, Planes
from ..._io._sampling import spread
from ...feature._dense._multiscale import View
from ...feature._dense._units import Units

Box: TypeAlias = tuple[slice, slice]
#: Applies a function to each input and yields the results in order, as `map` does.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

#: The side of a tile in pixels, a multiple of every step. Its features take up to 30 MB.
TILE = 1024
#: The least side of an image: the widest ring, and a window beside it.
LEAST_SIDE = 32
#: The overview of a large image has this many patches, of up to this many pixels a side.
_PATCHES, _PATCH = 256, 64


@dataclass(frozen=True)
class TiledImage:
    """The bounding box of an item's region. A *cell* is every `step`-th pixel of it.

    It may also be one block of a chunked image. `overview` and `convert` are then the whole's.
    """

    #: The item's place in `X`.
    index: int
    #: The pixels of the box as they were read, and the (rows, cols) region unless it is all of it.
    planes: Planes
    #: Where the box lies in the item, and the item's (H, W).
    box: Box
    full_shape: tuple[int, ...]
    #: A sample of `planes` for decisions about the whole image, such as its exposure: all of a
    #: small image, or else a column of patches whose sides are multiples of 8.
    overview: Planes
    #: Gives pixels the channels and the scale of the training images.
    convert: Callable[[Array], Array] = np.asarray
    #: What the tiles are run with.
    mapper: Mapper = map
    #: The pixels that `paint` must fill, if not all. The rest of a block is only there to be read.
    wanted: Box | None = None

    @classmethod
    def of(cls, index: int, item: Planes) -> Self:
        """Crop an item to its region, and refuse one that is too small for dense features.

        Dask arrays stay lazy, although their region is read through a few times.
        """
        pixels, inside = item.pixels, item.inside_all
        box: Box
        full_shape, box = pixels.shape[1:], np.s_[:, :]
        if inside is not None:
            rows, cols = (np.flatnonzero(np.asarray(inside.any(axis=axis))) for axis in (1, 0))
            if not len(rows):
                raise ItemError("its mask is empty")
            box = np.s_[int(rows[0]) : int(rows[-1]) + 1, int(cols[0]) : int(cols[-1]) + 1]
            pixels, inside = pixels[:, *box], None if inside[box].all() else inside[box]
        if min(shape := pixels.shape[1:]) < LEAST_SIDE:
            raise ItemError(
                f"it is too small: {'the image' if shape == full_shape else 'its region'} must be "
                f"at least {LEAST_SIDE}x{LEAST_SIDE}, got {shape[0]}x{shape[1]}"
            )
        planes = Planes(pixels, inside)
        return cls(index, planes, box, full_shape, _overview(planes))

    @property
    def inside(self) -> Array | None:
        """The region within the box, or None if that is all of it."""
        return self.planes.inside

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows and columns of the box."""
        return self.planes.pixels.shape[1:]

    @property
    def size(self) -> int:
        """The number of pixels in the region."""
        return (
            self.planes.pixels[0].size
            if self.inside is None
            else int(np.count_nonzero(self.inside))
        )

    def cells_inside(self, step: int) -> Array:
        """Return whether each cell lies in the region."""
        if self.inside is None:
            return np.ones([-(-side // step) for side in self.shape], bool)
        return self.inside[::step, ::step]

    def region(self, box: Box) -> Planes:
        """Return a part of the image, with the training images' scale and channels."""
        pixels = self.convert(self.planes.pixels[:, *box])
        return Planes(pixels, None if self.inside is None else self.inside[box])

    def features(self, view: View, units: Units, cells: Box) -> Array:
        """Return the features of some cells, reading only the pixels that they depend on."""
        region, own = self.around(view, cells)
        return view.of(region, units)[own]

    def around(self, view: View, cells: Box) -> tuple[Planes, Box]:
        """Return the pixels that some cells' features depend on, and those cells' box there."""
        # A window at the edge slides inwards, and so reaches further on its other side.
        halo = -(-(view.reach + view.window // 2) // view.step)
        # The last window of all is moved by a ring's radius too.
        last = np.subtract(self.shape, view.reach + view.window + max(view.radii)) // view.step
        starts = np.minimum([part.start - halo for part in cells], last).clip(0).tolist()
        rows, cols = (
            slice(start * view.step, (part.stop + halo) * view.step)
            for start, part in zip(starts, cells, strict=True)
        )
        top, left = starts
        return self.region((rows, cols)), np.s_[
            cells[0].start - top : cells[0].stop - top, cells[1].start - left : cells[1].stop - left
        ]

    def tiles(self, step: int, side: int | None = None) -> list[Box]:
        """Cut the cells into tiles of up to `side` pixels each way: `TILE` by default."""
        rows, cols = (slice(0, -(-size // step)) for size in self.shape)
        return _cut((rows, cols), (side or TILE) // step)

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

        tiles = _cut(self.wanted, side or TILE) if self.wanted else self.tiles(1, side)
        for _ in self.mapper(fill, tiles):
            pass
        return image


def _cut(box: Box, side: int) -> list[Box]:
    rows, cols = (
        [slice(at, min(at + side, part.stop)) for at in range(part.start, part.stop, side)]
        for part in box
    )
    return list(product(rows, cols))


def _overview(planes: Planes) -> Planes:
    """Return the `overview` of a region. Refuse one that covers no square of a grid of 8 pixels."""
    pixels, inside = planes
    shape = np.array(pixels.shape[1:])
    side = min(_PATCH, shape.min() // 8 * 8)
    is_covered = np.ones(-(-shape // side), bool)
    if inside is not None:
        rows, cols = (shape // 8).tolist()
        bands = inside[: 8 * rows, : 8 * cols].reshape(rows, 8, -1).all(axis=1)
        is_covered = np.asarray(bands.reshape(rows, cols, 8).all(axis=2))
        if not is_covered.any():
            raise ItemError("its region is too thin: some part of it must be about 16 pixels wide")
        for axis, size in enumerate((rows, cols)):
            is_covered = np.logical_or.reduceat(is_covered, np.arange(0, size, side // 8), axis)
    boxes = [np.s_[..., :, :]]
    if shape.prod() > _PATCHES * _PATCH**2:
        corners = np.argwhere(is_covered) * side
        chosen = np.unique((spread(_PATCHES, 0.5) * len(corners)).astype(int))
        corners = np.minimum(corners[chosen], (shape - side) // 8 * 8)
        boxes = [np.s_[..., top : top + side, left : left + side] for top, left in corners]

    def joined(array: Array) -> Array:
        parts = [array[box] for box in boxes]
        return np.asarray(np.concatenate(parts, axis=-2) if len(parts) > 1 else parts[0])

    return Planes(joined(pixels), None if inside is None else joined(inside))


def enlarged(maps: Array, factor: int, box: Box) -> Array:
    """Return a box of (..., rows, cols) maps made `factor` times as fine, by linear interpolation.

    Past the last cell they stay constant.
    """
    if factor == 1:
        return maps[..., *box]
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
