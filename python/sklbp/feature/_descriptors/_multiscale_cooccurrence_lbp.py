"""Multi-scale co-occurrence LBP."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any, center: Any) -> Descriptor:
    rings = _rings.rings(_checks.whole("P", P, 1, 32), R)
    if len(rings) != 2:
        raise ValueError(f"R must be two radii, such as (1, 3), got {R!r}")
    return Descriptor(_core.Plan.multiscale(rings[0], rings[1], _checks.flag("center", center)))


@descriptor_function(_descriptor)
def multiscale_cooccurrence_lbp(
    image: ArrayLike,
    P: int = 8,
    R: Sequence[float] = (1, 3),
    *,
    center: bool = True,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count the codes of two rings at one pixel together (MCLBP).

    The codes are 'nri_uniform'. Pairs of codes that are rotations of one another share a bin, so
    the features ignore rotation but keep the angle between the two patterns.

    Parameters
    ----------
    {image}
    P : int, optional
        The number of samples on both rings, at most 32.
    R : (float, float), optional
        The two radii.
    center : bool, optional
        Whether to split each bin by whether the centre is at least the region's mean.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        One histogram.
        {shape}

    References
    ----------
    .. [1] X. Qi, L. Shen, G. Zhao, Q. Li and M. Pietikäinen, Image and Vision Computing 43, 2015.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import multiscale_cooccurrence_lbp
    >>> multiscale_cooccurrence_lbp(brick()).shape
    (886,)
    """
    descriptor = built(_descriptor, P, R, center)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
