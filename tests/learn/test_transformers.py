"""What all transformers of images share."""

from functools import partial

import dask.array as da
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data
from sklearn.base import clone
from sklearn.pipeline import make_union
from sklearn.preprocessing import FunctionTransformer

from samples import DESCRIPTORS, assert_close, blob, name_of, noise, texture
from sklbp import feature
from sklbp._io import _items, _reader
from sklbp.learn import DescriptorTransformer, LBPHistogram, LCoLBP, SortedLBP

STACK = np.array([texture((40, 44), seed) for seed in range(6)])
RGB = data.chelsea()[100:160, 150:220]
KINDS = [LBPHistogram, SortedLBP, LCoLBP, partial(DescriptorTransformer, feature.completed_lbp)]
each_kind = pytest.mark.parametrize("kind", KINDS, ids=name_of)


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(_reader, "BATCH_BYTES", 8000)


def saved(folder, images, name="image"):
    paths = [folder / f"{name}{index}.png" for index in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    return paths


@pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)
def test_any_descriptor_gives_its_own_features_and_names(descriptor):
    images = [texture((60, 70)), texture((81, 50), 1)]
    table = (
        DescriptorTransformer(descriptor, grid=(1, 2))
        .set_output(transform="pandas")
        .fit_transform(images)
    )
    assert list(table) == feature.feature_names(descriptor, grid=(1, 2))
    assert_array_equal(table, [descriptor(image, grid=(1, 2)).ravel() for image in images])


@pytest.mark.parametrize("method", ["fit", "fit_transform"])
def test_a_refit_forgets_the_earlier_descriptors_defaults(method):
    transformer = DescriptorTransformer(feature.lbp_histogram).fit(STACK)
    getattr(transformer.set_params(descriptor=feature.sorted_lbp), method)(STACK)
    assert_array_equal(transformer.transform(STACK), feature.sorted_lbp(STACK, channel_axis=0))


def test_parameters_reach_the_function():
    params = {"P": 6, "R": (1, 2), "method": "ror", "normalize": False}
    assert_array_equal(
        LBPHistogram(**params).transform(STACK),
        feature.lbp_histogram(STACK, channel_axis=0, **params),
    )
    params = {"R": 2, "ties": "ge", "magnitude": False, "distance": 2}
    assert_array_equal(
        SortedLBP(**params).transform(STACK), feature.sorted_lbp(STACK, channel_axis=0, **params)
    )


@each_kind
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_every_form_of_x_gives_the_same_rows(kind, n_jobs, tmp_path):
    expected, paths = kind().fit_transform(STACK), saved(tmp_path, STACK)
    names = list(map(str, paths))
    for X in (
        list(STACK),
        tuple(STACK),
        iter(STACK),
        STACK.tolist(),
        STACK[..., None],
        np.stack([STACK] * 3, -1),
        [Image.fromarray(image) for image in STACK],
        paths,
        np.array(names),
        pd.Series(names, index=range(9, 3, -1)),
        pd.DataFrame({"path": names}),
        [*names[:2], *STACK[2:5], names[5]],
    ):
        assert_array_equal(kind(n_jobs=n_jobs).fit_transform(X), expected)


@each_kind
def test_each_item_has_its_own_mask(kind, tmp_path):
    boxes = [np.s_[k : 30 + k, 2 * k :] for k in range(6)]
    masks = np.zeros(STACK.shape, bool)
    for mask, box in zip(masks, boxes, strict=True):
        mask[box] = True
    expected = kind(grid=(2, 1)).fit_transform(
        [image[box] for image, box in zip(STACK, boxes, strict=True)]
    )
    files = (
        saved(tmp_path, STACK),
        saved(tmp_path, np.stack([masks * np.uint8(255)] * 3, -1), "mask"),
    )
    masked = np.ma.array(STACK, mask=~masks)
    for X in zip(STACK, masks, strict=True), zip(*files, strict=True), masked, list(masked):
        assert_array_equal(kind(grid=(2, 1)).fit_transform(X), expected)


