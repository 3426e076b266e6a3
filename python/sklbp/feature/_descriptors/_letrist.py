"""LETRIST."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(sigma: Any, ratio: Any, threshold: Any) -> Descriptor:
    given = _rings.broadcast(sigma=sigma)
    sigmas = [_checks.real("sigma", each, 0.5, 32) for (each,) in given]
    if not 2 <= len(sigmas) <= 8 or sigmas != sorted(set(sigmas)):
        raise ValueError(f"sigma must be 2 to 8 ascending scales, such as (1, 2, 4), got {sigma!r}")
    ratio = _checks.positive("ratio", ratio, 1e6)
    return Descriptor(
        _core.Plan.letrist(sigmas, ratio, _checks.real("threshold", threshold, 0, 1e6))
    )


@descriptor_function(_descriptor)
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
    descriptor = built(_descriptor, sigma, ratio, threshold)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
