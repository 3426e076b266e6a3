"""Non-redundant LBP."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any) -> Descriptor:
    return Descriptor(_core.Plan.non_redundant(_rings.rings(P, R)))


@descriptor_function(_descriptor)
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

    Inverting the grey scale then changes the features only through ties. `sorted_lbp` is exactly
    invariant, even with ties, and keeps more information.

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
    descriptor = built(_descriptor, P, R)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
