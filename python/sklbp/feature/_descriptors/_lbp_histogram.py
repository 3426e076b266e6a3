"""The histogram of codes."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io._arrays import Array
from .._engine import _rings
from .._engine._describe import describe
from .._engine._descriptor import Descriptor, Grid, descriptor_function


@dataclass(frozen=True)
class Histogram(Descriptor):
    """The parameters of `lbp_histogram`."""

    P: _rings.Points = None
    R: _rings.Radii = 1
    method: str = "uniform"
    neighborhood: str = "circle"
    normalize: bool = True

    def make_plan(self) -> _core.Plan:
        method = _checks.option("method", self.method, _rings.METHODS)
        rings = _rings.rings(self.P, self.R, self.neighborhood)
        return _core.Plan.histogram(rings, method, _checks.flag("normalize", self.normalize))

    @property
    def gives_counts(self) -> bool:
        return not self.normalize


@descriptor_function(Histogram)
def lbp_histogram(
    image: ArrayLike,
    P: _rings.Points = None,
    R: _rings.Radii = 1,
    method: str = "uniform",
    *,
    neighborhood: str = "circle",
    normalize: bool = True,
    mask: ArrayLike | None = None,
    grid: Grid = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Count the Local Binary Patterns of an image.

    Nothing is padded: a pixel counts only if the square of half-width ``ceil(R)`` around it lies
    in the image and the mask.

    Parameters
    ----------
    {image}
    {rings}
    method : {'uniform', 'nri_uniform', 'ror', 'default'}, optional
        See `lbp_codes`. There is a bin for each of `pattern_codes`, whatever the image holds.
    neighborhood : {'circle', 'square'}, optional
        See `lbp_codes`.
    normalize : bool, optional
        Whether each ring's block sums to 1, or holds counts.
    {region}

    Returns
    -------
    (bins,) ndarray of float64, or of int64 for counts
        {shape}

    Examples
    --------
    >>> import numpy as np
    >>> from sklbp.feature import lbp_histogram
    >>> lbp_histogram(np.eye(6), normalize=False)
    array([ 4,  0,  0,  0,  0,  0,  0,  0, 12,  0])
    >>> lbp_histogram(np.zeros((100, 28, 28)), R=(1, 2), grid=(2, 2), channel_axis=0).shape
    (100, 2, 2, 28)
    """
    descriptor = Histogram.of(P, R, method, neighborhood, normalize)
    return describe(descriptor, image, mask, grid, channel_axis, workers)
