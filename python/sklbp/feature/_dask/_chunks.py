"""Cutting a chunked image into overlapping pieces, as tasks of a Dask graph.

Each piece has a core, which is the part that its task works on, and a halo of neighbouring pixels
that the task only reads.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, product
from typing import Any, NamedTuple, TypeAlias
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.array.chunk import getitem
from dask.highlevelgraph import HighLevelGraph

from ..._io import _arrays
from ..._io._arrays import Array

#: For each axis, the ranges that it is cut into. The first axis is that of the planes.
Cuts: TypeAlias = Sequence[Sequence[range]]


class Piece(NamedTuple):
    """A rectangular part of one or more planes of an image, held in memory."""

    pixels: Array
    #: The same part of the mask. It has one plane for each of the image's, or one for them all.
    mask: Array | None
    #: For each axis, where the pixels lie in the image.
    extent: tuple[range, ...]
    #: For each axis, the part to work on. The rest is its halo.
    core: tuple[range, ...]


class Source:
    """An image and its mask as Dask arrays, with the planes on the first axis."""

    def __init__(self, image: Any, mask: Any, channel_axis: Any, ndim: int = 2) -> None:
        #: Whether the caller gave a Dask array, and so expects one.
        self.is_lazy = _arrays.is_lazy(image, mask)
        self._scheduler = (
            None if any(hasattr(each, "dims") for each in (image, mask)) else "threads"
        )
        name = _arrays.NAMES[ndim]
        image = _as_dask(image, name)
        self.axis = _arrays.check_shape(image.shape, channel_axis, name, ndim)
        self.planes = self._stacked(image, ndim)
        self.mask = None
        if mask is not None:
            mask = _as_dask(mask if _arrays.is_chunked(mask) else _arrays.as_mask(mask), "mask")
            _arrays.check_mask_shape(mask.shape, image.shape, self.axis)
            meta = np.empty((0,) * mask.ndim, bool)
            self.mask = self._stacked(mask.map_blocks(_arrays.as_mask, meta=meta), ndim)
        if np.ma.isMaskedArray(image._meta):
            visible, self.planes = ~da.ma.getmaskarray(self.planes), da.ma.getdata(self.planes)
            self.mask = visible if self.mask is None else visible & self.mask

    def _stacked(self, array: Any, ndim: int) -> Any:
        return array[None] if array.ndim == ndim else da.moveaxis(array, self.axis, 0)

    @property
    def arrays(self) -> list[Any]:
        """The planes and, if there is one, the mask."""
        return [self.planes] if self.mask is None else [self.planes, self.mask]

    def chunks(self) -> list[list[range]]:
        """Return the image's own chunks along each axis, without the empty ones."""
        return [[span for span in _ranges(sizes) if span] for sizes in self.planes.chunks]

    def deliver(self, result: Any, out: Any, threads: int | None) -> Any:
        """Return the Dask array `result` as it is if the input was lazy, and computed otherwise."""
        if self.is_lazy and out is not None:
            raise ValueError("out cannot take a lazy result; use the result's store or to_zarr")
        if self.is_lazy:
            return result
        if out is None:
            return result.compute(scheduler=self._scheduler, num_workers=threads)
        # Only this process's threads can write to `out`.
        local = {"scheduler": "threads", "num_workers": threads}
        _arrays.as_output(out, result.shape, result.dtype, ())
        da.store(da.ma.getdata(result), out, lock=False, **local)
        if not np.ma.isMaskedArray(result._meta):
            return out
        return np.ma.MaskedArray(out, da.ma.getmaskarray(result).compute(**local), fill_value=0)


def _as_dask(array: Any, name: str) -> Any:
    if hasattr(array, "dims"):
        array = array.data
    if _arrays.is_chunked(array) and not _arrays.is_lazy(array):
        meta = np.empty((0,) * len(array.shape), array.dtype)
        array = da.from_array(array, array.chunks, name=False, meta=meta)
    elif not _arrays.is_lazy(array):
        array = da.from_array(np.asanyarray(_arrays.in_memory(array)), asarray=False, name=False)
    _arrays.check_real(name, array.dtype)
    if np.isnan(array.size):
        raise ValueError(f"{name} has chunks of unknown size; pass {name}.compute_chunk_sizes()")
    return array.astype(float) if array.dtype.itemsize > 8 else array


