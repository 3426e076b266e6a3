"""Features in a sliding window."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, _core, _docstrings
from .._io import _arrays
from .._io._arrays import Array
from ._descriptors._lbp_histogram import histogram, lbp_histogram
from ._engine import _rings
from ._engine._descriptor import Descriptor, built, local_features

#: The core keeps the counts of each column of a window in 16 bits, which limits the window's side.
_LARGEST_WINDOW = 2**15 - 1

_WINDOW_DOCS = """window : int
        The window's side, at most 32767.
    step : int, optional
        The distance between window centres, in pixels along each axis.
    min_valid : float, optional
        With a mask, the least share of a window that must have codes.
    mask : (H, W) array_like of bool, optional
        True inside the region; it may also have the image's full shape.
    channel_axis : int, optional
        The axis of channels. Their features are concatenated.
    out : ndarray of float32, optional
        Where to write the result, such as a memory map.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result."""


def describe_windows(
    image: ArrayLike,
    descriptor: Any = lbp_histogram,
    *,
    window: int,
    step: int = 1,
    min_valid: float = 0.25,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    out: Array | None = None,
    workers: int | None = None,
    **params: Any,
) -> Array:
    """Describe the texture around each pixel, with any descriptor.

    Entry (i, j) describes the square of `window` pixels a side that starts at
    ``(i * step - window // 2, j * step - window // 2)``. Codes and statistics come from the whole
    region, as they do for the cells of a grid. Nothing is padded. Near an edge the window keeps its
    size, and slides inwards until it lies within the bounding box of the pixels that have codes at
    that radius. A pair of codes counts in the windows that hold its first pixel. The cost does not
    grow with the window.

    Parameters
    ----------
    image : (H, W) array_like
        A grey image, or one with channels. A Dask array gives a lazy result.
    descriptor : callable or transformer, optional
        A descriptor of this module, or a fitted `sklbp.learn.LCoLBP`, SSLBP, CBFD or CALBFL. A
        transformer converts the image and gives the features as it does in ``transform``.
    {window}
    **params
        The descriptor's parameters.

    Returns
    -------
    (ceil(H / step), ceil(W / step), bins) ndarray of float32
        The features, in the order of `feature_names`. Those of a radius are NaN (or 0, for counts)
        where the window's centre is outside the mask, or less than `min_valid` of it has codes.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import describe_windows, surface_lbp
    >>> describe_windows(brick(), surface_lbp, window=64, step=32).shape
    (16, 16, 1450)
    """
    recipe, image, mask, axis, finish = local_features(
        descriptor, params, image, mask, channel_axis
    )
    if recipe.grid is not None:
        raise ValueError("grid cannot be combined with windows, which are cells themselves")
    if recipe.descriptor.ndim != 2:
        raise ValueError(
            "descriptor must be two-dimensional; to cut up a volume, give lbp_top a grid"
        )
    return finish(
        _slide(recipe.descriptor, image, window, step, min_valid, mask, axis, out, workers)
    )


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
    """Compute the histogram of codes around each pixel: `describe_windows` for `lbp_histogram`.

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
    {window}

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
    descriptor = built(histogram, P, R, method, "circle", True)
    return _slide(descriptor, image, window, step, min_valid, mask, channel_axis, out, workers)


def _slide(
    descriptor: Descriptor,
    image: Any,
    window: Any,
    step: Any,
    min_valid: Any,
    mask: Any,
    channel_axis: Any,
    out: Any,
    workers: Any,
) -> Array:
    threads = _checks.threads(workers)
    size, step = _checks.whole("window", window, 1, _LARGEST_WINDOW), _checks.whole("step", step)
    geometry = size, step, _checks.real("min_valid", min_valid, 0, 1)
    if _arrays.is_chunked(image, mask):
        from ._dask import _chunks, _passes

        source = _chunks.Source(image, mask, channel_axis, threads=threads)
        return source.deliver(_passes.windows(descriptor, source, geometry), out)
    stack = _arrays.as_region(image, mask, channel_axis)
    *planes, rows, cols = stack[0].shape
    shape = -(-rows // step), -(-cols // step), descriptor.plan.bins * (planes[0] if planes else 1)
    result = _arrays.as_output(out, shape, np.dtype(np.float32), stack)
    _core.describe_windows(descriptor.plan, stack, geometry, result, threads)
    return result if out is None else out


for _function in describe_windows, lbp_window_histograms:
    _docstrings.filled(_function, {"{window}": _WINDOW_DOCS})
