"""Cutting a chunked image into overlapping pieces, as tasks of a Dask graph.

Each piece has a core, which is the part that its task works on, and a halo of neighbouring pixels
that the task only reads.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, product
from typing import Any, NamedTuple, TypeAlias
from uuid import uuid4

import dask.array as da
import numpy as np
from dask import threaded
from dask.array.utils import meta_from_array
from dask.highlevelgraph import HighLevelGraph

from ..._io import _arrays
from ..._io._arrays import Array

#: For each axis, the ranges that it is cut into. The first axis is that of the planes.
Cuts: TypeAlias = Sequence[Sequence[range]]
#: A store's chunks are read together up to about this many pixels, to keep the graph small.
_READ_PIXELS = 1 << 22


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

    def __init__(
        self, image: Any, mask: Any, channel_axis: Any, ndim: int = 2, threads: int | None = None
    ) -> None:
        #: Whether the caller gave a Dask array, and so expects one.
        self.is_lazy = _arrays.is_lazy(image, mask)
        _arrays.check_dask_planner()
        image, mask = map(_unlabelled, (image, mask))
        # A store may hold an open file, which cannot be sent to a cluster's workers.
        self._scheduler = None if _arrays.is_lazy(image, mask) else threaded.get
        self._threads = threads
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
        #: Whether the chunks are known to have a mask. Dask's metadata may fail to say so.
        self.is_masked = mask is not None or np.ma.isMaskedArray(meta_from_array(image))

    def _stacked(self, array: Any, ndim: int) -> Any:
        return array[None] if array.ndim == ndim else da.moveaxis(array, self.axis, 0)

    @property
    def arrays(self) -> list[Any]:
        """The planes and, if there is one, the mask."""
        return [self.planes] if self.mask is None else [self.planes, self.mask]

    def chunks(self) -> list[list[range]]:
        """Return the image's own chunks along each axis, without the empty ones."""
        return [[span for span in _ranges(sizes) if span] for sizes in self.planes.chunks]

    def compute(self, collection: Any) -> Any:
        """Compute with Dask's scheduler for a Dask input, and else with this process's threads."""
        return collection.compute(scheduler=self._scheduler, num_workers=self._threads)

    def has_masked_chunks(self) -> bool:
        """Return whether there is a mask. Unless that is known, compute a chunk to look at."""
        if self.is_masked or self._scheduler is not None:
            return self.is_masked
        return np.ma.isMaskedArray(self.compute(self.planes.blocks[(0,) * self.planes.ndim]))

    def deliver(self, result: Any, out: Any) -> Any:
        """Return the Dask array `result` as it is if the input was lazy, and computed otherwise."""
        if self.is_lazy and out is not None:
            raise ValueError("out cannot take a lazy result; use the result's store or to_zarr")
        if self.is_lazy:
            return result
        if out is None:
            return self.compute(result)
        # Only this process's threads can write to `out`.
        local = {"scheduler": threaded.get, "num_workers": self._threads}
        _arrays.as_output(out, result.shape, result.dtype, ())
        da.store(da.ma.getdata(result), out, lock=False, **local)
        if not np.ma.isMaskedArray(meta_from_array(result)):
            return out
        return np.ma.MaskedArray(out, da.ma.getmaskarray(result).compute(**local), fill_value=0)


def _unlabelled(array: Any) -> Any:
    """Return the array that an xarray object holds."""
    is_labelled = any(_arrays.is_a(array, "xarray", name) for name in ("DataArray", "Variable"))
    return array.data if is_labelled else array


def _as_dask(array: Any, name: str) -> Any:
    if not _arrays.is_chunked(array):
        array = np.asanyarray(_arrays.in_memory(array))
    _arrays.check_real(name, array.dtype)
    if np.isnan(array.shape).any():
        raise ValueError(f"{name} has chunks of unknown size; pass {name}.compute_chunk_sizes()")
    if isinstance(array, np.ndarray):
        array = da.from_array(array, asarray=False, name=False)
    elif not _arrays.is_lazy(array):
        meta = np.empty((0,) * len(array.shape), array.dtype)
        array = da.from_array(array, _blocks(array), name=False, meta=meta)
    return array.astype(float) if array.dtype.itemsize > 8 else array


def _blocks(store: Any) -> list[int]:
    """Return the shape of the blocks to read from a store: whole chunks, and nearly square."""
    # A contiguous HDF5 dataset has no chunks.
    shape = list(store.chunks or [1] * len(store.shape))
    while 2 * math.prod(shape) <= _READ_PIXELS:
        if not (short := [axis for axis, size in enumerate(store.shape) if shape[axis] < size]):
            break
        axis = min(reversed(short), key=shape.__getitem__)
        shape[axis] = min(2 * shape[axis], store.shape[axis])
    return shape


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
    # A view would keep the whole chunk in memory, so a small part is copied.
    part = chunk[slices]
    return part.copy() if 2 * part.size <= chunk.size else part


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
    if np.ma.isMaskedArray(pixels):
        visible = ~np.ma.getmaskarray(pixels)
        mask = visible if mask is None else visible & mask
    return work(Piece(np.asarray(pixels), mask, extent, core), *extra)


def _joined(parts: Iterator[Array], shape: tuple[int, ...], axis: int = 0) -> Array:
    """Join the next parts, which lie in a grid of this shape, into one array."""
    if axis == len(shape):
        return next(parts)
    rows = [_joined(parts, shape, axis + 1) for _ in range(shape[axis])]
    join: Any = np.ma.concatenate if any(map(np.ma.isMaskedArray, rows)) else np.concatenate
    return rows[0] if len(rows) == 1 else join(rows, axis)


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
