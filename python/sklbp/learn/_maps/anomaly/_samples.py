"""The training rows that one good image gives: its own windows, and those of augmented copies."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ...._io._arrays import Array, ItemError, Planes
from ...._io._sampling import spread
from ....feature._dense._multiscale import View
from ....feature._dense._units import Units
from ..._augmentation import AugmentableImage
from .._tiles import TiledImage
from ._exposure import Exposure
from ._models import median
from ._scoring import TOO_THIN, Model, depths_of
from ._windows import strips_of

#: Cross-validation has this many folds. A lone image is cut into as many strips.
FOLDS = 4
#: About how many fine and wide windows the images give together. Their copies give as many again.
_ROWS = {"fine": 10_000, "wide": 4000}
#: A copy is made from a crop of at most this many pixels a side.
COPY_SIDE = 256
#: The strongest blur of a copy, as a sigma in pixels, and its strongest noise, in 8-bit levels.
_BLUR, _NOISE = 1.3, 5
#: The mean of an 8-bit copy is not raised beyond this.
_BRIGHTEST = 235


class Windows(NamedTuple):
    """Some windows of one view, from an image or a copy."""

    features: Array
    #: The first and the last strip of the image whose windows each one overlaps.
    strips: Array


class ImageSample(NamedTuple):
    """What is kept of a training image."""

    #: The windows of the image and then those of each of its copies, by the name of their model.
    windows: list[dict[str, Windows]]
    shape: tuple[int, ...]
    #: The number of pixels in its region.
    size: int
    #: A unit vector of local differences. Shots of the same scene have nearly the same one.
    fingerprint: Array
    #: The median of its fine features.
    look: Array


def sample_image(image: TiledImage, units: Units, model: Model, count: int) -> ImageSample:
    """Sample one of `count` training images."""
    if (depths_of(image, model) < 0).all():
        raise ItemError(TOO_THIN)
    windows = _windows(image, units, model, count, image.shape, np.zeros(2, int))
    look = look_of(windows["fine"])
    return ImageSample([windows], image.shape, image.size, _fingerprint(image), look)


def sample_copies(
    image: TiledImage, units: Units, model: Model, numbers: Sequence[int], count: int
) -> list[dict[str, Windows]]:
    """Make the copies of these numbers, among `count` in all, from crops of an image."""
    is_judged, copies = depths_of(image, model) >= 0, []
    for number in numbers:
        rng = np.random.default_rng(number)
        cell = np.unravel_index(rng.choice(np.flatnonzero(is_judged)), is_judged.shape)
        corner = np.multiply(cell, model["fine_view"]["step"]) - COPY_SIDE // 2
        top, left = corner = np.minimum(corner, np.subtract(image.shape, COPY_SIDE)).clip(0)
        crop = image.region(np.s_[top : top + COPY_SIDE, left : left + COPY_SIDE])
        planes = _augmented(crop, model["exposure"]["blacks"], number, rng)
        copy = replace(image, index=number, planes=planes, overview=planes, convert=np.asarray)
        copies.append(_windows(copy, units, model, count, image.shape, corner))
    return copies


def look_of(windows: Windows) -> Array:
    """Return the median features, or NaN if there are no windows."""
    rows = windows.features
    return median(rows) if len(rows) else np.full(rows.shape[1], np.nan, np.float32)


def _windows(
    image: TiledImage, units: Units, model: Model, count: int, shape: Sequence[int], corner: Array
) -> dict[str, Windows]:
    """Draw one of `count` images' share of windows. It lies at `corner` in one of this shape."""
    image, windows = Exposure(**model["exposure"]).corrected(image), {}
    for name, rows in _ROWS.items():
        view = View(**model[f"{name}_view"])
        inside = image.cells_inside(view.step)
        odds = np.array([0, rows / count / max(inside.sum(), 1)])
        features, cells = image.sample(
            view.step, odds, inside.astype(np.uint8), partial(image.features, view, units)
        )
        # To hold out a strip, the windows that overlap its windows must be dropped too.
        centres = np.multiply(cells, view.step) + corner[:, None]
        strips = [strips_of(shape, FOLDS, centres + side * view.window) for side in (-1, 1)]
        is_whole = ~np.isnan(features).any(axis=1)
        windows[name] = Windows(features[is_whole], np.transpose(strips)[is_whole])
    return windows


def _augmented(crop: Planes, blacks: Array, number: int, rng: Generator) -> Planes:
    """Return a crop as it might look on another day. Successive numbers cover the drifts evenly."""
    # A slight blur changes little, so the stronger ones get more of the copies.
    blur = _BLUR * spread(number + 1, 0.5)[-1] ** 0.7
    gain, contrast = rng.uniform(0.7, 1.3), rng.uniform(0.9, 1.1)
    shading = rng.uniform(0, 0.25), rng.uniform(0, 0.25), rng.uniform(0, 2 * np.pi)
    noise, quality = rng.uniform(0, _NOISE), rng.uniform(60, 95)
    is_8_bit = crop.pixels.dtype == np.uint8

    def drifted(pixels: Array, blacks: Array) -> Array:
        # Deeper data must not saturate at 8 bits, even where a crop happens to fit them.
        image = replace(AugmentableImage.of(Planes(pixels, crop.inside)), is_8_bit=is_8_bit)
        mean = image.values.mean(axis=(1, 2), keepdims=True)
        black = ((blacks - image.origin) / image.unit).astype(np.float32)[:, None, None]
        light = (image.blurred(blur).values - mean) * contrast + (mean - black)
        # A copy that is burnt out would teach that a white frame is good.
        most = max(_BRIGHTEST / mean.max().clip(1), 1) if is_8_bit else np.inf
        lit = replace(image, values=light, origin=0).exposed(min(gain, most)).shaded(*shading)
        image = replace(image, values=lit.values + black)
        if number % 5 in (1, 3):
            image = image.noisy(min(noise, 2 * image.contrast), rng)
        if number % 6 == 2:
            image = AugmentableImage.of(image.planes()).compressed(quality)
        return image.planes().pixels

    if is_8_bit:
        pixels = drifted(crop.pixels, blacks)
    else:
        # Deeper channels may each have a scale of their own, which their noise must follow.
        pixels = np.vstack([*map(drifted, crop.pixels[:, None], blacks[:, None])])
    if crop.inside is not None:
        # An AugmentableImage covers only the bounding box of its region.
        (box,) = ndimage.find_objects(crop.inside.view(np.uint8))
        whole = np.zeros(crop.pixels.shape, pixels.dtype)
        whole[:, *box] = pixels
        pixels = whole
    return Planes(pixels, crop.inside)


def _fingerprint(image: TiledImage) -> Array:
    """Compare 512 squares of 2x2 pixels with those that lie 8 pixels to their right."""
    pixels, inside = image.overview
    height, width = pixels.shape[1] - 1, pixels.shape[2] - 9
    rows, cols = np.divmod((spread(512) * height * width).astype(int), width)
    pairs = np.s_[..., rows + np.c_[[0, 0, 1, 1] * 2], cols + np.c_[[0, 1, 0, 1, 8, 9, 8, 9]]]
    values = image.convert(pixels[pairs]).astype(float)
    if inside is not None:
        values[..., ~inside[pairs].all(axis=0)] = 0
    differences = np.mean(values[:, :4] - values[:, 4:], axis=(0, 1))
    # Roots keep one strong edge, which different parts may share, from dominating.
    roots = np.sign(differences) * np.sqrt(abs(differences))
    # All flat frames count as one scene, so that they cannot vouch for each other.
    roots += not roots.any()
    return (roots / np.linalg.norm(roots)).astype(np.float32)
