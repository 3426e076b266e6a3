"""What the estimators that give a map of each image share: reading items as tiled images."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from typing import Any, TypeVar

import numpy as np

from ..._io._arrays import Array, ItemError, Planes, is_chunked, is_lazy
from ..._io._items import PATHS, opened
from ..._io._reader import Reader
from ..._io._sampling import shuffled
from ..._io._values import Scale, gray_of
from ..._io._workers import Workers, one_blas_thread
from ..._io.formats import Picture, region_of
from ...feature._dense._units import Sample, Units, sample_of
from .._base import ImageEstimator
from . import _tiles
from ._tiles import Mapper, TiledImage

T = TypeVar("T")

#: The units are measured on this many of the training images.
_SAMPLED = 16
#: At most this many threads read items, since each holds whole images. The others hold a tile each.
_READING_THREADS = 4


class MapEstimator(ImageEstimator):
    """An estimator that works on dense features, in the units of its training images.

    Its *reference* is a dict of the training images' `Scale`, number of channels and `Units`.
    """

    reference_: dict[str, Any]

    def _previews(self, reader: Reader) -> tuple[dict[str, Any], list[Sample]]:
        """Return the reference, and samples of some training images to measure units on."""
        scale, channels = reader.survey()
        if scale is None:
            raise ValueError("no item of X could be read, so there is nothing to learn from")
        reference = {"scale": scale._asdict(), "channels": channels}

        def sample(index: int, item: Planes) -> Sample:
            image = _tiled(reference, index, item)
            return sample_of(image.planes, image.convert)

        found = reader.each(sample, shuffled(len(reader)), threads=1, quiet=True)
        if not (samples := [each for _, each in islice(found, _SAMPLED)]):
            raise ValueError("no item of X is large enough, so there is nothing to learn from")
        return reference, samples

    def _maps(
        self, X: Any, work: Callable[[TiledImage], Array], blank: Array, reach: int
    ) -> list[Any]:
        """Return each item's map: None for a bad item, and a Dask array for a chunked one.

        `work` returns ``image.paint(..., blank)``. For a chunked item it is called later, perhaps
        in another process, on each block. So it must hold the fitted state and not the estimator,
        which may be refitted, and take whatever concerns the whole image from ``image.overview``.
        It may read up to `reach` pixels around each pixel. A block's region may be a few pixels.
        """

        def map_of(image: TiledImage) -> Any:
            if not is_lazy(image.planes.pixels):
                return work(image)
            from ._dask import lazy_map

            return lazy_map(image, work, blank, reach)

        return all_images(_LazyReader(X, self), self.reference_, map_of)


class _LazyReader(Reader):
    """A reader that gives the planes of a chunked image as Dask arrays."""

    def read(self, item: Any) -> Planes:
        image, mask = item if isinstance(item, tuple) and len(item) == 2 else (item, None)
        if not is_chunked(image):
            return super().read(item)
        from ._dask import lazy_planes

        if isinstance(mask, PATHS) and isinstance(mask := opened(mask, self.loader), Picture):
            mask = region_of(mask)
        return lazy_planes(image, mask, self.channel_axis)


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

    def attempt(image: TiledImage) -> tuple[int, T | ItemError]:
        try:
            return image.index, work(image)
        except ItemError as error:
            return image.index, error

    threads = min(reader.threads, _READING_THREADS)
    found = reader.each(partial(_tiled, reference), indices, threads=threads, title=title)
    images = (image for _, image in found)
    with one_blas_thread(), Workers(reader.threads) as workers:
        mapper: Mapper = workers.imap if reader.threads > 1 else map
        for is_large, run in groupby(images, lambda image: max(image.shape) > _tiles.TILE):
            outer, inner = (map, mapper) if is_large else (mapper, map)
            for index, result in outer(attempt, (replace(each, mapper=inner) for each in run)):
                if isinstance(result, ItemError):
                    reader.report(index, result)
                else:
                    yield index, result


def all_images(
    reader: Reader, reference: dict[str, Any], work: Callable[[TiledImage], Any]
) -> list[Any]:
    """Return what `work` gives for each item, or None for a bad one."""
    results = dict(each_image(reader, reference, work))
    return [results.get(index) for index in range(len(reader))]


def _tiled(reference: dict[str, Any], index: int, item: Planes) -> TiledImage:
    """Check an item, and return its region with the training images' scale and channels."""
    image, count, channels = TiledImage.of(index, item), len(item.pixels), reference["channels"]
    if count != channels and {count, channels} != {1, 3}:
        raise ItemError(f"it has {count} channels where {channels} are expected")
    seen = image.overview if is_lazy(item.pixels) else image.planes
    rescale = Scale(**reference["scale"]).converter(seen)
    return replace(image, convert=partial(_converted, rescale, channels))


def _converted(rescale: Callable[[Array], Array], channels: int, pixels: Array) -> Array:
    pixels = rescale(pixels)
    if len(pixels) > channels:
        return gray_of(pixels)
    return np.broadcast_to(pixels, (channels, *pixels.shape[1:]))
