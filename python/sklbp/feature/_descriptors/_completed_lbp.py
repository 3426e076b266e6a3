"""Completed LBP."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any, scheme: Any) -> Descriptor:
    schemes = ("S/M/C", "S_M/C", "S/M", "M/C", "S_M", "S", "M")
    scheme = _checks.option("scheme", scheme, schemes)
    return Descriptor(_core.Plan.completed(_rings.rings(P, R), scheme))


@descriptor_function(_descriptor)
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

    S is the ordinary 'uniform' code. M is the 'uniform' code of the bits
    ``abs(sample - centre) >= m``, where m is the mean of those magnitudes over the region. C is one
    bit, which says whether the centre is at least the region's mean.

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
    descriptor = built(_descriptor, P, R, scheme)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
