"""A bounded sample of the differences between pixels and their neighbours."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ...._io._arrays import Array, Planes
from ...._io._values import tame_range


def sample_differences(
    planes: Iterable[Planes], count: int, radius: int, size: int, rng: np.random.Generator
) -> Array:
    """Return about `size` rows, drawn equally from at most `count` planes.

    A row holds the differences between a window's other pixels and its centre, in row-major order.
    They are divided by the plane's standard deviation, as they are when the plane is described.
    """
    ends = -(-size * np.arange(count + 1) // count)
    parts = [
        _standardised(_windows(plane, radius, quota, rng))
        for plane, quota in zip(planes, np.diff(ends).tolist(), strict=False)
        if quota
    ]
    windows = np.concatenate(parts)
    middle = windows.shape[1] // 2
    return np.delete(windows - windows[:, middle, None], middle, axis=1)


def _windows(plane: Planes, radius: int, most: int, rng: np.random.Generator) -> Array:
    """Draw up to `most` distinct windows from the region, and return each as a row of pixels.

    Wild values are clipped, as they are when the plane is described.
    """
    side = 2 * radius + 1
    windows = sliding_window_view(plane.pixels, (side, side))
    rows, cols = windows.shape[:2]
    if plane.inside is None:
        chosen = rng.choice(rows * cols, min(most, rows * cols), replace=False)
    else:
        whole = np.flatnonzero(
            ndimage.minimum_filter(plane.inside, side)[radius:-radius, radius:-radius]
        )
        chosen = rng.choice(whole, min(most, len(whole)), replace=False)
    tame = np.array(tame_range(Planes(plane.pixels[None], plane.inside)), plane.pixels.dtype)
    return np.asarray(windows[np.divmod(chosen, cols)].reshape(len(chosen), -1).clip(*tame))


def _standardised(windows: Array) -> Array:
    """Divide by the standard deviation."""
    if windows.dtype.kind in "iu" and windows.itemsize == 8:
        # Floats would round away small differences between huge integers.
        windows = (windows - windows.min()).astype(np.uint64)
    # Dividing keeps the range below from overflowing for the very largest floats.
    windows = windows.astype(float) / 64
    # Scaling first keeps the squares of very large and very small floats in range.
    windows = (windows - windows.min()) / (np.ptp(windows) or 1)
    return np.asarray(windows / (windows.std() or 1))
