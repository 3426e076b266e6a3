"""SSLBP, CBFD and CA-LBFL: what they learn, and how they describe with it."""

from collections import Counter
from functools import cache, partial

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from reference import family as reference
from reference.codes import coded
from reference.regions import on_grid
from samples import assert_close, blob, layouts, name_of, page, texture
from sklbp import _core
from sklbp._io._arrays import Planes
from sklbp.learn import CALBFL, CBFD, SSLBP
from sklbp.learn._transformers.learnt import _hashing
from sklbp.learn._transformers.learnt._differences import sample_differences

STACK = np.array([texture((50, 56), seed) for seed in range(6)])
#: Parameters that make `fit` quick.
QUICK = {
    SSLBP: {"P": 12, "R": (1.5, 3), "n_patterns": 60},
    CBFD: {"n_samples": 1500, "n_words": 40},
    CALBFL: {"n_samples": 1500, "n_words": 40},
}
each_kind = pytest.mark.parametrize("kind", QUICK, ids=name_of)
each_objective = pytest.mark.parametrize("kind", [CBFD, CALBFL], ids=name_of)


def quick(kind, **params):
    return kind(**QUICK[kind] | params)


@cache
def with_defaults(kind):
    return kind().fit(STACK)


def definition(model):
    if isinstance(model, SSLBP):
        params = {name: value for name, value in model.params_.items() if name != "n_patterns"}
        return partial(reference.scale_selective_lbp, patterns=model.patterns_, **params)
    learnt = {"projections": model.projections_, "words": model.words_}
    return partial(reference.binary_code_words, R=model.R, **learnt)


@pytest.mark.parametrize(("kind", "length"), [(SSLBP, 2400), (CBFD, 500), (CALBFL, 500)])
def test_the_defaults_agree_with_the_reference_on_other_images(kind, length):
    model = with_defaults(kind)
    assert len(set(model.get_feature_names_out())) == length
    for image, tolerance in (texture(seed=7), 1e-3), (page(), 1e-2):
        assert_close(model.transform([image])[0] ** 2, definition(model)(image) ** 2, tolerance)


@pytest.mark.parametrize(
    "model",
    [
        quick(SSLBP),
        SSLBP(P=(5, 8), R=1, n_scales=2, sigma=2, kernel_size=3, n_patterns=16),
        quick(CBFD, R=1, n_bits=8),
        quick(CALBFL, R=2, n_bits=24),
    ],
    ids=repr,
)
def test_agrees_with_the_reference_across_tiles_and_cells(model):
    image, mask = texture((280, 260), 1), blob((280, 260))
    model = clone(model).set_params(grid=(1, 2)).fit(STACK)
    expected = on_grid(definition(model), image, (1, 2), mask=mask).ravel()
    assert_close(model.transform([(image, mask)])[0] ** 2, expected**2)


def test_sslbp_keeps_the_codes_with_the_largest_sums():
    items = [(texture((280, 260)), blob((280, 260))), *((image, None) for image in STACK)]
    sums = [Counter() for _ in range(4)]
    for image, mask in items:
        channels = reference.scale_selective_shares(image, 12, (1.5, 3), mask=mask)
        for total, shares in zip(sums, channels, strict=True):
            total.update(shares)
    model = quick(SSLBP).fit([items[0], *STACK])
    for total, codes in zip(sums, model.patterns_.tolist(), strict=True):
        largest = [share for _, share in total.most_common(60)]
        assert_allclose([total[code] for code in codes], largest, atol=1e-3)


def test_sslbp_by_hand():
    # The coded pixels are 9, 1, 9 and 4, whose mean is 5.75. Their signs are all 0, 1, 0 and 1 but
    # for the south of the last. The mean of |d| is 73 / 16, which all four of a 9 reach, the east
    # and west of the 1, and the west of the 4.
    image = np.array([[0, 4, 4, 4, 4, 0], [4, 9, 1, 9, 4, 4], [0, 4, 4, 4, 3, 0]])
    model = SSLBP(P=4, R=1, n_scales=1, n_patterns=2).fit([image])
    names = ["S_0_1", "S_7_0", "M_15_1", "M_1_0"]
    assert list(model.get_feature_names_out()) == [f"sslbp_P4_R1_{name}" for name in names]
    assert_allclose(model.transform([image]) ** 2, [[0.5, 0.25, 0.5, 0.25]])


