"""Ties are exact: in any position, type and CPU, and for any number of workers."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from skimage import data

from samples import DESCRIPTORS, METHODS, assert_close, blob, name_of, noise, page, texture
from sklbp import _core, feature
from sklbp.feature import lbp_codes, lbp_histogram

RINGS = [(8, 1), (16, 2), (24, 3), (12, 1.5), (4, 0.7), (100, 6.3)]
SAME_IMAGE = {
    "float32": lambda image: (image / 255).astype(np.float32),
    "float64": lambda image: image / 255,
    "times 257": lambda image: image.astype(np.uint16) * 257,
    "plus 30000": lambda image: image.astype(np.uint16) + 30000,
    "plus 1e6": lambda image: image + 1e6,
    "times 1e-60": lambda image: image * 1e-60,
    "times 1e305": lambda image: (image - 100.0) * 1e305,
    "standardised": lambda image: (image - image.mean()) / image.std(),
    "plus 2**62": lambda image: image.astype(np.int64) + 2**62,
    "times 2**20": lambda image: image.astype(np.int32) << 20,
    "times 2**55": lambda image: image.astype(np.int64) << 55,
}


@pytest.mark.parametrize("seed", range(12))
def test_a_crop_has_the_same_codes(seed):
    rng = np.random.default_rng(seed)
    P, R = RINGS[seed % 6]
    image = list(SAME_IMAGE.values())[seed % len(SAME_IMAGE)](texture((150, 2300), seed) // 8)
    top, left, m = rng.integers(0, 100), rng.integers(0, 2200), int(np.ceil(R))
    whole = lbp_codes(image, P, R, "nri_uniform")[top + m : -m, left + m : -m]
    assert_array_equal(lbp_codes(image[top:, left:], P, R, "nri_uniform", mode="valid"), whole)


@pytest.mark.parametrize(("P", "R"), RINGS)
@pytest.mark.parametrize("seed", range(3))
def test_turns_and_flips_keep_the_uniform_histogram(P, R, seed):
    for image in texture(seed=seed), page(seed=seed), noise((50, 60), seed, 3), texture() / 255:
        for moved in np.rot90(image), image[::-1], image[:, ::-1], image.T:
            assert_array_equal(lbp_histogram(moved, P, R), lbp_histogram(image, P, R))


@pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)
@pytest.mark.parametrize("change", SAME_IMAGE)
def test_gain_offset_and_type_keep_the_features(descriptor, change):
    for image, tolerance in (texture((128, 128)), 1e-3), (page((128, 128)), 1e-2):
        assert_close(descriptor(SAME_IMAGE[change](image)), descriptor(image), tolerance)


def test_float32_keeps_the_detail_of_16_bits_on_a_high_baseline():
    image = data.camera() + np.uint16(60000)
    assert (lbp_codes(image.astype(np.float32), R=3) != lbp_codes(image, R=3)).mean() < 2e-3


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("R", [0.5, 1.5])
def test_a_pixel_without_weight_makes_no_tie(dtype, turns, R):
    image = np.zeros((5, 5), dtype)
    image[2, 2], image[1::2, 1::2] = 1, [[1e20, -1e20], [1e20, 1e20]]
    assert lbp_codes(np.rot90(image, turns), 4, R, "default")[2, 2] == 0


def every_result(image, workers):
    mask = blob(image.shape)
    calls = [
        partial(descriptor, **region)
        for descriptor in DESCRIPTORS
        for region in ({}, {"mask": mask, "grid": (2, 3)})
    ]
    for method in METHODS:
        calls.append(partial(lbp_codes, P=19, R=2.5, method=method))
        calls.append(partial(feature.local_binary_pattern, P=16, R=2, method=method))
    calls += [
        partial(feature.local_binary_pattern, P=8, R=1, method="var"),
        partial(feature.lbp_window_histograms, window=9, step=2, mask=mask),
        lambda image, **kw: feature.cooccurrence_matrix(lbp_codes(image), [(0, 1), (2, -1)], **kw),
        lambda image, **kw: feature.chi2_distances(abs(image), **kw),
        lambda image, **kw: feature.chi2_neighbors(abs(image[:9]), abs(image), 5, **kw),
    ]
    return [call(image, workers=workers) for call in calls]


@pytest.mark.parametrize(
    "change", ["float32", "plus 30000", "standardised", "times 2**20", "times 2**55"]
)
def test_results_are_identical_at_every_vector_level_and_thread_count(change):
    image = SAME_IMAGE[change](np.hstack([texture((290, 300)), page((290, 171))]))
    expected, levels = every_result(image, 1), _core.simd_levels()
    try:
        for level, workers in [
            *((level, 1) for level in levels[1:]),
            (levels[0], 2),
            (levels[0], 7),
        ]:
            _core.use_simd_level(level)
            for actual, wanted in zip(every_result(image, workers), expected, strict=True):
                assert_array_equal(actual, wanted, f"{level}, {workers} workers")
    finally:
        _core.use_simd_level(levels[0])
