import platform
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from skimage import feature as skimage_feature

from reference import codes as reference
from reference import drop_in as unfused
from samples import METHODS, noise, page, texture
from sklbp.feature import local_binary_pattern

ALL_METHODS = [*METHODS, "var"]


#: Builds of scikit-image for Arm may fuse multiplies, which changes how ties are rounded. There we
#: promise the results of x86-64, which the reference gives on any machine.
IS_X86_64 = platform.machine().lower() in ("x86_64", "amd64")


def assert_as_skimage(image, *args):
    actual = local_binary_pattern(image, *args)
    for oracle in (unfused, skimage_feature) if IS_X86_64 else (unfused,):
        with warnings.catch_warnings(action="ignore"):
            expected = oracle.local_binary_pattern(image, *args)
        assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("method", METHODS)
def test_codes_without_ties_are_those_of_any_build_of_skimage(method):
    image = noise((40, 70), levels=2**31, dtype=int)
    expected = skimage_feature.local_binary_pattern(image, 16, 2, method)
    assert_array_equal(local_binary_pattern(image, 16, 2, method), expected, strict=True)


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize(
    ("P", "R"), [(8, 1), (16, 2), (24, 3), (7, 1.5), (1, 1), (2, 0.4), (31, 2.37), (12, 40.5)]
)
def test_integer_images_are_bit_identical(P, R, method):
    for image in texture(), page(), noise((70, 66), levels=3):
        assert_as_skimage(image, P, R, method)


@pytest.mark.parametrize("method", ALL_METHODS)
def test_every_width_and_height(method):
    for size in range(1, 135):
        assert_as_skimage(noise((4, size), size, levels=4), 8, 1, method)
        assert_as_skimage(noise((size, 3), size, levels=4), 9, 2.5, method)


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize("shape", [(9, 9001), (5003, 7)])
def test_rounding_far_from_the_origin(shape, method):
    assert_as_skimage(page(shape), 16, 2, method)
    assert_as_skimage(texture(shape), 8, 1, method)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i2", "u4", "i4", "u8", "i8"])
@pytest.mark.parametrize("method", ["default", "var"])
def test_every_integer_type(dtype, method):
    size = np.dtype(dtype).itemsize
    image = noise((20, 30), levels=2, dtype=bool) if dtype == "?" else noise((20, 30 * size))
    assert_as_skimage(image.view(dtype).repeat(2, 0).repeat(2, 1), 12, 1.5, method)


def test_random_circles():
    rng = np.random.default_rng(0)
    for seed in range(150):
        P, R = int(rng.integers(1, 130)), round(rng.uniform(0.1, 9), int(rng.integers(1, 7)))
        method = rng.choice(ALL_METHODS if P < 32 else ALL_METHODS[2:])
        assert_as_skimage(noise((13, 17), seed, levels=3), P, R, str(method))


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_without_ties_are_identical_too(dtype, method):
    image = np.random.default_rng(0).normal(size=(40, 70)).astype(dtype)
    assert_as_skimage(image, 16, 2, method)


@pytest.mark.parametrize("method", ALL_METHODS)
def test_nan_and_infinity_are_treated_as_skimage_does(method):
    rng = np.random.default_rng(0)
    image = rng.normal(size=(60, 60))
    for value in np.nan, np.inf, -np.inf:
        image[rng.random(image.shape) < 0.04] = value
    assert_as_skimage(image, 8, 1, method)
    assert_as_skimage(image, 12, 2, method)


@pytest.mark.parametrize("value", [23 / 255, -0.7, 1e-310, 1e150, *np.linspace(0.01, 1, 40)])
def test_flat_floats_are_flat(value):
    image = np.full((14, 200), value)
    assert (local_binary_pattern(image, 8, 1)[1:-1, 1:-1] == 255).all()
    assert (local_binary_pattern(image, 24, 3, "uniform")[3:-3, 3:-3] == 24).all()
    assert np.isnan(local_binary_pattern(image, 24, 3, "var")[3:-3, 3:-3]).all()


def test_variance_survives_cancellation():
    small = np.random.default_rng(0).normal(size=(20, 20))
    actual = local_binary_pattern(1e9 + small, 8, 1, "var")[1:-1, 1:-1]
    np.testing.assert_allclose(actual, local_binary_pattern(small, 8, 1, "var")[1:-1, 1:-1], 1e-4)


@pytest.mark.parametrize("method", ["default", "ror"])
def test_wide_codes_do_not_overflow(method):
    assert (local_binary_pattern(np.zeros((3, 3), int), 32, 1, method) == 2**32 - 1).all()
    assert (local_binary_pattern(np.zeros((3, 3), int), 53, 1, method) == 2**53 - 1).all()
    with pytest.raises(ValueError, match="P must be at most 53"):
        local_binary_pattern(np.zeros((3, 3)), 54, 1, method)


@pytest.mark.parametrize(("P", "method"), [(40, "default"), (40, "ror"), (300, "nri_uniform")])
def test_many_samples_follow_the_definition(P, method):
    image = np.add.outer(np.arange(24) * 1000, np.arange(24) * 1733) + noise((24, 24), levels=9)
    expected = reference.lbp_codes(image, P, 4, method, "constant")
    assert (local_binary_pattern(image, P, 4, method) == expected).mean() > 0.99


def test_loose_arguments_that_skimage_takes():
    assert_as_skimage(texture(), 8.0, np.float32(1), "Uniform")
