"""From RGB to grey, and to hue codes."""

import numpy as np

from ..feature._arrays import Array

#: BT.601's 0.299, 0.587 and 0.114 in units of 2**-16, as in Pillow's mode "L".
_WEIGHTS = 19595, 38470, 7471
#: Neutral, and 12 hues at 4 saturations.
HUE_BINS = 49
#: Converted at a time, so that the intermediate arrays stay in the cache.
_BAND_PIXELS = 1 << 15


def split_color(planes: Array, inside: Array | None, *, hues: bool) -> tuple[Array, Array | None]:
    """Return the grey of (3, H, W) planes and, if asked and there is colour, its hue codes."""
    step = max(1, _BAND_PIXELS // planes.shape[2])
    rows = [slice(top, top + step) for top in range(0, planes.shape[1], step)]
    bands = [(planes[:, band], None if inside is None else inside[band]) for band in rows]
    gain = None if planes.dtype == np.uint8 else _gain_to_bytes(bands)
    gray = np.empty(planes.shape[1:], np.uint8 if gain else _to_gray(planes[:, :1, :1]).dtype)
    codes, colored = np.empty(gray.shape if hues else 0, np.uint8), False
    for band, (colors, visible) in zip(rows, bands, strict=True):
        if gain:
            colors = np.rint(np.multiply(_seen(colors, visible), gain, dtype=float)).astype(
                np.uint8
            )
        gray[band] = _to_gray(colors)
        if hues:
            codes[band], has_color = _to_hues(colors)
            colored = colored or bool(_seen(has_color, visible).any())
    return gray, codes if colored else None


def _to_gray(planes: Array) -> Array:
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


def _to_hues(planes: Array) -> tuple[Array, Array]:
    """Return each pixel's bin of hue and saturation, and whether it is not exactly grey."""
    wide = np.int16 if planes.itemsize == 1 else np.float64
    red, green, blue = np.maximum(planes.astype(wide, order="C"), 0)
    with np.errstate(invalid="ignore", over="ignore"):
        high = np.maximum(np.maximum(red, green), blue)
        low = np.minimum(np.minimum(red, green), blue)
        colored, chroma = high > low, high - low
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
    return (4 * hue + saturation) * (colored & (saturation > 0)), colored


def _gain_to_bytes(bands: list[tuple[Array, Array | None]]) -> float | None:
    """Return what makes 8-bit values of an image that holds them: over 255, or times 257."""
    for gain in 255.0, 1.0, 1 / 257:
        if all(_are_bytes(_seen(*band), gain) for band in bands):
            return gain
    return None


def _seen(planes: Array, inside: Array | None) -> Array:
    return planes if inside is None else np.where(inside, planes, planes.dtype.type(0))


def _are_bytes(values: Array, gain: float) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        levels = np.multiply(values, gain, dtype=np.float64)
        return bool((abs(levels - np.rint(levels).clip(0, 255)) <= 2e-7 * levels).all())
