"""Computing Dask arrays again for each pass, so that their chunks need not wait in memory.

`dask.graph_manipulation.bind` is meant for this job, but in recent versions of Dask its copies
still share their tasks.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import dask
import numpy as np
from dask._task_spec import Alias, Task, convert_legacy_graph
from dask.delayed import Delayed

from ._chunks import as_array, new_name


class Rereader:
    """Copies Dask arrays. A copy has its own tasks, and shares only data that is already stored."""

    def __init__(self, arrays: Sequence[Any]) -> None:
        self._arrays = dask.optimize(*arrays)
        self._nodes = [convert_legacy_graph(dict(array.dask)) for array in self._arrays]

    def after(self, gate: Delayed) -> list[Any]:
        """Return copies whose computation does not start before `gate` has been computed."""
        return [_copy(*each, gate) for each in zip(self._arrays, self._nodes, strict=True)]


def _copy(array: Any, nodes: dict[Any, Any], gate: Delayed) -> Any:
    name = new_name("read")
    # An alias of a key outside the graph stands for data that a cluster already holds.
    copied = [
        key
        for key, node in nodes.items()
        if isinstance(node, Task)
        or (isinstance(node, Alias) and node.target != key and node.target in nodes)
    ]
    renamed = {key: (f"step-{name}", index) for index, key in enumerate(copied)}
    tasks: dict[Any, Any] = {}
    for key in copied:
        inputs = list(nodes[key].dependencies)
        waits = [] if any(each in renamed for each in inputs) else [gate.key]
        run = partial(_run, nodes[key], inputs)
        tasks[renamed[key]] = (run, [renamed.get(each, each) for each in inputs], *waits)
    for index in np.ndindex(array.numblocks):
        tasks[(name, *index)] = renamed.get((array.name, *index), (array.name, *index))
    return as_array(name, tasks, [array, gate], array.chunks, array._meta)


def _run(node: Any, keys: list[Any], values: list[Any], *_gate: Any) -> Any:
    return node(dict(zip(keys, values, strict=True)))
