"""Augmentation: what another camera or lamp does to an image."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from .._io._arrays import Array, Planes
from .._io._sampling import sample
from .._io._values import gain_to_bytes, scaled, tame_extremes


@dataclass(frozen=True)
class AugmentableImage:
    """An image that is cropped to its region, with wild values clipped. Methods give copies."""

    #: (channels, H, W) float32 in 8-bit levels, or stretched from 0 to 255 if it is deeper. Volumes
    #: have a further axis.
    values: Array
    inside: Array | None
    #: The image's own values are ``values * unit + origin``, of this type.
    unit: float
    origin: float
    dtype: np.dtype[Any]
    #: Whether the image holds 8-bit data, in whatever type.
    is_8_bit: bool
    #: Whether the channels are equal, or nearly so.
    is_grey: bool
    #: The mean absolute deviation of `values`.
    contrast: float

    @classmethod
    def of(cls, item: Planes) -> Self:
        """Prepare an item."""
        pixels, inside = item.pixels, item.inside_all
        # A filter would spread wild values to their neighbours.
        lows, highs = np.array(tame_extremes(item), pixels.dtype).T
        if inside is not None:
            (box,) = ndimage.find_objects(inside.view(np.uint8))
            pixels, inside = pixels[:, *box], None if inside[box].all() else inside[box]
        if inside is not None:
            # Filters reach past the region's edge, so pixels there take the nearest one inside.
            nearest = ndimage.distance_transform_edt(~inside, None, False, return_indices=True)
            pixels = pixels[:, *nearest]
        pixels = pixels.T.clip(lows, highs).T
        if gain := gain_to_bytes(Planes(pixels)):
            unit, origin, values = (
                1 / gain,
                0.0,
                pixels if gain == 1 else scaled(pixels, gain, "u1"),
            )
        else:
            origin = float(lows.min())
            unit = float(highs.max()) / 255 - origin / 255 or 1.0
            values = pixels.astype(float) / unit - origin / unit
        values = values.astype(np.float32, order="C")
        seen = sample(Planes(values, inside), 4096)
        contrast = float(abs(seen - seen.mean(axis=1, keepdims=True)).mean())
        is_grey = bool(abs(seen - seen[0]).mean() <= 0.01 * contrast)
        return cls(values, inside, unit, origin, pixels.dtype, bool(gain), is_grey, contrast)

    def planes(self) -> Planes:
        """Return the values at the image's own scale and depth, and in its type."""
        pixels = scaled(self.values, 1, np.uint8) if self.is_8_bit else self.values
        if pixels.dtype != self.dtype or (self.unit, self.origin) != (1, 0):
            pixels = pixels.astype(float) * self.unit + self.origin
            if self.dtype.kind == "f":
                pixels = pixels.clip(np.finfo(self.dtype).min, np.finfo(self.dtype).max)
            pixels = pixels > 0.5 if self.dtype.kind == "b" else scaled(pixels, 1, self.dtype)
        return Planes(pixels, self.inside)

    def blurred(self, sigma: float, axes: tuple[int, ...] = (-2, -1)) -> Self:
        """Defocus with a Gaussian, or shake along one axis."""
        return replace(
            self, values=ndimage.gaussian_filter(self.values, sigma, truncate=3, axes=axes)
        )

    def sharpened(self, amount: float) -> Self:
        """Apply an unsharp mask."""
        return replace(self, values=self.values + amount * (self.values - self.blurred(1).values))

    def noisy(self, sigma: float, rng: Generator) -> Self:
        """Add Gaussian noise, in the unit of `values`. A grey image stays grey."""
        noise = rng.standard_normal(self.values.shape[self.is_grey :], np.float32)
        return replace(self, values=self.values + noise * np.float32(sigma))

    def exposed(self, gain: float | Array) -> Self:
        """Multiply the light by a number, or an (H, W) map. Signed data is black at its least."""
        if self.dtype == bool:
            return self
        black = -max(self.origin, 0) / self.unit
        return replace(self, values=self.values * np.float32(gain) + np.float32(black * (1 - gain)))

    def shaded(self, vignette: float, tilt: float, angle: float) -> Self:
        """Darken the corners by one share, and the side that lies at this angle by another."""
        y, x = np.meshgrid(
            *(np.linspace(-1, 1, side, dtype=np.float32) for side in self.values.shape[-2:]),
            indexing="ij",
            sparse=True,
        )
        ramp = (1 + y * np.float32(np.sin(angle)) + x * np.float32(np.cos(angle))) / 2
        return self.exposed((1 - vignette * (y * y + x * x) / 2) * (1 - tilt * ramp))

    def with_gamma(self, gamma: float) -> Self:
        """Bend the tone curve."""
        return replace(self, values=255 * (self.values.clip(0) / 255) ** np.float32(gamma))

    def denoised(self) -> Self:
        """Take 3x3 medians, by comparisons of whole arrays: SciPy's filter is ten times slower."""

        def in_order(a: Array, b: Array, c: Array) -> tuple[Array, Array, Array]:
            low, high = np.minimum(a, b), np.maximum(a, b)
            return np.minimum(low, c), np.maximum(low, np.minimum(high, c)), np.maximum(high, c)

        def median(plane: Array) -> Array:
            padded = np.pad(plane, 1, "edge")
            lows, middles, highs = (
                in_order(rank[:, :-2], rank[:, 1:-1], rank[:, 2:])
                for rank in in_order(padded[:-2], padded[1:-1], padded[2:])
            )
            return in_order(lows[2], middles[1], highs[0])[1]

        return replace(self, values=_each_plane(self.values, median))

    def compressed(self, quality: float) -> Self:
        """Save as JPEG, and read that back. An image too large for that format stays as it is."""

        def through_jpeg(pixels: Array) -> Array:
            file = io.BytesIO()
            Image.fromarray(pixels).save(file, "JPEG", quality=round(quality))
            return np.asarray(Image.open(file), np.float32)

        if max(self.values.shape) > 65_500 or not self.contrast:
            return self
        pixels = scaled(self.values, 1, np.uint8)
        if pixels.ndim == 3 and len(pixels) == 3:
            return replace(self, values=through_jpeg(pixels.transpose(1, 2, 0)).transpose(2, 0, 1))
        return replace(self, values=_each_plane(pixels, through_jpeg))

    def rescaled(self, factor: float, method: Image.Resampling) -> Self:
        """Resize the rows and columns."""
        size = [round(side * factor) for side in self.values.shape[:-3:-1]]

        def resized(planes: Array, method: Image.Resampling) -> Array:
            return _each_plane(planes, lambda plane: Image.fromarray(plane).resize(size, method))

        inside = None if self.inside is None else resized(self.inside, Image.Resampling.NEAREST)
        return replace(self, values=resized(self.values, method), inside=inside)

    def cropped(self, share: float, rng: Generator) -> Self:
        """Keep a random corner, with this share of each side."""
        sides = [round(side * share) for side in self.values.shape[-2:]]
        rows, cols = (slice(side) if rng.random() < 0.5 else slice(-side, None) for side in sides)
        inside = None if self.inside is None else self.inside[..., rows, cols]
        return replace(self, values=self.values[..., rows, cols], inside=inside)


def _each_plane(values: Array, change: Callable[[Array], Any]) -> Array:
    planes = np.array([change(plane) for plane in values.reshape(-1, *values.shape[-2:])])
    return planes.reshape(*values.shape[:-2], *planes.shape[1:])
