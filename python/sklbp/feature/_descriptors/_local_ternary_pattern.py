"""Local Ternary Patterns."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any, threshold: Any) -> Descriptor:
    threshold = _checks.real("threshold", threshold, 0, 1e6)
    return Descriptor(_core.Plan.ternary(_rings.rings(P, R), threshold))


@descriptor_function(_descriptor)
def local_ternary_pattern(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    threshold: float = 0.25,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Local Ternary Patterns (LTP), which ignore small differences.

    The upper code has the bits ``sample >= centre + t``, and the lower code the bits
    ``sample <= centre - t``. Both are mapped by 'uniform'.

    Parameters
    ----------
    {image}
    {rings}
    threshold : float, optional
        t, in standard deviations of the region.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, the upper and then the lower histogram, of ``P + 2`` bins each.
        {shape}

    References
    ----------
    .. [1] X. Tan and B. Triggs, IEEE TIP 19(6), 2010.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import local_ternary_pattern
    >>> local_ternary_pattern(brick()).shape
    (108,)
    """
    descriptor = built(_descriptor, P, R, threshold)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
