"""Relatives of LBP that set or merge its bits differently: LTP, CLBP, NRLBP and LGP."""

from numpy.typing import ArrayLike

from .. import _checks, _core
from . import _rings
from ._arrays import Array
from ._describe import Grid, describe, descriptor_function

_SCHEMES = ("S/M/C", "S_M/C", "S/M", "M/C", "S_M", "S", "M")


@descriptor_function
def local_ternary_pattern(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    threshold: float = 0.25,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Local Ternary Patterns (LTP), which ignore small differences.

    The upper code has the bits ``sample >= centre + t``, and the lower code the bits
    ``sample <= centre - t``. Both are mapped by 'uniform'.

    Parameters
    ----------
    {image}
    {rings}
    threshold : float, optional
        t, in standard deviations of the region.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, the upper and then the lower histogram, of ``P + 2`` bins each.
        {shape}

    References
    ----------
    .. [1] X. Tan and B. Triggs, IEEE TIP 19(6), 2010.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import local_ternary_pattern
    >>> local_ternary_pattern(brick()).shape
    (108,)
    """
    plan = _core.Plan.ternary(_rings.rings(P, R), _checks.real("threshold", threshold, 0, 1e6))
    return describe(plan, image, mask, grid, channel_axis, workers)


@descriptor_function
def completed_lbp(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    scheme: str = "S/M/C",
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Completed LBP codes (CLBP): signs, magnitudes and centres.

    S is the 'uniform' code. M is that of the bits ``abs(sample - centre) >= their mean`` over the
    region. C says whether the centre is at least the region's mean.

    Parameters
    ----------
    {image}
    {rings}
    scheme : {'S/M/C', 'S_M/C', 'S/M', 'M/C', 'S_M', 'S', 'M'}, optional
        '/' joins codes in one histogram, and '_' concatenates histograms.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, its histograms: ``2 * (P + 2) ** 2`` bins by default.
        {shape}

    References
    ----------
    .. [1] Z. Guo, L. Zhang and D. Zhang, IEEE TIP 19(6), 2010.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import completed_lbp
    >>> completed_lbp(brick()).shape
    (2200,)
    """
    plan = _core.Plan.completed(_rings.rings(P, R), _checks.option("scheme", scheme, _SCHEMES))
    return describe(plan, image, mask, grid, channel_axis, workers)


@descriptor_function
def non_redundant_lbp(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count non-redundant LBPs (NRLBP): a 'uniform' code and its complement share a bin.

    Inverting the grey scale then changes the features only through ties. `sorted_lbp` has no such
    exception, and keeps more.

    Parameters
    ----------
    {image}
    {rings}
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, ``P // 2 + 2`` bins. The last is of non-uniform patterns.
        {shape}

    References
    ----------
    .. [1] D. T. Nguyen, Z. Zong, P. Ogunbona and W. Li, ICIP 2010.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import non_redundant_lbp
    >>> non_redundant_lbp(brick()).shape
    (30,)
    """
    plan = _core.Plan.non_redundant(_rings.rings(P, R))
    return describe(plan, image, mask, grid, channel_axis, workers)


@descriptor_function
def local_gradient_pattern(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Local Gradient Patterns (LGP), which inverting the grey scale leaves alone.

    Bit p says whether ``abs(sample - centre)`` reaches its mean round the same ring. The bits are
    mapped by 'uniform'.

    Parameters
    ----------
    {image}
    {rings}
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, ``P + 2`` bins.
        {shape}

    References
    ----------
    .. [1] B. Jun and D. Kim, Pattern Recognition 45(9), 2012.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import local_gradient_pattern
    >>> local_gradient_pattern(brick()).shape
    (54,)
    """
    plan = _core.Plan.gradient(_rings.rings(P, R))
    return describe(plan, image, mask, grid, channel_axis, workers)
