"""Discriminative Robust LBP and LTP."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _binary() -> Descriptor:
    return Descriptor(_core.Plan.discriminative(_rings.ring(8, 1), None))


def _ternary(threshold: Any) -> Descriptor:
    threshold = _checks.real("threshold", threshold, 0, 1e6)
    return Descriptor(_core.Plan.discriminative(_rings.ring(8, 1), threshold))


@descriptor_function(_binary)
def discriminative_robust_lbp(
    image: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Discriminative Robust LBPs (DRLBP), weighted by the gradient.

    Each pixel votes for its 8-bit code, weighted by the magnitude of its gradient. The features are
    the sum and the absolute difference of the votes for each code and for its complement. Inverting
    the grey scale changes them only through ties, but rotation does change them.

    Parameters
    ----------
    {image}
    {region}

    Returns
    -------
    (60,) ndarray of float64
        The sums and then the differences, each for 29 uniform patterns and for all others.
        Together they sum to 1.
        {shape}

    References
    ----------
    .. [1] A. Satpathy, X. Jiang and H.-L. Eng, IEEE TIP 23(5), 2014.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import discriminative_robust_lbp
    >>> discriminative_robust_lbp(brick()).shape
    (60,)
    """
    return describe(built(_binary), image, mask, grid, channel_axis, workers)


@descriptor_function(_ternary)
def discriminative_robust_ltp(
    image: ArrayLike,
    *,
    threshold: float = 0.25,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Discriminative Robust LTPs (DRLTP): `discriminative_robust_lbp` for ternary codes.

    The features ignore grey-scale inversion, but not rotation. The layout of the bins is a
    reconstruction, which has the published length.

    Parameters
    ----------
    {image}
    threshold : float, optional
        The least difference from the centre that makes a digit +1 or -1, in standard deviations
        of the region.
    {region}

    Returns
    -------
    (176,) ndarray of float64
        The sums and then the differences. Each has 58 bins for the upper code and 30 for the lower
        code. Together they sum to 1.
        {shape}

    References
    ----------
    .. [1] A. Satpathy, X. Jiang and H.-L. Eng, IEEE TIP 23(5), 2014.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import discriminative_robust_ltp
    >>> discriminative_robust_ltp(brick()).shape
    (176,)
    """
    return describe(built(_ternary, threshold), image, mask, grid, channel_axis, workers)
