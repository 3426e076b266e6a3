"""Running any descriptor lazily on a Dask image.

A descriptor may need several passes over the image: first to measure statistics, and then to count
codes. Each pass is a graph with a task for each piece of the image, whose results are merged. The
passes that measure are computed at the call, one after another, so each reads the chunks afresh and
none waits in memory. Only the last pass is left lazy.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate, chain, pairwise, product
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

from ... import _core
from ..._io._arrays import Array
from .._engine import _faults
from .._engine._descriptor import Descriptor, Recipe
from ._chunks import Cuts, Piece, Source, as_array, new_name, piece_tasks

#: Smaller chunks are joined into pieces of about this many pixels, because Dask's overhead for one
#: task equals the work on about 10,000 pixels.
_LEAST_PIXELS = 1 << 20
#: How many results one task merges.
_FAN_IN = 8


def features(recipe: Recipe, source: Source) -> Any:
    """Return the features of each plane, as a Dask array."""
    (stacks, *spatial), name = source.chunks(), new_name("features")
    total = None if source.axis is None else len(source.planes)
    passes = _Passes(recipe.descriptor, source)
    results: list[Any]
    if all(len(chunks) == 1 for chunks in spatial):
        # Each chunk holds whole planes, so one task can run all the passes on it.
        cuts, work = [stacks, *spatial], partial(_describe_whole, recipe)
        tasks = piece_tasks(f"whole-{name}", work, source.arrays, cuts, [0] * len(spatial))
        results = [key for key in tasks if key[0] == f"whole-{name}"]
    else:
        passes.study(has_cells=math.prod(recipe.grid or ()) > 1)
        tasks, keys = passes.reduce(partial(_count, recipe), recipe.plan.halo)
        results = [(partial(_finish, recipe), key) for key in keys]
    groups = [(planes, [result]) for planes, result in zip(stacks, results, strict=True)]
    if source.is_masked:
        # A mask that is too small in every plane is an error, so one task must see all the planes.
        groups = [(range(len(source.planes)), results)]
    for index, (planes, parts) in enumerate(groups):
        tasks[name, index, *[0] * len(recipe.shape)] = partial(_rows, recipe, planes, total), parts
    chunks = [[len(planes) for planes, _ in groups], *([size] for size in recipe.shape)]
    meta = recipe.as_result(np.empty((0,) * len(chunks)))
    result = as_array(name, tasks, source.arrays, chunks, meta)
    return result[0] if total is None else result


def windows(descriptor: Descriptor, source: Source, geometry: tuple[int, int, float]) -> Any:
    """Return the features of each window, as a Dask array. `geometry` starts with size and step."""
    passes = _Passes(descriptor, source)
    passes.study(has_cells=True)
    (stacks, *spatial), plan, (size, step, _) = source.chunks(), descriptor.plan, geometry
    # Each piece's core starts at its first window centre. Chunks without a centre are dropped.
    centred = [
        [range(each.start + -each.start % step, each.stop) for each in axis] for axis in spatial
    ]
    cores = [[core for core in axis if core] for axis in centred]
    # Near an edge a window slides inwards, and may then lie wholly to one side of its centre. So
    # the halo allows for a whole window, and for the margin in which pixels have no codes.
    halo = [size + margin + reach for margin, reach in zip(plan.margins, plan.halo, strict=True)]
    name, work = new_name("windows"), partial(_windows, descriptor, geometry)
    tasks = passes.tasks(name, work, [stacks, *cores], halo)
    chunks = [[len(planes) * plan.bins for planes in stacks]]
    chunks += [[len(core[::step]) for core in axis] for axis in cores]
    result = as_array(name, tasks, source.arrays, chunks, np.empty((0, 0, 0), np.float32))
    return da.moveaxis(result, 0, -1)


class _Passes:
    """Builds the tasks of a descriptor's passes over an image, after checking the image's size."""

    def __init__(self, descriptor: Descriptor, source: Source) -> None:
        self._descriptor, self._source, self._refuses_masks = descriptor, source, False
        self._start(finds_frames=False)

    def _start(self, *, finds_frames: bool) -> None:
        planes = self._source.planes
        sample, whole = np.zeros((1, 1), planes.dtype), [(0, size) for size in planes.shape[1:]]
        #: For each plane, the results of the passes so far.
        self._known = [_core.start(self._descriptor.plan, sample, whole, finds_frames)] * len(
            planes
        )

    def study(self, *, has_cells: bool) -> None:
        """Compute every pass that comes before the counting pass."""
        # Cells are laid out in the bounding box of the region, so a mask needs a pass to find it.
        if has_cells and self._source.has_masked_chunks():
            self._start(finds_frames=True)
        else:
            self._refuses_masks = has_cells
        plan = self._descriptor.plan
        while halos := set(map(_core.next_pass, self._known)) - {None}:
            halo = [reach * any(halos) for reach in plan.halo]
            tasks, keys = self.reduce(partial(_gather, self._descriptor), halo)
            tasks[name := new_name("findings")] = list, keys
            graph = HighLevelGraph.from_collections(name, tasks, self._source.arrays)
            findings = chain.from_iterable(self._source.compute(Delayed(name, graph)))
            for plane, found in enumerate(findings):
                try:
                    self._known[plane] = _core.learn(plan, self._known[plane], found)
                except ValueError as error:
                    where = "" if self._source.axis is None else f"plane {plane}: "
                    raise ValueError(f"{where}{error}") from None

    def tasks(
        self, name: str, work: Callable[..., Any], cuts: Cuts, halo: Sequence[int]
    ) -> dict[Any, Any]:
        """Return tasks that call `work` with a piece and the results of the passes so far."""
        work = partial(_checked, work, self._source.planes.dtype, self._refuses_masks)
        tasks = piece_tasks(name, work, self._source.arrays, cuts, halo, f"known-{name}")
        return tasks | {f"known-{name}": (partial(list, tuple(self._known)),)}

    def reduce(
        self, work: Callable[..., list[bytes]], halo: Sequence[int]
    ) -> tuple[dict[Any, Any], list[Any]]:
        """Return tasks that do `work` on every piece and merge the results.

        The second result holds the key of the merged result for each chunk of planes.
        """
        name, cuts = new_name("piece"), _cuts(self._source, halo)
        tasks, results = self.tasks(name, work, cuts, halo), []
        indices = list(product(*(range(len(cores)) for cores in cuts[1:])))
        for stack in range(len(cuts[0])):
            keys: list[Any] = [(name, stack, *index) for index in indices]
            while len(keys) > 1:
                groups, keys = [keys[at : at + _FAN_IN] for at in range(0, len(keys), _FAN_IN)], []
                for group in groups:
                    keys.append((f"merge-{name}", len(tasks)))
                    tasks[keys[-1]] = (_merge, group)
            results.append(keys[0])
        return tasks, results


def _checked(
    work: Callable[..., Any], dtype: Any, refuses_masks: bool, piece: Piece, known: list[bytes]
) -> Any:
    """Call `work`, unless the piece differs from what the passes were planned for."""
    if refuses_masks and piece.mask is not None and not piece.mask.all():
        raise ValueError(
            "only some chunks of the image are masked arrays; pass image.map_blocks(np.ma.asarray)"
        )
    if not np.can_cast(piece.pixels.dtype, dtype):
        raise TypeError(
            f"the Dask array's dtype is {dtype}, but a chunk holds {piece.pixels.dtype}; give the "
            "true dtype where the array is made"
        )
    return work(piece._replace(pixels=piece.pixels.astype(dtype, copy=False)), known)


def _cuts(source: Source, halo: Sequence[int]) -> Cuts:
    """Cut each axis into the interiors of its chunks, and narrow seams across their boundaries.

    An interior and its halo lie within one chunk, and a seam needs only thin slices of the chunks
    on either side. So no whole chunk waits in memory for another to be read.
    """
    stacks, *spatial = source.chunks()
    growth = max(1, _LEAST_PIXELS / math.prod(source.planes.chunksize)) ** (1 / len(spatial))
    cuts = [stacks]
    for chunks, reach in zip(spatial, halo, strict=True):
        joined = int(growth) * max(map(len, chunks)) if growth >= 2 else 0
        least, end, edges = max(8 * reach, joined), chunks[-1].stop, [0]
        for chunk in chunks[1:]:
            if chunk.start - edges[-1] >= least and end - chunk.start > reach:
                edges.append(chunk.start)
        ends = sorted({0, end, *(edge + side for edge in edges[1:] for side in (-reach, reach))})
        cuts.append([range(*pair) for pair in pairwise(ends)])
    return cuts


def _each_plane(piece: Piece, known: list[bytes]) -> Iterator[tuple[bytes, Any]]:
    """Yield each plane's results from earlier passes, and the plane in the form the core takes."""
    boxes = [[(span.start, span.stop) for span in box[1:]] for box in (piece.extent, piece.core)]
    for at, plane in enumerate(piece.core[0]):
        mask = None if piece.mask is None else piece.mask[at % len(piece.mask)]
        yield known[plane], (piece.pixels[at], mask, *boxes)


