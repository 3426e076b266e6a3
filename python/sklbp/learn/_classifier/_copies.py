"""The features of augmented copies of the training images."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np

from ..._io import _reader
from ..._io._arrays import Array, Planes
from ..._io._reader import Reader
from ..._io._workers import Workers
from .._augmentation import AugmentableImage
from .._kernel._examples import Examples
from ._augmentations import Augmentation

#: The copies' feature matrix has at most this many entries.
_MOST_NUMBERS = 1 << 26


def copy_count(images: int, width: int) -> int:
    """Return the limit on copies. A large set of images needs fewer, since it varies more."""
    return min(max(7000 - images // 2, 2000), _MOST_NUMBERS // width)


def plan_copies(examples: Examples, count: int, kinds: int) -> list[tuple[int, int]]:
    """Choose up to `count` copies, each as (position in `examples`, index of the augmentation).

    The classes get equally many copies, as far as their sizes allow. Within a class, the `kinds` of
    augmentation take turns.
    """
    sizes = np.bincount(examples.targets)[examples.targets]
    rounds = np.arange(kinds)[:, None]
    first = np.argsort(examples.turns + rounds * sizes, axis=None, kind="stable")[:count]
    rounds, owners = np.divmod(first, len(examples))
    chosen = (rounds + examples.turns[owners] + examples.targets[owners]) % kinds
    return sorted(zip(owners.tolist(), chosen.tolist(), strict=True))


def describe_copies(
    reader: Reader,
    augmentations: Sequence[Augmentation],
    describe: Callable[[list[Planes]], Array],
    examples: Examples,
    workers: Workers,
) -> tuple[Array, Array]:
    """Return the rows of copies of the examples, and the position of each one's original.

    An example's row in its matrix is also its index among the reader's items.
    """
    width, items = examples.matrix.shape[1], examples.index.tolist()
    plan = plan_copies(examples, copy_count(len(examples), width), len(augmentations))
    jobs = {items[owner]: list(each) for owner, each in groupby(plan, lambda job: job[0])}

    def copy(task: tuple[AugmentableImage, tuple[int, int]]) -> tuple[int, Planes]:
        image, (owner, kind) = task
        return owner, augmentations[kind](image, np.random.default_rng([owner, kind])).planes()

    # Another library's transformer may take items that are not images. Those get no copies.
    images = reader.each(lambda _, item: AugmentableImage.of(item), list(jobs), quiet=True)
    tasks = ((image, job) for index, image in images for job in jobs[index])
    rows = np.empty((len(plan), width), np.promote_types(examples.matrix.dtype, np.float32))
    owners: list[int] = []
    batch = None
    for batch in _batches(reader.progress(workers.imap(copy, tasks), unit="copy", total=len(plan))):
        for owner, row in _described(describe, batch):
            if row.shape == (width,) and np.isfinite(row).all():
                rows[len(owners)] = row
                owners.append(owner)
    if batch and not owners:
        warnings.warn(
            "features could not describe any augmented copy of the images, which it is given as "
            "arrays, so none was learnt from; pass augment=False to make none",
            stacklevel=2,
        )
    return rows[: len(owners)], np.array(owners, int)


def _described(
    describe: Callable[[list[Planes]], Array], batch: list[tuple[int, Planes]]
) -> list[tuple[int, Array]]:
    """Describe the copies, and skip any that the features refuse, such as those too small."""
    owners, copies = zip(*batch, strict=True)
    try:
        return list(zip(owners, describe(list(copies)), strict=True))
    except MemoryError:
        raise
    except Exception:
        if len(batch) == 1:
            return []
    return [found for copy in batch for found in _described(describe, [copy])]


def _batches(copies: Iterator[tuple[int, Planes]]) -> Iterator[list[tuple[int, Planes]]]:
    batch, size = [], 0
    for owner, copy in copies:
        batch.append((owner, copy))
        size += copy.pixels.nbytes
        if size >= _reader.BATCH_BYTES or len(batch) == 256:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
