"""From RGB to grey, and to hue codes."""

import numpy as np

from .. import _core
from ..feature._arrays import Array

#: Neutral, and 12 hues at 4 saturations.
HUE_BINS = 49


def split_color(planes: Array, inside: Array | None, *, hues: bool) -> tuple[Array, Array | None]:
    """Return the grey of (3, H, W) planes and, if asked and there is colour, its hue codes."""
    gain = 1.0 if planes.dtype == np.uint8 else _core.gain_to_bytes(planes, inside)
    holds_them = np.uint8 if gain else np.promote_types(planes.dtype, np.float32)
    gray = np.empty(planes.shape[1:], holds_them)
    codes = np.empty(gray.shape, np.uint8) if hues else None
    colored = _core.split_color(planes, inside, gain, gray, codes)
    if not gain and planes.dtype.kind != "f" and planes.itemsize <= 4:
        gray = gray.astype(planes.dtype)
    return gray, codes if colored else None
