"""The depth that a fit remembers, and images that are nearly grey."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import color, data, transform

from samples import blob, noise, texture
from sklbp.learn import LBPHistogram, LCoLBP, SurfaceLBP
from sklbp.learn._transformers import _hue

RGB = data.chelsea()[100:160, 150:220]
GREY = texture(RGB.shape[:2])
RESIZED = transform.resize(RGB, (55, 64))
NUDGED = RGB / 255
NUDGED[5, 5, 0] += 1e-3


def by_hand(image):
    return np.rint(255 * image.astype(float)).clip(0, 255).astype(np.uint8)


def from_format_1(model):
    """Return the model as if it had been stored before it had these attributes."""
    state = model.__getstate__() | {"_format_version": 1}
    for name in "channel_axis", "bit_depth_", "hue_ramp_", "mean_hues_":
        state.pop(name, None)
    old = type(model).__new__(type(model))
    old.__setstate__(state)
    return pickle.loads(pickle.dumps(old))


@pytest.mark.parametrize("kind", [LBPHistogram, LCoLBP, SurfaceLBP])
@pytest.mark.parametrize("training", [RGB, RGB / 255, GREY], ids=["bytes", "over 255", "grey"])
def test_floats_are_rounded_after_8_bit_training(kind, training):
    model = kind().fit([training, training[::-1]])
    assert model.bit_depth_ == 8
    for image in RESIZED, color.rgb2gray(RGB), RGB / 256, NUDGED, 1.2 * RESIZED + 0.02:
        expected = model.transform([by_hand(image)])
        for X in [image], [255 * image], image[None]:
            assert_array_equal(model.transform(X), expected)


@pytest.mark.parametrize("training", [[RESIZED], [RGB, RESIZED], [RGB * np.uint16(200)]])
def test_floats_keep_their_depth_after_other_training(training):
    model = LBPHistogram().fit([RGB]).fit(training)
    assert model.bit_depth_ is None
    assert_array_equal(model.transform([RESIZED]), LBPHistogram().transform([RESIZED]))


@pytest.mark.parametrize("scale", [1, 255])
def test_floats_below_black_or_above_white_are_not_clipped(scale):
    model, image = SurfaceLBP(R=1).fit([RGB]), color.rgb2gray(RESIZED)
    expected = model.transform([scale * image])
    for offset in -112 / 255, 150 / 255:
        assert_array_equal(model.transform([scale * (image + offset)]), expected)


def test_rounding_spares_floats_on_other_scales_and_8_bit_levels_under_any_curve():
    X = [RESIZED / 100, RESIZED * 4000, 5 * (RESIZED - 0.5), GREY / 600, (GREY / 255) ** 2]
    assert_array_equal(LBPHistogram().fit([RGB]).transform(X), LBPHistogram().transform(X))


def test_rounding_looks_only_inside_the_region_and_hides_no_nan():
    model, mask = LBPHistogram().fit([RGB]), blob(RESIZED.shape[:2])
    spoilt = np.where(mask[..., None], RESIZED, np.nan)
    assert_array_equal(*model.transform([(spoilt, mask), (by_hand(RESIZED), mask)]))
    with pytest.raises(ValueError, match="NaN"):
        model.transform([spoilt])


@pytest.mark.parametrize("kind", [LBPHistogram, LCoLBP])
def test_fit_transform_reads_each_item_once_and_rounds_as_transform_does(kind):
    images, calls = [RGB] * 5 + [RESIZED], []
    model = kind(loader=lambda name: calls.append(name) or images[int(name)])
    rows = model.fit_transform(list("012345"))
    assert sorted(calls) == list("012345")
    assert_array_equal(rows, model.transform(images))


@pytest.mark.parametrize("level", [GREY, GREY // 16], ids=["bright", "dark"])
def test_one_sample_does_not_make_a_grey_image_a_colour_one(level):
    image = np.dstack([level] * 3)
    image[5, 5, 0] += 1
    assert_array_equal(*SurfaceLBP().transform([image, level]))


def test_hues_fade_in_with_the_amount_of_colour():
    shares = np.linspace(0, 1, 21)
    images = [GREY[..., None] + (noise(RGB.shape) < 256 * share) * [1, 0, 0] for share in shares]
    rows = SurfaceLBP(R=1, grid=(1, 2)).transform(images)
    strengths = np.linalg.norm(rows[:, -98:], axis=1) / (0.25 * 2**0.5)
    assert_allclose(strengths[[0, -1]], [0, 1])
    assert -1e-12 < np.diff(strengths).min() <= np.diff(strengths).max() < 0.15
    mean = noise(98) / 1000
    assert_allclose(
        _hue.fill_in(rows, mean)[:, -98:], rows[:, -98:] + np.outer(1 - strengths, mean), atol=1e-3
    )
    assert_allclose(_hue.mean_hues(rows[[0, -1]], 98), rows[-1, -98:])


def test_a_small_coloured_object_counts_in_full():
    image = np.dstack([texture((200, 256))] * 3)
    image[:, 101:105] = [200, 30, 30]
    assert_allclose(np.linalg.norm(SurfaceLBP().transform([image])[0, -49:]), 0.25)


def test_a_model_in_format_1_neither_rounds_nor_fades_until_it_is_fitted_again():
    tinted = np.dstack([GREY] * 3)
    tinted[5, 5, 0] += 1
    old = from_format_1(SurfaceLBP().fit([RGB]))
    assert_array_equal(old.transform([RESIZED, RGB]), SurfaceLBP().transform([RESIZED, RGB]))
    assert old.transform([tinted])[0, -49] == 0.25
    assert old.fit([RGB]).transform([tinted])[0, -49] == 0


def test_a_model_in_format_1_takes_bands_of_any_shape():
    model = LBPHistogram(color="channels").fit([noise((30, 30, 40))])
    assert from_format_1(model).transform([noise((9, 40, 40))]).shape == (1, 400)
