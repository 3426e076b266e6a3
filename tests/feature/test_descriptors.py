"""Each descriptor against its reference, and what is particular to it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reference import reference_of
from reference.regions import on_grid
from samples import METHODS, assert_close, blob, name_of, noise, page, texture
from sklbp import feature
from sklbp.feature import (
    lbp_codes,
    lbp_histogram,
    local_cooccurrence_lbp,
    pattern_codes,
    sorted_lbp,
)

CASES = [
    (lbp_histogram, {}),
    *[(lbp_histogram, {"P": (8, 11), "R": (1, 2.5), "method": method}) for method in METHODS],
    (lbp_histogram, {"P": 300, "R": 3}),
    (local_cooccurrence_lbp, {}),
    (local_cooccurrence_lbp, {"n_scales": 1, "weight_exponent": 0}),
    (local_cooccurrence_lbp, {"pool": None, "R": 1.5, "P": (7, 40), "weight_exponent": -1.0}),
    (local_cooccurrence_lbp, {"R": 1, "sigma": 2, "kernel_size": 5, "pair_window": 5}),
    (local_cooccurrence_lbp, {"R": 2, "n_scales": 2, "kernel_size": 1, "pair_window": 1}),
    (sorted_lbp, {}),
    (sorted_lbp, {"ties": "ge", "R": (1, 2)}),
    (sorted_lbp, {"order": 1}),
    (sorted_lbp, {"order": 1, "ties": "ge", "magnitude": False, "P": 7}),
    (sorted_lbp, {"sign": False, "R": 1.5}),
    (sorted_lbp, {"magnitude": False, "P": 9, "R": 2, "distance": 3}),
]
each_case = pytest.mark.parametrize(("descriptor", "params"), CASES, ids=name_of)


@each_case
def test_agrees_with_the_reference(descriptor, params):
    for image, tolerance in (texture(), 1e-3), (noise((131, 77)), 1e-3), (page(), 1e-2):
        expected = reference_of(descriptor)(image, **params)
        assert_close(descriptor(image, **params), expected, tolerance)


@each_case
def test_agrees_with_the_reference_on_a_grid_in_a_mask(descriptor, params):
    image, mask = texture(seed=1), blob()
    expected = on_grid(reference_of(descriptor), image, (2, 3), mask=mask, **params)
    assert_close(descriptor(image, mask=mask, grid=(2, 3), **params), expected)


@pytest.mark.parametrize("descriptor", dict(CASES), ids=name_of)
@pytest.mark.parametrize("shape", [(420, 450), (40, 4300)])
def test_agrees_with_the_reference_across_tiles(descriptor, shape):
    image, mask = texture(shape, 2), blob(shape)
    mask[:, : shape[1] // 2] = True
    assert_close(descriptor(image), reference_of(descriptor)(image), 1e-4)
    expected = on_grid(reference_of(descriptor), image, (1, 2), mask=mask)
    assert_close(descriptor(image, mask=mask, grid=(1, 2)), expected, 1e-4)


@pytest.mark.parametrize(
    ("P", "method"), [(16, "default"), (20, "ror"), (24, "nri_uniform"), (254, "uniform")]
)
def test_the_histogram_counts_the_codes(P, method):
    image = texture((300, 310))
    bins = np.searchsorted(pattern_codes(P, method), lbp_codes(image, P, 2, method, mode="valid"))
    expected = np.bincount(bins.ravel(), minlength=len(pattern_codes(P, method)))
    assert_array_equal(lbp_histogram(image, P, 2, method, normalize=False), expected, strict=True)


def test_a_flat_image_fills_one_bin_of_all():
    assert_array_equal(lbp_histogram(np.full((28, 28), 7), 24, 3), np.eye(26)[24])


def test_counts_pass_32_bits():
    flat = np.broadcast_to(np.uint8(9), (66_000, 66_000))
    assert lbp_histogram(flat, 1, neighborhood="square", normalize=False)[1] == 65_998**2 > 2**32


@pytest.mark.parametrize(
    "params", [{}, {"order": 1}, {"P": 7, "R": 1.5}, {"mask": blob(), "grid": (2, 2)}]
)
@pytest.mark.parametrize("seed", range(4))
def test_sorted_lbp_ignores_inversion_exactly(seed, params):
    for image in texture(seed=seed), page(seed=seed), noise((90, 101), seed, levels=3):
        assert_array_equal(sorted_lbp(255 - image, **params), sorted_lbp(image, **params))
        assert_array_equal(sorted_lbp(image / -7, **params), sorted_lbp(image / 7, **params))


def test_the_published_tie_rule_does_not():
    assert abs(sorted_lbp(255 - page(), ties="ge") - sorted_lbp(page(), ties="ge")).sum() > 0.01


def test_a_ramp_ties_with_its_mean_magnitude():
    ramp = np.add.outer(np.arange(20), np.arange(20)) * 0.1
    assert_array_equal(sorted_lbp(ramp, 4, 1, order=1, sign=False), np.eye(6)[4])


@pytest.mark.parametrize(
    "function", [feature.lbp_histogram, feature.surface_lbp, feature.multiscale_lbp_features]
)
def test_endless_radii_are_refused(function):
    with pytest.raises(ValueError, match="length from 1 to 64"):
        function(texture(), R=range(1, 10**18))
