"""What another camera does to an image: blur, noise, compression, processing and framing."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from .._io import _values
from .._io._arrays import Array
from .._io._items import Planes

#: Statistics come from about this many pixels.
_SAMPLE = 4096
#: The brightest values of the usual depths: fractions of 1, and 8, 12 and 16 bits.
_WHITES = (1, 255, 4095, 65535)


@dataclass(frozen=True)
class Canvas:
    """An image prepared for changes: cropped to its region, and with wild values clipped."""

    #: (channels, H, W) float32, on a scale where 255 is white. Volumes have a further axis.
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
    #: The mean absolute deviation of `values`, and their extremes.
    contrast: float
    extremes: tuple[float, float]

    def planes(self) -> Planes:
        """Return the values at the image's own scale and depth, and in its type."""
        pixels = _bytes(self.values) if self.is_8_bit else self.values
        if pixels.dtype == self.dtype and (self.unit, self.origin) == (1, 0):
            return Planes(pixels, self.inside)
        pixels = pixels.astype(float) * self.unit + self.origin
        if self.dtype.kind == "b":
            return Planes(pixels > 0.5, self.inside)
        if self.dtype.kind == "f":
            low, high = float(np.finfo(self.dtype).min), float(np.finfo(self.dtype).max)
        else:
            # The largest 64-bit integers round up as floats, and would then overflow.
            low, high = np.iinfo(self.dtype).min, np.iinfo(self.dtype).max * (1 - 1e-15)
            pixels = np.rint(pixels.clip(low, high))
            high = np.rint(high)
        return Planes(pixels.clip(low, high).astype(self.dtype), self.inside)


def canvas_of(item: Planes) -> Canvas:
    """Prepare an image for changes."""
    pixels, inside = item.pixels, item.inside_all
    if inside is not None:
        (box,) = ndimage.find_objects((inside != 0).view(np.uint8))
        pixels, inside = pixels[:, *box], None if inside[box].all() else inside[box] != 0
    if inside is not None:
        # Filters reach past the region's edge, so each pixel there takes the nearest value inside.
        nearest = ndimage.distance_transform_edt(~inside, None, False, return_indices=True)
        pixels = pixels[:, *nearest]
    pixels, sample = _without_wild_values(
        pixels, _values.sample(pixels, inside, _SAMPLE).astype(float)
    )
    flat = pixels.reshape(-1, pixels.shape[-1])
    gain = _values.gain_to_bytes(np.broadcast_to(flat, (3, *flat.shape)), None)
    unit, origin = (1 / gain, 0.0) if gain else _scale(sample)
    values = pixels
    if gain != 1:
        # In a nearly flat image no value is clipped as wild, so an outlier may overflow float32.
        with np.errstate(over="ignore"):
            values = ((pixels.astype(float) - origin) / unit).clip(-1e9, 1e9)
    sample = (sample - origin) / unit
    contrast = float(abs(sample - sample.mean(axis=1, keepdims=True)).mean())
    return Canvas(
        (np.rint(values) if gain and gain != 1 else values).astype(np.float32, order="C"),
        inside,
        unit,
        origin,
        pixels.dtype,
        is_8_bit=bool(gain),
        is_grey=bool(abs(sample - sample[0]).mean() <= 0.01 * contrast),
        contrast=contrast,
        extremes=(float(sample.min()), float(sample.max())),
    )


def _without_wild_values(pixels: Array, sample: Array) -> tuple[Array, Array]:
    """Clip wild values as the descriptors do, or a filter would spread them to their neighbours."""
    low, high = np.quantile(sample, [0.02, 0.98], method="nearest")
    low, high = low - 8 * (high - low), high + 8 * (high - low)
    if low == high or (low <= pixels.min() and pixels.max() <= high):
        return pixels, sample
    tame = pixels[(low <= pixels) & (pixels <= high)]
    return pixels.clip(tame.min(), tame.max()), sample.clip(tame.min(), tame.max())


def _scale(sample: Array) -> tuple[float, float]:
    """Return the size of one 8-bit step and the value of black, for data that is not 8-bit."""
    low, high = float(sample.min()), float(sample.max())
    white = next((white for white in _WHITES if high <= white), high)
    if low >= 0 and high - low > white / 255:
        return white / 255, 0.0
    # Signed or very narrow data is not a brightness, so its own range sets the scale.
    return (high - low) / 255 or 1.0, low


def _bytes(values: Array) -> Array:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def _each_plane(values: Array, change: Callable[[Array], Any]) -> Array:
    planes = np.array([change(plane) for plane in values.reshape(-1, *values.shape[-2:])])
    return planes.reshape(*values.shape[:-2], *planes.shape[1:])


def _smoothed(values: Array, sigma: float, axes: tuple[int, ...] = (-2, -1)) -> Array:
    return ndimage.gaussian_filter(values, sigma, truncate=3, axes=axes)


