"""The histogram of codes."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def histogram(P: Any, R: Any, method: Any, neighborhood: Any, normalize: Any) -> Descriptor:
    method = _checks.option("method", method, _rings.METHODS)
    rings = _rings.rings(P, R, neighborhood)
    plan = _core.Plan.histogram(rings, method, _checks.flag("normalize", normalize))
    return Descriptor(plan, gives_counts=not normalize)


@descriptor_function(histogram)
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
    in the image and the mask.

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
    descriptor = built(histogram, P, R, method, neighborhood, normalize)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
