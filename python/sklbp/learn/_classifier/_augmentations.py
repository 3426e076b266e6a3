"""The augmentations that the classifier learns from, each with a random strength."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from PIL.Image import Resampling

from .._augmentation import AugmentableImage

Augmentation: TypeAlias = Callable[[AugmentableImage, Generator], AugmentableImage]


def _noisy(image: AugmentableImage, strength: float, rng: Generator) -> AugmentableImage:
    # A sensor's noise does not shrink with the scene's contrast, so dim images get relatively more.
    return image.noisy(strength * min(max(8, 0.3 * image.contrast), 4 * image.contrast), rng)


def _degraded(image: AugmentableImage, rng: Generator) -> AugmentableImage:
    image = _noisy(image.blurred(rng.uniform(0.4, 1.5)), rng.uniform(0.15, 0.575), rng)
    return image.compressed(rng.uniform(55, 85)) if rng.random() < 0.5 else image


def _rescaled(image: AugmentableImage, octaves: float, rng: Generator) -> AugmentableImage:
    method = Resampling.BICUBIC if rng.random() < 0.5 else Resampling.BILINEAR
    return image.rescaled(2**octaves, method)


def _shaded(image: AugmentableImage, vignette: float, rng: Generator) -> AugmentableImage:
    return image.shaded(vignette, rng.uniform(0, 0.1), rng.uniform(0, 2 * np.pi))


def _processed(image: AugmentableImage, rng: Generator) -> AugmentableImage:
    return image.with_gamma(2 ** rng.uniform(-0.6, 0.6)).sharpened(rng.uniform(0.3, 1.5))


#: An image gets at most one copy for each entry. It may get only a few consecutive entries, so
#: neighbouring entries are of different kinds. Light also varies in some copies of other kinds,
#: which takes less time than further copies would.
AUGMENTATIONS: tuple[Augmentation, ...] = (
    lambda image, rng: image.blurred(rng.uniform(1, 1.5)),
    lambda image, rng: _noisy(image, rng.uniform(0.575, 1), rng),
    lambda image, rng: image.compressed(rng.uniform(25, 55)),
    lambda image, rng: _shaded(image, rng.uniform(0.4, 0.65), rng),
    lambda image, rng: _rescaled(image, rng.uniform(0, 0.5), rng).exposed(rng.uniform(0.4, 1)),
    _degraded,
    lambda image, rng: _shaded(image.denoised(), rng.uniform(0.1, 0.5), rng),
    lambda image, rng: image.exposed(rng.uniform(0.35, 0.6)),
    lambda image, rng: image.blurred(rng.uniform(0.5, 1)),
    lambda image, rng: _noisy(image, rng.uniform(0.15, 0.575), rng),
    lambda image, rng: _shaded(
        _rescaled(image, rng.uniform(-0.5, 0), rng), rng.uniform(0, 0.6), rng
    ),
    lambda image, rng: image.blurred(rng.uniform(0.7, 1.8), (int(rng.integers(-2, 0)),)),
    lambda image, rng: _processed(image, rng).exposed(rng.uniform(0.4, 1)),
    lambda image, rng: image.compressed(rng.uniform(55, 85)),
)


def cropped(image: AugmentableImage, rng: Generator) -> AugmentableImage:
    """A further augmentation, for features that do not depend on where things are in the image."""
    return image.cropped(rng.uniform(0.5, 0.8), rng)