def test_gray_is_pillows_however_the_colours_are_stored():
    expected = feature.sorted_lbp(np.asarray(Image.fromarray(RGB).convert("L")))
    forms = [
        RGB,
        RGB / 255,
        RGB / np.float32(255),
        RGB * 1.0,
        RGB.astype(int),
        RGB * np.uint16(257),
    ]
    assert_array_equal(SortedLBP().transform(forms), [expected] * 6)


@pytest.mark.parametrize("dtype", ["u2", "i4", "i8", "f4", "f8"])
def test_gray_keeps_the_depth_of_deeper_colours(dtype):
    deep = (RGB.astype(int) * 200 + noise(RGB.shape, levels=200)).astype(dtype)
    luma = deep @ np.array([19595, 38470, 7471]) / 2**16
    expected = feature.lbp_histogram(np.floor(luma + 0.5))
    assert_close(LBPHistogram().transform([deep])[0], expected)
    assert_close(LBPHistogram().transform([deep / 4])[0], feature.lbp_histogram(luma))


def test_nothing_outside_a_mask_changes_the_gray():
    mask = blob(RGB.shape[:2])
    spoilt = np.where(mask[..., None], RGB / 255, np.nan)
    assert_array_equal(*LBPHistogram().transform([(RGB, mask), (spoilt, mask)]))


@each_kind
def test_channels_are_concatenated_and_named(kind):
    model = kind(color="channels", dtype=np.float32).fit(noise((3, 30, 30, 4)))
    rows, names = model.transform(noise((2, 35, 30, 4))), model.get_feature_names_out()
    assert (rows.shape, rows.dtype) == ((2, len(names)), np.float32)
    assert names[-1].startswith("ch3_")
    with pytest.raises(ValueError, match="item 1: it has 3 channels where 4 are expected"):
        model.transform([noise((30, 30, 4)), RGB])


def test_channels_are_in_the_functions_order():
    assert_array_equal(
        SortedLBP(color="channels").transform([RGB])[0],
        feature.sorted_lbp(RGB, channel_axis=-1).ravel(),
    )


