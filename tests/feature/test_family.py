"""The comparison descriptors: their references, published lengths and invariances."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reference import family as reference
from reference.regions import on_grid
from samples import assert_close, blob, name_of, page, texture
from sklbp import feature as F

#: Each descriptor's parameters and length. The published lengths come first.
CASES = [
    (F.local_ternary_pattern, {}, 108),
    (F.completed_lbp, {}, 2200),
    (F.non_redundant_lbp, {}, 30),
    (F.local_gradient_pattern, {}, 54),
    (F.adjacent_cooccurrence_lbp, {}, 3072),
    (F.adjacent_cooccurrence_lbp, {"rotation_invariant": True}, 408),
    (F.multiscale_cooccurrence_lbp, {}, 886),
    (F.multiscale_cooccurrence_lbp, {"center": False}, 443),
    (F.median_robust_lbp, {}, 1568),
    (F.median_robust_lbp, {"method": "uniform"}, 800),
    (F.letrist, {}, 413),
    (F.local_ternary_pattern, {"P": 7, "R": 1.5, "threshold": 0}, 18),
    (F.completed_lbp, {"R": 1, "scheme": "S_M/C"}, 30),
    (F.completed_lbp, {"R": 2, "scheme": "S/M"}, 324),
    (F.non_redundant_lbp, {"P": 7, "R": 2}, 5),
    (F.local_gradient_pattern, {"P": 11, "R": 2.2}, 13),
    (F.adjacent_cooccurrence_lbp, {"R": 2, "distance": (1, 3), "neighborhood": "cross"}, 2048),
    (F.multiscale_cooccurrence_lbp, {"P": 5, "R": (2.5, 1)}, 226),
    (F.multiscale_cooccurrence_lbp, {"P": 3}, 66),
    (F.median_robust_lbp, {"P": 12, "R": (4, 10)}, 1936),
    (F.letrist, {"sigma": (0.8, 1.5), "ratio": 2, "threshold": 1}, 169),
]
each_case = pytest.mark.parametrize(("descriptor", "params", "length"), CASES, ids=name_of)


@each_case
def test_agrees_with_the_reference(descriptor, params, length):
    define = getattr(reference, descriptor.__name__)
    for image, tolerance in (texture((130, 141)), 1e-3), (page((130, 141)), 1e-2):
        expected = define(image, **params)
        assert expected.shape == (length,)
        assert_close(descriptor(image, **params), expected, tolerance)
        assert_close(descriptor(image / 255, **params), expected, tolerance)


@pytest.mark.parametrize(("descriptor", "params", "length"), CASES[:11], ids=name_of)
def test_agrees_with_the_reference_across_tiles_and_cells(descriptor, params, length):
    image, mask = texture((280, 260), 1), blob((280, 260))
    mask[40:200, 30:220] = True
    expected = on_grid(getattr(reference, descriptor.__name__), image, (1, 2), mask=mask, **params)
    assert_close(descriptor(image, mask=mask, grid=(1, 2), **params), expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("descriptor", "tolerance"),
    [
        (F.local_ternary_pattern, 0),
        (F.completed_lbp, 0),
        (F.non_redundant_lbp, 0),
        (F.local_gradient_pattern, 1e-4),
        (F.multiscale_cooccurrence_lbp, 0),
        (F.median_robust_lbp, 1e-3),
        (F.letrist, 1e-3),
    ],
    ids=name_of,
)
def test_quarter_turns_change_nothing(descriptor, tolerance, seed):
    image = texture((150, 170), seed)
    assert_close(descriptor(np.rot90(image, seed + 1)), descriptor(image), tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_ric_lbp_ignores_quarter_turns_and_coalbp_does_not(seed):
    # Which pairs count at the edge depends on their direction, so the edge is made flat.
    image = np.pad(texture(seed=seed), 24)
    turned, ric = (
        np.rot90(image, seed + 1),
        partial(F.adjacent_cooccurrence_lbp, rotation_invariant=True),
    )
    assert_array_equal(ric(turned), ric(image))
    assert abs(F.adjacent_cooccurrence_lbp(turned) - F.adjacent_cooccurrence_lbp(image)).sum() > 1


@pytest.mark.parametrize("seed", range(3))
def test_inversion(seed):
    image = texture(seed=seed)
    assert_array_equal(F.local_gradient_pattern(255 - image), F.local_gradient_pattern(image))
    untied = np.random.default_rng(seed).normal(image)
    assert_array_equal(F.non_redundant_lbp(-untied), F.non_redundant_lbp(untied))
    upper, lower = F.local_ternary_pattern(image, R=2).reshape(2, -1)
    assert_array_equal(F.local_ternary_pattern(255 - image, R=2), np.append(lower, upper))


def test_any_positive_ltp_threshold_leaves_ties_out():
    assert_array_equal(
        *(F.local_ternary_pattern(page(), threshold=threshold) for threshold in (1e-60, 1e-12))
    )


def test_coalbp_ignores_any_increasing_change():
    assert_array_equal(
        F.adjacent_cooccurrence_lbp(np.exp(texture() / 9)), F.adjacent_cooccurrence_lbp(texture())
    )


def test_mrelbp_shrugs_off_impulse_noise():
    image = texture((200, 200))
    noisy = np.where(np.random.default_rng(0).random(image.shape) < 0.05, 255, image)
    median, plain = (
        abs(f(noisy) - f(image)).sum() / f(image).sum()
        for f in (F.median_robust_lbp, F.completed_lbp)
    )
    assert median < plain / 3
