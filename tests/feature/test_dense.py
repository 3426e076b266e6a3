import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data, future
from sklearn.linear_model import RidgeClassifier

from reference.dense import dense_features
from reference.regions import window_cell
from samples import blob, layouts, noise, page, texture
from sklbp import _core
from sklbp._io._arrays import Planes
from sklbp.feature import multiscale_lbp_features
from sklbp.feature._dense._units import sample_of, units_of
from sklbp.feature._engine import _rings

IMAGES = {
    "photo": texture()[..., None],
    "flat blobs": page()[..., None],
    "colour": data.astronaut()[100:190, 200:301],
    "five bands": np.dstack([texture(seed=seed) * 0.1 - 7 for seed in range(5)]),
}


@pytest.mark.parametrize("name", IMAGES)
@pytest.mark.parametrize(
    ("window", "step", "R"), [(16, 4, (1, 2, 4, 8)), (7, 9, (3,)), (1, 1, (2, 1))]
)
@pytest.mark.parametrize("masked", [False, True])
def test_agrees_with_its_definition(name, window, step, R, masked):
    image, mask = IMAGES[name], None
    if masked:
        mask = np.ones(image.shape[:2], bool)
        mask[70:, 20:24] = mask[10, 60] = False
    units = units_of([sample_of(Planes(np.moveaxis(image, 2, 0), mask))], R)
    actual = multiscale_lbp_features(
        image, window=window, step=step, R=R, mask=mask, channel_axis=2
    )
    assert actual.dtype == np.float32
    assert actual.shape == (-(-90 // step), -(-101 // step), len(R) * (107 + 3 * image.shape[2]))
    for y, x in (0, 0), (36, 36), (89, 100), (45, 100):
        i, j = y // step, x // step
        expected = dense_features(image, units, R, window_cell((i * step, j * step), window), mask)
        # Values are rounded to 1/512 before they are averaged. Squaring undoes the roots.
        signed_square = [each * abs(each) / (1 + abs(each)) for each in (actual[i, j], expected)]
        assert_allclose(*signed_square, atol=0.005)


def test_the_units_are_what_is_typical():
    image = np.random.default_rng(0).uniform(10, 30, (1, 200, 200))
    image[0, :3, :5] = -9999
    units = units_of([sample_of(Planes(image, None))], [1])
    assert_allclose([units.centers[0], units.spread], [20, 5], rtol=0.02)
    _, least, greatest = multiscale_lbp_features(image[0], R=1)[9:, :, :3].mean(axis=(0, 1))
    assert greatest - least == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("masked", [False, True])
def test_averages_are_the_same_in_a_grid_as_in_a_window(masked):
    image, mask = texture(), blob() if masked else None
    plan = _core.Plan.dense(_rings.rings(8, (1, 2)), 120, 30, [1, 1], (True, True))
    window = np.empty((2, 3, plan.bins), np.float32)
    _core.describe_windows(plan, (image, mask), (200, 45, 0), window, 1)
    whole, _ = _core.describe(plan, [(image, mask)], (), 1)
    assert_allclose(np.nanmax(window, axis=(0, 1)), whole, atol=3e-5)


def test_each_kind_of_change_shows_against_a_reference():
    image = texture((128, 128), seed=1).astype(float)

    def change(changed):
        before, after = (
            multiscale_lbp_features(each, R=2, reference=image).mean(axis=(0, 1))
            for each in (image, changed)
        )
        return [each.max() > 0.03 for each in np.split(abs(after - before), [1, 11, 70])]

    # The parts are the level, the differences, the patterns and the strengths.
    assert change(image + 9) == [True, False, False, False]
    assert change((image - image.mean()) / 2 + image.mean()) == [False, True, False, True]
    assert change(image.T) == [False, True, True, False]


def test_without_a_reference_gain_and_type_do_not_matter():
    image = texture()
    expected = multiscale_lbp_features(image)
    for other in image.astype(np.uint16) * 257, image / 255, image * 1e-9 - 3e-6:
        assert abs(multiscale_lbp_features(other) - expected).mean() < 1e-4
    for other in layouts(image).values():
        assert_array_equal(multiscale_lbp_features(other), expected)


def test_a_wild_pixel_is_seen_and_harms_nothing_else():
    image = texture((128, 128)) / 255
    wild = image.copy()
    wild[64, 64] = np.finfo(float).min
    before, after = (multiscale_lbp_features(each, reference=image) for each in (image, wild))
    assert np.isfinite(after).all()
    assert after[16, 16, 0] < before[16, 16, 0] - 0.2
    assert_array_equal(after[:10], before[:10])


def test_all_of_a_mask_has_features_and_nothing_outside_matters():
    rows, cols = np.ogrid[:90, :101]
    mask, image = np.hypot(rows - 45, cols - 50) < 40, IMAGES["colour"] / 1.0
    features = multiscale_lbp_features(image, mask=mask, channel_axis=-1)
    assert_array_equal(np.isfinite(features).all(axis=2), mask[::4, ::4])
    assert np.isnan(features[~mask[::4, ::4]]).all()
    image[~mask] = np.nan
    assert_array_equal(
        multiscale_lbp_features(np.ma.masked_invalid(image), channel_axis=-1), features
    )


def test_threads_and_cpu_levels_change_nothing():
    image = texture((300, 1300))
    expected = multiscale_lbp_features(image, step=8, workers=1)
    assert_array_equal(multiscale_lbp_features(image, step=8, workers=3), expected)
    try:
        for level in _core.simd_levels():
            _core.use_simd_level(level)
            assert_array_equal(multiscale_lbp_features(image, step=8), expected)
    finally:
        _core.use_simd_level(_core.simd_levels()[0])


def test_it_works_in_scikit_images_segmenter():
    image = np.hstack([texture((80, 70), seed) for seed in (0, 1)])
    strokes = np.zeros(image.shape, int)
    strokes[10:70, 20:50:9], strokes[10:70, 90:120:9] = 1, 2
    features = multiscale_lbp_features(image, step=1, window=24)
    model = future.fit_segmenter(strokes, features, RidgeClassifier(30))
    assert (future.predict_segmenter(features, model) == 1 + (np.arange(140) >= 70)).mean() > 0.9


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"R": 12}, "at least 25x25 for R=12"),
        ({"R": 1.5}, "R must be a whole number"),
        ({"mask": np.zeros((20, 30), bool)}, "mask of image is empty"),
        ({"image": np.full((20, 30), np.nan)}, "NaN"),
        ({"image": noise((20, 30, 3)), "reference": noise((20, 30, 2)), "channel_axis": 2}, "3 ch"),
    ],
)
def test_bad_arguments(params, message):
    with pytest.raises(ValueError, match=message):
        multiscale_lbp_features(**{"image": noise((20, 30))} | params)


@pytest.mark.parametrize("R", [32, 64])
def test_radii_up_to_the_limit(R):
    assert np.isfinite(multiscale_lbp_features(texture((140, 150)), R=R, step=16)).all()
