import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import data

from samples import cloth
from sklbp.learn import TextureAnomalyDetector
from sklbp.learn._maps.anomaly._threshold import known_of, peaks_of, threshold_of

GRAVEL = data.gravel()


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


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.1])
def test_the_threshold_errs_on_the_safe_side_of_an_exponential_tail(rate):
    maps = np.random.default_rng(0).exponential(size=(100, 20, 32, 32))
    thresholds = [threshold_of(known_of([*map(peaks_of, each)]), rate) for each in maps]
    actual = np.mean(1 - (1 - np.exp(-np.array(thresholds))) ** 1024)
    assert rate / 100 < actual < rate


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


@pytest.fixture(scope="module")
def on_gravel():
    return TextureAnomalyDetector().fit([GRAVEL[:256]])


@pytest.mark.parametrize("count", [1, 65, 300])
def test_masked_pixels_are_no_defects(on_gravel, count):
    mask, rng = np.ones((256, 512), bool), np.random.default_rng(0)
    mask[78, 411] = mask[rng.integers(256, size=count - 1), rng.integers(512, size=count - 1)] = 0
    assert on_gravel.score_samples([(GRAVEL[256:], mask)]) > -0.8


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("box", [np.s_[:3, 100:400], np.s_[-3:, 100:400], np.s_[:, -3:]])
def test_a_stripe_on_the_edge_is_flagged(on_gravel, box, value):
    image = GRAVEL[256:].copy()
    image[box] = value
    assert on_gravel.predict([image]) == -1


@pytest.mark.parametrize("width", [12, 18, 20, 22, 24])
def test_a_patch_in_an_arm_of_the_mask_is_flagged_or_not_judged(on_gravel, width):
    image, mask = GRAVEL[256:].copy(), np.zeros((256, 512), bool)
    mask[:, :200] = mask[102 : 102 + width] = True
    image[patch := np.s_[102 : 102 + width, 300:360]] = 255
    (heat,) = on_gravel.anomaly_maps([(image, mask)])
    assert heat[patch].max() > 1 or (width < 24 and np.isnan(heat[patch]).all())


def test_a_region_that_is_thin_everywhere_is_refused(on_gravel):
    item = GRAVEL[256:], abs(np.hypot(*np.ogrid[-128:128, -256:256]) - 100) < 8
    for call in on_gravel.predict, TextureAnomalyDetector().fit:
        with pytest.raises(ValueError, match="item 0: its region is too thin"):
            call([item])


@pytest.mark.parametrize("shape", [(32, 32), (32, 512), (48, 48)])
def test_small_good_images_pass(detector, shape):
    assert (detector.predict([cloth(seed, shape) for seed in range(100, 130)]) == -1).sum() <= 1


@pytest.mark.parametrize("noise", [0, 2])
def test_shots_of_one_scene_count_as_one_image(on_gravel, noise):
    rng, scratched = np.random.default_rng(0), GRAVEL[256:].copy()
    scratched[100:103, 100:400] = 255
    shots = (GRAVEL[:256] + rng.normal(0, noise, (8, 256, 512))).round().clip(0, 255)
    images = [GRAVEL[256:], scratched]
    scores = TextureAnomalyDetector().fit(shots.astype(np.uint8)).score_samples(images)
    assert_allclose(scores, on_gravel.score_samples(images), rtol=0.25)


def test_a_bright_channel_does_not_hide_the_texture_of_a_dim_one():
    texture = cloth(0, (512, 256))[..., 1]
    texture[380:420, 100:140] = texture[380:420, 100:140].T.copy()
    scores = []
    for gain in 4, 200:
        image = np.dstack([texture, GRAVEL[:, :256].astype(np.uint16) * gain])
        model = TextureAnomalyDetector().fit([image[:128], image[128:256]])
        scores.append(model.score_samples([image[256:372], image[340:]]))
    assert_allclose(*scores, rtol=0.05)
    assert scores[0][1] < -1 < scores[0][0]


def test_a_folder_gets_a_hint_that_works(tmp_path):
    with pytest.raises(TypeError, match=r"sorted\(Path\(folder\).glob"):
        TextureAnomalyDetector().fit(str(tmp_path))
