"""Bringing images to a common brightness: exposure, the weights of channels, and a tone curve."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from ...._io._arrays import Array, Planes
from ...._io._sampling import sample
from ...._io._values import Scale
from ....feature._dense._units import Sample
from .._tiles import TiledImage

#: An image is brightened or dimmed by at most this factor, so that a larger change still shows.
_LIMIT = 1.5
#: An image is underexposed below this share of the level, unless good ones come near that.
_DARKEST = 1 / 3
#: Black is 0, but lies at least and at most this many spreads below the level. The least keeps the
#: noise of a dark field from counting as a change of exposure. The most allows for a pedestal.
_BLACK_RANGE = 3, 100
#: Signed values do not tell where black is, so it is put this many spreads below their level.
_SIGNED_BLACK = 20
#: An 8-bit channel counts as having at least this spread, or its rounding would be magnified.
_LEAST_BYTE_SPREAD = 8
#: The curve corrects what goes beyond this relative change of contrast within an image.
_EVEN_CONTRAST = 0.06
#: The curve also bends by this much for each spread. Most defects, such as cracks, holes and
#: inclusions, are dark. More than this would hide too many of the bright ones.
_USUAL_BEND = 0.04
#: The curve stretches values by at most the inverse of this.
_KNEE = 0.3


class Exposure(NamedTuple):
    """The brightness of the training images. Each array has a value for each channel."""

    #: The value of a pixel that gets no light.
    blacks: Array
    #: The factors that give all channels the same spread, so that none hides another's texture.
    weights: Array
    #: The typical level above black, times the weight.
    levels: Array
    #: The greatest factor by which an image is corrected, either way.
    limit: float
    #: An image whose level is below this share of the typical one is underexposed.
    darkest: float
    #: The strength of a logarithmic tone curve. It undoes this relative rise of contrast for each
    #: unit of level, so that the bright areas of an unevenly lit part do not outweigh the rest.
    bend: float
    #: The type of corrected pixels. It follows the training images, so that a cast changes nothing.
    dtype: str

    @classmethod
    def of(cls, previews: Sequence[Sample], scale: Scale) -> Self:
        """Measure some images. An odd one changes little."""
        own = [(each.pixels, _levels(each.pixels)) for each in previews]
        levels = np.median([level for _, level in own], axis=0)
        spreads = np.median([abs(pixels.T - level).mean(axis=0) for pixels, level in own], axis=0)
        # Rounding errors leave a flat channel with a spread that is not quite 0.
        spreads[spreads <= 1e-12 * abs(levels)] = 0
        spreads[spreads == 0] = spreads.max() or abs(levels).max() / 255 or 1
        heights = levels.clip(*np.outer(_BLACK_RANGE, spreads))
        if min(pixels.min() for pixels, _ in own) < 0:
            heights = _SIGNED_BLACK * spreads
        spreads = spreads.clip(_LEAST_BYTE_SPREAD if scale.byte_gain else 0)
        dtype = "float32" if scale.byte_gain or np.dtype(scale.dtype).itemsize <= 2 else "float64"
        weights = spreads.max() / spreads
        straight = cls(levels - heights, weights, heights * weights, _LIMIT, 0.0, 0.0, dtype)
        trends = [_contrast_trend(straight.preview(each).patches) for each in previews]
        slope, deviation = np.median(trends, axis=0)
        share = 1 - (_EVEN_CONTRAST / max(abs(slope) * deviation, _EVEN_CONTRAST)) ** 2
        bend = float(slope * share + _USUAL_BEND / spreads.max())
        darkest = min(straight._ratio(pixels) for pixels, _ in own) / _LIMIT
        return straight._replace(darkest=float(np.clip(darkest, 0, _DARKEST)), bend=bend)

    def ratio_of(self, image: TiledImage) -> float:
        """Return an image's level as a share of the typical one."""
        return self._ratio(image.convert(sample(image.overview, 1024)[:, None])[:, 0])

    def corrected(self, image: TiledImage, ratio: float | None = None) -> TiledImage:
        """Return the image as it would be with the training images' exposure."""
        gains = self._gains(self.ratio_of(image) if ratio is None else ratio)
        return replace(image, convert=partial(self._applied, gains, convert=image.convert))

    def preview(self, preview: Sample) -> Sample:
        """Do the same for the sample of an image."""
        apply = partial(self._applied, self._gains(self._ratio(preview.pixels)))
        patches = [Planes(apply(pixels), inside) for pixels, inside in preview.patches]
        return Sample(apply(preview.pixels[:, None])[:, 0], patches)

    def _ratio(self, pixels: Array) -> float:
        return float((_levels(pixels) - self.blacks) @ self.weights / self.levels.sum())

    def _gains(self, ratio: float) -> Array:
        return self.weights / np.clip(ratio, 1 / self.limit, self.limit)

    def _applied(
        self, gains: Array, planes: Array, convert: Callable[[Array], Array] = np.asarray
    ) -> Array:
        planes, dtype = convert(planes), np.dtype(self.dtype)
        # What lies outside the region may be NaN or huge.
        with np.errstate(invalid="ignore", over="ignore"):
            planes = np.subtract(planes, self.blacks[:, None, None], dtype=dtype, order="C")
            planes *= gains.astype(dtype)[:, None, None]
            if not self.bend:
                return planes
            contrasts = 1 + self.bend * (planes - self.levels.astype(dtype)[:, None, None])
            clipped = contrasts.clip(_KNEE)
            return (np.log(clipped) + (contrasts - clipped) / _KNEE) / self.bend


def _levels(pixels: Array) -> Array:
    """Return each channel's interquartile mean. Unlike a median, it does not move in steps."""
    quarter = pixels.shape[1] // 4
    ordered = np.sort(pixels.astype(np.promote_types(pixels.dtype, np.float32)))
    return ordered[:, quarter : pixels.shape[1] - quarter].mean(axis=1, dtype=float)


def _contrast_trend(patches: Sequence[Planes]) -> tuple[float, float]:
    """Return the slope of log contrast over level in one image, and the deviation of its levels."""
    points = []
    for (pixels, inside), corner in product(patches, product((0, 1), repeat=2)):
        rows, cols = (
            slice(at * side // 2, (at + 1) * side // 2)
            for at, side in zip(corner, pixels.shape[1:], strict=True)
        )
        if inside is None or inside[rows, cols].all():
            grey = pixels[:, rows, cols].mean(axis=0)
            # The square of the mean root is little moved by a few strong edges.
            if root := np.sqrt(abs(grey[2:, 2:] - grey[:-2, :-2])).mean():
                points.append((np.median(grey[::2, ::2]), 2 * np.log(root), grey.var()))
    if not points:
        return 0, 0
    levels, contrasts, variances = np.transpose(points)
    levels -= levels.mean()
    # The ridge ignores changes of level that are smaller than the texture's own.
    return np.mean(levels * contrasts) / (levels.var() + np.median(variances)), levels.std()
