from tempfile import SpooledTemporaryFile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from samples import texture
from sklbp.feature import feature_names, local_cooccurrence_lbp
from sklbp.learn import DominantPatterns, LCoLBP

STACK = np.array([texture((50, 50), seed) for seed in range(9)])
FEATURES = local_cooccurrence_lbp(STACK, channel_axis=0)


def test_the_largest_bins_are_kept_in_descending_order_and_equal_ones_by_index():
    model, sums = LCoLBP(scale=False).fit(STACK), FEATURES.sum(0)
    expected = sorted(range(1100), key=lambda bin: (-sums[bin], bin))[:440]
    assert model.pattern_labels_.tolist() == expected
    assert_array_equal(model.transform(STACK), FEATURES[:, expected])
    assert_array_equal(
        model.get_feature_names_out(), np.array(feature_names(local_cooccurrence_lbp))[expected]
    )


def test_scaled_features_are_roots_over_their_spread():
    model = LCoLBP(keep=1).fit(STACK[:2])
    roots = np.sqrt(FEATURES[:, model.pattern_labels_])
    spread = roots[:2].std(0)
    assert (spread == 0).any()
    assert_allclose(model.transform(STACK), roots / np.where(spread > 0, spread, 1), 1e-6)


def test_identical_images_are_not_scaled_up():
    assert LCoLBP().fit_transform([STACK[0]] * 7).max() < 2


def test_every_cell_keeps_the_same_bins():
    cells = local_cooccurrence_lbp(STACK, grid=(2, 2), channel_axis=0)
    model = LCoLBP(grid=(2, 2), scale=False)
    rows = model.fit_transform(STACK)
    assert rows.shape == (9, 1760)
    assert_array_equal(rows, cells[..., model.pattern_labels_].reshape(9, -1))
    assert_array_equal(DominantPatterns(n_blocks=4).fit_transform(cells.reshape(9, -1)), rows)


@pytest.mark.parametrize(("kind", "X"), [(LCoLBP, STACK), (DominantPatterns, FEATURES)])
def test_partial_fit_and_fit_transform_learn_what_fit_does(kind, X):
    whole, batched = kind().fit(X), kind()
    for batch in np.split(X, [1, 5]):
        batched.partial_fit(batch)
    assert_array_equal(batched.pattern_labels_, whole.pattern_labels_)
    assert_array_equal(batched.transform(X), whole.transform(X))
    assert_array_equal(batched.fit_transform(X[:4]), kind().fit(X[:4]).transform(X[:4]))


def test_fit_transform_spills_to_disk(monkeypatch):
    expected, spills, rollover = LCoLBP().fit_transform(STACK), [], SpooledTemporaryFile.rollover
    monkeypatch.setattr("sklbp._io._reader.BATCH_BYTES", 12_000)
    monkeypatch.setattr(
        SpooledTemporaryFile, "rollover", lambda file: spills.append(rollover(file))
    )
    assert_array_equal(LCoLBP().fit_transform(STACK), expected)
    assert spills


def test_a_failed_or_mismatched_fit_loses_nothing():
    model = LCoLBP().fit(STACK)
    expected = model.transform(STACK)
    with pytest.raises(ValueError, match="item 1"):
        model.partial_fit([STACK[0], STACK[0, :3]])
    with pytest.raises(ValueError, match="parameters have changed"):
        model.set_params(sigma=2).partial_fit(STACK)
    assert_array_equal(model.transform(STACK), expected)


@pytest.mark.parametrize("keep", [0, 1.01, -1, np.nan])
def test_bad_keep(keep):
    for model, X in (LCoLBP(keep=keep), STACK), (DominantPatterns(keep=keep), FEATURES):
        with pytest.raises(ValueError, match=f"keep must be .*got {keep}"):
            model.fit(X)


def test_transform_needs_fit():
    with pytest.raises(NotFittedError):
        LCoLBP().transform(STACK)
