"""Texture maps."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, _core
from . import _arrays, _rings
from ._arrays import Array
from ._histogram import histogram_plan

#: The counts of a window's column fit 16 bits.
_LARGEST_WINDOW = 2**15 - 1


def lbp_window_histograms(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = 1,
    method: str = "uniform",
    *,
    window: int,
    step: int = 1,
    min_valid: float = 0.25,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    out: Array | None = None,
    workers: int | None = None,
) -> Array:
    """Compute the histogram of codes around each pixel: a map to segment textures with.

    Entry (i, j) counts the codes of `lbp_codes` in the square of `window` pixels a side that starts
    at ``(i * step - window // 2, j * step - window // 2)``, clipped to the image. The cost does not
    grow with the window.

    Parameters
    ----------
    image : (H, W) array_like
        A grey image, or one with channels. A Dask array gives a lazy result.
    P : int or sequence of int, optional
        The number of samples on each ring: ``8 * ceil(R)`` by default.
    R : float or sequence of float, optional
        The radii. They are broadcast with `P`, and each ring gives a block of bins.
    method : {'uniform', 'nri_uniform', 'ror', 'default'}, optional
        See `lbp_codes`.
    window : int
        The window's side, at most 32767.
    step : int, optional
        The distance between windows. The result shrinks by its square.
    min_valid : float, optional
        With a mask, the least share of a clipped window that must have codes.
    mask : (H, W) array_like of bool, optional
        True inside the region; it may also have the image's full shape.
    channel_axis : int, optional
        The axis of channels. Their bins are concatenated.
    out : ndarray of float32, optional
        Where to write the result, such as a memory map.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.

    Returns
    -------
    (ceil(H / step), ceil(W / step), bins) ndarray of float32
        Each block of bins sums to 1. It is NaN where the centre is outside the mask, or too little
        of the window has codes.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import lbp_window_histograms
    >>> lbp_window_histograms(brick(), R=(1, 2), window=31, step=4).shape
    (128, 128, 28)
    """
    params: dict[str, Any] = {
        "P": P,
        "R": R,
        "method": _checks.option("method", method, _rings.METHODS),
        "window": _checks.whole("window", window, 1, _LARGEST_WINDOW),
        "step": _checks.whole("step", step),
        "min_valid": _checks.real("min_valid", min_valid, 0, 1),
    }
    threads = _checks.threads(workers)
    if _arrays.is_lazy(image, mask):
        from . import _lazy

        return _lazy.window_histograms(image, mask, channel_axis, out, params)
    stack = _arrays.as_stack(image, mask, channel_axis)
    rows, cols = (range(0, size, int(step)) for size in stack[0].shape[-2:])
    return windows_at(stack, (rows, cols), out, threads, **params)


def windows_at(
    stack: _arrays.Stack,
    centres: tuple[range, range],
    out: Any,
    threads: int | None,
    *,
    P: Any,
    R: Any,
    method: str,
    window: int,
    step: int,
    min_valid: float,
) -> Array:
    """Return the histograms around these rows and columns, which are `step` apart."""
    (planes, inside), (rows, cols), rings = stack, centres, _rings.rings(P, R)
    bins = histogram_plan(rings, method, True).bins * (len(planes) if planes.ndim == 3 else 1)
    result = _arrays.as_output(out, (len(rows), len(cols), bins), np.dtype(np.float32), stack)
    geometry = window, step, min_valid, (rows.start, cols.start)
    _core.window_histograms(planes, inside, rings, method, geometry, result, threads)
    return result
