"""Seeded images, and the comparisons that the tests share."""

import numpy as np
from scipy import ndimage
from skimage import data

from sklbp.feature._engine import _descriptor

METHODS = ["default", "ror", "uniform", "nri_uniform"]
#: Every descriptor of images, so that a new one is held to the shared tests at once.
DESCRIPTORS = [each for each in _descriptor.DESCRIPTORS if _descriptor.ndim_of(each) == 2]


def name_of(value):
    return getattr(value, "__name__", None)


def noise(shape, seed=0, levels=256, dtype=np.uint8):
    return np.random.default_rng(seed).integers(0, levels, shape).astype(dtype)


def texture(shape=(90, 101), seed=0):
    """Return a piece of a photograph, in 8 bits."""
    rng = np.random.default_rng(seed)
    photo = (data.gravel, data.brick, data.grass)[seed % 3]()
    photo = np.pad(photo, [(0, size) for size in shape], "symmetric")
    top, left = rng.integers(0, 400, 2)
    return photo[top : top + shape[0], left : left + shape[1]].copy()


def page(shape=(90, 101), seed=0):
    """Return a few flat blobs on a flat ground."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 6)
    return np.array([23, 120, 201], np.uint8)[np.digitize(field / field.std(), [0.5, 1.2])]


def blob(shape=(90, 101), seed=0):
    """Return a mask with a ragged outline and holes."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 7)
    return np.pad((field > -0.7 * field.std())[3:-2, 1:-4], [(3, 2), (1, 4)])


def assert_close(actual, expected, tolerance=1e-3):
    """Assert that the L1 distance, relative to the L1 norm, is within the tolerance."""
    assert actual.shape == expected.shape
    np.testing.assert_array_equal(np.isnan(actual), np.isnan(expected))
    assert np.nansum(abs(actual - expected)) <= tolerance * np.nansum(abs(expected))


def fingerprint(features):
    """Return a sum with fixed, irregular weights, which moves if any one count does."""
    return float(np.sin(np.arange(1, features.size + 1) ** 2.0) @ features.ravel())


def layouts(image):
    """Return the same pixels in every memory layout, by name."""
    unaligned = np.empty(image.nbytes + 1, np.uint8)[1:].view(image.dtype).reshape(image.shape)
    unaligned[...] = image
    read_only = image.copy()
    read_only.flags.writeable = False
    return {
        "transposed": np.asfortranarray(image),
        "strided": image.repeat(2, 0).repeat(3, 1)[::2, ::3],
        "reversed": image[::-1, ::-1].copy()[::-1, ::-1],
        "cropped": np.pad(image, 3)[3:-3, 3:-3],
        "unaligned": unaligned,
        "swapped": image.astype(image.dtype.newbyteorder()),
        "read-only": read_only,
    }


def cloth(seed, shape=(96, 96)):
    """Return RGB noise that is streaked along the rows. Each seed is an independent sample."""
    field = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=shape), (0.7, 2), mode="wrap"
    )
    return (120 + 80 * field[..., None] + [20, 0, -20]).round().astype(np.uint8)
