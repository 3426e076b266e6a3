import colorsys
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from samples import noise, texture
from sklbp.datasets import load_textures
from sklbp.feature import sorted_lbp
from sklbp.learn import (
    LBPHistogram,
    LCoLBP,
    SortedLBP,
    SurfaceLBP,
    TextureClassifier,
    WhitenedKernelClassifier,
)

IMAGES, LABELS = load_textures(n_per_class=12, size=64)
TRAIN = np.arange(len(LABELS)) % 12 < 6


def tinted(images, tint):
    return (images[..., None] * np.array(tint)).round().astype(np.uint8)


def as_rgb(images):
    return tinted(images, [1, 1, 1])


@pytest.mark.parametrize(
    "features", [None, LCoLBP(), SortedLBP(), LBPHistogram(R=(1, 2, 3))], ids=repr
)
def test_unseen_tiles_are_recognised(features):
    model = TextureClassifier(features).fit(IMAGES[TRAIN], LABELS[TRAIN])
    assert model.score(IMAGES[~TRAIN], LABELS[~TRAIN]) > 0.9
    assert model.features_ is not features
    assert_array_equal(
        model.classifier_.predict(model.features_.transform(IMAGES)), model.predict(IMAGES)
    )


@pytest.mark.parametrize("sizes", [(1, 1), (1, 1, 1), (2, 2, 2), (1, 2, 9, 3)])
def test_probabilities_from_few_images(sizes):
    chosen = np.concatenate([12 * k + np.arange(size) for k, size in enumerate(sizes)])
    model = TextureClassifier().fit(IMAGES[chosen], LABELS[chosen])
    probabilities, scores = model.predict_proba(IMAGES), model.decision_function(IMAGES)
    assert_allclose(probabilities.sum(1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(1)], model.predict(IMAGES))
    assert_array_equal(scores > 0 if len(sizes) == 2 else scores.argmax(1), probabilities.argmax(1))
    assert_array_equal(model.predict(IMAGES[chosen]), LABELS[chosen])


@pytest.mark.parametrize("spread", [2, 5])
def test_confidence_matches_accuracy(spread):
    X, y = make_blobs(3000, 4, centers=6, cluster_std=spread, random_state=0)
    model = WhitenedKernelClassifier().fit(X[:600], y[:600])
    assert model.predict_proba(X[600:]).max(1).mean() == pytest.approx(
        model.score(X[600:], y[600:]), abs=0.04
    )


def test_a_rare_class_gets_rare_probabilities():
    rng = np.random.default_rng(0)
    y = rng.random(6000) < 0.05
    X = rng.normal(size=(6000, 3)) + y[:, None]
    model = WhitenedKernelClassifier(class_weight=None).fit(X[:2500], y[:2500])
    assert model.predict_proba(X[2500:])[:, 1].mean() == pytest.approx(0.05, abs=0.02)


def test_fewer_centres_than_rows_give_nearly_the_same_scores():
    X, y = make_blobs(1500, 2, centers=3, cluster_std=3, random_state=0)
    X, y = np.vstack([X, X[:500]]), np.append(y, y[:500])
    exact, few = (WhitenedKernelClassifier(max_centers=m).fit(X, y) for m in (2000, 700))
    assert few.centers_.shape == (700, 2)
    assert abs(few.decision_function(X) - exact.decision_function(X)).mean() < 0.01


def test_hue_bins_are_twelfths_of_the_circle_by_levels_of_saturation():
    bins = {}
    for hue, saturation in product(np.arange(0.01, 1, 1 / 36), [0.03, 0.07, 0.12, 0.2, 0.3, 0.9]):
        rgb = colorsys.hsv_to_rgb(hue, saturation, 0.77)
        hues = SurfaceLBP(R=1).transform([np.full((3, 3, 3), rgb)])[0, -49:]
        level = sum(saturation >= 1 / k for k in (16, 8, 4, 2))
        assert hues.sum() == hues.max() == 0.25
        assert (
            bins.setdefault((int(12 * hue) if level else 0, level), hues.argmax()) == hues.argmax()
        )
    assert sorted(bins.values()) == list(range(49))


