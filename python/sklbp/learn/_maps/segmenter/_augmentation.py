"""What the segmenter trains on besides the images: changed copies, and noise on the fine inputs."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ...._io._arrays import Array, Planes
from ....feature._dense._units import Units

#: The sigma of the blurred copy in pixels, and that of the noisy one in contrasts at radius 1.
_BLUR, _NOISE = 0.7, 0.25
#: The deviation of a change of exposure, in spreads. Rounds that guess take the greater one, so
#: that uneven light does not lead the guesses astray.
OFFSET, _GUESSING_OFFSET = 0.4, 1.0
#: The deviation of the logarithm of a change of contrast.
_GAIN = 0.15
#: The noise on the two widest differences of levels, if there are `_FEW_CELLS` labelled or fewer.
_WIDE_NOISE, _FEW_CELLS = 0.4, 400
#: The noise on the classes' scores, which are better on the training images than on new ones.
_SCORE_NOISE = 0.13
#: This share of the rows keep only their level and tint, and take the rest from another row. They
#: teach that a phase that is known by its brightness may also fill a whole image.
_MIXED = 0.025


def blurred(planes: Planes, _: Units) -> Array:
    """Defocus the pixels, without reading any outside the region."""
    pixels, inside = planes

    def blur(values: Array) -> Array:
        return ndimage.gaussian_filter(values, _BLUR, output=float, truncate=3, axes=(-2, -1))

    if inside is None:
        return _rounded_as(pixels, blur(pixels.astype(float)))
    return _rounded_as(pixels, blur(np.where(inside, pixels, 0.0)) / blur(inside).clip(1e-9))


def noisy(planes: Planes, units: Units) -> Array:
    """Add Gaussian noise, which is the same in every channel."""
    noise = np.random.default_rng(0).standard_normal(planes.pixels.shape[1:])
    return _rounded_as(
        planes.pixels, planes.pixels + noise * _NOISE * units.contrasts[1] * units.spread
    )


def _rounded_as(source: Array, values: Array) -> Array:
    # Neighbours among whole numbers are often equal, and the patterns show those ties.
    return values if source.dtype.kind == "f" else np.rint(values)


def perturb(own: Array, scores: Array, cells: int, rng: Generator, *, is_last: bool) -> None:
    """Change the fine stage's shuffled training rows in place.

    `own` is (rows, channels, inputs), with the level and the tint first and the widest differences
    last.
    `cells` is the number of coarse cells that hold a label.
    """

    def noise(*shape: int) -> Array:
        return rng.standard_normal((len(own), *shape), np.float32)

    if is_last:
        mixed = rng.choice(len(own), round(_MIXED * len(own)), replace=False)
        own[mixed, :, 2:], scores[mixed] = own[mixed[::-1], :, 2:], scores[mixed[::-1]]
    own[..., 2:] *= np.exp(_GAIN * noise(1, 1))
    # All channels get the same offset, which leaves the colours as they are.
    own[..., 0] += (OFFSET if is_last else _GUESSING_OFFSET) * noise(1)
    own[..., -2:] += _WIDE_NOISE * min(1, _FEW_CELLS / cells) ** 0.5 * noise(own.shape[1], 2)
    scores += _SCORE_NOISE * noise(scores.shape[1])
