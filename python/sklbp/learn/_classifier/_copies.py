"""The features of changed copies of the training images."""

import warnings
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from ..._io import _items
from ..._io._arrays import Array
from ..._io._items import Planes
from ..._io._workers import Workers
from .._augmentation import CHANGES, CROP, Canvas, Change, canvas_of, changed
from .._kernel._examples import Examples
from ._nested import configured, readers_of

#: Copies are described in batches of about this size.
_BATCH_BYTES = 16 << 20
#: The copies' feature matrix has at most this many entries.
_MOST_NUMBERS = 1 << 26


def copy_count(images: int, width: int) -> int:
    """Return the limit on copies. A large set of images needs fewer, since it varies more."""
    return min(max(7000 - images // 2, 2000), _MOST_NUMBERS // width)


def plan_copies(examples: Examples, count: int, kinds: int) -> list[tuple[int, int]]:
    """Choose up to `count` copies, each as (position in `examples`, index of the change).

    The classes get equally many copies, as far as their sizes allow. Within a class, the `kinds` of
    change take turns.
    """
    sizes = np.bincount(examples.targets)[examples.targets]
    rounds = np.arange(kinds)[:, None]
    first = np.argsort(examples.turns + rounds * sizes, axis=None, kind="stable")[:count]
    rounds, owners = np.divmod(first, len(examples))
    changes = (rounds + examples.turns[owners] + examples.targets[owners]) % kinds
    return sorted(zip(owners.tolist(), changes.tolist(), strict=True))


class Copier:
    """Makes changed copies of the items of `X`, and describes them with fitted `features`."""

    def __init__(
        self,
        features: Any,
        X: Any,
        channel_axis: int | None,
        describe: Callable[[Any, list[Any]], Array],
    ) -> None:
        self._features = configured(features, on_error="raise", verbose=False)
        self._X, self._describe = X, describe
        self._readers = readers = readers_of(features)
        self._loader = readers[0].loader if readers else None
        self._channel_axis = readers[0].channel_axis if readers else channel_axis
        self._ndim = readers[0]._ndim if readers else 2
        is_aligned = not readers or any(reader.grid is not None for reader in readers)
        self._changes = CHANGES if is_aligned else (*CHANGES, CROP)

    def rows(
        self, examples: Examples, items: Array, workers: Workers, progress: Any
    ) -> tuple[Array, Array]:
        """Return the copies' rows, and the position in `examples` of each one's original.

        `items` holds the index in `X` of each example. `progress` is a tqdm bar.
        """
        width = examples.matrix.shape[1]
        plan = plan_copies(examples, copy_count(len(examples), width), len(self._changes))
        progress.reset(len(plan))
        rows = np.empty((len(plan), width), np.promote_types(examples.matrix.dtype, np.float32))
        owners: list[int] = []
        made = 0
        for batch in _batches(self._copies(plan, items, workers)):
            for owner, row in self._described(batch):
                if row.shape == (width,) and np.isfinite(row).all():
                    rows[len(owners)] = row
                    owners.append(owner)
            made += len(batch)
            progress.update(len(batch))
        if made and not owners:
            warnings.warn(
                "features could not describe any changed copy of the images, which it is given as "
                "arrays, so none was learnt from; pass augment=False to make none",
                stacklevel=2,
            )
        return rows[: len(owners)], np.array(owners, int)

    def _copies(
        self, plan: list[tuple[int, int]], items: Array, workers: Workers
    ) -> Iterator[tuple[int, Planes]]:
        """Yield pairs of an original's position and a copy of it. Each image is read once."""
        jobs = {owner: [kind for _, kind in each] for owner, each in groupby(plan, lambda p: p[0])}
        canvases = workers.imap(self._canvas, (self._X[int(items[owner])] for owner in jobs))
        tasks = (
            (owner, canvas, self._changes[kind], np.random.default_rng([owner, kind]))
            for owner, canvas in zip(jobs, canvases, strict=True)
            if canvas is not None
            for kind in jobs[owner]
        )
        return (copy for copy in workers.imap(_copy, tasks) if copy is not None)

    def _canvas(self, item: Any) -> Canvas | None:
        try:
            planes = _items.read(item, self._loader, self._channel_axis, self._ndim)
        except _items.ITEM_ERRORS:
            # Another library's transformer may take items that are not images.
            return None
        is_usable = self._readers or np.isfinite(planes.pixels).all()
        return canvas_of(planes) if is_usable else None

    def _described(self, batch: list[tuple[int, Planes]]) -> list[tuple[int, Array]]:
        """Describe the copies, and skip any that fail, such as those that are too small."""
        owners = [owner for owner, _ in batch]
        try:
            rows = self._describe(self._features, [self._as_item(copy) for _, copy in batch])
            return list(zip(owners, rows, strict=True))
        except MemoryError:
            raise
        except Exception:
            if len(batch) == 1:
                return []
        return [found for copy in batch for found in self._described([copy])]

    def _as_item(self, copy: Planes) -> Any:
        """Return the copy as `Planes` for our transformers, or as plain arrays for any others."""
        if self._readers:
            return copy
        pixels = copy.pixels
        image = pixels[0] if len(pixels) == 1 else np.moveaxis(pixels, 0, self._channel_axis or 0)
        image = np.ascontiguousarray(image)
        return image if copy.inside is None else (image, copy.inside)


def _copy(task: tuple[int, Canvas, Change, np.random.Generator]) -> tuple[int, Planes] | None:
    owner, canvas, change, rng = task
    try:
        return owner, changed(canvas, change, rng)
    except OSError:
        # JPEG cannot hold an image with a side of over 65,500 pixels.
        return None


def _batches(copies: Iterator[tuple[int, Planes]]) -> Iterator[list[tuple[int, Planes]]]:
    batch, size = [], 0
    for owner, copy in copies:
        batch.append((owner, copy))
        size += copy.pixels.nbytes
        if size >= _BATCH_BYTES or len(batch) == 256:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
