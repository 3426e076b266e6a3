"""The histogram of hues that `SurfaceLBP` adds to the features of the grey image."""

import math
from dataclasses import dataclass

import numpy as np

from ... import _core
from ..._io._arrays import Array, Planes
from ..._io._sampling import sample
from ..._io._values import described_gray
from ...feature._names import prefixed
from ._color import Conversion, Converted

#: One bin for neutral colours, and 12 hues at each of 4 saturations.
_BINS = 49
_PLAN = _core.Plan.values("hue", _BINS)
#: The weight of the hue features. Colour helps most when it counts for much less than texture.
_WEIGHT = 0.25
#: An image counts as grey if its channels differ on average by less than the first share of their
#: level, and as fully in colour if they differ by the second or more.
RAMP = (0.001, 0.005)


@dataclass(frozen=True)
class WithHues(Conversion):
    """Adds the weighted square roots of each cell's hue histogram. They fade out near grey."""

    grid: tuple[int, ...] | None
    #: See `RAMP`.
    ramp: tuple[float, float]

    def extra_names(self) -> list[str]:
        return prefixed(_PLAN.names(), self.grid, None)

    def _from_rgb(self, rgb: Planes) -> Converted:
        if not (strength := self._strength(rgb)):
            return super()._from_rgb(rgb)
        codes = np.empty(rgb.pixels.shape[1:], np.uint8)
        gray = described_gray(rgb, codes)
        shares, _ = _core.describe(_PLAN, [(codes, rgb.inside)], self.grid or (), 1)
        return Converted(gray, strength * _WEIGHT * np.sqrt(np.nan_to_num(shares)).ravel())

    def _strength(self, rgb: Planes) -> float:
        """Return how much an image is in colour, from 0 to 1."""
        colors = sample(rgb, 2**12).astype(float, order="C").clip(0)
        high, low = float(colors.max(axis=0).sum()), float(colors.min(axis=0).sum())
        return float(np.interp(1 - low / high, self.ramp, [0, 1])) if 0 < high < math.inf else 0


def _strengths(hues: Array) -> Array:
    """Recover each row's `_strength` from its hues. Unfaded, a cell's roots have a norm of 1."""
    norms = np.linalg.norm(hues, axis=1) / (_WEIGHT * math.sqrt(hues.shape[1] / _BINS))
    # Features may have been stored as float16, so a norm close to 1 counts as 1.
    return np.where(norms > 0.999, 1, norms)


def mean_hues(rows: Array, width: int) -> Array | None:
    """Return the average of the last `width` features over the images in colour, if any are."""
    hues = np.nan_to_num(rows[:, rows.shape[1] - width :])
    return hues.sum(axis=0) / _strengths(hues).sum() if hues.any() else None


def fill_in(rows: Array, mean: Array | None) -> Array:
    """Add the `mean` hues to each row, in proportion to how grey its image is."""
    if mean is None:
        return rows
    texture, hues = np.split(rows, [-len(mean)], axis=1)
    return np.hstack([texture, hues + (1 - _strengths(hues))[:, None] * mean])
