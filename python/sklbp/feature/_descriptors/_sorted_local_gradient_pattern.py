"""Sorted Local Gradient Patterns."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any) -> Descriptor:
    scales = [
        [ring, _rings.ring(ring.points, ring.radius - 1)] if ring.radius > 1 else [ring]
        for ring in _rings.short_rings(P, R, 32)
    ]
    return Descriptor(_core.Plan.sorted_gradient(scales))


@descriptor_function(_descriptor)
def sorted_local_gradient_pattern(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = (1, 2, 3),
    *,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Sorted Local Gradient Patterns (SLGP), which ignore grey-scale inversion and rotation.

    One 'uniform' code has the bits ``abs(sample - centre) >= m``, where m is the mean of those
    magnitudes over the region. A second code does the same for the difference between each sample
    and the point one pixel nearer the centre. A last bit is 1 if the centre lies on the side of the
    region's mean that has more pixels. `P` is at most 32.

    The definition is a reconstruction from the paper's abstract, which reproduces the published
    accuracy.

    Parameters
    ----------
    {image}
    {rings}
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each ring, a joint histogram of shape ``(P + 2, P + 2, 2)``.
        {shape}

    References
    ----------
    .. [1] T. Song, L. Xin, C. Gao, G. Zhang and T. Zhang, IEEE Signal Processing Letters 25(5),
       2018.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import sorted_local_gradient_pattern
    >>> sorted_local_gradient_pattern(brick()).shape
    (2200,)
    """
    return describe(built(_descriptor, P, R), image, mask, grid, channel_axis, workers)