def _gather(descriptor: Descriptor, piece: Piece, known: list[bytes]) -> list[bytes]:
    return [_core.gather(descriptor.plan, *plane) for plane in _each_plane(piece, known)]


def _count(recipe: Recipe, piece: Piece, known: list[bytes]) -> list[bytes]:
    return [
        _core.count(recipe.plan, *plane, recipe.grid or ()) for plane in _each_plane(piece, known)
    ]


def _merge(results: list[list[bytes]]) -> list[bytes]:
    return [reduce(_core.merge, parts) for parts in zip(*results, strict=True)]


def _finish(recipe: Recipe, tallies: list[bytes]) -> tuple[Array, _faults.Faults]:
    rows, faults = zip(*(_core.finish(recipe.plan, tally) for tally in tallies), strict=True)
    return np.stack(rows), [
        (at, why, small) for at, each in enumerate(faults) for _, why, small in each
    ]


def _describe_whole(recipe: Recipe, piece: Piece) -> tuple[Array, _faults.Faults]:
    return _core.describe(recipe.plan, [(piece.pixels, piece.mask)], recipe.grid or (), 1)


def _rows(
    recipe: Recipe, planes: range, total: int | None, parts: list[tuple[Array, _faults.Faults]]
) -> Array:
    """Join the features of these planes, and raise an error for their faults."""
    rows = [recipe.as_result(features).reshape(-1, *recipe.shape) for features, _ in parts]
    starts = accumulate(map(len, rows), initial=0)
    faults = [
        (start + at, why, small)
        for start, (_, found) in zip(starts, parts, strict=False)
        for at, why, small in found
    ]
    _faults.check(faults, planes, total)
    return np.concatenate(rows)


def _windows(
    descriptor: Descriptor, geometry: tuple[int, int, float], piece: Piece, known: list[bytes]
) -> Array:
    planes, rows, cols = piece.core
    shape = len(rows[:: geometry[1]]), len(cols[:: geometry[1]]), len(planes), descriptor.plan.bins
    result = np.empty(shape, np.float32)
    for at, plane in enumerate(_each_plane(piece, known)):
        _core.piece_windows(descriptor.plan, *plane, geometry, result[:, :, at])
    return np.moveaxis(result.reshape(*shape[:2], -1), -1, 0)
