"""Sorted LBP."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(
    P: Any, R: Any, order: Any, sign: Any, magnitude: Any, ties: Any, distance: Any
) -> Descriptor:
    sign = _checks.flag("sign", sign)
    magnitude = _checks.flag("magnitude", magnitude)
    if not (sign or magnitude):
        raise ValueError("sign and magnitude are both False, which leaves no features")
    distance = _checks.whole("distance", distance, 1, _rings.LARGEST_RADIUS)
    return Descriptor(
        _core.Plan.sorted(
            _rings.rings(P, R),
            distance if _checks.whole("order", order, 1, 2) == 2 else None,
            sign,
            magnitude,
            _checks.option("ties", ties, ("split", "ge")) == "split",
        )
    )


@descriptor_function(_descriptor)
def sorted_lbp(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    order: int = 2,
    sign: bool = True,
    magnitude: bool = True,
    ties: str = "split",
    distance: int = 1,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Describe a texture so that neither rotation nor inverting the grey scale changes it.

    Inversion swaps each 'uniform' code with its complement. Sorting each such pair of bins undoes
    the swap, and keeps more information than merging the two bins would.

    Parameters
    ----------
    {image}
    {rings}
    order : {2, 1}, optional
        1 counts single codes. 2 counts pairs of codes in each of eight directions, and keeps each
        pair's largest share over the directions.
    sign : bool, optional
        Whether to include the sorted block of signs, SLBP.
    magnitude : bool, optional
        Whether to include LBPM, whose bits say if a difference reaches the mean magnitude.
    ties : {'split', 'ge'}, optional
        'split' counts a sample that equals its centre as half above and half below, which makes
        the invariance exact. 'ge' counts it as above, as published.
    distance : int, optional
        How many rows or columns apart the pixels of a pair are.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, the sign block and then the magnitude block, of ``(P + 2) ** order`` bins
        each: 2200 by default. Compare them with `chi2_distances`.
        {shape}

    References
    ----------
    .. [1] T. Song, Y. Han, J. Feng, Y. Wang and C. Gao, "First- and Second-Order Sorted Local
       Binary Pattern Features for Grayscale-Inversion and Rotation Invariant Texture
       Classification", ICPR 2020. :doi:`10.1109/ICPR48806.2021.9412246`

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import sorted_lbp
    >>> features = sorted_lbp(brick())
    >>> features.shape
    (2200,)
    >>> bool((sorted_lbp(255 - brick()) == features).all())
    True
    """
    descriptor = built(_descriptor, P, R, order, sign, magnitude, ties, distance)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
