"""Non-redundant LBP."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ... import _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, descriptor_function


@dataclass(frozen=True)
class NonRedundant(Descriptor):
    """The parameters of `non_redundant_lbp`."""

    P: _rings.Points = None
    R: _rings.Radii = (1, 2, 3)

    def make_plan(self) -> _core.Plan:
        return _core.Plan.non_redundant(_rings.rings(self.P, self.R))


@descriptor_function(NonRedundant)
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
    descriptor = NonRedundant.of(P, R)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