@each_objective
def test_describing_by_hand(kind):
    # The bits say if the east, and if the west, is above the centre: 10, 00, 11 and 00 in turn.
    model = kind(R=1, n_bits=2, n_words=3).fit(STACK[:1])
    model.projections_, model.words_ = np.eye(8)[[4, 3]], np.array([[0.1, 0], [0, 1], [1, 0.6]])
    image = np.tile([0, 1, 5, 2, 3, 3], (3, 1))
    assert_allclose(model.transform([image]) ** 2, [[0.5, 0, 0.5]])


def test_sslbp_ignores_quarter_turns():
    image = texture((150, 170), 4)
    first, *turned = with_defaults(SSLBP).transform([np.rot90(image, k) for k in range(4)]) ** 2
    for row in turned:
        assert_close(row, first)


def test_a_cell_may_have_none_of_the_kept_codes():
    model = quick(SSLBP, n_patterns=1, grid=2).fit([np.zeros((30, 30))])
    assert not model.transform([np.add.outer(np.arange(60), np.arange(60))])[0, :4].any()


@each_objective
@pytest.mark.parametrize("seed", range(3))
def test_the_objective_falls_and_the_projections_stay_orthonormal(kind, seed):
    model = quick(kind, random_state=seed).fit(STACK)
    assert (np.diff(model.objective_) <= 0).all()
    assert model.objective_[-1] < model.objective_[0]
    W = model.projections_
    assert_allclose(W @ W.T, np.eye(len(W)), atol=1e-9)


def published_objective(kind, X, W, lambdas):
    """Return the papers' sums over N, with the projections in place of bits where those are."""
    N, B, XW = len(X), (X @ W > 0) - 0.5, X @ W
    error, balance = np.sum((B - XW) ** 2) - B.size / 4, np.sum(XW.sum(0) ** 2)
    if kind is CBFD:
        return (error + lambdas[0] * balance - lambdas[1] * np.sum((XW - XW.mean(0)) ** 2)) / N
    MW, shifts = np.tile(XW.mean(0), (N, 1)), np.diff(XW).T @ np.diff(XW) / N
    terms = error, balance - XW.sum(), np.sum(MW**2 - XW**2 - 2 * XW * MW)
    return np.dot(lambdas, terms) / N + np.sum(shifts**2) - 2 * np.trace(shifts)


@each_objective
def test_the_objective_and_its_gradient_are_the_published_ones(kind):
    rng = np.random.default_rng(0)
    X, (W, step) = rng.normal(0.3, size=(50, 8)), rng.normal(size=(2, 8, 3))
    lambdas = [2, 3, 5][: len(kind().lambdas)]
    objective = kind()._objective(X, 3, lambdas)
    value, gradient = objective.at(W, X.T @ X / 50, X.T @ ((X @ W > 0) - 0.5) / 50)
    before, at, after = (
        published_objective(kind, X, W + h * step, lambdas) for h in (-1e-6, 0, 1e-6)
    )
    assert value == pytest.approx(at)
    assert np.sum(gradient * step) == pytest.approx((after - before) / 2e-6, rel=1e-5)


def test_learning_by_hand():
    # With only the error of quantising, the best axis for the rows (1, 0) and (-1, 0) is 60
    # degrees from them: they project on 1/2 and -1/2, and the objective is 1/4 - 2/4.
    rows = np.array([[1, 0.01], [1, -0.01], [-1, 0.01], [-1, -0.01]])
    objective = CBFD()._objective(rows, 1, [0, 0])
    start = np.array([[0.8], [0.6]])
    W = _hashing._descend(start, objective, rows.T @ rows / 4, np.array([[0.5], [0]]))
    assert_allclose(W[:, 0], [0.5, 0.75**0.5], atol=1e-3)


def test_the_sample_is_bounded_and_lies_in_the_regions():
    image, mask = texture(), blob()
    planes = [Planes(np.where(mask, image, np.nan), mask)] * 7
    sample = partial(sample_differences, radius=2, rng=np.random.default_rng(0))
    assert sample(planes, 7, size=100).shape == (100, 24)
    assert sample(planes, 7, size=3).shape == (3, 24)
    every = reference.window_differences(image.astype(float), 2)[coded(mask, 2)]
    rows = sample(planes[:1], 1, size=10**5)
    assert_allclose(np.sort(rows, 0) / rows.max(), np.sort(every, 0) / every.max(), atol=1e-12)


