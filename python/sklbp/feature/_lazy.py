"""Code images and texture maps of Dask arrays. Each chunk runs on one thread, with a halo."""

from itertools import pairwise
from typing import Any

import dask.array as da
import numpy as np

from . import _arrays, _rings
from ._arrays import Array
from ._codes import lbp_codes, valid_shape
from ._histogram import histogram_plan
from ._windows import windows_at


def as_lazy_stack(image: Any, mask: Any, channel_axis: Any) -> tuple[Any, Any, int | None]:
    """Return the planes and their mask as (planes, H, W) Dask arrays, and the channel axis."""
    if not _arrays.is_lazy(image):
        image = np.asanyarray(image)
        image = da.from_array(image, asarray=False)
    _arrays.check_real("image", image.dtype)
    if np.isnan(image.size):
        raise ValueError("image has chunks of unknown size; call its compute_chunk_sizes first")
    axis = _arrays.check_shape(image.shape, channel_axis)
    planes = image[None] if axis is None else _arrays.channels_first(image, axis)
    if mask is not None:
        if _arrays.is_lazy(mask):
            mask = mask.map_blocks(_arrays.as_mask, meta=np.empty((0,) * mask.ndim, bool))
        else:
            mask = da.from_array(_arrays.as_mask(mask))
        _arrays.check_mask_shape(mask.shape, image.shape, axis)
        mask = da.broadcast_to(_arrays.channels_first(mask, axis), planes.shape)
    if np.ma.isMaskedArray(planes._meta):
        visible, planes = ~da.ma.getmaskarray(planes), da.ma.getdata(planes)
        mask = visible if mask is None else visible & mask
    return planes, mask, axis


class Halo:
    """Chunks that each reach `depth` pixels into their neighbours."""

    def __init__(self, planes: Any, mask: Any, depth: int, *, wrap: bool = False) -> None:
        chunks = [planes.chunks[0]]
        for sizes in planes.chunks[1:]:
            least = min(depth + 1, sum(sizes))
            chunks.append(da.overlap.ensure_minimum_chunksize(least, sizes))
        self.chunks = tuple(chunks)
        self.depths = [0, *(depth if len(sizes) > 1 else 0 for sizes in chunks[1:])]
        self.edges = [np.cumsum((0, *sizes)).tolist() for sizes in chunks]
        self.wrap = wrap
        depths, boundary = dict(enumerate(self.depths)), "periodic" if wrap else "none"
        self.arrays = [
            da.overlap.overlap(array.rechunk(self.chunks), depths, boundary, allow_rechunk=False)
            for array in (planes, mask)
            if array is not None
        ]

    def placements(self) -> list[list[tuple[range, int]]]:
        """Return, for each chunk of rows and of columns, its own pixels and its halo's first."""
        return [
            [
                (range(start, stop), start - depth if start or self.wrap else 0)
                for start, stop in pairwise(edges)
            ]
            for edges, depth in zip(self.edges[1:], self.depths[1:], strict=True)
        ]


def _refuse_out(out: Any) -> None:
    if out is not None:
        raise ValueError("out cannot take a lazy result; use the result's store or to_zarr")


def codes(
    image: Any, mask: Any, channel_axis: Any, out: Any, margin: int, mode: str, params: Any
) -> Any:
    """Return `lbp_codes` as a Dask array."""
    _refuse_out(out)
    planes, mask, axis = as_lazy_stack(image, mask, channel_axis)
    params = {
        **params,
        "mode": "edge" if mode == "valid" else mode,
        "channel_axis": 0,
        "workers": 1,
    }
    # One pixel checks the parameters now, and tells the result's type.
    pixel = np.zeros((1, 1, 1), planes.dtype)
    meta = lbp_codes(pixel, mask=None if mask is None else np.ones((1, 1), bool), **params)[:0]
    halo = Halo(planes, mask, margin, wrap=mode == "wrap")
    result = da.map_blocks(
        _chunk_codes,
        *halo.arrays,
        placements=_Opaque(halo.placements()),
        params=_Opaque(params),
        chunks=halo.chunks,
        dtype=meta.dtype,
        meta=meta,
    )
    if mode == "valid":
        valid_shape(planes.shape[1:], margin)
        result = result[:, margin:-margin, margin:-margin]
    return result[0] if axis is None else da.moveaxis(result, 0, axis)


class _Opaque:
    """Keeps Dask from searching a value for tasks, and copying it for each chunk."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _chunk_codes(
    planes: Array, mask: Any = None, *, placements: _Opaque, params: _Opaque, block_id: Any = None
) -> Array:
    places = (places[index] for places, index in zip(placements.value, block_id[1:], strict=True))
    rows, cols = (slice(own.start - first, own.stop - first) for own, first in places)
    return lbp_codes(planes, mask=mask, **params.value)[:, rows, cols]


def window_histograms(image: Any, mask: Any, channel_axis: Any, out: Any, params: Any) -> Any:
    """Return `lbp_window_histograms` as a Dask array."""
    _refuse_out(out)
    planes, mask, _ = as_lazy_stack(image, mask, channel_axis)
    plan = histogram_plan(_rings.rings(params["P"], params["R"]), params["method"], True)
    halo, step = Halo(planes, mask, params["window"] // 2 + plan.margin), params["step"]
    centres = [
        [
            range(own.start + -own.start % step - first, own.stop - first, step)
            for own, first in axis
        ]
        for axis in halo.placements()
    ]
    bins = tuple(count * plan.bins for count in halo.chunks[0])
    result = da.map_blocks(
        _chunk_windows,
        *halo.arrays,
        centres=_Opaque(centres),
        params=_Opaque(params),
        chunks=(bins, *(tuple(map(len, axis)) for axis in centres)),
        dtype=np.float32,
        meta=np.empty((0, 0, 0), np.float32),
    )
    return da.moveaxis(result, 0, -1)


def _chunk_windows(
    planes: Array, mask: Any = None, *, centres: _Opaque, params: _Opaque, block_id: Any = None
) -> Array:
    rows, cols = (axis[index] for axis, index in zip(centres.value, block_id[1:], strict=True))
    result = windows_at(_arrays.as_stack(planes, mask, 0), (rows, cols), None, 1, **params.value)
    return np.moveaxis(result, -1, 0)
