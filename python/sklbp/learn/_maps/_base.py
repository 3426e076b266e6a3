"""What the estimators that give a map of each image share: reading items, and their units."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from ... import _checks
from ..._io import _items
from ..._io._arrays import Array
from ..._io._items import ITEM_ERRORS
from ..._io._workers import Workers, one_blas_thread
from ...feature._dense._multiscale import RADII
from ...feature._dense._units import Units, sample_of, units_of
from .._base import Estimator, takes_images, thread_count
from ._tiles import TILE, Scene

T = TypeVar("T")

#: The least side of an image: the widest ring, and a window beside it.
LEAST_SIDE = 32
#: The units are measured on this many of the training images.
_PREVIEWED = 16
#: At most this many tiles are worked on at once, which bounds the memory on any machine.
_MOST_THREADS = 4
#: The values that white may have in an image of each type. Any other type may have any of them.
_WHITES = {"bool": [1], "uint8": [255], "uint16": [255, 4095, 65535]}


class MappingEstimator(Estimator):
    """An estimator that works on dense features, in the units of its training images."""

    channel_axis: int | None
    loader: _items.Loader
    on_error: str
    n_jobs: int | None
    verbose: bool

    def _checked(self, X: Any) -> Any:
        """Check the shared parameters, and return `X` as a sequence."""
        _items.check_options(self.loader, self.channel_axis)
        _checks.option("on_error", self.on_error, ("raise", "nan"))
        _checks.flag("verbose", self.verbose)
        thread_count(self.n_jobs)
        return _items.as_sequence(X, self.channel_axis)

    def _measure(self, X: Any) -> dict[str, Any]:
        """Return what is typical of the training images, in the form in which it is stored."""

        def readable() -> Iterator[Scene]:
            for index in shuffled(_items.length(X)):
                try:
                    yield self._read(X, index, None)
                except ITEM_ERRORS as error:
                    # A warning is left to the pass that reads every item.
                    if self.on_error.lower() == "raise":
                        self._fault(X, index, error)

        seen = [
            (sample_of(scene.planes, scene.inside), scene.planes.dtype)
            for scene in islice(readable(), _PREVIEWED)
        ]
        if not seen:
            raise ValueError("no item of X could be read, so there is nothing to learn from")
        counts = [len(sample.pixels) for sample, _ in seen]
        channels = max(set(counts), key=lambda count: (count == 3, counts.count(count)))
        first, dtype = seen[counts.index(channels)]
        reference = {"dtype": dtype.name, "magnitude": _magnitude(first.pixels)}
        samples = []
        for sample, own in seen:
            if len(sample.pixels) in (channels, 1 if channels == 3 else channels):
                gain = _gain(own, sample.pixels, reference)
                conform = partial(_conformed, channels=channels, gain=gain, rounds=False)
                patches = [(conform(planes), inside) for planes, inside in sample.patches]
                samples.append(sample._replace(pixels=conform(sample.pixels), patches=patches))
        return reference | {"units": units_of(samples, RADII)._asdict()}

    def _read(self, X: Any, index: int, reference: dict[str, Any] | None) -> Scene:
        """Read and check an item. It raises one of `ITEM_ERRORS` if that is bad."""
        item = _items.read(X[index], self.loader, self.channel_axis)
        scene = _cropped(index, item.pixels, item.inside_all)
        if reference is None:
            return scene
        planes, channels = scene.planes, len(reference["units"]["centers"])
        if len(planes) != channels and {len(planes), channels} != {1, 3}:
            raise ValueError(f"it has {len(planes)} channels where {channels} are expected")
        gain, rounds = 1.0, False
        if planes.dtype.name != reference["dtype"] or planes.dtype.kind == "f":
            gain = _gain(planes.dtype, sample_of(planes, scene.inside).pixels, reference)
            # Neighbours among whole numbers are often equal, and a model learns those ties.
            rounds = "int" in reference["dtype"]
        return replace(
            scene, conform=partial(_conformed, channels=channels, gain=gain, rounds=rounds)
        )

    def _each(
        self,
        X: Any,
        reference: dict[str, Any],
        work: Callable[[Scene], T],
        indices: Iterable[int] | None = None,
        title: str | None = None,
    ) -> Iterator[tuple[int, T]]:
        """Yield the index and the result of each good item, reading only a few ahead.

        Small images share the threads. A large one has them all, for its tiles.
        """

        def attempt(step: Callable[[], Any]) -> Any:
            try:
                return step()
            except ITEM_ERRORS as error:
                return error

        def start(index: int) -> Any:
            scene = self._read(X, index, reference)
            return scene if max(scene.shape) > TILE else work(scene)

        order = list(range(_items.length(X)) if indices is None else indices)
        with (
            one_blas_thread(),
            Workers(min(thread_count(self.n_jobs), _MOST_THREADS)) as workers,
            tqdm(desc=title, total=len(order), unit="image", disable=not self.verbose) as bar,
        ):
            started = workers.imap(lambda index: attempt(partial(start, index)), order)
            for index, result in zip(order, started, strict=True):
                if isinstance(result, Scene):
                    result = attempt(partial(work, replace(result, mapper=workers.imap)))
                if isinstance(result, Exception):
                    self._fault(X, index, result)
                else:
                    yield index, result
                bar.update()

    def _all(self, X: Any, reference: dict[str, Any], work: Callable[[Scene], Any]) -> list[Any]:
        """Return the result for each item, or None for a bad one."""
        X = self._checked(X)
        results = dict(self._each(X, reference, work))
        return [results.get(index) for index in range(_items.length(X))]

    def _fault(self, X: Any, index: int, error: Exception) -> None:
        message = f"{_items.name_of(index, X[index])}: {error}"
        if self.on_error.lower() == "raise":
            raise next(kind for kind in ITEM_ERRORS if isinstance(error, kind))(message) from error
        warnings.warn(f"{message}; it is left out", stacklevel=2)

    def __sklearn_tags__(self) -> Any:
        return takes_images(super().__sklearn_tags__())


def units_in(reference: dict[str, Any]) -> Units:
    """Return the units that a stored reference holds."""
    return Units(**reference["units"])


def shuffled(count: int) -> list[int]:
    """Return the indices in a fixed order, any start of which is a fair sample."""
    return np.argsort(np.arange(count) * 0.618034 % 1).tolist()


def _cropped(index: int, planes: Array, inside: Array | None) -> Scene:
    """Return the bounding box of a region, if it is fit for dense features."""
    full_shape, box = planes.shape[1:], np.s_[:, :]
    if inside is not None:
        rows, cols = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
        if not len(rows):
            raise ValueError("its mask is empty")
        box = np.s_[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1]
        planes, inside = planes[:, *box], None if inside[box].all() else inside[box]
    if min(planes.shape[1:]) < LEAST_SIDE:
        raise ValueError(
            f"it is too small: {'the image' if planes.shape[1:] == full_shape else 'its region'} "
            f"must be at least {LEAST_SIDE}x{LEAST_SIDE}, got {planes.shape[1]}x{planes.shape[2]}"
        )
    if inside is not None and not _has_a_block(inside):
        raise ValueError("its region is too thin: some part of it must be about 16 pixels wide")
    scene = Scene(index, planes, inside, box, full_shape, np.asarray)
    for tile in scene.tiles(1) if planes.dtype.kind == "f" else []:
        if not np.isfinite(planes[:, *tile]).all(where=True if inside is None else inside[tile]):
            raise ValueError("it holds NaN or infinity; pass (image, np.isfinite(image))")
    return scene


def _has_a_block(inside: Array) -> bool:
    """Return whether the region covers any square of a grid of 8 pixels."""
    for axis in 0, 1:
        inside = np.logical_and.reduceat(inside, np.arange(0, inside.shape[axis], 8), axis)
    # The last squares may be cut short.
    return bool(inside[:-1, :-1].any())


def _magnitude(pixels: Array) -> float:
    """Return about how bright an image's brighter parts are."""
    return float(np.quantile(abs(pixels), 0.96) or abs(pixels).max())


