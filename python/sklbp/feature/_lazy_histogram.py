"""Histograms of Dask arrays: each chunk counts its own pixels, and the counts are added."""

from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from .. import _core
from . import _arrays, _rings
from ._arrays import Array
from ._codes import lbp_codes, valid_shape
from ._describe import recipe_of
from ._histogram import lbp_histogram
from ._lazy import Halo, as_lazy_stack


def histogram(
    image: Any, mask: Any, grid: Any, channel_axis: Any, normalize: bool, params: Any
) -> Any:
    """Return `lbp_histogram` as a Dask array."""
    planes, mask, axis = as_lazy_stack(image, mask, channel_axis)
    recipe = recipe_of(lbp_histogram, {**params, "grid": grid})
    valid_shape(planes.shape[1:], recipe.plan.margin)
    dtype = np.float64 if normalize else np.int64
    if planes.numblocks[1:] == (1, 1):
        whole = partial(_whole_planes, {**params, "grid": grid, "normalize": normalize})
        arrays = [planes] if mask is None else [planes, mask.rechunk(planes.chunks)]
        chunks = (planes.chunks[0], 1, int(np.prod(recipe.shape)))
        result = da.map_blocks(whole, *arrays, chunks=chunks, meta=np.empty((0, 0, 0), dtype))
    else:
        masks = [None] * len(planes) if mask is None else mask[:, None]
        rings = _rings.rings(params["P"], params["R"], params["neighborhood"])
        each_ring = [{**params, "P": ring.points, "R": ring.radius} for ring in rings]
        count = partial(_count_plane, grid=recipe.grid or (1, 1), normalize=normalize)
        result = da.stack(
            [
                da.concatenate([count(plane, inside, ring) for ring in each_ring], axis=-1)
                for plane, inside in zip(planes[:, None], masks, strict=True)
            ]
        )
    result = result.rechunk({1: -1, -1: -1}).reshape(len(planes), *recipe.shape)
    return result[0] if axis is None else result


def _whole_planes(params: Any, planes: Array, mask: Any = None) -> Array:
    features = lbp_histogram(planes, mask=mask, channel_axis=0, workers=1, **params)
    return features.reshape(len(planes), 1, -1)


def _count_plane(
    plane: Any, mask: Any, params: Any, *, grid: tuple[int, int], normalize: bool
) -> Any:
    """Return one ring's (rows, cols, bins) histograms of a (1, H, W) array."""
    plan = recipe_of(lbp_histogram, params).plan
    halo = Halo(plane, mask, plan.margin)
    blocks = [array.to_delayed()[0] for array in halo.arrays]
    frame = _frame(plane, mask, plan.margin, grid)
    count = dask.delayed(_count_chunk, pure=True)
    rows, cols = halo.placements()
    parts = [
        da.from_delayed(
            count(params, grid, frame, (rows[i], cols[j]), *(block[i, j] for block in blocks)),
            (*grid, plan.bins),
            np.int64,
        )
        for i, j in np.ndindex(len(rows), len(cols))
    ]
    finish = partial(_finish, plan.margin, normalize)
    meta = np.empty((0, 0, 0), np.float64 if normalize else np.int64)
    return da.stack(parts).sum(axis=0).map_blocks(finish, meta=meta)


def _frame(plane: Any, mask: Any, margin: int, grid: tuple[int, int]) -> Any:
    """Return the bounding box of the coded pixels, which the grid cuts up. It may be lazy."""
    if grid == (1, 1) or mask is None:
        return [(margin, size - margin) for size in plane.shape[1:]]
    codes = lbp_codes(plane, 1, margin, mode="valid", mask=mask, channel_axis=0)
    coded = ~da.ma.getmaskarray(codes)[0]
    return [dask.delayed(_extent, pure=True)(coded.any(axis), margin) for axis in (1, 0)]


def _extent(coded: Array, margin: int) -> tuple[int, int]:
    found = np.flatnonzero(coded) + margin
    return (int(found[0]), int(found[-1]) + 1) if found.size else (0, 0)


def _count_chunk(
    params: Any, grid: tuple[int, int], frame: Any, places: Any, plane: Array, mask: Any = None
) -> Array:
    """Count the part of each cell that lies in one chunk, as a crop with a margin."""
    plan = recipe_of(lbp_histogram, {**params, "normalize": False}).plan
    pixels, inside = _arrays.as_stack(plane, mask, 0)
    pieces = []
    for count, (start, stop), (own, first) in zip(grid, frame, places, strict=True):
        edges = np.clip(start + np.arange(count + 1) * (stop - start) // count, own.start, own.stop)
        spans = enumerate(
            zip(edges - first - plan.margin, edges[1:] - first + plan.margin, strict=False)
        )
        pieces.append({i: slice(a, b) for i, (a, b) in spans if b - a > 2 * plan.margin})
    crops = {
        (i, j): (0, rows, cols) for i, rows in pieces[0].items() for j, cols in pieces[1].items()
    }
    stacks = [(pixels[crop], None if inside is None else inside[crop]) for crop in crops.values()]
    features, faults = _core.describe(plan, stacks, (1, 1), 1)
    for _, message, too_small in faults:
        if not too_small:
            raise ValueError(message)
    counts = np.zeros((*grid, plan.bins), np.int64)
    for cell, row in zip(crops, np.nan_to_num(features).reshape(-1, plan.bins), strict=True):
        counts[cell] = row
    return counts


def _finish(margin: int, normalize: bool, counts: Array) -> Array:
    if not counts.any():
        side = 2 * margin + 1
        raise ValueError(
            f"mask is too small: it needs a square of at least {side}x{side} pixels inside it"
        )
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(axis=-1, keepdims=True) if normalize else counts
