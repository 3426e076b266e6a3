"""Items flow through the decoders and the core in batches of bounded size."""

import math
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from .. import _core
from ..feature._arrays import Array, as_stack
from ..feature._describe import Recipe
from . import _items
from ._color import HUE_BINS
from ._items import ITEM_ERRORS, Loaded

#: The pixels and features of one batch take about this much.
BATCH_BYTES = 8 << 20
HUE_PLAN = _core.Plan.values("hue", HUE_BINS)
#: Colour helps most while it counts for much less than texture.
_HUE_WEIGHT = 0.25


@dataclass
class Stream:
    """A descriptor, and how to feed it."""

    recipe: Recipe
    color: str
    read: Callable[[Any], _items.Planes]
    on_error: str
    threads: int
    verbose: bool
    #: The number of planes in an item: that of the first, unless it is known beforehand.
    channels: int | None
    #: The index of the first item, if these are part of a longer sequence.
    first: int = 0

    @property
    def hue_width(self) -> int:
        """The number of hue features, which follow the descriptor's."""
        return HUE_BINS * math.prod(self.recipe.grid or ()) if self.color == "hue" else 0

    def rows(self, X: Any) -> Iterator[tuple[list[int], Array]]:
        """Yield the indices and features of the items that could be described, batch by batch."""
        with tqdm(total=_items.length(X), unit="image", disable=not self.verbose) as bar:
            for indices, stacks in self._batches(X):
                described, features = self._describe(X, indices, stacks)
                if described:
                    yield described, features
                bar.update(indices[-1] + 1 - bar.n)

    def first_channels(self, X: Any) -> int | None:
        """Return the number of planes in an item, reading as few as it takes."""
        for index in range(_items.length(X) if self.channels is None else 0):
            loaded = self._load(X[index])
            if not isinstance(loaded, Exception):
                return len(loaded.planes)
            if self.on_error == "raise":
                self._fault(X, index, loaded)
        return self.channels

    def _batches(self, X: Any) -> Iterator[tuple[list[int], list[Loaded]]]:
        feature_bytes = 8 * math.prod(self.recipe.shape)
        if isinstance(X, np.ndarray) and X.ndim == 3 and self.channels in (None, 1):
            # A stack goes to the core as it is, without a Python object for each image.
            self.channels = 1
            count = max(4 * self.threads, BATCH_BYTES // (X[0].nbytes + feature_bytes))
            for start in range(0, len(X), count):
                part = X[start : start + count]
                yield list(range(start, start + len(part))), [Loaded(*as_stack(part, None, 0))]
            return
        indices: list[int] = []
        stacks: list[Loaded] = []
        size = 0
        for index, loaded in enumerate(self._loaded(X)):
            if isinstance(loaded, Exception):
                self._fault(X, index, loaded)
                continue
            self.channels = self.channels or len(loaded.planes)
            if len(loaded.planes) != self.channels:
                message = f"it has {len(loaded.planes)} channels where {self.channels} are expected"
                self._fault(
                    X, index, ValueError(f"{message}; color='gray' takes grey and RGB together")
                )
                continue
            indices.append(index)
            stacks.append(loaded)
            size += loaded.planes.nbytes + self.channels * feature_bytes
            if size >= BATCH_BYTES:
                yield indices, stacks
                indices, stacks, size = [], [], 0
        if indices:
            yield indices, stacks

    def _load(self, item: Any) -> Loaded | Exception:
        try:
            planes = self.read(item)
            return _items.in_color(planes.pixels, planes.inside, self.color)
        except ITEM_ERRORS as error:
            return error

    def _loaded(self, X: Any) -> Iterator[Loaded | Exception]:
        """Yield the items in order. Files are decoded on threads, a few ahead."""
        pending: deque[Future[Loaded | Exception]] = deque()
        pool = ThreadPoolExecutor(self.threads, "sklbp-reader")
        try:
            for index in range(_items.length(X)):
                item = X[index]
                is_quick = isinstance(item, np.ndarray) and (item.ndim == 2 or item.size < 2**16)
                if self.threads == 1 or (is_quick and not pending):
                    yield self._load(item)
                    continue
                pending.append(pool.submit(self._load, item))
                if len(pending) > 2 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _describe(
        self, X: Any, indices: list[int], stacks: list[Loaded]
    ) -> tuple[list[int], Array]:
        recipe = self.recipe
        features, faults = self._run(recipe.plan, [(each.planes, each.inside) for each in stacks])
        features, channels = features.reshape(len(indices), -1), self.channels or 1
        problems = {plane // channels: message for plane, message, _ in faults}
        if recipe.grid:
            cells = features.reshape(len(indices), -1, recipe.plan.bins)
            side = 2 * recipe.plan.margin + 1
            message = (
                f"a cell of grid {recipe.grid} is too small: it has too few pixels at the centre "
                f"of a {side}x{side} square inside the image and mask; use fewer cells"
            )
            for row in np.flatnonzero(~(cells.sum(axis=2) > 0).all(axis=1)).tolist():
                problems.setdefault(row, message)
        for row in sorted(problems):
            self._fault(X, indices[row], ValueError(problems[row]))
        if self.color == "hue":
            features = np.hstack([features, self._hue_features(stacks, len(indices))])
        if not problems:
            return indices, features
        good = [row for row in range(len(indices)) if row not in problems]
        return [indices[row] for row in good], features[good]

    def _hue_features(self, stacks: list[Loaded], count: int) -> Array:
        """Return the weighted roots of each cell's hue histogram: zeros for a grey image."""
        features = np.zeros((count, self.hue_width))
        colored = {
            row: (each.hues, each.inside)
            for row, each in enumerate(stacks)
            if each.hues is not None
        }
        if colored:
            shares, _ = self._run(HUE_PLAN, list(colored.values()))
            features[list(colored)] = _HUE_WEIGHT * np.sqrt(np.nan_to_num(shares)).reshape(
                len(colored), -1
            )
        return features

    def _run(self, plan: _core.Plan, stacks: Any) -> tuple[Array, list[tuple[int, str, bool]]]:
        return _core.describe(plan, stacks, self.recipe.grid or (1, 1), self.threads)

    def _fault(self, X: Any, index: int, error: Exception) -> None:
        message = f"{_items.name_of(self.first + index, X[index])}: {error}"
        if self.on_error == "raise":
            raise next(kind for kind in ITEM_ERRORS if isinstance(error, kind))(message) from error
        warnings.warn(f"{message}; its features are NaN", stacklevel=2)
