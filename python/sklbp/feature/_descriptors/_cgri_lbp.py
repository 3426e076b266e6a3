"""CGRI-LBP."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any) -> Descriptor:
    return Descriptor(_core.Plan.completed_inversion(_rings.rings(P, R)))


@descriptor_function(_descriptor)
def cgri_lbp(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count completed codes that ignore grey-scale inversion and rotation (CGRI-LBP).

    This is `completed_lbp` with two changes. A code of signs shares its bin with its complement.
    The centre bit is 1 on whichever side of the region's mean has more pixels. Inverting the grey
    scale then changes the features only through ties.

    The definition is a reconstruction, which reproduces the published accuracy.

    Parameters
    ----------
    {image}
    {rings}
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, a joint histogram of shape ``(P // 2 + 2, P + 2, 2)``.
        {shape}

    References
    ----------
    .. [1] T. Song, L. Xin, L. Luo and C. Gao, ICPR 2018.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import cgri_lbp
    >>> cgri_lbp(brick()).shape
    (1208,)
    """
    return describe(built(_descriptor, P, R), image, mask, grid, channel_axis, workers)
