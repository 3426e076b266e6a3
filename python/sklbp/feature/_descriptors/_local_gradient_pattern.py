"""Local Gradient Patterns."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any) -> Descriptor:
    return Descriptor(_core.Plan.gradient(_rings.rings(P, R)))


@descriptor_function(_descriptor)
def local_gradient_pattern(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Local Gradient Patterns (LGP), which are the same for an image and its negative.

    Bit p is 1 if ``abs(sample - centre)`` is at least the mean of those magnitudes on the pixel's
    own ring. The bits become a 'uniform' code.

    Parameters
    ----------
    {image}
    {rings}
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, ``P + 2`` bins.
        {shape}

    References
    ----------
    .. [1] B. Jun and D. Kim, Pattern Recognition 45(9), 2012.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import local_gradient_pattern
    >>> local_gradient_pattern(brick()).shape
    (54,)
    """
    descriptor = built(_descriptor, P, R)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
