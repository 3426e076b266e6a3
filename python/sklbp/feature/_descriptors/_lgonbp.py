"""LGONBP."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(R: Any, kernel_size: Any) -> Descriptor:
    rings, sides = [], []
    for radius, side in _rings.broadcast(R=R, kernel_size=kernel_size):
        rings.append(ring := _rings.ring(24, radius))
        usual = max(1, 2 * (ring.margin // 2) - 1)
        sides.append(usual if side is None else _checks.odd("kernel_size", side, 1023))
    return Descriptor(_core.Plan.grouped_order(rings, sides))


@descriptor_function(_descriptor)
def lgonbp(
    image: ArrayLike,
    R: _rings.Radii = (3, 5, 7),
    *,
    kernel_size: int | Sequence[int] | None = None,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count local grouped order patterns and non-local binary patterns (LGONBP).

    Each ring has 24 samples of a smoothed image. Starting from the most outlying one, the samples
    are dealt into six groups of four, and the order of the values in each group gives a code. Three
    more codes compare the samples with the means of the darkest, the middle and the brightest third
    of the region. The features ignore rotation.

    Parameters
    ----------
    {image}
    R : float or sequence of float, optional
        The radii. They are broadcast with `kernel_size`, and each gives a block of features.
    kernel_size : int or sequence of int, optional
        The side of the mean filter that smooths the image: odd, and at most 1023. By default it is
        the greatest odd number below ``ceil(R)``, and at least 1, which gives the paper's 1, 3 and
        5.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, six histograms of 48 bins and three of 60. Each code has one bin for centres
        below the region's mean, and one for the rest.
        {shape}

    References
    ----------
    .. [1] T. Song, J. Feng, L. Luo, C. Gao and H. Li, IEEE TCSVT 31(1), 2021.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import lgonbp
    >>> lgonbp(brick()).shape
    (1404,)
    """
    return describe(built(_descriptor, R, kernel_size), image, mask, grid, channel_axis, workers)