def _defocused(canvas: Canvas, strength: float, rng: Generator) -> Canvas:
    return replace(canvas, values=_smoothed(canvas.values, 0.4 + 1.1 * strength))


def _shaken(canvas: Canvas, strength: float, rng: Generator) -> Canvas:
    axis = int(rng.integers(-2, 0))
    return replace(canvas, values=_smoothed(canvas.values, 0.7 + 1.1 * strength, (axis,)))


def _sharpened(canvas: Canvas, strength: float, rng: Generator) -> Canvas:
    detail = canvas.values - _smoothed(canvas.values, 1)
    return replace(canvas, values=canvas.values + (0.3 + 1.2 * strength) * detail)


def _noisy(canvas: Canvas, strength: float, rng: Generator) -> Canvas:
    # A sensor's noise does not shrink with the scene's contrast, so dim images get relatively more.
    most = min(max(8, 0.3 * canvas.contrast), 4 * canvas.contrast)
    shape = canvas.values.shape[canvas.is_grey :]
    noise = rng.standard_normal(shape, np.float32) * (most * (0.15 + 0.85 * strength))
    return replace(canvas, values=canvas.values + noise)


def _denoised(canvas: Canvas, strength: float, rng: Generator) -> Canvas:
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

    return replace(canvas, values=_each_plane(canvas.values, median))


def _compressed(canvas: Canvas, strength: float, rng: Generator) -> Canvas:
    def through_jpeg(pixels: Array) -> Array:
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=round(85 - 60 * strength))
        return np.asarray(Image.open(file), np.float32)

    # Deeper data is first stretched to the full 8-bit range, or rounding could erase its detail.
    low, high = (0, 255) if canvas.is_8_bit else canvas.extremes
    if low == high:
        return canvas
    step = (high - low) / 255
    pixels = _bytes((canvas.values - low) / step)
    if pixels.ndim == 3 and len(pixels) == 3:
        values = through_jpeg(pixels.transpose(1, 2, 0)).transpose(2, 0, 1)
    else:
        values = _each_plane(pixels, through_jpeg)
    return replace(canvas, values=values * step + low)


def _degraded(canvas: Canvas, strength: float, rng: Generator) -> Canvas:
    canvas = _noisy(_defocused(canvas, strength, rng), rng.random() / 2, rng)
    return _compressed(canvas, rng.random() / 2, rng) if rng.random() < 0.5 else canvas


def _rescaled(canvas: Canvas, strength: float, rng: Generator) -> Canvas:
    size = [round(side * 2 ** (strength - 0.5)) for side in canvas.values.shape[:-3:-1]]

    def resized(planes: Array, method: Image.Resampling) -> Array:
        return _each_plane(planes, lambda plane: Image.fromarray(plane).resize(size, method))

    method = Image.Resampling.BICUBIC if rng.random() < 0.5 else Image.Resampling.BILINEAR
    inside = None if canvas.inside is None else resized(canvas.inside, Image.Resampling.NEAREST)
    return replace(canvas, values=resized(canvas.values, method), inside=inside)


def _cropped(canvas: Canvas, strength: float, rng: Generator) -> Canvas:
    sides = [round(side * (0.5 + 0.3 * strength)) for side in canvas.values.shape[-2:]]
    rows, cols = (slice(side) if rng.random() < 0.5 else slice(-side, None) for side in sides)
    inside = None if canvas.inside is None else canvas.inside[..., rows, cols]
    return replace(canvas, values=canvas.values[..., rows, cols], inside=inside)


#: A change, and the range that its strength is drawn from. Strengths run from 0 to 1.
Change: TypeAlias = tuple[Callable[[Canvas, float, Generator], Canvas], float, float]

#: An image gets at most one copy for each entry. It may get only a few consecutive entries, so
#: neighbouring entries are of different kinds.
CHANGES: tuple[Change, ...] = (
    (_defocused, 2 / 3, 1),
    (_noisy, 0.5, 1),
    (_compressed, 1 / 3, 2 / 3),
    (_rescaled, 0.5, 1),
    (_degraded, 0, 1),
    (_denoised, 0, 1),
    (_defocused, 1 / 3, 2 / 3),
    (_noisy, 0, 0.5),
    (_rescaled, 0, 0.5),
    (_compressed, 2 / 3, 1),
    (_shaken, 0, 1),
    (_sharpened, 0, 1),
    (_compressed, 0, 1 / 3),
    (_defocused, 0, 1 / 3),
)
#: A further change, for features that do not depend on where things are in the image.
CROP: Change = (_cropped, 0, 1)


def changed(canvas: Canvas, change: Change, rng: Generator) -> Planes:
    """Return a changed copy of the image."""
    function, weakest, strongest = change
    return function(canvas, rng.uniform(weakest, strongest), rng).planes()
