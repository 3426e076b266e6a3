"""From RGB to grey, and to hue codes."""

import numpy as np

from ..feature._arrays import Array

#: BT.601's 0.299, 0.587 and 0.114 in units of 2**-16, as in Pillow's mode "L".
_WEIGHTS = 19595, 38470, 7471
#: Neutral, and 12 hues at 4 saturations.
HUE_BINS = 49


def to_gray(planes: Array) -> Array:
    """Return the luma of three planes, rounded to their own levels if they have any.

    Without rounding, the noise of the colours would break the ties in every smooth area.
    """
    if planes.dtype.kind != "f" and planes.itemsize <= 4:
        wide = np.int32 if planes.itemsize == 1 else np.int64
        total = sum(
            np.multiply(plane, w, dtype=wide) for plane, w in zip(planes, _WEIGHTS, strict=True)
        )
        return np.asarray((total + 2**15) >> 16).astype(planes.dtype)
    # This form leaves a grey pixel exactly as it is.
    red, green, blue = planes.astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        gray = (
            green + (red - green) * (_WEIGHTS[0] / 2**16) + (blue - green) * (_WEIGHTS[2] / 2**16)
        )
    if planes.dtype.kind != "f":
        return np.floor(gray + 0.5)
    return gray.astype(np.float32) if planes.itemsize <= 4 else gray


def to_hues(planes: Array, inside: Array | None) -> Array | None:
    """Return each pixel's bin of hue and saturation, or None if the region is exactly grey."""
    wide = np.int16 if planes.itemsize == 1 else np.float64
    red, green, blue = np.maximum(planes.astype(wide, order="C"), 0)
    with np.errstate(invalid="ignore", over="ignore"):
        high = np.maximum(np.maximum(red, green), blue)
        low = np.minimum(np.minimum(red, green), blue)
        colored, chroma = high > low, high - low
        if not (colored if inside is None else colored & inside).any():
            return None
        saturation = sum((share * chroma >= high).view(np.uint8) for share in (16, 8, 4, 2))
        # The order of the channels gives one of six sectors, and the middle one says which half.
        order = [
            (red >= green),
            (green >= blue),
            (blue > red),
            2 * (red + green + blue) >= 3 * (high + low),
        ]
    first, second, third, half = (bit.view(np.uint8) for bit in order)
    hue = (4 * first + 2 * second + third - 1) * 2 + half
    return np.asarray((4 * hue + saturation) * (colored & (saturation > 0)), np.uint8)


def as_8_bit(planes: Array, inside: Array | None) -> Array:
    """Return 8-bit planes if that is what these are: as they stand, over 255, or times 257."""
    if planes.dtype == np.uint8:
        return planes
    seen = planes if inside is None else np.where(inside, planes, planes.dtype.type(0))
    for gain in 255.0, 1.0, 1 / 257:
        # A few pixels rule most images out.
        if _are_bytes(seen[..., ::16, ::16], gain) and _are_bytes(seen, gain):
            return np.rint(seen * gain).astype(np.uint8)
    return planes


def _are_bytes(values: Array, gain: float) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        levels = np.multiply(values, gain, dtype=np.float64)
        return bool((abs(levels - np.rint(levels).clip(0, 255)) <= 2e-7 * levels).all())
