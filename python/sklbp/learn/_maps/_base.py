"""What the estimators that give a map of each image share: reading items as tiled images."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from ..._io._arrays import Array, ItemError, Planes
from ..._io._items import Loader
from ..._io._reader import Reader
from ..._io._sampling import shuffled
from ..._io._values import Scale, gray_of
from ..._io._workers import Workers, one_blas_thread
from ...feature._dense._multiscale import RADII
from ...feature._dense._units import Sample, Units, sample_of, units_of
from .._base import Estimator, takes_images
from . import _tiles
from ._tiles import TiledImage

T = TypeVar("T")

#: The units are measured on this many of the training images.
_SAMPLED = 16
#: At most this many tiles are worked on at once, which bounds the memory on any machine.
_MOST_THREADS = 4


class MapEstimator(Estimator):
    """An estimator that works on dense features, in the units of its training images.

    Its *reference* is a dict of the training images' `Scale`, number of channels and `Units`.
    """

    loader: Loader

    def _reference(self, reader: Reader) -> dict[str, Any]:
        """Return what is typical of the training images, in the form in which it is stored."""
        scale, channels = reader.survey()
        if scale is None:
            raise ValueError("no item of X could be read, so there is nothing to learn from")
        reference = {"scale": scale._asdict(), "channels": channels}

        def sample(index: int, item: Planes) -> Sample:
            image = _tiled(index, item, reference)
            return sample_of(image.planes, image.convert)

        found = reader.each(sample, shuffled(len(reader)), threads=1, quiet=True)
        if not (samples := [each for _, each in islice(found, _SAMPLED)]):
            raise ValueError("no item of X is large enough, so there is nothing to learn from")
        return reference | {"units": units_of(samples, RADII)._asdict()}

    def __sklearn_tags__(self) -> Any:
        return takes_images(super().__sklearn_tags__())


def units_in(reference: dict[str, Any]) -> Units:
    """Return the units that a stored reference holds."""
    return Units(**reference["units"])


def each_image(
    reader: Reader,
    reference: dict[str, Any],
    work: Callable[[TiledImage], T],
    indices: Sequence[int] | None = None,
    title: str | None = None,
) -> Iterator[tuple[int, T]]:
    """Yield the index of each good item, and what `work` gives for its image.

    Small images share the threads. A large one has them all, for its tiles.
    """

    def start(index: int, item: Planes) -> Any:
        image = _tiled(index, item, reference)
        return image if max(image.shape) > _tiles.TILE else work(image)

    threads = min(reader.threads, _MOST_THREADS)
    with one_blas_thread(), Workers(threads) as workers:
        for index, result in reader.each(start, indices, threads=threads, title=title):
            try:
                is_large = isinstance(result, TiledImage)
                yield index, work(replace(result, mapper=workers.imap)) if is_large else result
            except ItemError as error:
                reader.report(index, error)


def all_images(
    reader: Reader, reference: dict[str, Any], work: Callable[[TiledImage], Any]
) -> list[Any]:
    """Return what `work` gives for each item, or None for a bad one."""
    results = dict(each_image(reader, reference, work))
    return [results.get(index) for index in range(len(reader))]


def _tiled(index: int, item: Planes, reference: dict[str, Any]) -> TiledImage:
    """Check an item, and return its region with the training images' scale and channels."""
    image, count, channels = TiledImage.of(index, item), len(item.pixels), reference["channels"]
    if count != channels and {count, channels} != {1, 3}:
        raise ItemError(f"it has {count} channels where {channels} are expected")
    rescale = Scale(**reference["scale"]).converter(image.planes)
    return replace(image, convert=partial(_converted, rescale, channels))


def _converted(rescale: Callable[[Array], Array], channels: int, pixels: Array) -> Array:
    pixels = rescale(pixels)
    if len(pixels) > channels:
        return gray_of(pixels)
    return np.broadcast_to(pixels, (channels, *pixels.shape[1:]))