@each_objective
def test_the_seed_decides_what_is_learnt(kind):
    first, again, other = (quick(kind, random_state=seed).fit(STACK) for seed in (1, 1, 2))
    assert_array_equal(first.words_, again.words_)
    assert not np.array_equal(first.words_, other.words_)


@each_kind
def test_the_form_of_the_images_and_the_threads_change_nothing(kind):
    expected = quick(kind, n_jobs=1).fit_transform(STACK)
    for X in list(STACK), iter(STACK), da.from_array(STACK, (4, 30, 30)), STACK + np.int64(2**62):
        assert_array_equal(quick(kind, n_jobs=3).fit_transform(X), expected)
    for image in layouts(STACK[0]).values():
        assert_array_equal(quick(kind).fit_transform([image, *STACK[1:]]), expected)


@each_kind
def test_every_vector_level_gives_the_same(kind):
    model, levels = with_defaults(kind), _core.simd_levels()
    expected = model.transform(STACK)
    try:
        for level in levels[1:]:
            _core.use_simd_level(level)
            assert_array_equal(model.transform(STACK), expected)
    finally:
        _core.use_simd_level(levels[0])


@each_kind
def test_gain_offset_and_wild_values_hardly_change_the_features(kind):
    model, image = quick(kind).fit(STACK * 1.5), texture((200, 200))
    hot = image.astype(np.uint16)
    hot[10::20, 77] = 65535
    expected, *others, spoilt = model.transform([image, image * 1e-60, image + 1e6, hot]) ** 2
    for row in others:
        assert_close(row, expected)
    assert_close(spoilt, expected, 0.02)


def test_wild_values_do_not_decide_the_sample():
    image = texture() / 255
    spoilt = np.where(np.arange(image.size).reshape(image.shape) % 997, image, np.finfo(float).min)
    clean, wild = (
        sample_differences([Planes(each, None)], 1, 3, 2000, np.random.default_rng(0))
        for each in (image, spoilt)
    )
    assert_close(wild, clean, 0.02)


@each_kind
def test_nothing_outside_the_masks_is_learnt(kind):
    mask = np.pad(np.ones((40, 40), bool), [(3, 7), (9, 7)])
    masked = [(np.where(mask, image, np.nan), mask) for image in STACK]
    assert_array_equal(
        quick(kind).fit_transform(masked), quick(kind).fit_transform(STACK[:, 3:43, 9:49] * 1.0)
    )


@each_kind
def test_channels_share_what_is_learnt(kind):
    colour = STACK.reshape(2, 3, 50, 56)
    rows = quick(kind, color="channels", channel_axis=0).fit_transform(colour)
    assert_array_equal(rows.reshape(6, -1), quick(kind).fit_transform(STACK))


@each_kind
def test_flat_images_can_be_learnt_from(kind):
    assert np.isfinite(quick(kind).fit([np.ones((20, 20))]).transform(STACK)).all()


@each_kind
@pytest.mark.parametrize("bad", [np.zeros((5, 50)), np.full((50, 50), np.nan)])
def test_a_bad_item_is_named_or_passed_over(kind, bad):
    with pytest.raises(ValueError, match="item 1"):
        quick(kind).fit([STACK[0], bad])
    model = quick(kind, on_error="nan")
    with pytest.warns(UserWarning, match="item 0"), pytest.raises(ValueError, match="nothing"):
        model.fit([bad])
    with pytest.raises(NotFittedError):
        model.transform(STACK)
    with pytest.warns(UserWarning, match="item 1"):
        rows = model.fit_transform([STACK[0], bad, STACK[1]])
    assert np.isnan(rows).any(1).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SSLBP(P=25), "P must be at most 24"),
        (SSLBP(P=8), "n_patterns must be .* to 72"),
        (CBFD(R=1), "n_bits must be .* to 8"),
        (CBFD(n_words=0), "n_words"),
        (CALBFL(lambdas=(1, 2)), "lambdas must be 3 numbers"),
        (CALBFL(lambdas=(1, 2, np.nan)), "lambdas must be a number"),
        (CALBFL(n_samples=10**7), "n_samples"),
    ],
    ids=repr,
)
def test_bad_parameters(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(STACK)