def test_hues_follow_the_region_and_not_the_type():
    image, mask = noise((50, 60, 3)), np.zeros((50, 60), bool)
    mask[5:, :40] = True
    model = SurfaceLBP(grid=(1, 2))
    assert_array_equal(
        *model.transform([image[5:, :40], (np.where(mask[..., None], image / 255, np.nan), mask)])
    )
    assert model.get_feature_names_out()[[2899, 2900, -1]].tolist() == [
        "cell0_1_surface_R8_direction_6_1",
        "cell0_0_hue_0",
        "cell0_1_hue_48",
    ]


def test_grey_stored_as_rgb_is_grey():
    assert_array_equal(
        SurfaceLBP().transform(as_rgb(IMAGES[:3])), SurfaceLBP().transform(IMAGES[:3])
    )


def test_colour_is_learnt_and_grey_images_still_go_by_texture():
    tiles = np.array([texture((64, 64), 3 * k + kind) for kind in (0, 1) for k in range(8)])
    images = np.concatenate(
        [
            tinted(tiles[:8], [1, 0.5, 0.5]),
            tinted(tiles[:8], [0.5, 0.7, 1]),
            tinted(tiles[8:], [1, 0.5, 0.5]),
        ]
    )
    labels = np.repeat(["red gravel", "blue gravel", "red brick"], 8)
    # One grey image among the others does not stop colour from being learnt.
    model = TextureClassifier().fit([*images[::2], tiles[0]], [*labels[::2], "red gravel"])
    assert_array_equal(model.predict(images[1::2]), labels[1::2])
    assert [label.split()[1] for label in model.predict([tiles[1], as_rgb(tiles)[9]])] == [
        "gravel",
        "brick",
    ]


@pytest.mark.parametrize(
    "wrap",
    [
        make_pipeline,
        make_union,
        lambda step: FrozenEstimator(step.fit(IMAGES)),
        lambda step: make_pipeline(step, StandardScaler(with_std=False)),
    ],
)
def test_grey_images_get_the_mean_hues_inside_any_composite(wrap):
    images = tinted(IMAGES, [1, 0.6, 0.3])
    plain, wrapped = (
        TextureClassifier(features, augment=False).fit(images, LABELS)
        for features in (SurfaceLBP(R=1), wrap(SurfaceLBP(R=1)))
    )
    assert_allclose(wrapped.mean_hues_, SurfaceLBP(R=1).transform(images)[:, -49:].mean(0))
    assert_allclose(wrapped.predict_proba(IMAGES), plain.predict_proba(IMAGES), atol=1e-4)


def test_a_subclass_of_a_transformer_can_go_through_its_items():
    class Trimmed(LBPHistogram):
        def transform(self, X):
            return super().transform([image[2:] for image in X])

    assert (
        TextureClassifier(Trimmed(), augment=False).fit(IMAGES, LABELS).score(IMAGES, LABELS) > 0.8
    )


def test_items_without_weight_are_as_if_absent():
    X, y = ["gone.png", *IMAGES], ["brick", *LABELS]
    weighted = TextureClassifier(LCoLBP(R=1)).fit(X, y, sample_weight=[0, *TRAIN])
    alone = TextureClassifier(LCoLBP(R=1)).fit(IMAGES[TRAIN], LABELS[TRAIN])
    assert_array_equal(weighted.predict_proba(IMAGES), alone.predict_proba(IMAGES))
    with pytest.raises(FileNotFoundError, match="item 48"):
        weighted.fit(X[::-1], y[::-1], sample_weight=[*TRAIN, 1])


