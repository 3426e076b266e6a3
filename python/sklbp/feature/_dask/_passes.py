"""Running any descriptor lazily on a Dask image.

A descriptor may need several passes over the image: first to measure statistics, and then to count
codes. Each pass becomes a layer of tasks, one for each piece of the image. Their results are merged
and handed to the next pass. Every pass reads the image again, because sharing the chunks between
passes would keep them all in memory.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial, reduce
from itertools import pairwise, product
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
from ._rereading import Rereader

#: Smaller chunks are joined into pieces of about this many pixels, because Dask's overhead for one
#: task equals the work on about 10,000 pixels.
_LEAST_PIXELS = 1 << 20
#: How many results one task merges.
_FAN_IN = 8


def features(recipe: Recipe, source: Source) -> Any:
    """Return the features of each plane, as a Dask array."""
    (stacks, *spatial), name = source.chunks(), new_name("features")
    total = None if source.axis is None else len(source.planes)
    passes = _Passes(recipe.descriptor, source, has_cells=math.prod(recipe.grid or ()) > 1)
    results: list[Any]
    if all(len(chunks) == 1 for chunks in spatial):
        # Each chunk holds whole planes, so one task can run all the passes on it.
        inputs, work = source.arrays, partial(_describe_whole, recipe, total)
        tasks = piece_tasks(f"whole-{name}", work, inputs, [stacks, *spatial], [0] * len(spatial))
        results = [key for key in tasks if key[0] == f"whole-{name}"]
    else:
        passes.study()
        tasks, keys, inputs = passes.reduce(partial(_count, recipe), recipe.plan.halo)
        finish = [partial(_finish, recipe, planes, total) for planes in stacks]
        results = list(zip(finish, keys, strict=True))
    tasks |= {(name, k, *[0] * len(recipe.shape)): task for k, task in enumerate(results)}
    chunks = [list(map(len, stacks)), *([size] for size in recipe.shape)]
    result = as_array(name, tasks, inputs, chunks, recipe.as_result(np.empty((0,) * len(chunks))))
    return result[0] if total is None else result


def windows(descriptor: Descriptor, source: Source, geometry: tuple[int, int, float]) -> Any:
    """Return the features of each window, as a Dask array. `geometry` starts with size and step."""
    passes = _Passes(descriptor, source, has_cells=True)
    passes.study()
    (stacks, *spatial), plan, (size, step, _) = source.chunks(), descriptor.plan, geometry
    # Each piece's core starts at its first window centre. Chunks without a centre are dropped.
    centred = [
        [range(each.start + -each.start % step, each.stop) for each in axis] for axis in spatial
    ]
    cores = [[core for core in axis if core] for axis in centred]
    # Near an edge a window slides inwards, and may then lie wholly to one side of its centre. So
    # the halo allows for a whole window, and for the margin in which pixels have no codes.
    halo = [size + margin + reach for margin, reach in zip(plan.margins, plan.halo, strict=True)]
    name, arrays, work = new_name("windows"), passes.read(), partial(_windows, descriptor, geometry)
    tasks = piece_tasks(name, work, arrays, [stacks, *cores], halo, passes.known.key)
    chunks = [[len(planes) * plan.bins for planes in stacks]]
    chunks += [[len(core[::step]) for core in axis] for axis in cores]
    result = as_array(name, tasks, [*arrays, passes.known], chunks, np.empty((0, 0, 0), np.float32))
    return da.moveaxis(result, 0, -1)


class _Passes:
    """Builds the tasks of a descriptor's passes over an image, after checking the image's size."""

    def __init__(self, descriptor: Descriptor, source: Source, *, has_cells: bool) -> None:
        self._descriptor, self._source, self._reads = descriptor, source, 0
        sample = np.zeros((1, 1), source.planes.dtype)
        whole = [(0, size) for size in source.planes.shape[1:]]
        finds_frames = has_cells and source.mask is not None
        start = _core.start(descriptor.plan, sample, whole, finds_frames)
        #: A delayed list that holds, for each plane, the results of the passes so far.
        self.known = _delayed({}, (partial(list, (start,) * len(source.planes)),), [])

    @cached_property
    def _rereader(self) -> Rereader:
        return Rereader(self._source.arrays)

    def read(self) -> list[Any]:
        """Return the source's arrays, to be computed afresh once any earlier pass has ended."""
        self._reads += 1
        return self._source.arrays if self._reads == 1 else self._rereader.after(self.known)

    def study(self) -> None:
        """Add the tasks of every pass that comes before the counting pass."""
        learn = partial(_learn, self._descriptor, self._source.axis is not None)
        while halos := {_core.next_pass(each) for each in self.known.compute()} - {None}:
            halo = [reach * any(halos) for reach in self._descriptor.plan.halo]
            tasks, keys, inputs = self.reduce(partial(_gather, self._descriptor), halo)
            known = _delayed(tasks, (learn, self.known.key, keys), inputs).compute()
            self.known = _delayed({}, (partial(list, tuple(known)),), [])

    def reduce(
        self, work: Callable[..., list[bytes]], halo: Sequence[int]
    ) -> tuple[dict[Any, Any], list[Any], list[Any]]:
        """Return tasks that do `work` on every piece and merge the results.

        The other two results are the key of the merged result for each chunk of planes, and the
        Dask collections that the tasks depend on.
        """
        name, arrays, cuts = new_name("piece"), self.read(), _cuts(self._source, halo)
        tasks, results = piece_tasks(name, work, arrays, cuts, halo, self.known.key), []
        indices = list(product(*(range(len(cores)) for cores in cuts[1:])))
        for stack in range(len(cuts[0])):
            keys: list[Any] = [(name, stack, *index) for index in indices]
            while len(keys) > 1:
                groups, keys = [keys[at : at + _FAN_IN] for at in range(0, len(keys), _FAN_IN)], []
                for group in groups:
                    keys.append((f"merge-{name}", len(tasks)))
                    tasks[keys[-1]] = (_merge, group)
            results.append(keys[0])
        return tasks, results, [*arrays, self.known]


