"""Exposure: an image that is darker or brighter than the training images is moved into their range.

An image that lies within the range is left alone, since it may show just one of the classes.
"""

import numpy as np

from ...._io._arrays import Array
from .._tiles import TiledImage

#: Brightness is averaged over squares of this side, so that texture and noise hardly widen a range.
_SQUARE = 8


def range_of(image: TiledImage) -> Array:
    """Return the (2, channels) low and high brightness of the whole image."""
    pixels, inside = image.overview
    rows, cols = (side // _SQUARE for side in pixels.shape[1:])

    def means(planes: Array) -> Array:
        whole = planes[..., : rows * _SQUARE, : cols * _SQUARE]
        bands = whole.reshape(-1, rows, _SQUARE, cols * _SQUARE).mean(axis=2, dtype=float)
        return bands.reshape(-1, rows * cols, _SQUARE).mean(axis=2)

    # What lies outside the region may be anything.
    with np.errstate(invalid="ignore", over="ignore"):
        squares = means(image.convert(pixels))
    if inside is not None:
        squares = squares[:, means(inside)[0] == 1]
    return np.quantile(squares, [0.05, 0.95], axis=1)


def offsets_of(image: TiledImage, known: Array) -> Array:
    """Return, for each channel, the least offset that nests the image's range and a known one."""
    return np.median([np.zeros(known.shape[1]), *(known - range_of(image))], axis=0)