@pytest.mark.parametrize("features", [None, LBPHistogram(), make_pipeline(LBPHistogram())])
def test_on_error_may_be_made_strict_after_fit(features):
    model = TextureClassifier(features, augment=False, on_error="nan").fit(IMAGES, LABELS)
    with pytest.raises(FileNotFoundError, match="item 0"):
        model.set_params(on_error="raise").predict(["gone.png"])


def test_a_model_of_grey_images_ignores_colour():
    model, queries = TextureClassifier().fit(IMAGES, LABELS), tinted(IMAGES, [1, 0.6, 0.3])
    grey = TextureClassifier(SurfaceLBP(color="gray")).fit(IMAGES, LABELS)
    assert_allclose(model.decision_function(queries), grey.decision_function(queries), atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        TextureClassifier(on_error="nan"),
        TextureClassifier(LBPHistogram(R=(1, 3), on_error="nan")),
        TextureClassifier(LBPHistogram(R=(1, 3)), on_error="nan"),
    ],
    ids=repr,
)
def test_an_unreadable_item_does_not_lose_the_batch(model):
    with pytest.warns(UserWarning, match="gone.png"):
        model = clone(model).fit(["gone.png", *IMAGES[TRAIN]], ["brick", *LABELS[TRAIN]])
    with pytest.warns(UserWarning, match="gone.png"):
        assert model.predict([IMAGES[0], "gone.png"]).tolist() == [LABELS[0], ""]
    for method in model.predict_proba, model.decision_function, model.familiarity:
        with pytest.warns(UserWarning, match="gone.png"):
            results = method(["gone.png", IMAGES[7]])
        assert np.isnan(results[0]).all()
        assert_allclose(results[1], method(IMAGES[7:8])[0])


@pytest.mark.parametrize(
    ("classes", "missing"),
    [([0, 1], -1), ([-1, 1], -2), (np.uint8([7, 255]), -1)],
)
def test_the_missing_label_is_none_of_the_classes(classes, missing):
    model = TextureClassifier(augment=False).fit(IMAGES[:24], np.repeat(classes, 12))
    with pytest.raises(FileNotFoundError):
        model.predict(["gone.png"])
    with pytest.warns(UserWarning, match="gone.png"):
        labels = model.set_params(on_error="nan").predict(["gone.png", IMAGES[12]])
    assert labels.tolist() == [missing, classes[1]]
    assert model.missing_label_ == missing


def test_boolean_labels_stay_booleans_or_are_refused():
    model = TextureClassifier(augment=False, on_error="nan").fit(IMAGES[:24], np.arange(24) > 11)
    assert model.predict(IMAGES[11:13]).tolist() == [False, True]
    assert model.predict(IMAGES[:1]).dtype == bool
    with pytest.warns(UserWarning, match="gone"), pytest.raises(ValueError, match="as integers"):
        model.predict(["gone.png", IMAGES[12]])


def test_loader_and_channel_axis_reach_any_features():
    images = tinted(IMAGES[TRAIN], [1, 0.7, 0.4])
    files = {f"{index}.raw": np.moveaxis(image, -1, 0) for index, image in enumerate(images)}
    for features in None, LBPHistogram(color="channels"):
        plain = TextureClassifier(features).fit(images[::2], LABELS[TRAIN][::2])
        loading = TextureClassifier(features, loader=files.get, channel_axis=0)
        loading.fit(list(files)[::2], LABELS[TRAIN][::2])
        assert_allclose(loading.predict_proba(list(files)), plain.predict_proba(images))


@pytest.mark.parametrize(
    ("params", "labels", "message"),
    [
        ({}, LABELS[1:], "label for each of the 48 items"),
        ({}, ["brick"] * 48, "at least 2 classes"),
        ({}, np.linspace(0, 1, 48), "continuous"),
        ({"features": sorted_lbp}, LABELS, "DescriptorTransformer"),
        ({"features": LCoLBP(), "grid": (2, 2)}, LABELS, "grid=.* default features"),
    ],
)
def test_bad_arguments(params, labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TextureClassifier(**params).fit(IMAGES, labels)
