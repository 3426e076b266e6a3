"""Which pixels of a saved mask are inside the region."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._values import gray_of
from ._picture import Picture

#: The colours that `matplotlib.pyplot.imsave` gives False and True by default: the ends of viridis.
_PURPLE, _YELLOW = np.array([[68, 1, 84], [253, 231, 36]])
#: How far lossy compression may move a flat colour, in 8-bit levels.
_DRIFT = 16
_ADVICE = "save the mask as a black and white PNG, with Image.fromarray(mask > 0).save(path)"
_BLURRED = (
    "the mask's compression may be lossy, and it is not one bright 8-bit colour on black, so its "
    f"outline is unknown; {_ADVICE}"
)


def region_of(picture: Picture) -> NDArray[Any]:
    """Return an array that is not zero inside the region that a mask file shows.

    If the file has transparent pixels, the region is the other pixels. Otherwise it is whatever is
    not background.
    """
    if picture.opaque is not None:
        return picture.opaque
    pixels = np.ma.filled(picture.pixels, 0)
    has_color = (picture.axes or "").endswith("C")
    if picture.lossy:
        samples = pixels if has_color else pixels[..., None]
        return _from_lossy(samples.reshape(-1, *samples.shape[-2:])).reshape(samples.shape[:-1])
    if picture.axes is None:
        return pixels
    inside = np.asarray(pixels.any(axis=-1)) if has_color else pixels
    if not inside.all():
        return inside
    if has_color and pixels.shape[-1] == 3:
        is_purple, is_yellow = ((pixels == end).all(axis=-1) for end in (_PURPLE, _YELLOW))
        if is_purple.any() and is_yellow.any():
            return ~is_purple
    # A label image may give its background, index 0, any colour.
    if picture.indices is not None:
        return picture.indices
    if has_color and (pixels != pixels[..., :1]).any():
        raise ValueError(f"no colour of the mask is black, so its background is unknown; {_ADVICE}")
    return inside


def _from_lossy(pixels: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Recover a mask of two colours from (H, W, channels) pixels with ripples along its outline."""
    if pixels.dtype != np.uint8 or pixels.shape[2] not in (1, 3):
        raise ValueError(_BLURRED)
    planes = np.moveaxis(pixels, -1, 0)
    luma = (gray_of(planes) if len(planes) == 3 else planes)[0].astype(np.float32)
    if luma.min() >= 255 - _DRIFT or luma.max() == 0:
        return luma > 0
    bright = luma > (luma.min() + luma.max()) / 2
    if bright.any():
        low, high = np.median(luma[~bright]), np.median(luma[bright])
        ground = np.median(pixels[~bright], axis=0)
        has_ground = low <= _DRIFT or np.abs(ground - _PURPLE).max() <= _DRIFT
        # Compression ripples are thin. A whole 3x3 square of in-between values is a third colour.
        between = np.abs(luma - (low + high) / 2) < (high - low) / 2 - _DRIFT
        for _ in range(2):
            between = (between[:-2] & between[1:-1] & between[2:]).T
        if has_ground and high - low >= 4 * _DRIFT and between.mean() < 0.002:
            return luma > (low + high) / 2
    raise ValueError(_BLURRED)
