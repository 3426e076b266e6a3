import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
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


def test_full_labels_find_small_objects():
    (image, labels), (new, truth) = dots(0), dots(1)
    (found,) = TextureSegmenter().fit([image], [labels]).predict([new])
    assert ((found == 2) & (truth == 2)).sum() / ((found == 2) | (truth == 2)).sum() > 0.8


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


@pytest.mark.parametrize("form", ["grey", "palette", "rgb", "transparent", "floats"])
def test_labels_as_they_are_saved(segmenter, tmp_path, form):
    picture, path = Image.fromarray(STROKES), tmp_path / "labels.png"
    if form == "palette":
        picture.putpalette([9, 9, 9, 255, 0, 0, 0, 255, 0, 0, 0, 255])
    elif form == "rgb":
        picture = picture.convert("RGB")
    elif form == "transparent":
        layers = np.where(STROKES, STROKES, 77), (STROKES > 0) * np.uint8(255)
        picture = Image.fromarray(np.dstack(layers))
    elif form == "floats":
        picture, path = picture.convert("F"), tmp_path / "labels.tif"
    picture.save(path)
    model = TextureSegmenter().fit([MOSAIC], [path])
    assert_array_equal(model.predict([MOSAIC]), segmenter.predict([MOSAIC]))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([STROKES[:99]], r"item 0: its labels must have the image's shape, \(256, 256\)"),
        ([STROKES > 0], r"at least 2 classes, got only 1\. 0 means unlabelled"),
        ([STROKES * 0], "at least 2 classes, got none"),
        ([STROKES / 2], "whole numbers from 1, and 0 for unlabelled, got 0.5"),
        ([STROKES - np.int8(1)], "got -1"),
        ([COLS // 3], "at most 64 classes"),
        ([STROKES] * 2, "for each of the 1 items of X, got 2"),
        (STROKES, r"pass \[labels\]"),
        ([1], "labels must have the image's shape"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TextureSegmenter().fit([MOSAIC], y)


def test_labels_in_a_jpeg_are_refused(tmp_path):
    Image.fromarray(STROKES * 80).save(tmp_path / "labels.jpg")
    with pytest.raises(ValueError, match="save them as PNG"):
        TextureSegmenter().fit([MOSAIC], [tmp_path / "labels.jpg"])


def test_an_item_with_bad_labels_can_be_left_out(segmenter):
    with pytest.warns(UserWarning, match="item 1: its labels"):
        model = TextureSegmenter(on_error="nan").fit([MOSAIC] * 2, [STROKES, STROKES[1:]])
    assert model.score([MOSAIC], [TRUTH]) > 0.94
