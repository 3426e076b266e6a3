"""The comparison descriptors: their references, published lengths and invariances."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference import family as reference
from reference.regions import on_grid
from samples import assert_close, blob, name_of, noise, page, texture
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
    (F.lgonbp, {}, 1404),
    (F.cgri_lbp, {}, 1208),
    (F.sorted_local_gradient_pattern, {}, 2200),
    (F.gradient_lbp, {}, 36),
    (F.discriminative_robust_lbp, {}, 60),
    (F.discriminative_robust_ltp, {}, 176),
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
    (F.lgonbp, {"R": (1, 2.5), "kernel_size": (7, 1)}, 936),
    (F.cgri_lbp, {"P": 7, "R": 1.5}, 90),
    (F.sorted_local_gradient_pattern, {"P": (5, 32), "R": (0.7, 1.5)}, 2410),
    (F.gradient_lbp, {"R": 2}, 4116),
    (F.gradient_lbp, {"P": (4, 32), "R": (0.5, 3), "method": "uniform"}, 40),
    (F.gradient_lbp, {"P": 12, "R": 1.5, "method": "nri_uniform"}, 135),
    (F.discriminative_robust_ltp, {"threshold": 0}, 176),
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


@pytest.mark.parametrize(("descriptor", "params", "length"), CASES[:17], ids=name_of)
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
        (F.cgri_lbp, 0),
        (F.sorted_local_gradient_pattern, 1e-4),
        (F.gradient_lbp, 1e-4),
    ],
    ids=name_of,
)
def test_quarter_turns_change_nothing(descriptor, tolerance, seed):
    image = texture((150, 170), seed)
    assert_close(descriptor(np.rot90(image, seed + 1)), descriptor(image), tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_lgonbp_ignores_quarter_turns_but_for_ties(seed):
    # Of two samples that are equally far from their ring's mean, the first in the ring is taken.
    untied = np.random.default_rng(seed).normal(texture((150, 170), seed))
    assert_close(F.lgonbp(np.rot90(untied, seed + 1)), F.lgonbp(untied), 1e-4)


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


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("descriptor", "but_for_ties"),
    [
        (F.cgri_lbp, True),
        (F.sorted_local_gradient_pattern, False),
        (F.gradient_lbp, False),
        (F.discriminative_robust_lbp, True),
        (F.discriminative_robust_ltp, False),
    ],
    ids=name_of,
)
def test_inversion_changes_nothing(descriptor, but_for_ties, seed):
    images = [np.random.default_rng(seed).normal(texture(seed=seed))]
    for image in images if but_for_ties else [*images, texture(seed=seed), page(seed=seed)]:
        assert_close(descriptor(255 - image), descriptor(image), 1e-6)


@pytest.mark.parametrize("descriptor", [F.cgri_lbp, F.sorted_local_gradient_pattern], ids=name_of)
def test_of_equal_sides_the_one_closer_to_the_mean_is_dominant(descriptor):
    # The mean is 0. Four pixels lie close below it, the centre among them, and four above.
    image = np.array([[1, -3, 1], [-3, -2, -4], [1, 0, 9]])
    for each in image, -image:
        assert descriptor(each, 4, 1)[1::2].sum() == 1


def one_pixel(descriptor, image, **params):
    """Return the features that are not zero, by name."""
    pairs = zip(F.feature_names(descriptor, **params), descriptor(image, **params), strict=True)
    return {name: value for name, value in pairs if value}


def test_cgri_lbp_by_hand():
    # From the east, d is 4, 1, 2, -5. Three signs fold to one. The mean of |d| is 3, which the
    # east and the south reach, so M is 2. The image's mean is 3 too, and the centre is among the
    # four pixels above it, against five below.
    image = [[0, 6, 0], [7, 5, 9], [0, 0, 0]]
    assert one_pixel(F.cgri_lbp, image, P=4, R=1) == {"cgri_P4_R1_1_2_0": 1}


def test_slgp_by_hand():
    # From the east, the outer samples are 9, 0, 0, 0 and the inner ones 9, 8, 8, 8. So one differs
    # from the centre, the other three from the inner ring, and the centre is on the larger side.
    image = np.zeros((5, 5))
    image[2, 3:], image[1:4:2, 2], image[2, 1] = 9, 8, 8
    assert one_pixel(F.sorted_local_gradient_pattern, image, P=4, R=2) == {"slgp_P4_R2_1_3_1": 1}


def test_glbp_by_hand():
    # T = (|9 - 7| + |8 - 4|) / 2 = 3. From the east, |d| is 4, 3, 2, 1, and the tie counts.
    image = [[0, 8, 0], [7, 5, 9], [0, 4, 0]]
    assert one_pixel(F.gradient_lbp, image, P=4, method="default") == {"glbp_P4_R1_default_14": 1}
    assert one_pixel(F.gradient_lbp, image, P=4) == {"glbp_P4_R1_ror_7": 1}


def test_drlbp_and_drltp_by_hand():
    # Of the two coded pixels, the first is above all its neighbours, with a gradient of 3. The
    # second is below all of them, with a gradient of 1.
    image = [[5, 5, 5, 5], [6, 12, 0, 10], [5, 5, 5, 5]]
    expected = {"drlbp_sum_0": 4 / 6, "drlbp_difference_0": 2 / 6}
    assert one_pixel(F.discriminative_robust_lbp, image) == pytest.approx(expected, rel=1e-5)
    expected = {
        f"drltp_{half}_{pattern}": votes / 12
        for half, votes in (("sum", 4), ("difference", 2))
        for pattern in ("upper_255", "lower_0")
    }
    assert one_pixel(F.discriminative_robust_ltp, image) == pytest.approx(expected, rel=1e-5)


def test_lgonbp_by_hand():
    # On a ramp that rises to the east, the three coded pixels are 3, 4 and 5: the anchors. Sample p
    # is its centre plus 3 cos(15 p degrees), so the ring starts in the east. Group 0 is then 3, 0,
    # -3, 0, whose order 0132 has rank 1. Groups 1 to 3 go 0312, of rank 4, the last with two ties.
    # Groups 4 and 5 go 3021, of rank 19.
    ramp = np.tile(np.arange(9), (7, 1))
    groups, anchors = np.split(F.lgonbp(ramp, 3), [288])
    ranks = [1, 4, 4, 4, 19, 19]
    assert_allclose(groups.reshape(6, 24, 2), np.eye(24)[ranks, :, None] * [1 / 3, 2 / 3])
    # 7, 9, 13, 15 and 17 samples reach an anchor 2, 1, 0, -1 and -2 above the centre.
    expected = np.zeros((3, 30, 2))
    for k, ones in enumerate([[13, 15, 17], [9, 13, 15], [7, 9, 13]]):
        expected[k, ones, [0, 1, 1]] = 1 / 3
    assert_allclose(anchors, expected.ravel())


def test_the_gradients_votes_span_gentle_shading_and_a_lone_mark():
    marked = np.zeros((700, 700))
    marked[300, 300:302] = 1, 3
    shaded = np.add.outer(np.arange(40.0), np.arange(3000.0)) + noise((40, 3000), levels=3)
    for image in marked, shaded:
        expected = reference.discriminative_robust_lbp(image)
        assert_close(F.discriminative_robust_lbp(image), expected)


@pytest.mark.parametrize(
    ("descriptor", "params", "message"),
    [
        (F.gradient_lbp, {"P": 6}, "P must be a multiple of 4"),
        (F.gradient_lbp, {"P": 36, "method": "uniform"}, "P must be at most 32"),
        (F.sorted_local_gradient_pattern, {"R": 5}, "at most 32 .*got 40 from R=5; pass P"),
        (F.lgonbp, {"kernel_size": 2}, "kernel_size must be odd"),
        (F.lgonbp, {"kernel_size": (1, 3)}, "R and kernel_size"),
    ],
    ids=name_of,
)
def test_bad_parameters(descriptor, params, message):
    with pytest.raises(ValueError, match=message):
        descriptor(texture(), **params)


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
