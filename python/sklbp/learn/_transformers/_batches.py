"""Describing a reader's items in batches of bounded size."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._io import _reader
from ..._io._arrays import Array, ItemError, as_stack
from ..._io._reader import Reader
from ..._io._values import gray_of
from ...feature._engine._descriptor import Recipe
from ._color import Conversion, Converted

#: Handling an array of up to this size in Python takes longer than describing it.
_SMALL_BYTES = 1 << 16


class Batch(NamedTuple):
    """The features of some items."""

    #: The index of each item. Those that could not be described are left out.
    indices: list[int]
    rows: Array


@dataclass(frozen=True)
class Describer:
    """Converts the colour of items, and runs a descriptor on them."""

    recipe: Recipe
    conversion: Conversion

    @cached_property
    def width(self) -> int:
        """The number of features in a row."""
        own = (self.conversion.channels or 1) * math.prod(self.recipe.shape)
        return own + len(self.conversion.extra_names())

    def batches(self, reader: Reader) -> Iterator[Batch]:
        """Yield the features of the reader's items, in order."""
        row_bytes = 8 * self.width
        if self._can_stack(reader):
            # These go to the core as one array, without a Python object for each image.
            count = max(4 * reader.threads, _reader.BATCH_BYTES // (reader.X[0].nbytes + row_bytes))
            for start in reader.progress(range(0, len(reader), count), unit="batch"):
                part = np.asanyarray(reader.X[start : start + count])
                if part.ndim > reader.ndim + 1:
                    part = gray_of(np.moveaxis(part, -1, 0))[0]
                stack = Converted(as_stack(part, None, 0, ndim=reader.ndim))
                yield self._described(reader, range(start, start + len(part)), [stack])
            return
        first = None if hasattr(reader.X, "chunks") else reader.X[0]
        is_quick = isinstance(first, np.ndarray) and (first.ndim == 2 or first.size < _SMALL_BYTES)
        held: dict[int, Converted] = {}
        size = 0
        for index, item in reader.each(
            lambda _, item: self.conversion.apply(item), threads=1 if is_quick else None
        ):
            held[index], size = item, size + item.planes.pixels.nbytes + row_bytes
            if size >= _reader.BATCH_BYTES:
                yield self._described(reader, list(held), list(held.values()))
                held, size = {}, 0
        if held:
            yield self._described(reader, list(held), list(held.values()))

    def _can_stack(self, reader: Reader) -> bool:
        """Return whether the items are arrays of one shape and type, that need no work each."""
        X, ndim, conversion = reader.X, reader.ndim, self.conversion
        first: Any = X[0] if isinstance(X, np.ndarray | list | tuple) else None
        if not isinstance(first, np.ndarray) or (conversion.rounds and first.dtype.kind == "f"):
            return False
        is_grey = first.ndim == ndim and conversion.channels in (None, 1)
        if isinstance(X, np.ndarray) and (is_grey or X.dtype == object):
            return bool(X.dtype != object)
        is_rgb = (first.shape[ndim:], first.dtype, reader.channel_axis) == ((3,), np.uint8, -1)
        is_rgb &= conversion.channels is None and not conversion.extra_names()
        # Stacking copies the items, which pays for small ones only.
        if not (is_grey or is_rgb) or first.nbytes > _SMALL_BYTES:
            return False
        kind = first.shape, first.dtype
        if any(type(each) is not np.ndarray or (each.shape, each.dtype) != kind for each in X):
            return False
        # The first item is checked for them all.
        return any(True for _ in reader.each(lambda *_: None, [0], quiet=True))

    def _described(self, reader: Reader, indices: Sequence[int], items: list[Converted]) -> Batch:
        plan, grid, stacks = self.recipe.plan, self.recipe.grid, [each.planes for each in items]
        rows, faults = _core.describe(plan, stacks, grid or (), reader.threads)
        rows = rows.reshape(len(indices), -1)
        problems = {plane // (self.conversion.channels or 1): why for plane, why, _ in faults}
        if grid:
            box = "x".join(str(2 * margin + 1) for margin in plan.margins)
            message = (
                f"a cell of grid {grid} is too small: it has too few pixels at the centre "
                f"of a {box} box inside the image and mask; use fewer cells"
            )
            # An empty cell has counts of 0, or shares of NaN.
            totals = rows.reshape(len(rows), -1, plan.bins).sum(axis=2)
            is_full = (totals >= self.recipe.descriptor.gives_counts).all(axis=1)
            problems = dict.fromkeys(np.flatnonzero(~is_full).tolist(), message) | problems
        for row in sorted(problems):
            reader.report(indices[row], ItemError(problems[row]))
        if extra_width := self.width - rows.shape[1]:
            rows = np.hstack([rows, np.zeros((len(rows), extra_width))])
            for row, each in enumerate(items):
                if each.extra is not None:
                    rows[row, -extra_width:] = each.extra
        if not problems:
            return Batch(list(indices), rows)
        good = [row for row in range(len(indices)) if row not in problems]
        return Batch([indices[row] for row in good], rows[good])
