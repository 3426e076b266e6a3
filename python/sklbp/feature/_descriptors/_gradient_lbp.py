"""Gradient LBP."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, built, descriptor_function


def _descriptor(P: Any, R: Any, method: Any) -> Descriptor:
    method = _checks.option("method", method, _rings.METHODS)
    rings = _rings.short_rings(P, R, 32)
    if any(ring.points % 4 for ring in rings):
        raise ValueError(f"P must be a multiple of 4, so that samples lie on both axes, got {P!r}")
    return Descriptor(_core.Plan.gradient_threshold(rings, method))


@descriptor_function(_descriptor)
def gradient_lbp(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = 1,
    method: str = "ror",
    *,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count Gradient LBPs (GLBP), which ignore grey-scale inversion.

    The gradient is the mean of two absolute differences across the ring: left to right, and top to
    bottom. A bit is 1 if ``abs(sample - centre)`` is at most the gradient. `P` must be a multiple
    of 4, and at most 32.

    Parameters
    ----------
    {image}
    {rings}
    method : {'ror', 'uniform', 'nri_uniform', 'default'}, optional
        As for `lbp_histogram`. With 24 samples 'ror' has 699,252 bins, and 'uniform' has 26.
    {region}

    Returns
    -------
    (bins,) ndarray of float64
        A histogram for each ring, with a bin for each of `pattern_codes`.
        {shape}

    References
    ----------
    .. [1] Y. He and N. Sang, 2011.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import gradient_lbp
    >>> gradient_lbp(brick()).shape
    (36,)
    """
    return describe(built(_descriptor, P, R, method), image, mask, grid, channel_axis, workers)
