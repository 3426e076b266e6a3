"""The units of brightness and contrast that dense features are measured in."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._io._arrays import Array, Planes
from ..._io._sampling import spread as evenly
from .._engine import _rings

#: The side of the patches in which contrast is measured, and their number in each image.
_PATCH, _PATCHES = 64, 16
#: The least typical contrast, in spreads. It is what a flat reference gets.
_LEAST_CONTRAST = 1 / 512


class Units(NamedTuple):
    """What is typical of some reference images."""

    #: The median of each channel.
    centers: Array
    #: How far pixels typically lie from those.
    spread: float
    #: For each radius, the typical range of a ring's samples, in spreads.
    contrasts: dict[int, float]


class Sample(NamedTuple):
    """The pixels and patches sampled from one image to estimate its brightness and contrast."""

    #: (channels, N) pixels from all over the region.
    pixels: Array
    patches: list[Planes]

    def channel(self, index: int) -> "Sample":
        """Return the sample of one channel."""
        patches = [Planes(pixels[[index]], inside) for pixels, inside in self.patches]
        return Sample(self.pixels[[index]], patches)


def sample_of(
    region: Planes, convert: Callable[[Array], Array] = np.asarray, widest: int = 8
) -> Sample:
    """Copy evenly spread pixels and patches of a region, after passing them through `convert`.

    The patches have room for rings of the `widest` radius.
    """
    planes, inside = region
    # An odd stride does not fall in step with a sensor's mosaic.
    stride = math.isqrt(planes[0].size >> 14) | 1
    sparse = np.ones(planes[0, ::stride, ::stride].shape, bool)
    if inside is not None:
        stride = stride if inside[::stride, ::stride].any() else 1
        sparse = inside[::stride, ::stride]
    places = np.argwhere(sparse) * stride
    side = _PATCH if 2 * widest < _PATCH else 4 * widest
    count = min(_PATCHES, -(-len(places) * stride**2 // side**2))
    chosen = places[(evenly(count, 0.5) * len(places)).astype(int)]
    patches = []
    for top, left in np.minimum(chosen - side // 2, np.subtract(planes.shape[1:], side)).clip(0):
        box = np.s_[..., top : top + side, left : left + side]
        patch = convert(planes[box]).astype(float)
        patches.append(Planes(patch, None if inside is None else inside[box].copy()))
    return Sample(convert(planes[:, None, places[:, 0], places[:, 1]])[:, 0].astype(float), patches)


def units_of(samples: Sequence[Sample], radii: Sequence[int]) -> Units:
    """Return the units of these images. A few wild pixels hardly change them."""
    pixels = np.hstack([sample.pixels for sample in samples])
    if not np.isfinite(pixels).all():
        raise ValueError("the image holds NaN or infinity; pass mask=np.isfinite(image)")
    centers = np.median(pixels, axis=1)
    distances = abs(pixels - centers[:, None])
    near, far = np.quantile(distances, [0.96, 0.999])
    spread = float(np.minimum(distances, near).mean())
    # Levels saturate at 64 spreads. That must leave room for bright specks on a flat ground.
    spread = np.clip(far / 32, spread, 32 * spread) if spread else distances.mean()
    spread = float(spread or abs(centers).max() / 255 or 1)

    fine = 1 / 8
    plan = _core.Plan.dense(
        _rings.rings(8, radii), centers.mean(), spread, [fine] * len(radii), (False, False)
    )
    ranges = []
    for planes, inside in (patch for sample in samples for patch in sample.patches):
        with np.errstate(invalid="ignore"):
            grey = planes.mean(axis=0)
        cells = windows(plan, Planes(grey, inside), 4, 4, 1).reshape(-1, len(radii), 3)
        ranges.append(cells[..., 2] - cells[..., 1])
    # The square of the mean root is little moved by a few strong edges.
    roots = np.sqrt(np.concatenate(ranges).clip(0))
    typical = (np.nansum(roots, axis=0) / np.isfinite(roots).sum(axis=0).clip(1)) ** 2 * fine
    return Units(
        centers, spread, dict(zip(radii, typical.clip(_LEAST_CONTRAST).tolist(), strict=True))
    )


def windows(plan: _core.Plan, stack: Planes, window: int, step: int, threads: int | None) -> Array:
    """Run a dense plan on one plane, or on several, whose features then lie side by side."""
    *planes, rows, cols = stack[0].shape
    out = np.empty((-(-rows // step), -(-cols // step), plan.bins * math.prod(planes)), np.float32)
    # A window with few codes is noisy, and would look strange for that reason alone.
    _core.describe_windows(plan, stack, (window, step, 0.9), out, threads)
    return out
