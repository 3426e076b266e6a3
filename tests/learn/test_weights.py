"""Rare classes, weights, and strangers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage import data
from sklearn.datasets import make_blobs

from sklbp.datasets import load_textures
from sklbp.learn import SurfaceLBP, TextureClassifier, WhitenedKernelClassifier

IMAGES, LABELS = load_textures(n_per_class=12, size=48)
QUICK = SurfaceLBP(R=(1, 3))


def two_clouds(sizes, seed, distance=3):
    labels = np.repeat([0, 1], sizes)
    rows = np.random.default_rng(seed).normal(size=(len(labels), 20))
    return rows + labels[:, None] * distance / 20**0.5, labels


def test_a_rare_class_is_recalled_as_well_as_a_common_one():
    rows, labels = two_clouds([500, 500], 99, 5)
    balanced, natural = (
        np.mean(
            [
                WhitenedKernelClassifier(class_weight=class_weight)
                .fit(*two_clouds([50, 3], seed, 5))
                .predict(rows)
                == labels
                for seed in range(8)
            ],
            axis=0,
        )
        .reshape(2, -1)
        .mean(axis=1)
        for class_weight in ("balanced", None)
    )
    assert balanced.min() > 0.85
    assert natural[1] < balanced[1]


def test_class_weight_moves_the_probabilities():
    rows, labels = two_clouds([100, 100], 0, 1)
    low, even, high = (
        WhitenedKernelClassifier(class_weight={1: factor})
        .fit(rows, labels)
        .predict_proba(two_clouds([200, 200], 1, 1)[0])[:, 1]
        .mean()
        for factor in (0.1, 1, 10)
    )
    assert low < 0.3 < 0.45 < even < 0.55 < 0.7 < high


@pytest.mark.parametrize("class_weight", ["balanced", None, {"brick": 3}], ids=str)
def test_a_sample_weight_is_as_many_repeats(class_weight):
    images, labels = IMAGES[::3], LABELS[::3]
    weights = np.arange(len(labels)) % 3
    model = TextureClassifier(QUICK, class_weight=class_weight)
    weighted = model.fit(images, labels, sample_weight=weights).predict_proba(IMAGES)
    repeated = model.fit(images.repeat(weights, 0), labels.repeat(weights)).predict_proba(IMAGES)
    assert_allclose(weighted, repeated, atol=1e-9)
    assert abs(weighted - model.fit(images, labels).predict_proba(IMAGES)).max() > 0.01


@pytest.mark.parametrize(
    ("class_weight", "sample_weight", "message"),
    [
        ("even", None, "class_weight must be 'balanced'"),
        ({"brick": -1}, None, r"class_weight\['brick'\]"),
        (dict.fromkeys(LABELS, 0), None, "class_weight must not be all zero"),
        ({"bricks": 2}, None, "class_weight names 'bricks', which is not among"),
        (None, [1, 2], r"sample_weight must have shape \(48,\)"),
        (None, -np.ones(48), "negative"),
        (None, np.zeros(48), "all zero"),
        (None, np.full(48, np.nan), "NaN"),
    ],
)
def test_bad_weights(class_weight, sample_weight, message):
    with pytest.raises(ValueError, match=message):
        TextureClassifier(QUICK, class_weight=class_weight).fit(IMAGES, LABELS, sample_weight)


def test_one_image_of_each_class_brings_no_warning_and_modest_confidence():
    rows, labels = make_blobs(1200, 20, centers=30, cluster_std=7, random_state=0)
    first = np.unique(labels, return_index=True)[1]
    model = WhitenedKernelClassifier().fit(rows[first], labels[first])
    assert model.predict_proba(rows).max(1).mean() < model.score(rows, labels) + 0.1
    with pytest.raises(ValueError, match="two different images of some class"):
        model.familiarity(rows)
    TextureClassifier(QUICK, augment=False).fit(IMAGES, np.arange(len(IMAGES)))


@pytest.mark.parametrize("count", [100, 600, 5000])
def test_familiarity_rejects_its_threshold_of_known_rows_however_many_trained(count):
    rows, labels = make_blobs(9000, 12, centers=7, cluster_std=2, random_state=0)
    known = labels < 5
    model = WhitenedKernelClassifier().fit(rows[known][:count], labels[known][:count])
    shares = model.familiarity(rows[known][-1400:])
    assert 0.02 < np.mean(shares < 0.05) < 0.08
    assert 0.4 < np.mean(shares < 0.5) < 0.6
    assert np.mean(model.familiarity(rows[~known][:500]) < 0.05) > 0.95


def test_other_materials_are_unfamiliar():
    images, labels = load_textures(n_per_class=40, size=64)
    model = TextureClassifier(QUICK).fit(images[:120:2], labels[:120:2])
    assert np.mean(model.familiarity(images[1:120:2]) < 0.01) <= 0.05
    assert model.familiarity([*images[120:], data.text(), data.coins()]).max() < 0.05
    assert np.mean(model.familiarity(images[120:]) < 0.01) > 0.9
