"""What the segmenter learns, judged on images that it has not seen."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, spatial
from skimage import data, exposure

from sklbp.learn import TextureSegmenter

PHOTOS = [exposure.equalize_hist(photo()) for photo in (data.brick, data.grass, data.gravel)]
ROWS, COLS = np.mgrid[:256, :256]
TRUTH = np.where(np.hypot(ROWS - 128, COLS - 128) < 70, 1, 2 + (COLS > 128))
MOSAIC = np.choose(TRUTH - 1, [photo[:256, :256] for photo in PHOTOS])
STROKES = np.zeros(TRUTH.shape, np.uint8)
STROKES[129, 85:170], STROKES[50:210, 27], STROKES[50:210, 229] = 1, 2, 3


@pytest.fixture(scope="module")
def segmenter():
    return TextureSegmenter().fit([MOSAIC], [STROKES])


def dots(seed):
    """Return a noisy image of small bright discs, and its labels."""
    rng = np.random.default_rng(seed)
    discs = ndimage.distance_transform_edt(rng.random((160, 160)) > 0.003) < 4
    return ndimage.gaussian_filter(discs * 1.0, 1) + rng.normal(0, 0.2, discs.shape), 1 + discs


def test_strokes_of_one_pixel_are_enough_for_this_image_and_a_new_one(segmenter):
    other = np.choose(TRUTH.T - 1, [photo[256:, :256] for photo in PHOTOS])
    assert segmenter.score([MOSAIC], [TRUTH]) > 0.94
    assert segmenter.score([other], [TRUTH.T]) > 0.85


def as_bytes(image):
    return np.rint(image).clip(0, 255).astype(np.uint8)


def iou(found, truth, label=2):
    return ((found == label) & (truth == label)).sum() / ((found == label) | (truth == label)).sum()


def micrograph(seed, level):
    """Return faint, noisy blobs on a ground of this brightness, and their labels."""
    rng = np.random.default_rng(seed)
    is_blob = ndimage.gaussian_filter(rng.normal(size=(256, 256)), 8) > 0
    return as_bytes(rng.normal(level - 16 * is_blob, 5)), 1 + is_blob


@pytest.mark.parametrize("labelled", [ROWS % 64 == 32, (ROWS < 96) & (COLS < 96)])
def test_strokes_or_a_crop_carry_over_to_any_exposure(labelled):
    image, labels = micrograph(0, 130)
    model = TextureSegmenter().fit([image], [labels * labelled])
    for level in 60, 137, 200:
        new, truth = micrograph(1, level)
        (odds,) = model.predict_proba([new])
        is_right = odds.argmax(axis=2) + 1 == truth
        assert is_right.mean() > 0.95
        assert is_right[odds.max(axis=2) > 0.9].mean() > 0.98


def test_another_gain_focus_or_noise_costs_little():
    image = as_bytes(40 + 150 * MOSAIC)
    model = TextureSegmenter().fit([image], [STROKES])
    noise = np.random.default_rng(0).normal(0, 5, image.shape)
    clean = model.score([image], [TRUTH])
    for new in image * 0.8, image * 1.2, ndimage.gaussian_filter(image * 1.0, 0.8), image + noise:
        assert model.score([as_bytes(new)], [TRUTH]) > clean - 0.03


@pytest.mark.parametrize(("width", "least"), [(1, 0.9), (2, 0.97)])
def test_thin_lines(width, least):
    def grains(seed):
        rng = np.random.default_rng(seed)
        _, nearest = spatial.KDTree(rng.uniform(0, 256, (30, 2))).query(np.dstack([ROWS, COLS]))
        is_line = ndimage.morphological_gradient(nearest, width + 1) > 0
        return as_bytes(rng.normal(160 - 55 * is_line, 12)), 1 + is_line

    (image, labels), (new, truth) = grains(0), grains(1)
    assert iou(TextureSegmenter().fit([image], [labels]).predict([new])[0], truth) > least


@pytest.mark.parametrize(
    ("is_second", "least"),
    [(COLS > 128, 0.99), (ROWS < 8, 0.85), (np.hypot(ROWS % 64 - 32, COLS % 64 - 32) < 6.3, 0.85)],
    ids=["half", "a band of 3%", "discs of 3%"],
)
@pytest.mark.parametrize("gap", [-35, 70])
def test_a_tile_of_one_phase_is_known_by_its_brightness(is_second, least, gap):
    rng = np.random.default_rng(0)
    model = TextureSegmenter().fit([as_bytes(rng.normal(90 + gap * is_second, 8))], [1 + is_second])
    for label in 1, 2:
        tile = as_bytes(rng.normal(90 + gap * (label - 1), 8, (80, 80)))
        assert model.score([tile], [np.full(tile.shape, label)]) > least


def test_a_small_image_in_full_is_enough():
    first, second = (
        np.hstack([data.grass()[rows, :100], data.gravel()[rows, :100]])
        for rows in np.s_[:64, 64:128]
    )
    labels = 1 + (COLS[:64, :200] >= 100)
    assert TextureSegmenter().fit([first], [labels]).score([second], [labels]) > 0.97


@pytest.mark.parametrize("gain", [1, 4, 1000])
def test_a_bright_channel_does_not_hide_the_texture_of_a_dim_one(gain):
    labels = 1 + COLS // 64 % 2
    stripes = np.where(np.tile(labels, (2, 1)) == 1, data.grass()[:, :256], data.brick()[:, :256])
    first, second = np.split(np.dstack([stripes, data.gravel()[:, :256] * float(gain)]), 2)
    assert TextureSegmenter().fit([first], [labels]).score([second], [labels]) > 0.97


def test_channels_that_say_nothing_do_not_drown_the_one_that_does():
    def with_noise(image, seed):
        return np.dstack([image, np.random.default_rng(seed).random((256, 256, 5))])

    other = np.choose(TRUTH - 1, [photo[256:, :256] for photo in PHOTOS])
    model = TextureSegmenter().fit([with_noise(MOSAIC, 0)], [STROKES])
    assert model.score([with_noise(other, 1)], [TRUTH]) > 0.8


def test_a_further_stroke_corrects_a_wrong_area():
    # A fourth area looks like the third, but is meant to belong to the first class.
    image, strokes, corner = MOSAIC.copy(), STROKES.copy(), np.s_[200:, 140:200]
    image[corner] = 1 - PHOTOS[2][:112:2, :120:2]
    assert (
        np.mean(TextureSegmenter().fit([image], [strokes]).predict([image])[0][corner] == 1) < 0.2
    )
    strokes[215:245, 169:172] = strokes[229:232, 150:190] = 1
    assert (
        np.mean(TextureSegmenter().fit([image], [strokes]).predict([image])[0][corner] == 1) > 0.6
    )


def test_full_labels_find_small_objects():
    (image, labels), (new, truth) = dots(0), dots(1)
    (found,) = TextureSegmenter().fit([image], [labels]).predict([new])
    assert iou(found, truth) > 0.8


def test_strokes_on_small_objects_do_not_flood_the_gaps():
    image, truth = dots(0)
    strokes = np.where((np.arange(160) % 40 == 20)[:, None], truth, 0)
    assert TextureSegmenter().fit([image], [strokes]).score([image], [truth]) > 0.97


def test_colour_alone_tells_classes_apart():
    tints = np.array([[0, 0, 0], [0.1, -0.1, 0], [0, 0.1, -0.1]])
    image = PHOTOS[1][:256, :256, None] + tints[TRUTH - 1]
    assert TextureSegmenter().fit([image], [STROKES]).score([image], [TRUTH]) > 0.99


def test_each_image_may_hold_one_class_or_none():
    images = [photo[:96, :128] for photo in PHOTOS]
    labels = [np.full((96, 128), label) for label in (700, 0, 5)]
    model = TextureSegmenter().fit(images, labels)
    assert model.classes_.tolist() == [5, 700]
    assert model.score([photo[200:296, :128] for photo in PHOTOS], labels) > 0.95


def test_probabilities_labels_and_score_agree(segmenter):
    image, truth = MOSAIC[:201, :155], TRUTH[:201, :155] * (ROWS[:201, :155] > 50)
    (labels,), (shares,) = segmenter.predict([image]), segmenter.predict_proba([image])
    assert (shares.shape, shares.dtype, labels.dtype) == ((201, 155, 3), np.float32, np.uint8)
    assert_allclose(shares.sum(axis=2), 1, rtol=1e-5)
    assert_array_equal(segmenter.classes_[shares.argmax(axis=2)], labels)
    assert segmenter.score([image], [truth]) == (labels == truth)[51:].mean()


def test_tiles_agree_with_the_whole(segmenter, monkeypatch):
    (whole,) = segmenter.predict_proba([MOSAIC[:, :241]])
    monkeypatch.setattr("sklbp.learn._maps._tiles.TILE", 64)
    monkeypatch.setattr("sklbp.learn._maps.segmenter._model.FINE_TILE", 48)
    assert_allclose(segmenter.predict_proba([MOSAIC[:, :241]])[0], whole, atol=1e-4)
    assert TextureSegmenter().fit([MOSAIC], [STROKES]).score([MOSAIC], [TRUTH]) > 0.94
