"""LBP on Three Orthogonal Planes, for volumes and video."""

import math
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any, method: Any, spacing: Any, normalize: Any) -> Descriptor:
    spacing = _check_spacing(spacing)
    rings = []
    for points, given in _rings.broadcast(P=P, R=R):
        radius = _checks.positive("R", given, _LONGEST)
        radii = [_in_voxels(radius, step) for step in spacing]
        rings.append((_rings.points_for(points, max(radii)), radius, radii))
    method = _checks.option("method", method, _rings.METHODS)
    plan = _core.Plan.top(rings, method, _checks.flag("normalize", normalize))
    return Descriptor(plan, gives_counts=not normalize)


#: The limit on `R` and `spacing` is generous, since their unit may be metres or nanometres.
_LONGEST = 1e12


def _check_spacing(spacing: Any) -> list[float]:
    if spacing is None:
        return [1.0] * 3
    if not isinstance(spacing, tuple) or len(spacing) != 3:
        raise ValueError(
            "spacing must be three numbers, one for each axis, such as (2.5, 0.7, 0.7), "
            f"got {spacing!r}"
        )
    return [_checks.positive("spacing", step, _LONGEST) for step in spacing]


def _in_voxels(radius: float, step: float) -> float:
    """Return ``radius / step``, without the rounding that would make 1.1 / 0.1 more than 11."""
    voxels = radius / step
    if not 0 < voxels <= _rings.LARGEST_RADIUS:
        raise ValueError(
            f"R / spacing must be above 0 and at most {_rings.LARGEST_RADIUS} voxels, got "
            f"{radius:g} / {step:g}; R is in the units of spacing"
        )
    return float(round(voxels)) if math.isclose(voxels, round(voxels), rel_tol=1e-12) else voxels


@descriptor_function(_descriptor)
def lbp_top(
    volume: ArrayLike,
    P: _rings.Points = 8,
    R: _rings.Radii = 1,
    method: str = "nri_uniform",
    *,
    spacing: Sequence[float] | None = None,
    normalize: bool = True,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count the Local Binary Patterns of a volume or a video in three orthogonal planes (LBP-TOP).

    A voxel counts if the box of half-widths ``ceil(R / spacing)`` around it lies in the volume and
    the mask. All three planes count the same voxels.

    Parameters
    ----------
    volume : (Z, H, W) array_like
        Slices or frames of any real type, with optional channels. A masked array's mask is
        honoured. A Dask array gives a lazy result.
    P : int or sequence of int, optional
        The number of samples on each ring.
    R : float or sequence of float, optional
        The radii, in the units of `spacing`. They are broadcast with `P`.
    method : {'nri_uniform', 'uniform', 'ror', 'default'}, optional
        See `lbp_codes`.
    spacing : (float, float, float), optional
        The distance between voxels along each axis: 1 by default. A ring is then an ellipse of
        ``R / spacing[axis]`` voxels. For a video, ``(0.5, 1, 1)`` doubles the radius in time.
    normalize : bool, optional
        Whether each plane's block sums to 1, or holds counts.
    mask : (Z, H, W) array_like of bool, optional
        True inside the region; it may also have the volume's full shape. Nothing outside the region
        changes its features.
    grid : (int, int, int), optional
        The number of cells along each axis, each with features of its own: NaN if it has no codes.
    channel_axis : int, optional
        The axis of channels, or of a batch of volumes. Each is described alone.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.

    Returns
    -------
    (bins,) ndarray of float64, or of int64 for counts
        For each ring, a histogram for the planes of axes (1, 2), then (0, 2), then (0, 1). In each
        plane the lower axis is the rows. Channels and the grid, if asked for, are leading axes.

    References
    ----------
    .. [1] G. Zhao and M. Pietikäinen, IEEE TPAMI 29(6), 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from sklbp.feature import lbp_top
    >>> scan = np.random.default_rng(0).normal(size=(20, 64, 64))
    >>> lbp_top(scan, R=2.5, spacing=(2.5, 0.7, 0.7)).shape
    (177,)
    """
    descriptor = built(_descriptor, P, R, method, spacing, normalize)
    return describe(descriptor, volume, mask, grid, channel_axis, workers)