def _gain(dtype: np.dtype[Any], pixels: Array, reference: dict[str, Any]) -> float:
    """Return the factor that brings an image to the scale of the training images.

    Floats may run to 1 or to 255, say. The choices lie far apart, so brightness can tell.
    """
    is_same_type = dtype.name == reference["dtype"]
    if is_same_type and dtype.kind != "f":
        return 1.0
    whites = [_WHITES.get(name, [1, 255, 65535]) for name in (reference["dtype"], dtype.name)]
    gains = np.divide.outer(*whites).ravel()
    own, wanted = _magnitude(pixels), reference["magnitude"]
    errors = abs(np.log(gains * own / wanted if own and wanted else gains))
    # An image of the same type may really be far darker or brighter, and that must show. It is
    # rescaled only if that makes it about as bright as the training images.
    return 1.0 if is_same_type and errors.min() > np.log(2) else float(gains[errors.argmin()])


def _conformed(planes: Array, channels: int, gain: float, rounds: bool) -> Array:
    """Scale pixels, and turn RGB into grey or grey into RGB."""
    with np.errstate(invalid="ignore", over="ignore"):
        if gain != 1 or rounds:
            planes = np.multiply(planes, gain, dtype=float)
            planes = np.rint(planes, out=planes) if rounds else planes
        if len(planes) > channels:
            return planes.mean(axis=0, keepdims=True, dtype=float)
    return np.broadcast_to(planes, (channels, *planes.shape[1:]))
