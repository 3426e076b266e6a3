"""A fitted transformer describes windows and labelled regions."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data, transform
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from samples import blob, texture
from sklbp.feature import describe_regions, describe_windows, local_cooccurrence_lbp
from sklbp.learn import CBFD, SSLBP, LCoLBP

STACK = np.array([texture((60, 70), seed) for seed in range(6)])
RGB = data.chelsea()[100:160, 150:220]
LABELS = 1 + (np.arange(70) > 33) + np.zeros((60, 1), int)
LEARNERS = [LCoLBP(), SSLBP(P=8, R=(1, 2), n_patterns=10), CBFD(n_words=10, n_samples=500)]


@pytest.fixture(scope="module")
def model():
    return LCoLBP().fit(STACK)


def test_windows_hold_the_kept_and_scaled_bins(model, tmp_path):
    params = {"window": 21, "step": 9, "mask": blob((60, 70))}
    all_bins = describe_windows(STACK[0], local_cooccurrence_lbp, **params)
    expected = np.sqrt(all_bins[..., model.pattern_labels_]) / model.scale_
    out = np.memmap(tmp_path / "out", np.float32, "w+", shape=expected.shape)
    assert describe_windows(STACK[0], model, out=out, **params) is out
    assert_allclose(out, expected, 1e-5)
    assert_allclose(describe_windows(da.from_array(STACK[0], 32), model, **params), expected, 1e-4)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("color", ["gray", "channels"])
@pytest.mark.parametrize("image", [RGB, transform.resize(RGB[1:], (60, 70))], ids=["u1", "f8"])
def test_regions_and_a_whole_window_give_what_transform_does(learner, color, image):
    model = clone(learner).set_params(color=color).fit([RGB, RGB[::-1, 10:]])
    table, names = describe_regions(LABELS, image, model), list(model.get_feature_names_out())
    assert list(table) == ["label", "n_coded", *names]
    expected = model.transform([(image, label == LABELS) for label in (1, 2)])
    assert_allclose(np.transpose([table[name] for name in names]), expected, 1e-9)
    whole = describe_windows(image, model, window=99, step=99, channel_axis=-1)
    assert_allclose(whole[0], model.transform([image]), 1e-5)


def test_regions_with_context(model):
    table = describe_regions(LABELS, STACK[0], model, context=True)
    plain = describe_regions(LABELS, STACK[0], local_cooccurrence_lbp, context=True)
    for name, scale in zip(model.get_feature_names_out(), model.scale_, strict=True):
        assert_allclose(table[name], np.sqrt(plain[name]) / scale)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda each: type(each).__name__)
def test_a_new_grid_applies_without_a_refit(learner):
    model = clone(learner).fit(STACK)
    whole = model.transform(STACK)
    cells = model.set_params(grid=(1, 2)).transform(STACK)
    assert cells.shape == (6, len(model.get_feature_names_out())) == (6, 2 * whole.shape[1])
    assert np.corrcoef(np.add(*np.hsplit(cells, 2)).ravel(), whole.ravel())[0, 1] > 0.98
    assert_array_equal(model.set_params(grid=None).transform(STACK), whole)


def test_another_grid_is_scaled_by_all_the_fitted_cells():
    model = LCoLBP(grid=(2, 1)).fit(STACK).set_params(grid=None)
    cells, whole = (
        np.sqrt(local_cooccurrence_lbp(STACK, grid=grid, channel_axis=0))[
            ..., model.pattern_labels_
        ]
        for grid in ((2, 1), None)
    )
    assert_allclose(model.transform(STACK), whole / cells.std(axis=(0, 1)), 1e-6)


def test_bad_arguments(model):
    with pytest.raises(NotFittedError):
        describe_windows(STACK[0], LCoLBP(), window=9)
    with pytest.raises(TypeError, match="its own parameters, got 'R'"):
        describe_regions(LABELS, STACK[0], model, R=1)
    with pytest.raises(ValueError, match="convert it first, or load it"):
        describe_windows(da.from_array(RGB), model, window=9)
