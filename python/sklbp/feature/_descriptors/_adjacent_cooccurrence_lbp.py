"""Co-occurrences of adjacent LBPs: CoALBP and RIC-LBP."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(R: Any, distance: Any, neighborhood: Any, rotation_invariant: Any) -> Descriptor:
    settings, most = [], _rings.LARGEST_RADIUS
    for given, apart in _rings.broadcast(R=R, distance=distance):
        radius = _checks.whole("R", given, 1, most)
        step = 2 * radius if apart is None else apart
        settings.append((radius, _checks.whole("distance", step, 1, 2 * most)))
    cross = _checks.option("neighborhood", neighborhood, ("plus", "cross")) == "cross"
    invariant = _checks.flag("rotation_invariant", rotation_invariant)
    return Descriptor(_core.Plan.adjacent(settings, cross, invariant))


@descriptor_function(_descriptor)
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
        Whether to compute RIC-LBP, which rotates each pair's codes by the pair's direction, and
        counts all directions in one histogram.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each radius, CoALBP has four 16x16 histograms, of the pairs that point east, north-east,
        north and north-west. RIC-LBP has one histogram of 136 bins.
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
    descriptor = built(_descriptor, R, distance, neighborhood, rotation_invariant)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
