"""Reading and describing items in batches of bounded size."""

import math
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from tqdm import tqdm

from ... import _core
from ..._io import _items
from ..._io._arrays import Array, as_stack, is_lazy
from ..._io._items import ITEM_ERRORS, Planes
from ..._io._values import holds_bytes
from ...feature._engine._descriptor import Recipe
from ._color import Conversion, Converted, gray_of

T = TypeVar("T")

#: The pixels and features of one batch take about this many bytes.
BATCH_BYTES = 8 << 20
#: `fit` judges the bit depth of the training set from this many of its first images.
_PREVIEWED = 4
#: Items up to this size are stacked, since handling each in Python takes longer than describing it.
_SMALL_BYTES = 1 << 16


class Plane(NamedTuple):
    """One channel of one item, after any conversion of colour."""

    pixels: Array
    #: The region, as booleans of the same shape. None is the whole plane.
    inside: Array | None


@dataclass
class Stream:
    """Reads items, converts their colour, and runs a descriptor on them in batches."""

    recipe: Recipe
    conversion: Conversion
    read: Callable[[Any], Planes]
    on_error: str
    threads: int
    verbose: bool
    #: The number of planes in an item: that of the first, unless it is known beforehand.
    channels: int | None
    #: The index of the first item, if these are part of a longer sequence.
    first: int = 0
    #: The items that `preview` has read, by index, so that none is read twice.
    _previewed: dict[int, Planes | Exception] = field(default_factory=dict)

    @cached_property
    def extra_width(self) -> int:
        """The number of features that follow the descriptor's."""
        return len(self.conversion.extra_names())

    def preview(self, X: Any) -> None:
        """Find the number of channels and the bit depth from the first items, for `fit`."""
        seen: list[Planes] = []
        for index in range(_items.length(X)):
            size = sum(each.pixels.nbytes for each in seen)
            if self.channels and (index >= _PREVIEWED or size >= BATCH_BYTES or is_lazy(X)):
                break
            self._previewed[index] = item = _caught(self.read, X[index])
            if isinstance(item, Planes):
                seen.append(item)
                self.channels = self.channels or len(item.pixels)
            elif self.channels is None and self.on_error == "raise":
                self._fault(X, index, item)
        has_bytes = X.dtype == np.uint8 if is_lazy(X) else seen and all(map(holds_bytes, seen))
        self.conversion = replace(self.conversion, rounds=bool(has_bytes))

    def rows(self, X: Any) -> Iterator[tuple[list[int], Array]]:
        """Yield the indices and features of the items that could be described, batch by batch."""
        return ((good, features) for good, features, _, _ in self._described(X) if good)

    def planes(self, X: Any) -> Iterator[Plane]:
        """Yield each plane of the items that could be described."""
        for good, _, indices, stacks in self._described(X):
            are_good = iter(np.isin(indices, good).repeat(self.channels or 1))
            for each in stacks:
                inside = each.inside
                masks = None if inside is None else np.broadcast_to(inside, each.planes.shape)
                for k, pixels in enumerate(each.planes):
                    if next(are_good):
                        yield Plane(pixels, None if masks is None else masks[k])

    def _described(self, X: Any) -> Iterator[tuple[list[int], Array, list[int], list[Converted]]]:
        """Yield, for each batch: the described items' indices and features; all indices; pixels."""
        with tqdm(total=_items.length(X), unit="image", disable=not self.verbose) as bar:
            for indices, stacks in self._batches(X):
                yield *self._describe(X, indices, stacks), indices, stacks
                bar.update(indices[-1] + 1 - bar.n)

    def _batches(self, X: Any) -> Iterator[tuple[list[int], list[Converted]]]:
        feature_bytes = 8 * math.prod(self.recipe.shape)
        if self._is_uniform(X):
            # Uniform items go to the core as one array, without a Python object for each image.
            self.channels = 1
            count = max(4 * self.threads, BATCH_BYTES // (X[0].nbytes + feature_bytes))
            for start in range(0, len(X), count):
                part, ndim = np.asanyarray(X[start : start + count]), self.recipe.descriptor.ndim
                if part.ndim > ndim + 1:
                    part = gray_of(np.moveaxis(part, -1, 0), None)[0]
                yield (
                    list(range(start, start + len(part))),
                    [Converted(*as_stack(part, None, 0, ndim=ndim))],
                )
            return
        indices: list[int] = []
        stacks: list[Converted] = []
        size = 0
        for index, loaded in enumerate(self._loaded(X)):
            if isinstance(loaded, Exception):
                self._fault(X, index, loaded)
                continue
            self.channels = self.channels or len(loaded.planes)
            if len(loaded.planes) != self.channels:
                message = f"it has {len(loaded.planes)} channels where {self.channels} are expected"
                if {len(loaded.planes), self.channels} == {1, 3}:
                    message += "; color='gray' takes grey and RGB together"
                self._fault(X, index, ValueError(message))
                continue
            indices.append(index)
            stacks.append(loaded)
            size += loaded.planes.nbytes + self.channels * feature_bytes
            if size >= BATCH_BYTES:
                yield indices, stacks
                indices, stacks, size = [], [], 0
        if indices:
            yield indices, stacks

    def _is_uniform(self, X: Any) -> bool:
        """Return whether the items are arrays of one shape and type, and can be stacked."""
        if self.channels not in (None, 1) or not isinstance(X, np.ndarray | list | tuple):
            return False
        first, ndim = X[0], self.recipe.descriptor.ndim
        if not isinstance(first, np.ndarray) or (
            self.conversion.rounds and first.dtype.kind == "f"
        ):
            return False
        if isinstance(X, np.ndarray) and X.ndim == ndim + 1:
            return True
        # Stacking copies the items, which pays for small ones only.
        if type(first) is not np.ndarray or first.nbytes > _SMALL_BYTES:
            return False
        is_rgb = first.shape[ndim:] == (3,) and first.dtype == np.uint8 and not self.extra_width
        item = _caught(self.read, first)
        if isinstance(item, Exception) or item.pixels.shape[1:] != first.shape[:ndim]:
            return False
        if first.ndim > ndim and (
            not is_rgb or self.conversion.keeps_channels or first.shape[0] == 3
        ):
            return False
        kind = first.shape, first.dtype
        return all(type(each) is np.ndarray and (each.shape, each.dtype) == kind for each in X)

    def _load(self, index: int, item: Any) -> Converted | Exception:
        planes = self._previewed.pop(index, None) or _caught(self.read, item)
        return planes if isinstance(planes, Exception) else _caught(self.conversion.apply, planes)

    def _loaded(self, X: Any) -> Iterator[Converted | Exception]:
        """Yield the items in order. Files are decoded on threads, a few ahead."""
        pending: deque[Future[Converted | Exception]] = deque()
        pool = ThreadPoolExecutor(self.threads, "sklbp-reader")
        try:
            for index in range(_items.length(X)):
                item = X[index]
                is_quick = isinstance(item, np.ndarray) and (item.ndim == 2 or item.size < 2**16)
                if self.threads == 1 or (is_quick and not pending):
                    yield self._load(index, item)
                    continue
                pending.append(pool.submit(self._load, index, item))
                if len(pending) > 2 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _describe(
        self, X: Any, indices: list[int], stacks: list[Converted]
    ) -> tuple[list[int], Array]:
        recipe = self.recipe
        pairs = [(each.planes, each.inside) for each in stacks]
        features, faults = _core.describe(recipe.plan, pairs, recipe.grid or (), self.threads)
        features, channels = features.reshape(len(indices), -1), self.channels or 1
        problems = {plane // channels: message for plane, message, _ in faults}
        if recipe.grid:
            cells = features.reshape(len(indices), -1, recipe.plan.bins)
            box = "x".join(str(2 * margin + 1) for margin in recipe.plan.margins)
            message = (
                f"a cell of grid {recipe.grid} is too small: it has too few pixels at the centre "
                f"of a {box} box inside the image and mask; use fewer cells"
            )
            # An empty cell has counts of 0, or shares of NaN.
            least = 1 if recipe.descriptor.gives_counts else 0
            for row in np.flatnonzero(~(cells.sum(axis=2) >= least).all(axis=1)).tolist():
                problems.setdefault(row, message)
        for row in sorted(problems):
            self._fault(X, indices[row], ValueError(problems[row]))
        if self.extra_width:
            features = np.hstack([features, np.zeros((len(features), self.extra_width))])
            for row, each in enumerate(stacks):
                if each.extra is not None:
                    features[row, -self.extra_width :] = each.extra
        if not problems:
            return indices, features
        good = [row for row in range(len(indices)) if row not in problems]
        return [indices[row] for row in good], features[good]

    def _fault(self, X: Any, index: int, error: Exception) -> None:
        message = f"{_items.name_of(self.first + index, X[index])}: {error}"
        if self.on_error == "raise":
            raise next(kind for kind in ITEM_ERRORS if isinstance(error, kind))(message) from error
        warnings.warn(f"{message}; its features are NaN", stacklevel=2)


def _caught(step: Callable[[Any], T], item: Any) -> T | Exception:
    """Return the step's result, or the error that says what is wrong with the item."""
    try:
        return step(item)
    except ITEM_ERRORS as error:
        return error
