"""2DLBP, 2D-MLBP and 2D-CoLBP."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(
    P: Any,
    R: Any,
    n_scales: Any,
    sigma: Any,
    kernel_size: Any,
    pair_window: Any,
    weight_exponent: Any,
    pool: Any,
) -> Descriptor:
    plan = _core.Plan.local_cooccurrence(
        _rings.rings(P, R),
        _checks.whole("n_scales", n_scales, 1, 64),
        _checks.positive("sigma", sigma, 1024),
        _checks.odd("kernel_size", kernel_size, 129),
        _checks.odd("pair_window", pair_window, 129),
        _checks.real("weight_exponent", weight_exponent, -64, 64),
        _checks.option("pool", pool, ("max", None)) == "max",
    )
    return Descriptor(plan, leading=() if pool else (int(n_scales),))


@descriptor_function(_descriptor)
def local_cooccurrence_lbp(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    n_scales: int = 4,
    sigma: float = 2**0.25,
    kernel_size: int = 9,
    pair_window: int = 3,
    weight_exponent: float = 0.5,
    pool: str | None = "max",
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count pairs of neighbouring patterns across a scale space: 2D-CoLBP.

    The image is smoothed repeatedly, which gives the levels of the scale space. For each level and
    ring, pairs of 'uniform' codes are counted in a matrix, which is divided by its sum, weighted
    and flattened. The features tolerate rotation and moderate changes of scale.
    `sklbp.learn.LCoLBP` learns which of them to keep, which completes the paper's 2D-LCoLBP.

    Parameters
    ----------
    {image}
    {rings}
    n_scales : int, optional
        The number of levels, at most 64. The first is the image, and each further one is the last
        one smoothed. With ``weight_exponent=0``, one level gives 2DLBP.
    sigma : float, optional
        The standard deviation of the Gaussian between levels.
    kernel_size : int, optional
        The Gaussian's width: odd, and at most 129.
    pair_window : int, optional
        The side of a square around each pixel: odd, and at most 129. The pixel's code is paired
        with every code in that square, including itself.
    weight_exponent : float, optional
        Bin (i, j) is multiplied by ``max(abs(i - j), 1) ** weight_exponent``.
    pool : {'max', None}, optional
        'max' keeps each bin's maximum over the levels. None keeps the levels apart: 2D-MLBP.
    {region}

    Returns
    -------
    (bins,) or (n_scales, bins) ndarray of float64
        ``(P + 2) ** 2`` bins for each ring: 1100 by default.
        {shape}

    References
    ----------
    .. [1] X. Bi, Y. Yuan, B. Xiao, W. Li and X. Gao, "2D-LCoLBP: A Learning Two-Dimensional
       Co-Occurrence Local Binary Pattern for Image Recognition", IEEE TIP 30, 2021.
       :doi:`10.1109/TIP.2021.3104163`

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import local_cooccurrence_lbp
    >>> local_cooccurrence_lbp(brick()).shape
    (1100,)
    >>> local_cooccurrence_lbp(brick(), pool=None, grid=(2, 2)).shape
    (2, 2, 4, 1100)
    """
    descriptor = built(
        _descriptor, P, R, n_scales, sigma, kernel_size, pair_window, weight_exponent, pool
    )
    return describe(descriptor, image, mask, grid, channel_axis, workers)
