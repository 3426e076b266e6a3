"""The one reader of every estimator's items. It owns loading, prefetching, progress and errors."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from tqdm import tqdm

from .. import _checks
from . import _items
from ._arrays import ItemError, Planes
from ._sampling import shuffled
from ._values import Scale, tame_extremes
from ._workers import Workers, thread_count

T = TypeVar("T")

#: The parameters that every estimator of images has.
OPTIONS = ("channel_axis", "loader", "on_error", "n_jobs", "verbose")
#: Images are held and described in batches of about this many bytes.
BATCH_BYTES = 8 << 20
#: A survey looks at this many images.
_SURVEYED = 8


@dataclass(frozen=True, eq=False)
class Handed(Sequence[Any]):
    """Items that one estimator hands on to another, in place of `X`. They form a sequence too."""

    X: Any
    #: Values of `OPTIONS` that take the place of the receiver's own.
    options: Mapping[str, Any]
    #: Each item's index in the caller's `X`, if these are only some of its items.
    numbers: Sequence[int] | None = None

    def __len__(self) -> int:
        return _items.length(self.X)

    def __getitem__(self, index: Any) -> Any:
        return self.X[index]


class Survey(NamedTuple):
    """What a sample of the training images has in common."""

    #: Their scale, which is that of 8-bit data only if they all hold it. None if none is readable.
    scale: Scale | None
    #: Their usual number of channels. A mixture of grey and RGB has three.
    channels: int


class Reader:
    """Reads the items of `X` as an estimator's `OPTIONS` say. Volumes have an `ndim` of 3.

    Only an `ItemError` counts as the fault of an item. Any other exception passes through.
    """

    def __init__(self, X: Any, estimator: Any, ndim: int = 2, outcome: str = "it is left out"):
        handed = X if isinstance(X, Handed) else Handed(X, {})
        self.options = {name: getattr(estimator, name) for name in OPTIONS} | dict(handed.options)
        self.loader, self.channel_axis = self.options["loader"], self.options["channel_axis"]
        if not (self.loader is None or callable(self.loader)):
            raise TypeError(f"loader must be a function of a path, or None, got {self.loader!r}")
        if self.channel_axis is not None:
            _checks.whole("channel_axis", self.channel_axis, -ndim - 1, ndim)
        self.raises = (
            _checks.option("on_error", self.options["on_error"], ("raise", "nan")) != "nan"
        )
        self.threads = thread_count(self.options["n_jobs"])
        self.X, self.ndim = _items.as_sequence(handed.X, self.channel_axis, ndim), ndim
        self.numbers = range(_items.length(self.X)) if handed.numbers is None else handed.numbers
        #: What a warning says has become of a bad item.
        self._outcome = outcome
        self._kept: dict[int, Planes] = {}

    def __len__(self) -> int:
        return len(self.numbers)

    def read(self, item: Any) -> Planes:
        """Return the pixels and the region of one item of `X`."""
        return _items.read(item, self.loader, self.channel_axis, self.ndim)

    def each(
        self,
        work: Callable[[int, Planes], T],
        indices: Sequence[int] | None = None,
        *,
        threads: int | None = None,
        title: str | None = None,
        quiet: bool = False,
    ) -> Iterator[tuple[int, T]]:
        """Yield each good item's index and ``work(index, item)``, in order.

        Reading and `work` run on threads, a few items ahead. `quiet` is for an extra pass over the
        items, which shows neither warnings nor progress.
        """

        def attempt(task: tuple[int, Any]) -> T | ItemError:
            index, item = task
            try:
                return work(index, self.read(item))
            except ItemError as error:
                return error

        order = range(len(self)) if indices is None else indices
        threads = min(threads or self.threads, len(order))
        tasks = ((index, self._kept.pop(index, None) or self.X[index]) for index in order)
        with Workers(max(threads, 1)) as workers:
            results = workers.imap(attempt, tasks) if threads > 1 else map(attempt, tasks)
            steps = order if quiet else self.progress(order, desc=title, unit="image")
            for index, result in zip(steps, results, strict=True):
                if not isinstance(result, ItemError):
                    yield index, result
                elif self.raises or not quiet:
                    self.report(index, result)

    def progress(self, steps: Iterable[T], **labels: Any) -> Any:
        """Return the steps, with a progress bar if one was asked for. `labels` go to tqdm."""
        return tqdm(steps, **labels) if self.options["verbose"] else steps

    def report(self, index: int, error: ItemError) -> None:
        """Raise an item's error with its name, or warn of it, as `on_error` says."""
        message = f"{_items.name_of(self.numbers[index], self.X[index])}: {error}"
        if self.raises:
            raise error.kind(message) from error.__cause__
        warnings.warn(f"{message}; {self._outcome}", stacklevel=2)

    def survey(self, *, keep: bool = False) -> Survey:
        """Look at a few images from all over `X`. A flat frame says nothing about their scale.

        With `keep`, they are not read again in the next pass, and so must fit in one batch.
        """

        def look(_: int, item: Planes) -> tuple[Planes, Scale, bool]:
            return item, Scale.of(item), all(low == high for low, high in tame_extremes(item))

        textured, flat, counts, size = list[Scale](), list[Scale](), Counter[int](), 0
        # The items of a stack of bytes are all alike, and each may be costly to fetch.
        is_all_bytes = getattr(self.X, "dtype", None) == np.uint8
        found = self.each(look, shuffled(len(self)), threads=1, quiet=True)
        for index, (item, scale, is_flat) in found:
            (flat if is_flat else textured).append(scale)
            counts[len(item.pixels)] += 1
            if keep and not is_flat:
                self._kept[index], size = item, size + item.pixels.nbytes
            if is_all_bytes or len(textured) == _SURVEYED or size >= BATCH_BYTES:
                break
        scales = textured or flat
        deeper = [scale for scale in scales if not scale.byte_gain]
        usual = max(counts, key=counts.__getitem__, default=1)
        return Survey(
            next(iter(deeper or scales), None), 3 if usual == 1 and 3 in counts else usual
        )
