"""The detector on a production line: drift, unclean training sets, thresholds and outlines."""

import io
import pickle
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage import data, measure

from samples import cloth
from sklbp.learn import TextureAnomalyDetector

ROWS, COLS = np.mgrid[-1:1:128j, -1:1:128j]
GOOD = [cloth(seed, (128, 128))[..., 1] for seed in range(100, 140)]
TRAIN, NEW = GOOD[:20], GOOD[20:]


def stained(image, depth=80, box=np.s_[60:70, 40:52]):
    image = image.copy()
    image[box] = (image[box].astype(int) - depth).clip(0)
    return image


def as_bytes(image):
    return np.rint(image).clip(0, 255).astype(np.uint8)


def through_jpeg(image):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=75)
    return np.asarray(Image.open(file))


DRIFTS = {
    "dimmer": lambda image: image * 0.8,
    "brighter": lambda image: image * 1.15,
    "ramp": lambda image: image * (0.9 + 0.1 * COLS),
    "vignette": lambda image: image * (1 - 0.1 * (ROWS**2 + COLS**2)),
    "blur": lambda image: ndimage.gaussian_filter(image / 1, 1),
    "jpeg": through_jpeg,
    "noise": lambda image: image + np.random.default_rng(0).normal(0, 2, image.shape),
}
WRONG_FRAMES = {
    "black": lambda image: 0 * image,
    "white": lambda image: 0 * image + 255,
    "blurred": lambda image: ndimage.gaussian_filter(image / 1, 3),
    "dark": lambda image: image / 4,
    "turned": np.transpose,
}
FORMS = {
    "bytes": lambda image: image,
    "12 bits": lambda image: image * np.uint16(16),
    "floats": lambda image: image * 0.003,
    "signed": lambda image: image.astype(np.int16) - 128,
    "colour": lambda image: np.dstack([image, image, image // 2]),
    "masked": lambda image: (image, np.hypot(ROWS, COLS) < 1.1),
}


@pytest.fixture(scope="module")
def fitted():
    return TextureAnomalyDetector().fit(TRAIN)


@pytest.fixture
def detector(fitted):
    return deepcopy(fitted)


@pytest.fixture(scope="module", params=FORMS)
def verdicts(request):
    """Return a function that changes 8-bit images, stores them in one form, and judges them."""
    form = FORMS[request.param]
    model = TextureAnomalyDetector().fit([form(image) for image in TRAIN[:10]])
    return lambda images, change: model.predict([form(as_bytes(change(x))) for x in images])


@pytest.mark.parametrize("drift", DRIFTS)
def test_under_drift_good_images_pass_and_defects_are_found(verdicts, drift):
    assert verdicts([*NEW[:3], stained(NEW[3])], DRIFTS[drift]).tolist() == [1, 1, 1, -1]


@pytest.mark.parametrize("frame", WRONG_FRAMES)
def test_a_wrong_frame_is_flagged(verdicts, frame):
    assert verdicts(NEW[:1], WRONG_FRAMES[frame]) == -1


def test_a_white_frame_is_flagged_on_a_bright_surface():
    paper = [image // 4 + 190 for image in GOOD[:9]]
    model = TextureAnomalyDetector().fit(paper[:8])
    images = [paper[8], as_bytes(paper[8] * 0.8), np.full_like(paper[8], 255)]
    assert model.predict(images).tolist() == [1, 1, -1]


def test_underexposure_is_flagged_although_good_parts_have_dark_areas():
    parts = [
        as_bytes(image * (1 + 0.9 * np.sin(np.pi * COLS + k))) for k, image in enumerate(GOOD[:9])
    ]
    model = TextureAnomalyDetector().fit(parts[:8])
    assert model.predict([parts[8] * 0.7, parts[8] / 5]).tolist() == [1, -1]


def test_a_bright_defect_on_a_dark_field_is_found():
    fields = np.random.default_rng(0).poisson(0.7, (14, 96, 96)).astype(np.uint8)
    fields[13, 40:44, 40:44] += 8
    assert TextureAnomalyDetector().fit(fields[:8]).predict(fields[8:]).tolist() == [1] * 5 + [-1]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_defect_in_the_shade_counts_as_much_as_one_in_the_light(sign):
    def lit(image):
        return 128 + sign * (image * (1 + 0.6 * COLS) - 128)

    model = TextureAnomalyDetector().fit([lit(image) for image in TRAIN[:8]])
    images = [lit(stained(NEW[0], box=np.s_[60:70, left : left + 10])) for left in (16, 100)]
    shade, light = model.score_samples(images)
    assert 0.6 < shade / light < 1.6


def test_an_odd_tile_is_named_and_does_not_hide_its_like(tmp_path):
    tiles = data.gravel().reshape(4, 128, 4, 128).swapaxes(1, 2).reshape(16, 128, 128).copy()
    tiles[5, 60:68] = tiles[12:, 60:64] = 255
    Image.fromarray(tiles[5]).save(tmp_path / "odd.png")
    with pytest.warns(UserWarning, match=r"item 5 \('.*odd.png'\); see suspects_"):
        model = TextureAnomalyDetector().fit([*tiles[:5], tmp_path / "odd.png", *tiles[6:12]])
    assert model.suspects_.tolist() == [5] == [model.training_scores_.argmin()]
    assert (model.predict(tiles[12:]) == -1).all()


@pytest.mark.parametrize(
    ("count", "odd"),
    [
        (3, [stained(NEW[0], 90, np.s_[30:90, 20:80])]),
        (12, [stained(image, 100) for image in NEW[:3]]),
        (8, [0 * NEW[0]] * 2),
    ],
    ids=["one of four", "three alike", "black frames"],
)
def test_odd_training_images_do_not_set_the_threshold(count, odd):
    with pytest.warns(UserWarning, match="look defective"):
        model = TextureAnomalyDetector().fit(odd + TRAIN[:count])
    assert model.suspects_.tolist() == list(range(len(odd)))
    assert model.predict([*NEW[3:8], stained(NEW[8]), *odd]).tolist()[:6] == [1] * 5 + [-1]
    assert (model.predict(odd) == -1).all()


def test_a_second_product_passes_and_does_not_blind_the_first():
    grass = data.grass().reshape(4, 128, 4, 128).swapaxes(1, 2).reshape(16, 128, 128)
    model = TextureAnomalyDetector().fit([grass[0], *TRAIN[:3], grass[9], *TRAIN[3:]])
    assert not len(model.suspects_)
    assert (model.predict([*grass[1:9], *NEW[:4]]) == 1).all()
    assert model.predict([stained(NEW[0])]) == -1


def test_only_some_of_many_images_are_learnt_but_all_are_judged(monkeypatch):
    monkeypatch.setattr("sklbp.learn._maps.anomaly._training._LEARNT", 5)
    with pytest.warns(UserWarning, match="item 11;"):
        model = TextureAnomalyDetector().fit([*TRAIN[:11], stained(NEW[0], 100)])
    assert np.isfinite(model.training_scores_).all()


def test_known_defects_stay_out_of_the_model(fitted):
    X, y = [stained(NEW[0]), *TRAIN, stained(NEW[1])], [-1] + [1] * 20 + [-1]
    model = TextureAnomalyDetector().fit(X, y)
    assert_array_equal(model.score_samples(NEW[:2]), fitted.score_samples(NEW[:2]))
    assert_array_equal(model.training_scores_ < model.offset_, np.less(y, 0))


def flagged(detector, images):
    """Return which images are flagged, after checking that every method agrees."""
    is_flagged = detector.predict(images) == -1
    assert_array_equal([heat.max() > 1 for heat in detector.anomaly_maps(images)], is_flagged)
    assert_array_equal([labels.any() for labels in detector.defect_labels(images)], is_flagged)
    assert_array_equal(np.unique(detector.defect_table(images)["item"]), is_flagged.nonzero()[0])
    return is_flagged


def test_a_new_rate_or_offset_moves_every_result(detector):
    scores = detector.score_samples(NEW)
    assert flagged(detector, NEW).sum() == 0
    assert 2 <= flagged(detector.set_params(false_alarm_rate=0.3), NEW).sum() <= 10
    assert detector.set_params(false_alarm_rate=0.01).offset_ == -1
    detector.offset_ = np.median(scores)
    assert flagged(pickle.loads(pickle.dumps(detector)), NEW).sum() == 10
    assert_array_equal(detector.score_samples(NEW), scores)


def test_a_detector_of_format_2_follows_a_new_rate():
    (model, _, X, maps), *_ = pickle.loads(
        Path(__file__).with_name("stored").joinpath("maps-2.pickle").read_bytes()
    )
    assert -1 < model.set_params(false_alarm_rate=0.3).offset_ < 0
    assert_allclose(model.anomaly_maps(X), np.divide(maps, -model.offset_), rtol=1e-3, atol=1e-3)


def test_calibrate_lowers_the_threshold_for_faint_defects(detector):
    faint = [stained(image) for image in NEW[10:15]]
    detector.offset_ = 1.1 * detector.score_samples(faint).min()
    assert detector.calibrate(faint, [-1] * 5) is detector
    assert flagged(detector, faint + NEW[:5]).tolist() == [True] * 5 + [False] * 5


def test_calibrate_raises_the_threshold_for_marks_that_are_allowed(detector):
    allowed = [stained(image) for image in NEW[:6]]
    defects = [np.where(np.hypot(ROWS, COLS) < 0.4, 0, image) for image in NEW[:6]]
    assert flagged(detector, allowed).all()
    detector.calibrate(allowed + defects[:2], [1] * 6 + [-1] * 2)
    assert flagged(detector, allowed + defects).tolist() == [False] * 6 + [True] * 6


def test_a_defect_that_cannot_be_seen_does_not_drag_the_threshold_down(detector):
    calmest = NEW[detector.score_samples(NEW).argmax()]
    assert detector.calibrate([calmest], [-1]).offset_ == -1


def test_bad_labels_and_thresholds(detector):
    for y in [0, 1], [1], ["good", "bad"]:
        with pytest.raises(ValueError, match=r"y must hold 1 \(good\) or -1"):
            detector.calibrate(NEW[:2], y)
    with pytest.raises(ValueError, match="a label for each of the 2 items, got 1"):
        detector.fit(NEW[:2], [1])
    with pytest.raises(ValueError, match="every item as defective"):
        detector.fit(NEW[:2], [-1, -1])
    with pytest.raises(ValueError, match="offset_ must be a number"):
        detector.offset_ = 1
    with pytest.warns(UserWarning, match="both are learnt as good"):
        detector.fit(NEW[:2], [0, 1])
    with pytest.raises(ValueError, match="false_alarm_rate must be"):
        detector.set_params(false_alarm_rate=2).predict(NEW[:1])


def overlap(found, box):
    truth = np.zeros(found.shape, bool)
    truth[box] = True
    return (found & truth).sum() / (found | truth).sum()


@pytest.mark.parametrize("box", [np.s_[60:70, 40:52], np.s_[20:24, 10:110], np.s_[100:, :30]])
def test_an_outline_is_tight(detector, box):
    (labels,) = detector.defect_labels([stained(NEW[0], 100, box)])
    assert labels.max() == 1
    assert overlap(labels > 0, box) > 0.6


def test_a_defect_of_pattern_alone_is_outlined_whole(detector):
    image, box = NEW[0].copy(), np.s_[40:88, 40:88]
    image[box] = image[box].T.copy()
    (labels,) = detector.defect_labels([image])
    assert overlap(labels > 0, box) > 0.7


def test_the_table_lists_the_outlines(detector):
    image = stained(stained(NEW[0], 80, np.s_[20:30, 20:32]), 70, np.s_[90:98, 80:100])
    image = np.pad(image / 255, [(7, 0), (13, 2)], constant_values=np.nan)
    image[40, 40] = np.nan
    X = [NEW[1], "missing.png", (image, np.isfinite(image))]
    with pytest.warns(UserWarning, match="missing"):
        table = detector.set_params(on_error="nan").defect_table(X)
    (labels,), (heat,) = detector.defect_labels(X[2:]), detector.anomaly_maps(X[2:])
    expected = measure.regionprops_table(labels, properties=["label", "bbox", "centroid", "area"])
    expected |= {"item": [2, 2], "score": ndimage.maximum(heat, labels, [1, 2])}
    np.testing.assert_equal(table, expected)
    assert_allclose([table["centroid-0"], table["centroid-1"]], [[32, 101], [39, 103]], atol=2)
    empty = detector.defect_table(NEW[:1])
    assert {name: len(column) for name, column in empty.items()} == dict.fromkeys(table, 0)
