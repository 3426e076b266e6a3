"""Median Robust Extended LBP."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any, method: Any) -> Descriptor:
    radii = [_checks.whole("R", radius, 2, 16) for (radius,) in _rings.broadcast(R=R)]
    if any(radius % 2 for radius in radii) or radii != sorted(set(radii)):
        raise ValueError(f"R must be even and ascending, such as (2, 4, 6, 8), got {R!r}")
    rings = _rings.rings(_checks.whole("P", P, 4, 16), radii)
    method = _checks.option("method", method, ("num", "uniform"))
    return Descriptor(_core.Plan.median_robust(rings, method == "num"))


@descriptor_function(_descriptor)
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

    The ring of radius r samples the image after a median filter of ``r + 1`` pixels a side. There
    are three codes. NI compares each sample with the ring's mean. RD compares it with the same
    sample of the next ring inwards. CI compares the centre's 3x3 median with the mean of those
    medians over the region. A pixel counts if the square of half-width ``1.5 * r`` around it lies
    in the region.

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
    descriptor = built(_descriptor, P, R, method)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
