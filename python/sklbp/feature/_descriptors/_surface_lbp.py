"""Surface LBP."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(R: Any) -> Descriptor:
    radii = [_checks.whole("R", radius, 1, 64) for (radius,) in _rings.broadcast(R=R)]
    return Descriptor(_core.Plan.surface(_rings.rings(8, radii)))


@descriptor_function(_descriptor)
def surface_lbp(
    image: ArrayLike,
    R: int | Sequence[int] = (1, 2, 3, 5, 8),
    *,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Describe a texture by its patterns and the shape of its grey surface, across scales.

    This is the library's own descriptor, and its most accurate. At each radius the image is
    smoothed in proportion to the radius, and eight samples give each pixel two codes. The order
    code holds the samples' patterns against the centre and against their own mean. The shape code
    says whether the surface is a peak, ridge, saddle or pit, how curved it is, and how strong its
    contrast is. The features ignore rotation, gain and offset. `sklbp.learn.SurfaceLBP` adds
    colour.

    Parameters
    ----------
    {image}
    R : int or sequence of int, optional
        The radii, each at most 64.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        For each radius: 180 order bins, 96 shape bins, and 14 measures of how directional the
        texture is. They are weighted square roots of shares: compare them by Euclidean distance.
        {shape}

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import surface_lbp
    >>> surface_lbp(brick()).shape
    (1450,)
    """
    descriptor = built(_descriptor, R)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
