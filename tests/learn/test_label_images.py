"""The forms in which the segmenter takes labels, and those that it refuses or warns of."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from scipy import ndimage

from samples import texture
from sklbp.learn import TextureSegmenter

ROWS, COLS = np.mgrid[:64, :150]
TRUTH = (1 + COLS // 50).astype(np.uint8)
IMAGE = np.choose(TRUTH - 1, [texture(TRUTH.shape, k) for k in range(3)])
STROKES = TRUTH * ((COLS % 50 // 2 == 12) & (abs(ROWS - 32) < 25))
#: The blank, and the colours of three classes.
COLORS = np.array([[0, 0, 0], [255, 0, 0], [20, 200, 0], [0, 0, 255]], np.uint8)
OPACITY = (STROKES > 0) * np.uint8(200)


def fitted(labels):
    return TextureSegmenter().fit([IMAGE], [labels])


@pytest.fixture(scope="module")
def expected():
    return fitted(STROKES).predict([IMAGE])


def with_palette():
    picture = Image.fromarray(STROKES)
    picture.putpalette([9, 9, 9, 0, 0, 255, 0, 255, 0, 255, 0, 0])
    return picture


FORMS = {
    "palette.png": with_palette(),
    "equal channels.png": Image.fromarray(STROKES).convert("RGB"),
    "transparent.png": Image.fromarray(np.dstack([np.where(STROKES, STROKES, 77), OPACITY])),
    "floats.tif": Image.fromarray(STROKES).convert("F"),
    "colours on black.png": Image.fromarray(COLORS[STROKES]),
    "colours on nothing.png": Image.fromarray(np.dstack([COLORS[STROKES.clip(1)], OPACITY])),
    "one channel last": STROKES[..., None],
    "one channel first": STROKES[None],
    "colours on white": np.where(STROKES[..., None], COLORS[STROKES], 255),
    "RGBA floats": np.dstack([COLORS[STROKES.clip(1)], OPACITY]) / 255,
}


@pytest.mark.parametrize("form", FORMS)
def test_labels_as_they_are_drawn_and_saved(expected, tmp_path, form):
    if isinstance(labels := FORMS[form], Image.Image):
        labels.save(labels := tmp_path / form)
    assert_array_equal(fitted(labels).predict([IMAGE]), expected)


def test_colours_are_numbered_alike_in_every_image():
    colors = np.array([[255, 255, 255], [255, 0, 0], [0, 0, 0]], np.uint8)
    layer = np.dstack([colors[TRUTH - 1], OPACITY])
    parts = np.s_[:, :50], np.s_[:, 50:]
    model = TextureSegmenter().fit(*([each[part] for part in parts] for each in (IMAGE, layer)))
    assert model.classes_.tolist() == [1, 2, 3]
    assert_array_equal(model.colors_, colors)
    assert model.score([IMAGE], [layer]) == model.score([IMAGE], [STROKES]) > 0.95


def test_numbers_and_colours_do_not_mix():
    with pytest.raises(ValueError, match="both numbers and colours"):
        TextureSegmenter().fit([IMAGE] * 2, [STROKES, COLORS[STROKES]])
    with pytest.raises(ValueError, match="the training labels were numbers"):
        fitted(STROKES).score([IMAGE], [COLORS[STROKES]])


@pytest.mark.parametrize(
    ("mode", "fills", "slope", "factor"),
    [("L", (100, 200), 0, 2), ("L", (6, 12), 40, 4), ("RGB", ("red", "blue"), 40, 2)],
)
def test_anti_aliased_strokes_are_refused(mode, fills, slope, factor):
    picture = Image.new(mode, (150 * factor, 64 * factor))
    for left, fill in zip((10, 90), fills, strict=True):
        ends = np.array([left, 5, left + slope, 60]) * factor
        ImageDraw.Draw(picture).line(ends.tolist(), fill, 4 * factor)
    with pytest.raises(ValueError, match=r"item 0: its labels are anti-aliased.*hard brush"):
        fitted(picture.resize((150, 64), Image.Resampling.BILINEAR))


def test_two_kinds_of_thin_boundary_are_no_anti_aliasing():
    labels = np.select([COLS == 50, COLS == 100], [4, 5], TRUTH.astype(int))
    assert fitted(labels).classes_.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "labels", [TRUTH - 1, TRUTH % 3, TRUTH * (np.hypot(ROWS - 32, COLS % 50 - 25) < 13)]
)
def test_labels_that_look_complete_bring_a_warning_about_zero(labels):
    with pytest.warns(UserWarning, match="item 0 look complete, but 0 means unlabelled"):
        fitted(labels)


@pytest.mark.parametrize("labelled", [ROWS < 16, ROWS % 32 < 4], ids=["a crop", "thick strokes"])
def test_partial_labels_bring_no_warning(labelled):
    assert fitted(TRUTH * labelled).score([IMAGE], [TRUTH]) > 0.85


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([STROKES[:50]], r"item 0: its labels must have the image's shape, \(64, 150\)"),
        ([STROKES > 0], r"at least 2 classes, got only 1\. 0 means unlabelled"),
        ([STROKES * 0], "at least 2 classes, got none"),
        ([STROKES / 2], "whole numbers from 1, and 0 for unlabelled, got 0.5"),
        ([ndimage.gaussian_filter(STROKES * 1.0, 1)], "if they are anti-aliased"),
        ([STROKES - np.int8(1)], "got -1"),
        ([1 + COLS // 2], "at most 64 classes"),
        ([COLORS[STROKES] - 1.0], "colours with values from -1"),
        ([STROKES] * 2, "for each of the 1 items of X, got 2"),
        (STROKES, r"pass \[labels\]"),
        ([1], "labels must have the image's shape"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TextureSegmenter().fit([IMAGE], y)


def test_labels_in_a_jpeg_are_refused(tmp_path):
    Image.fromarray(STROKES * 80).save(tmp_path / "labels.jpg")
    with pytest.raises(ValueError, match="save them as PNG"):
        fitted(tmp_path / "labels.jpg")


def test_the_advice_for_stacks_works(tmp_path):
    images, labels = paths = tmp_path / "images.tif", tmp_path / "labels.tif"
    for path, plane in zip(paths, (IMAGE, STROKES), strict=True):
        tifffile.imwrite(path, np.array([plane, plane[::-1]]))
    slices = list(tifffile.imread(images))
    for X, y in paths, ([images], [labels]), (slices, labels):
        with pytest.raises((TypeError, ValueError), match=r"list\(tifffile.imread\(path\)\)"):
            TextureSegmenter().fit(X, y)
    model = TextureSegmenter().fit(slices, list(tifffile.imread(labels)))
    assert model.score([IMAGE], [TRUTH]) > 0.85


def test_an_item_with_bad_labels_can_be_left_out(expected):
    with pytest.warns(UserWarning, match="item 1: its labels"):
        model = TextureSegmenter(on_error="nan").fit([IMAGE] * 2, [STROKES, STROKES[1:]])
    assert model.score([IMAGE], expected) > 0.95