@each_kind
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (STACK[0], r"got shape \(40, 44\); pass \[image\]"),
        (RGB, r"got shape \(60, 70, 3\); pass \[image\]"),
        (STACK.reshape(6, -1), "flattened"),
        (STACK[0].tolist(), r"item 0: .*pass \[image\]"),
        (list(RGB), r"item 0: .*pass \[image\]"),
        ((STACK[0], STACK[0] > 0), r"pass \[\(image, mask\)\]"),
        ([["a.png", "mask.png"]], "item 0: .*must be a tuple"),
        ("brick.png", r"pass \[path\]"),
        ([], "empty"),
        (None, "X must be"),
        ([STACK[0], noise((30, 30, 2))], "item 1: .*2 channels.*color='channels'"),
        ([STACK[0], noise((30, 30, 4))], "item 1: .*4 channels.*color='channels'"),
        ([STACK[0], STACK[0, :2]], "item 1: .*too small"),
        ([STACK[0], STACK[0] * 1j], "item 1: .*complex"),
        ([STACK[0], (STACK[0], np.ones((3, 3)))], "item 1: mask must have"),
        (np.where(np.arange(6)[:, None, None] == 4, np.nan, STACK), "item 4: .*NaN"),
    ],
)
def test_bad_items(kind, X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kind().fit_transform(X)


@each_kind
def test_an_empty_cell_is_an_error(kind):
    with pytest.raises(ValueError, match=r"item 0: a cell of grid \(1, 43\) is too small.*\dx\d"):
        kind(grid=(1, 43)).fit_transform(STACK)


@each_kind
@pytest.mark.parametrize(
    "params",
    [
        {"color": "rgb"},
        {"on_error": "skip"},
        {"dtype": int},
        {"n_jobs": 0},
        {"loader": "pil"},
        {"grid": (0, 1)},
    ],
)
def test_bad_parameters(kind, params):
    with pytest.raises((TypeError, ValueError), match=next(iter(params))):
        kind(**params).fit(STACK)


@each_kind
@pytest.mark.parametrize("color", ["gray", "channels"])
def test_bad_items_can_be_rows_of_nan(kind, color, tmp_path):
    X = [tmp_path / "missing.png", *STACK[:3], STACK[3, :2], *STACK[3:]]
    with pytest.warns(UserWarning, match="features are NaN") as caught:
        rows = kind(on_error="nan", color=color).fit_transform(X)
    assert len(caught) == 2
    assert "missing.png" in str(caught[0].message)
    assert np.isnan(rows[[0, 4]]).all()
    assert_array_equal(np.delete(rows, [0, 4], 0), kind().fit_transform(STACK))


@each_kind
def test_a_pandas_index_is_kept(kind, tmp_path):
    paths = pd.Series(saved(tmp_path, STACK), index=list("uvwxyz"))
    model = kind().set_output(transform="pandas")
    assert (
        list(model.fit_transform(paths).index)
        == list(model.transform(paths).index)
        == list("uvwxyz")
    )


@each_kind
def test_a_table_joins_those_of_other_transformers(kind, tmp_path):
    paths, other = (
        list(map(str, saved(tmp_path, STACK))),
        FunctionTransformer(lambda X: np.ones((6, 1))),
    )
    other.feature_names_out = lambda *_: ["one"]
    table = make_union(kind(), other).set_output(transform="pandas").fit_transform(paths)
    assert_array_equal(table, np.c_[kind().fit_transform(STACK), np.ones(6)])


@pytest.mark.parametrize("fixed", [{"grid": 2}, {"mask": STACK[0]}])
def test_a_partial_cannot_hide_region_arguments(fixed):
    with pytest.raises(ValueError, match="own parameters"):
        DescriptorTransformer(partial(feature.lbp_histogram, **fixed)).fit(STACK)


def test_colour_is_converted_alike_in_every_tile():
    image = data.chelsea()
    assert_array_equal(*SortedLBP().transform([image / 255, Image.fromarray(image).convert("L")]))


def test_the_progress_bar_shows_only_when_asked(capsys):
    LCoLBP().fit(STACK)
    assert capsys.readouterr().err == ""
    LCoLBP(verbose=True).fit(STACK / 255)
    assert "6/6" in capsys.readouterr().err


@each_kind
@pytest.mark.usefixtures("cluster")
def test_a_dask_stack_gives_lazy_rows(kind):
    for stack, params in (STACK, {}), (np.stack([STACK, STACK[::-1]], -1), {"color": "channels"}):
        rows = kind(**params).fit_transform(da.from_array(stack, (4, 25, *stack.shape[2:])))
        assert isinstance(rows, da.Array)
        assert_allclose(rows.compute(), kind(**params).fit_transform(stack), 1e-8)


@pytest.mark.usefixtures("cluster")
def test_a_collection_through_joblibs_dask_back_end(tmp_path):
    paths, model = saved(tmp_path, STACK), SortedLBP(n_jobs=1)
    with joblib.parallel_config("dask"):
        parts = joblib.Parallel(2)(
            joblib.delayed(model.transform)(part) for part in np.array_split(paths, 3)
        )
    assert_array_equal(np.vstack(parts), clone(model).transform(STACK))


@each_kind
@pytest.mark.parametrize("color", ["gray", "channels"])
@pytest.mark.parametrize("axis", [0, 1, 2, -3])
def test_channels_may_lie_on_any_axis(kind, color, axis, tmp_path):
    images = np.stack([RGB, RGB[::-1]])
    moved = np.moveaxis(images, 3, axis % 3 + 1)
    expected = kind(color=color).fit_transform(images)
    planes = [_items.read(image) for image in images]
    for X in moved, list(moved), da.from_array(moved), saved(tmp_path, images), planes:
        assert_allclose(kind(color=color, channel_axis=axis).fit_transform(X), expected, 1e-8)


@pytest.mark.parametrize("shape", [(12, 14), (12, 14, 3), (3, 14, 3)])
def test_small_arrays_of_one_shape_give_what_each_gives_alone(shape):
    images = list(noise((40, *shape)))
    alone = [LBPHistogram().transform([(image, np.ones(shape[:2], bool))])[0] for image in images]
    assert_array_equal(LBPHistogram().transform(images), alone)
