"""Recognising 8-bit images, and rounding floats to their depth.

Neighbours in a smooth area of an 8-bit image are often equal, and a model learns those ties. Floats
from resizing or from `rgb2gray` have none, so such a model must see them rounded.
"""

import math

import numpy as np

from .. import _core
from ._arrays import Array
from ._items import Planes

#: Floats that would span fewer 8-bit levels than this are taken to be on some other scale.
_LEAST_SPAN = 32
#: How far interpolation and added noise may overshoot black and white, in 8-bit levels.
_OVERSHOOT = 64


def gain_to_bytes(rgb: Array, inside: Array | None) -> float | None:
    """Detect 8-bit data in three planes of any type.

    Return the factor (255, 1 or 1/257) that restores whole values from 0 to 255, or None if the
    data is not 8-bit.
    """
    return 1.0 if rgb.dtype == np.uint8 else _core.gain_to_bytes(*as_images(rgb, inside))


def as_images(planes: Array, inside: Array | None) -> tuple[Array, Array | None]:
    """Reshape the channels and the mask of a volume, or of a batch, into one tall image."""
    if planes.ndim == 3:
        return planes, inside
    width = planes.shape[-1]
    return planes.reshape(len(planes), -1, width), None if inside is None else inside.reshape(
        -1, width
    )


def holds_bytes(item: Planes) -> bool:
    """Return whether an item is 8-bit data, in whichever type it is stored."""
    inside = item.inside_all
    return all(
        gain_to_bytes(np.broadcast_to(plane, (3, *plane.shape)), inside) for plane in item.pixels
    )


def sample(planes: Array, inside: Array | None, count: int) -> Array:
    """Return about `count` evenly spread pixels of the region, as (channels, pixels)."""
    pixels = planes.reshape(len(planes), -1) if inside is None else planes[:, inside]
    # A fixed step could fall on one column of the image. Steps of the golden ratio never do.
    size = pixels.shape[1]
    step = round(size * 0.618034)
    while math.gcd(step, size) > 1:
        step += 1
    return pixels if size <= count else pixels[:, np.arange(count) * step % size]


def rounded_to_bytes(item: Planes, *, is_mixed: bool) -> Array:
    """Return floats from 0 to 1, or from 0 to 255, as uint8. Any others are left as they are.

    `is_mixed` says that the planes are about to be mixed into grey.
    """
    planes, inside = item.pixels, item.inside_all
    values = planes if inside is None else planes[:, inside]
    if values.size == 0:
        return planes
    low, high = float(values.min()), float(values.max())
    gain = 255 if 255 * high <= 255 + _OVERSHOOT else 1
    fits = gain * low >= -_OVERSHOOT and gain * high <= 255 + _OVERSHOOT
    if not (fits and gain * (high - low) >= _LEAST_SPAN):
        return planes
    # An 8-bit image keeps its ties under any gain or gamma, and rounding would add more.
    if not is_mixed and all(len(np.unique(each)) <= 256 for each in sample(planes, inside, 2**13)):
        return planes
    # What lies outside the region may be NaN or huge.
    with np.errstate(invalid="ignore", over="ignore"):
        levels = np.multiply(planes, gain, dtype=np.promote_types(planes.dtype, np.float32))
        return np.rint(levels, out=levels).clip(0, 255, out=levels).astype(np.uint8)