def _ranges(sizes: Sequence[int]) -> list[range]:
    return [range(*edges) for edges in pairwise(np.cumsum((0, *sizes)).tolist())]


def new_name(label: str) -> str:
    """Return a name for a layer of tasks."""
    return f"sklbp-{label}-{uuid4().hex}"


def piece_tasks(
    name: str,
    work: Callable[..., Any],
    arrays: Sequence[Any],
    cuts: Cuts,
    halo: Sequence[int],
    *extra: Any,
    wrap: bool = False,
) -> dict[Any, Any]:
    """Return tasks that call ``work(piece, *extra)``, under the keys ``(name, *index in cuts)``.

    A piece is put together from slices of any number of chunks, so chunks may be smaller than the
    halo. The halo stops at the image's edge, or with `wrap` continues from the opposite edge.
    """
    extents = [
        [
            range(core.start - reach, core.stop + reach)
            if wrap
            else range(max(core.start - reach, 0), min(core.stop + reach, size))
            for core in cores
        ]
        for cores, reach, size in zip(cuts, (0, *halo), arrays[0].shape, strict=True)
    ]
    # A mask with one plane applies to every plane of the image.
    overlaps = [
        [
            [list(_overlaps(span if sum(sizes) > 1 or axis else range(1), sizes)) for span in spans]
            for axis, (spans, sizes) in enumerate(zip(extents, array.chunks, strict=True))
        ]
        for array in arrays
    ]
    tasks: dict[Any, Any] = {}
    for index in product(*(range(len(cores)) for cores in cuts)):
        keys, shapes = [], []
        for array, axes in zip(arrays, overlaps, strict=True):
            parts = [axis[at] for axis, at in zip(axes, index, strict=True)]
            shapes.append(tuple(map(len, parts)))
            for part in product(*parts):
                chunk, slices = zip(*part, strict=True)
                key = (array.name, *chunk)
                if any(each != slice(None) for each in slices):
                    cut = partial(_cut, slices=slices), key
                    tasks[key := (f"slice-{name}", len(tasks))] = cut
                keys.append(key)
        extent, core = (
            tuple(map(lambda axis, at: axis[at], each, index)) for each in (extents, cuts)
        )
        tasks[(name, *index)] = (partial(_run, work, shapes, extent, core), keys, *extra)
    return tasks


def _overlaps(span: range, sizes: Sequence[int]) -> Iterator[tuple[int, slice]]:
    """Yield the index and the slice of each chunk that makes up `span`, which may wrap round."""
    edges, at = np.cumsum((0, *sizes)), span.start
    while at < span.stop:
        start = at % int(edges[-1])
        chunk = int(np.searchsorted(edges, start, "right")) - 1
        first = start - int(edges[chunk])
        length = min(sizes[chunk] - first, span.stop - at)
        yield chunk, slice(None) if length == sizes[chunk] else slice(first, first + length)
        at += length


def _cut(chunk: Array, slices: tuple[slice, ...]) -> Array:
    # Dask's function copies a small slice, so that it does not keep the whole chunk in memory.
    return getitem(chunk, slices)


def _run(
    work: Callable[..., Any],
    shapes: list[tuple[int, ...]],
    extent: tuple[range, ...],
    core: tuple[range, ...],
    parts: list[Array],
    *extra: Any,
) -> Any:
    remaining = iter(parts)
    pixels, mask = [*(_joined(remaining, shape) for shape in shapes), None][:2]
    assert pixels is not None
    return work(Piece(pixels, mask, extent, core), *extra)


def _joined(parts: Iterator[Array], shape: tuple[int, ...], axis: int = 0) -> Array:
    """Join the next parts, which lie in a grid of this shape, into one array."""
    if axis == len(shape):
        return np.asarray(next(parts))
    rows = [_joined(parts, shape, axis + 1) for _ in range(shape[axis])]
    return rows[0] if len(rows) == 1 else np.concatenate(rows, axis)


def as_array(
    name: str, tasks: dict[Any, Any], inputs: Sequence[Any], chunks: Any, meta: Array
) -> Any:
    """Return the Dask array whose chunks are the results of the tasks of this name."""
    return da.Array(
        HighLevelGraph.from_collections(name, tasks, inputs),
        name,
        tuple(map(tuple, chunks)),
        meta=meta,
    )
