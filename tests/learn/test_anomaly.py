import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from sklbp.learn import TextureAnomalyDetector
from sklbp.learn._maps.anomaly._threshold import threshold_of


def cloth(seed, shape=(96, 96)):
    """Return RGB noise that is streaked along the rows. Each seed is an independent sample."""
    field = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=shape), (0.7, 2), mode="wrap"
    )
    return (120 + 80 * field[..., None] + [20, 0, -20]).round().astype(np.uint8)


@pytest.fixture(scope="module")
def detector():
    return TextureAnomalyDetector().fit([cloth(seed) for seed in range(40)])


DEFECTS = {
    "turned": lambda patch: patch.swapaxes(0, 1),
    "stain": lambda patch: patch - 40,
    "dull": lambda patch: (patch - patch.mean((0, 1))) / 4 + patch.mean((0, 1)),
    "blurred": lambda patch: ndimage.gaussian_filter(patch, (2, 0, 0)),
    "tinted": lambda patch: patch + np.array([-8, 4, 4]),
}


@pytest.mark.parametrize("defect", DEFECTS)
@pytest.mark.parametrize("corner", [(36, 40), (0, 0), (68, 68)])
def test_a_defect_is_flagged_where_it_is(detector, defect, corner):
    image, box = cloth(100), tuple(slice(start, start + 28) for start in corner)
    image[box] = DEFECTS[defect](image[box].copy())
    (heat,) = detector.anomaly_maps([image])
    assert heat.dtype == np.float32
    assert heat.shape == (96, 96)
    assert heat[box].max() > max(1, 0.9 * heat.max())
    assert detector.predict([image, cloth(100)]).tolist() == [-1, 1]


def test_scores_follow_scikit_learn(detector):
    images = [cloth(100), cloth(101, (70, 133)), cloth(102).swapaxes(0, 1)]
    scores = detector.score_samples(images)
    assert_array_equal(scores, [-heat.max() for heat in detector.anomaly_maps(images)])
    assert_array_equal(detector.decision_function(images), scores - detector.offset_)
    assert scores[2] < detector.offset_ < scores[:2].min()


@pytest.mark.parametrize(("count", "rate", "least", "most"), [(12, 0.01, 0, 6), (60, 0.2, 10, 50)])
def test_the_false_alarm_rate_holds(count, rate, least, most):
    images = [cloth(seed) for seed in range(count + 150)]
    model = TextureAnomalyDetector(false_alarm_rate=rate).fit(images[:count])
    assert least <= (model.predict(images[count:]) == -1).sum() <= most


def test_the_threshold_extends_an_exponential_tail():
    peaks = np.random.default_rng(0).exponential(size=(2000, 5, 50))
    thresholds = [threshold_of(each.max(axis=1), each.ravel(), 0.01) for each in peaks]
    rates = 1 - (1 - np.exp(-np.array(thresholds))) ** 50
    assert rates.mean() == pytest.approx(0.01, abs=0.002)


@pytest.mark.parametrize("side", [128, 520])
def test_one_image_is_enough(side):
    model = TextureAnomalyDetector().fit([cloth(0, (side, side))])
    images = [cloth(seed, (side, side)) for seed in range(1, 9)]
    images[0][50:53, 40:80] = 20
    assert model.predict(images).tolist() == [-1] + [1] * 7


@pytest.mark.parametrize("masked", [False, True])
def test_maps_have_no_frame(detector, masked):
    mask = np.hypot(*np.ogrid[-64:64, -64:64]) < (62 if masked else 999)
    if masked:
        detector = TextureAnomalyDetector().fit(
            [(cloth(seed, mask.shape), mask) for seed in range(30)]
        )
    maps = np.array(
        detector.anomaly_maps([(cloth(seed, mask.shape), mask) for seed in range(50, 80)])
    )
    depths = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    rim, middle = maps[:, mask & (depths < 6)], maps[:, depths > 30]
    assert np.quantile(rim, 0.99) < np.quantile(middle, 0.99) + 0.15
    assert abs(rim.mean() - middle.mean()) < 0.15


def test_contrast_is_measured_against_the_training_images(detector):
    image = cloth(100)
    dull = DEFECTS["dull"](image).round().astype(np.uint8)
    assert detector.predict([dull, np.full_like(image, 120)]).tolist() == [-1, -1]


def test_a_hot_pixel_is_a_defect():
    images = [cloth(seed)[..., 1].astype(np.uint16) for seed in range(9)]
    images[8][40, 50] = 65535
    (heat,) = TextureAnomalyDetector().fit(images[:8]).anomaly_maps(images[8:])
    assert heat[40, 50] > 3


def test_flat_training_images_pass_their_like_and_flag_a_speck():
    flat = np.full((64, 64), 200, np.uint8)
    speck = flat.copy()
    speck[30:33, 30:33] = 190
    assert TextureAnomalyDetector().fit([flat] * 3).predict([flat, speck]).tolist() == [1, -1]


def test_training_scores_point_to_a_defect_among_the_good_images():
    images = [cloth(seed) for seed in range(12)]
    images[5][40:50, 40:50] = 0
    scores = TextureAnomalyDetector().fit(images).training_scores_
    assert scores[5] < 3 * np.delete(scores, 5).min()


def test_tiles_agree_with_the_whole(detector, monkeypatch):
    image = cloth(100, (150, 333))
    (whole,) = detector.anomaly_maps([image])
    monkeypatch.setattr("sklbp.learn._maps._tiles.TILE", 64)
    assert_allclose(detector.anomaly_maps([image])[0], whole, atol=1e-4)


def test_bad_arguments():
    with pytest.raises(ValueError, match="false_alarm_rate must be"):
        TextureAnomalyDetector(false_alarm_rate=5).fit([cloth(0)])
    with pytest.raises(ValueError, match="too small to learn from"):
        TextureAnomalyDetector().fit([cloth(0, (40, 40))])
