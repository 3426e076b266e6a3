"""What the values of pixels mean: their scale, their grey, and which of them are wild.

Values are taken as they are, with two exceptions. Floats from 0 to 1 stand for fractions of white,
as in scikit-image. And 8-bit data is recognised exactly, whether it is stored as it is, divided by
255 or multiplied by 257.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core
from ._arrays import Array, ItemError, Planes
from ._sampling import sample

_WHITES = {"uint8": 255.0, "uint16": 65535.0}
#: Sharpening, noise or a gain can take floats past white. They keep their scale up to this factor.
_HEADROOM = 2
#: Rounding to fewer 8-bit levels than this would erase more texture than its ties bring back.
_FEWEST_LEVELS = 32


def _flattened(item: Planes) -> Planes:
    """Lay the slices of a volume below one another, so that the core can take it as an image."""
    pixels, inside = item.pixels, item.inside_all
    if pixels.ndim == 3:
        return Planes(pixels, inside)
    tall = -1, pixels.shape[-1]
    return Planes(
        pixels.reshape(len(pixels), *tall), inside if inside is None else inside.reshape(tall)
    )


def tame_extremes(item: Planes) -> list[tuple[Any, Any]]:
    """Return each channel's least and greatest value in the region, leaving out wild values."""
    try:
        return _core.tame_extremes(*_flattened(item))
    except ValueError:
        raise ItemError("it holds NaN or infinity; give it the mask np.isfinite(image)") from None


def tame_range(item: Planes) -> tuple[float, float]:
    """Return the least and the greatest of `tame_extremes`."""
    lows, highs = zip(*tame_extremes(item), strict=True)
    return min(lows), max(highs)


def gain_to_bytes(item: Planes) -> float | None:
    """Return the factor (255, 1 or 1/257) that gives whole values from 0 to 255, if one does."""
    return 1.0 if item.pixels.dtype == np.uint8 else _core.gain_to_bytes(*_flattened(item))


def gray_of(rgb: Array, gain: float | None = None, hues: Array | None = None) -> Array:
    """Return the (1, H, W) grey of (3, H, W) planes, rounded if they hold integers.

    With the `gain_to_bytes` of 8-bit data, the grey is uint8. `hues` receives the hue codes.
    """
    gain, planes = 1.0 if rgb.dtype == np.uint8 else gain, _flattened(Planes(rgb)).pixels
    gray = np.empty(planes.shape[1:], np.uint8 if gain else np.promote_types(rgb.dtype, np.float32))
    _core.split_color(planes, gain, gray, hues)
    if not gain and rgb.dtype.kind != "f" and rgb.itemsize <= 4:
        gray = gray.astype(rgb.dtype)
    return gray.reshape(1, *rgb.shape[1:])


def described_gray(rgb: Planes, hues: Array | None = None) -> Planes:
    """Return the grey that descriptors see. It is rounded if the colours are whole, in any type."""
    gray = gray_of(rgb.pixels, gain_to_bytes(rgb), hues)
    # A small sample settles this for nearly all floats.
    samples = (sample(rgb, count) for count in (64, rgb.pixels.size))
    if gray.dtype.kind == "f" and all((each == each.round()).all() for each in samples):
        gray = np.floor(gray + 0.5)
    return Planes(gray, rgb.inside)


def scaled(pixels: Array, gain: float, dtype: Any) -> Array:
    """Return the pixels times `gain`. For a type of integers they are rounded, and saturate."""
    # What lies outside the region may be NaN or huge.
    with np.errstate(invalid="ignore", over="ignore"):
        values = np.multiply(pixels, gain, dtype=np.promote_types(pixels.dtype, np.float32))
        if np.dtype(dtype).kind in "iu":
            # The largest integer may round up as a float, and would then overflow.
            limits = np.iinfo(dtype)
            top = np.nextafter(values.dtype.type(limits.max + 1), 0)
            np.rint(values, out=values).clip(limits.min, top, out=values)
        return values.astype(dtype, copy=False)


def with_ties(item: Planes, *, is_mixed: bool) -> Planes:
    """Round floats to 8-bit levels, for descriptors that were trained on 8-bit images.

    Neighbours in a smooth area of an 8-bit image are often equal, and a model learns those ties.
    Floats from resizing or from `rgb2gray` have none. Descriptors ignore gain, so floats that do
    not fit the scale of 8 bits stay as they are. `is_mixed` says that the planes will be made grey.
    """
    if gain := gain_to_bytes(item):
        return item._replace(pixels=scaled(item.pixels, gain, np.uint8))
    low, high = tame_range(item)
    gain = 255 if max(-low, high) <= _HEADROOM else 1
    if max(-low, high) > 255 * _HEADROOM or gain * (high - low) < _FEWEST_LEVELS:
        return item
    # An 8-bit image keeps its ties under any gain or gamma, and rounding would add more.
    if not is_mixed and all(len(np.unique(each)) <= 256 for each in sample(item, 2**11)):
        return item
    return item._replace(pixels=scaled(item.pixels, gain, np.int16))


class Scale(NamedTuple):
    """The scale of an image, or of the images that a model was trained on."""

    dtype: str
    #: The value of white, or None if neither the type nor the rules above say what it is.
    white: float | None
    #: The `gain_to_bytes` of 8-bit data. A model of such data sees every image in 8-bit levels.
    byte_gain: float | None

    @classmethod
    def of(cls, item: Planes) -> Self:
        """Return the scale of one item."""
        dtype, gain = item.pixels.dtype, gain_to_bytes(item)
        white = _WHITES.get(dtype.name, gain and round(255 / gain, 0))
        if not white and dtype.kind == "f" and max(map(abs, tame_range(item))) <= _HEADROOM:
            white = 1.0
        return cls(dtype.name, white, gain)

    def converter(self, item: Planes) -> Callable[[Array], Array]:
        """Return the function that brings the item's pixels, or any part of them, to this scale."""
        own = Scale.of(item)
        if self.byte_gain and own.byte_gain:
            gain, dtype = own.byte_gain, "uint8"
        else:
            gain = self._gain_from(own, item) * (self.byte_gain or 1)
            # A model of whole numbers has learnt their ties, so floats are rounded for it.
            dtype = "int64" if self.byte_gain or "int" in self.dtype else "float64"
        is_ready = gain == 1 and ("int" in dtype) == ("int" in own.dtype) and dtype != "uint8"
        if is_ready or own.dtype == dtype == "uint8":
            return np.asarray
        return partial(scaled, gain=gain, dtype=dtype)

    def _gain_from(self, own: "Scale", item: Planes) -> float:
        """Return the factor from an item's own scale to this one, or refuse another depth."""
        if self.white and own.white and 1 in (self.white, own.white):
            return self.white / own.white
        has_bytes = self.white == 255 and own.dtype != self.dtype
        if has_bytes or (self.white == 1 and (self.byte_gain or "int" in own.dtype)):
            # The training images had a known white, and deeper data goes far beyond it.
            most = 255 if own.dtype == "uint16" else _HEADROOM * (self.white or 1)
            is_other_depth = tame_range(item)[1] > most
        else:
            # Nothing says how 8 bits or fractions compare with the integers of a deeper camera.
            has_fractions = own.white == 1 and any(each % 1 for each in tame_range(item))
            is_other_depth = "int" in self.dtype and (own.dtype == "uint8" or has_fractions)
        if is_other_depth:
            raise ItemError(
                f"it is {own.dtype} with values up to {tame_range(item)[1]:g}, and the training "
                f"images were {self.dtype} of another depth; multiply it by their white over its "
                "own, as in image * (255 / 1023) from 10 bits to 8"
            )
        return 1.0