def _delayed(tasks: dict[Any, Any], last: Any, inputs: list[Any]) -> Delayed:
    name = new_name("known")
    return Delayed(name, HighLevelGraph.from_collections(name, {**tasks, name: last}, inputs))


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


def _learn(
    descriptor: Descriptor, is_stack: bool, known: list[bytes], findings: list[list[bytes]]
) -> list[bytes]:
    learnt = []
    for plane, found in enumerate(found for stack in findings for found in stack):
        try:
            learnt.append(_core.learn(descriptor.plan, known[plane], found))
        except ValueError as error:
            raise ValueError(f"plane {plane}: {error}" if is_stack else str(error)) from None
    return learnt


def _finish(recipe: Recipe, planes: range, total: int | None, tallies: list[bytes]) -> Array:
    rows, faults = zip(*(_core.finish(recipe.plan, tally) for tally in tallies), strict=True)
    _faults.check(
        [(at, why, small) for at, each in enumerate(faults) for _, why, small in each],
        planes,
        total,
    )
    return recipe.as_result(np.stack(rows)).reshape(-1, *recipe.shape)


def _describe_whole(recipe: Recipe, total: int | None, piece: Piece) -> Array:
    rows, faults = _core.describe(recipe.plan, [(piece.pixels, piece.mask)], recipe.grid or (), 1)
    _faults.check(faults, piece.core[0], total)
    return recipe.as_result(rows).reshape(-1, *recipe.shape)


def _windows(
    descriptor: Descriptor, geometry: tuple[int, int, float], piece: Piece, known: list[bytes]
) -> Array:
    planes, rows, cols = piece.core
    shape = len(rows[:: geometry[1]]), len(cols[:: geometry[1]]), len(planes), descriptor.plan.bins
    result = np.empty(shape, np.float32)
    for at, plane in enumerate(_each_plane(piece, known)):
        _core.piece_windows(descriptor.plan, *plane, geometry, result[:, :, at])
    return np.moveaxis(result.reshape(*shape[:2], -1), -1, 0)
