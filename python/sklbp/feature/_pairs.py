"""Relatives of LBP that count two codes together: CoALBP, RIC-LBP and MCLBP."""

from collections.abc import Sequence
from functools import lru_cache

from numpy.typing import ArrayLike

from .. import _checks, _core
from . import _rings
from ._arrays import Array
from ._describe import Grid, describe, descriptor_function

_multiscale_plan = lru_cache(maxsize=4)(_core.Plan.multiscale)


@descriptor_function
def adjacent_cooccurrence_lbp(
    image: ArrayLike,
    R: int | Sequence[int] = (1, 2, 4),
    distance: int | Sequence[int] | None = None,
    *,
    neighborhood: str = "plus",
    rotation_invariant: bool = False,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count pairs of adjacent 4-bit LBPs: CoALBP, or its rotation-invariant form RIC-LBP.

    A bit is ``pixel > centre``, without interpolation. A pair counts if the square of half-width
    ``R + distance`` around its first pixel lies in the region, and belongs to that pixel's cell.

    Parameters
    ----------
    {image}
    R : int or sequence of int, optional
        How far a code's four pixels are from its centre. Each gives a block of features.
    distance : int or sequence of int, optional
        How far apart the codes of a pair are: ``2 * R`` by default. It is broadcast with `R`.
    neighborhood : {'plus', 'cross'}, optional
        Whether CoALBP's four pixels lie along the axes or the diagonals. RIC-LBP uses both.
    rotation_invariant : bool, optional
        Whether to read each pair in a frame turned with it, and pool the directions: RIC-LBP.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each radius, a 16x16 histogram for each of east, north-east, north and north-west; or
        one of 136 bins.
        {shape}

    References
    ----------
    .. [1] R. Nosaka, Y. Ohkawa and K. Fukui, PSIVT 2011.
    .. [2] R. Nosaka, C. H. Suryanto and K. Fukui, ACCV workshops, 2012.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import adjacent_cooccurrence_lbp
    >>> adjacent_cooccurrence_lbp(brick()).shape
    (3072,)
    >>> adjacent_cooccurrence_lbp(brick(), rotation_invariant=True).shape
    (408,)
    """
    settings = []
    for radius, step in _rings.broadcast(R=R, distance=distance):
        radius = _checks.whole("R", radius, 1, _rings.LARGEST_RADIUS)
        step = (
            2 * radius
            if step is None
            else _checks.whole("distance", step, 1, 2 * _rings.LARGEST_RADIUS)
        )
        settings.append((radius, step))
    cross = _checks.option("neighborhood", neighborhood, ("plus", "cross")) == "cross"
    plan = _core.Plan.adjacent(
        settings, cross, _checks.flag("rotation_invariant", rotation_invariant)
    )
    return describe(plan, image, mask, grid, channel_axis, workers)


@descriptor_function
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

    The codes are 'nri_uniform'. Pairs that turn into one another share a bin, so the features keep
    the angle between the two patterns and ignore rotation.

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
    rings = _rings.rings(_checks.whole("P", P, 1, 32), R)
    if len(rings) != 2:
        raise ValueError(f"R must be two radii, such as (1, 3), got {R!r}")
    plan = _multiscale_plan(rings[0], rings[1], _checks.flag("center", center))
    return describe(plan, image, mask, grid, channel_axis, workers)
