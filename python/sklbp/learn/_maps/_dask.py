"""Maps of images that are stored in chunks, such as Dask and Zarr arrays, as Dask arrays.

Importing this module imports Dask.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from ..._io._arrays import Array, ItemError, Planes
from ..._io._axes import unnamed_axis
from ..._io._values import tame_extremes
from ..._io._workers import one_blas_thread
from ...feature._dask._chunks import Source
from ._tiles import TiledImage

#: The side of a map's chunks, and what their overlap is rounded up to. Both are multiples of every
#: step, so that a block's cells are those of the whole image. Dask holds a few rows of chunks.
CHUNK, _ALIGNMENT = 1024, 16


def lazy_planes(image: Any, mask: Any, channel_axis: int | None) -> Planes:
    """Return an item's pixels and region as Dask arrays. At most one chunk is read."""
    try:
        source = Source(image, mask, unnamed_axis(image.shape, channel_axis, 2))
    except (ValueError, TypeError) as error:
        raise ItemError(str(error), type(error)) from error
    if not source.has_masked_chunks():
        return Planes(source.planes)
    inside = ~da.ma.getmaskarray(source.planes).any(axis=0)
    if source.mask is not None:
        inside &= source.mask.all(axis=0)
    return Planes(da.ma.getdata(source.planes), inside)


def lazy_map(
    image: TiledImage, work: Callable[[TiledImage], Array], blank: Array, reach: int
) -> Any:
    """Return the map of an image of Dask arrays. `MapEstimator._maps` describes the arguments."""
    depth = -(-reach // _ALIGNMENT) * _ALIGNMENT
    chunks = [_chunks(side, depth) for side in image.shape]
    # With their channels last, the blocks of the pixels, the region and the map all correspond.
    arrays: list[Any] = [da.moveaxis(image.planes.pixels, 0, 2)]
    if image.inside is not None:
        arrays.append(image.inside[..., None])
    # The tasks must not hold the image's own graph, or a pool of threads.
    template = replace(image, planes=image.overview, mapper=map)
    result = da.map_overlap(
        partial(_map_of_block, template, work, blank, depth, chunks),
        *(array.rechunk((*chunks, -1)) for array in arrays),
        depth={axis: depth * (len(sizes) > 1) for axis, sizes in enumerate(chunks)},
        boundary="none",
        trim=False,
        align_arrays=False,
        chunks=(*chunks, blank.size),
        meta=np.empty((0, 0, 0), blank.dtype),
    )
    if image.shape != image.full_shape:
        spans = zip(image.box, image.full_shape, strict=True)
        margins = [(span.start, side - span.stop) for span, side in spans]
        result = da.pad(result, [*margins, (0, 0)], constant_values=blank.flat[0])
    # Zarr needs chunks of one size.
    result = result.rechunk((CHUNK, CHUNK, -1))
    return result if blank.ndim else result[..., 0]


def _chunks(side: int, depth: int) -> tuple[int, ...]:
    """Cut a side into chunks. Dask needs the last one to be at least as long as the overlap."""
    whole = max(side - depth, 0) // CHUNK
    return (*[CHUNK] * whole, side - whole * CHUNK)


def _map_of_block(
    template: TiledImage,
    work: Callable[[TiledImage], Array],
    blank: Array,
    depth: int,
    chunks: list[tuple[int, ...]],
    pixels: Array,
    inside: Array | None = None,
    block_id: tuple[int, ...] = (),
) -> Array:
    """Return the (rows, cols, values) map of one chunk, given the block that holds its overlap."""
    rows, cols = (
        slice(start := depth * (at > 0), start + sizes[at])
        for at, sizes in zip(block_id, chunks, strict=False)
    )
    inside = None if inside is None or inside.all() else inside[..., 0]
    if inside is not None and not inside[rows, cols].any():
        return np.full((*inside[rows, cols].shape, blank.size), blank)
    planes = Planes(np.moveaxis(pixels, 2, 0), inside)
    block = replace(
        template, planes=planes, box=np.s_[:, :], full_shape=pixels.shape[:2], wanted=(rows, cols)
    )
    try:
        # This refuses a NaN that the overview has missed.
        tame_extremes(planes)
        with one_blas_thread():
            return np.atleast_3d(work(block)[rows, cols].copy())
    except ItemError as error:
        raise error.kind(f"item {template.index}: {error}") from None
