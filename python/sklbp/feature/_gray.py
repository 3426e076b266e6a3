"""From RGB to grey."""

import numpy as np

from ._arrays import Array

#: BT.601's 0.299, 0.587 and 0.114 in units of 2**-16, as in Pillow's mode "L".
_WEIGHTS = 19595, 38470, 7471


def to_gray(planes: Array, inside: Array | None) -> Array:
    """Return the luma of three planes, rounded to their own levels if they have any.

    Without rounding, the noise of the colours would break the ties in every smooth area.
    """
    planes = as_8_bit(planes, inside)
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
