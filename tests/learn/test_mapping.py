"""What the anomaly detector and the segmenter share: items, errors, threads and storage."""

import pickle
import weakref

import numpy as np
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from samples import texture
from sklbp.learn import TextureAnomalyDetector, TextureSegmenter

IMAGES = [np.hstack([texture((80, 50), 3 * k), texture((80, 50), 3 * k + 1)]) for k in range(4)]
LABELS = [np.tile(1 + (np.arange(100) >= 50), (80, 1))] * 4
IMAGE = IMAGES[0][::-1]


@pytest.fixture(scope="module", params=[TextureAnomalyDetector, TextureSegmenter])
def model(request):
    return request.param().fit(IMAGES, LABELS)


def maps(model, X):
    return (model.anomaly_maps if hasattr(model, "anomaly_maps") else model.predict_proba)(X)


def test_any_form_of_an_image_gives_the_same_map(model, tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "a.png")
    Image.fromarray(IMAGE * np.uint16(257)).save(tmp_path / "b.tif")
    types = [IMAGE / 255, IMAGE.astype(np.float32), IMAGE.astype(int), IMAGE.astype(np.uint16)]
    first, *others = maps(model, [IMAGE, *tmp_path.iterdir(), *types, np.dstack([IMAGE] * 3)])
    for other in others:
        assert_array_equal(other, first)


def test_training_images_may_mix_types_and_grey_with_rgb(model):
    mixed = [np.stack([IMAGES[0]] * 3), IMAGES[1] / 255, IMAGES[2] * np.uint16(257), IMAGES[3]]
    other = clone(model).set_params(channel_axis=0).fit(mixed, LABELS)
    assert abs(maps(other, [IMAGE])[0] - maps(model, [IMAGE])[0]).mean() < 0.03


def test_a_rectangular_mask_equals_the_crop(model):
    padded = np.pad(IMAGE / 255, [(3, 9), (21, 0)], constant_values=np.nan)
    masked, crop = maps(model, [(padded, np.isfinite(padded)), IMAGE])
    assert_array_equal(masked[3:-9, 21:], crop)
    assert np.isnan(masked).sum() == masked.size - crop.size


def test_nothing_outside_a_mask_matters_and_all_inside_has_a_value(model):
    mask = np.hypot(*np.ogrid[-40:40, -45:55]) < 38
    mask[41] = True
    results = []
    for outside in 0, 255:
        items = [(np.where(mask, image, outside).astype(np.uint8), mask) for image in IMAGES]
        results += maps(clone(model).fit(items, LABELS), items[:1])
    assert_array_equal(*results)
    # The detector has no value far out on the line, which is too thin to judge.
    is_due = np.s_[:, : 90 if hasattr(model, "anomaly_maps") else None]
    assert_array_equal(np.isfinite(np.atleast_3d(results[0])[..., 0])[is_due], mask[is_due])


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (IMAGE[:31], "too small: the image must be at least 32x32, got 31x100"),
        ((IMAGE, np.arange(8000).reshape(80, 100) < 900), "too small: its region"),
        ((IMAGE, np.eye(80, 100, 1, bool)), "too thin"),
        ((IMAGE, IMAGE < 0), "mask is empty"),
        (np.where(IMAGE > 150, np.nan, IMAGE), "NaN"),
        (np.dstack([IMAGE] * 2), "2 channels where 1 are expected"),
        ("missing.png", "missing.png"),
    ],
)
def test_a_bad_item_is_named_and_can_be_left_out(model, item, message):
    X, y = [*IMAGES, item], [*LABELS, LABELS[0]]
    for call in (lambda: maps(model, X)), (lambda: clone(model).fit(X, y)):
        with pytest.raises((ValueError, FileNotFoundError), match=f"item 4.*{message}"):
            call()
    with pytest.warns(UserWarning, match=message) as caught:
        lenient = clone(model).set_params(on_error="nan").fit(X, y)
    assert len(caught) == 1
    with pytest.warns(UserWarning, match="item 0"):
        bad, good = maps(lenient, [item, IMAGE])
    assert bad is None
    assert_allclose(good, maps(model, [IMAGE])[0], atol=0.02)


def test_an_unreadable_image_is_not_passed_as_good():
    detector = TextureAnomalyDetector(on_error="nan").fit(IMAGES)
    with pytest.warns(UserWarning, match="missing"):
        scores, verdicts = (
            f(["missing.png", IMAGES[0]]) for f in (detector.score_samples, detector.predict)
        )
    assert np.isnan(scores).tolist() == [True, False]
    assert verdicts.tolist() == [-1, 1]


def test_threads_change_nothing(model):
    wide = [np.tile(IMAGE, 11), *IMAGES], [np.tile(LABELS[0], 11), *LABELS]
    one, three = (maps(clone(model).set_params(n_jobs=n).fit(*wide), wide[0])[0] for n in (1, 3))
    assert_array_equal(one, three)


def test_fit_holds_only_a_few_images(model):
    alive, most = weakref.WeakValueDictionary(), []

    def loader(path):
        alive[len(most)] = image = IMAGES[int(path) % 4].copy()
        most.append(len(alive))
        return image

    clone(model).set_params(loader=loader, n_jobs=1).fit(list(map(str, range(40))), LABELS * 10)
    assert len(most) >= 80
    assert max(most) <= 4


def test_progress_is_shown_only_when_asked(model, capsys):
    maps(model, IMAGES)
    assert not capsys.readouterr().err
    clone(model).set_params(verbose=True).fit(IMAGES, LABELS)
    assert "4/4" in capsys.readouterr().err


def test_a_stored_model_gives_the_same_maps(model):
    stored = skops.io.dumps(model)
    ours = skops.io.get_untrusted_types(data=stored)
    assert ours == [f"sklbp.learn.{type(model).__name__}"]
    for copy in pickle.loads(pickle.dumps(model)), skops.io.loads(stored, trusted=ours):
        assert_array_equal(maps(copy, [IMAGE]), maps(model, [IMAGE]))


def test_an_unfitted_model_says_so(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(IMAGES)
