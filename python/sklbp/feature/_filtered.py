"""Relatives of LBP that code a filtered image: MRELBP and LETRIST."""

from collections.abc import Sequence
from functools import lru_cache

from numpy.typing import ArrayLike

from .. import _checks, _core
from . import _rings
from ._arrays import Array
from ._describe import Grid, describe, descriptor_function

_median_plan = lru_cache(maxsize=4)(_core.Plan.median_robust)


@descriptor_function
def median_robust_lbp(
    image: ArrayLike,
    P: int = 8,
    R: int | Sequence[int] = (2, 4, 6, 8),
    method: str = "num",
    *,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Median Robust Extended LBPs (MRELBP), which tolerate noise.

    Ring r samples the median over ``r + 1`` pixels a side. NI compares each sample with the ring's
    mean, RD with the same sample of the ring inside, and CI the centre's 3x3 median with its mean
    over the region. A pixel counts if the square of half-width ``1.5 * r`` lies in the region.

    Parameters
    ----------
    {image}
    P : int, optional
        The number of samples on each ring, from 4 to 16.
    R : int or sequence of int, optional
        The radii: even, ascending, and at most 16.
    method : {'num', 'uniform'}, optional
        'num' tells non-uniform patterns apart by their number of ones: ``2 * (P - 1)`` codes.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, the joint histogram of NI, RD and CI.
        {shape}

    References
    ----------
    .. [1] L. Liu, S. Lao, P. Fieguth, Y. Guo, X. Wang and M. Pietikäinen, IEEE TIP 25(3), 2016.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import median_robust_lbp
    >>> median_robust_lbp(brick()).shape
    (1568,)
    """
    radii = [_checks.whole("R", radius, 2, 16) for (radius,) in _rings.broadcast(R=R)]
    if any(radius % 2 for radius in radii) or radii != sorted(set(radii)):
        raise ValueError(f"R must be even and ascending, such as (2, 4, 6, 8), got {R!r}")
    rings = _rings.rings(_checks.whole("P", P, 4, 16), radii)
    plan = _median_plan(rings, _checks.option("method", method, ("num", "uniform")) == "num")
    return describe(plan, image, mask, grid, channel_axis, workers)


@descriptor_function
def letrist(
    image: ArrayLike,
    sigma: Sequence[float] = (1, 2, 4),
    *,
    ratio: float = 1,
    threshold: float = 2,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count quantised Gaussian derivatives, joined across scales (LETRIST).

    At each scale, a pixel has a gradient g, a difference d between its two curvatures, a shape
    index in three levels, and a ratio ``d / g`` in five. A pixel counts if the square of half-width
    ``floor(3 * sigma)`` lies in the region.

    Parameters
    ----------
    {image}
    sigma : sequence of float, optional
        From two to eight ascending scales, each from 0.5 to 32.
    ratio : float, optional
        The factor c in the ratio ``atan(c * d / g)``.
    threshold : float, optional
        g and d each give a bit: whether they exceed this many times their mean over the region.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each two neighbouring scales, 144 joint bins of shape, g and d. Then the joint histogram
        of the ratios at all scales.
        {shape}

    References
    ----------
    .. [1] T. Song, H. Li, F. Meng, Q. Wu and J. Cai, IEEE TCSVT 28(7), 2018.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import letrist
    >>> letrist(brick()).shape
    (413,)
    """
    sigmas = [_checks.real("sigma", scale, 0.5, 32) for (scale,) in _rings.broadcast(sigma=sigma)]
    if not 2 <= len(sigmas) <= 8 or sigmas != sorted(set(sigmas)):
        raise ValueError(f"sigma must be 2 to 8 ascending scales, such as (1, 2, 4), got {sigma!r}")
    ratio, threshold = (
        _checks.positive("ratio", ratio, 1e6),
        _checks.real("threshold", threshold, 0, 1e6),
    )
    plan = _core.Plan.letrist(sigmas, ratio, threshold)
    return describe(plan, image, mask, grid, channel_axis, workers)
