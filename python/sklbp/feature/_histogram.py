"""The histogram of codes."""

from functools import lru_cache

from numpy.typing import ArrayLike

from .. import _checks, _core
from . import _arrays, _rings
from ._arrays import Array
from ._describe import Grid, describe, descriptor_function

#: Plans for 'ror' hold a table that is worth keeping.
histogram_plan = lru_cache(maxsize=8)(_core.Plan.histogram)


@descriptor_function
def lbp_histogram(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = 1,
    method: str = "uniform",
    *,
    neighborhood: str = "circle",
    normalize: bool = True,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count the Local Binary Patterns of an image.

    Nothing is padded: a pixel counts only if the square of half-width ``ceil(R)`` around it lies
    in the image and the mask. A Dask array gives a lazy result.

    Parameters
    ----------
    {image}
    {rings}
    method : {'uniform', 'nri_uniform', 'ror', 'default'}, optional
        See `lbp_codes`. There is a bin for each of `pattern_codes`, whatever the image holds.
    neighborhood : {'circle', 'square'}, optional
        See `lbp_codes`.
    normalize : bool, optional
        Whether each ring's block sums to 1, or holds counts.
    {region}

    Returns
    -------
    (bins,) ndarray of float64, or of int64 for counts
        {shape}

    Examples
    --------
    >>> import numpy as np
    >>> from sklbp.feature import lbp_histogram
    >>> lbp_histogram(np.eye(6), normalize=False)
    array([ 4,  0,  0,  0,  0,  0,  0,  0, 12,  0])
    >>> lbp_histogram(np.zeros((100, 28, 28)), R=(1, 2), grid=(2, 2), channel_axis=0).shape
    (100, 2, 2, 28)
    """
    method = _checks.option("method", method, _rings.METHODS)
    normalize = _checks.flag("normalize", normalize)
    rings = _rings.rings(P, R, neighborhood)
    plan = histogram_plan(rings, method, normalize)
    if _arrays.is_lazy(image, mask):
        from . import _lazy_histogram

        _checks.threads(workers)
        params = {"P": P, "R": R, "method": method, "neighborhood": neighborhood}
        return _lazy_histogram.histogram(image, mask, grid, channel_axis, normalize, params)
    return describe(plan, image, mask, grid, channel_axis, workers, counts=not normalize)
