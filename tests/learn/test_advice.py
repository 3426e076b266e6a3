"""Following the advice in an error message gives the right result."""

import re

import dask.array as da
import numpy as np
import pytest
import tifffile
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.exceptions import NotFittedError

from samples import blob, noise, texture
from sklbp.datasets import load_folder
from sklbp.feature import lbp_histogram
from sklbp.learn import DescriptorTransformer, LBPHistogram, LCoLBP, SurfaceLBP, TextureClassifier

STACK = np.stack([texture((32, 36), seed) for seed in range(6)])
GREY, MASK = STACK[0], blob((32, 36))
RGB = np.dstack(STACK[:3])
ROWS = lbp_histogram(STACK, channel_axis=0)
LUMA = lbp_histogram(np.asarray(Image.fromarray(RGB).convert("L")))
MASKED = lbp_histogram(GREY, mask=MASK)
CHANNELS = {"color": "channels"}
FIRST = {"channel_axis": 0}

#: The advice; the X and parameters that get it; those that follow it; and the rows that they give.
CASES = [
    ("pass [image]", GREY, {}, [GREY], {}, ROWS[:1]),
    ("pass [image]", RGB, {}, [RGB], {}, [LUMA]),
    ("pass [image]", list(RGB), {}, [RGB], {}, [LUMA]),
    ("pass [image]", Image.fromarray(RGB), {}, [Image.fromarray(RGB)], {}, [LUMA]),
    ("pass [image]", STACK[:3], FIRST, [STACK[:3]], FIRST, [LUMA]),
    ("list(X) for grey", STACK[:3], FIRST, list(STACK[:3]), FIRST, ROWS[:3]),
    ("reshape flattened images to (N, H, W)", STACK.reshape(6, -1), {}, STACK, {}, ROWS),
    *[
        ("pass [(image, mask)]", (GREY, mask), {}, [(GREY, mask)], {}, [MASKED])
        for mask in (
            MASK,
            MASK.astype("u1"),
            MASK * np.uint8(255),
            MASK * 1.0,
            Image.fromarray(MASK),
        )
    ],
    ("a list if they are two", (GREY, MASK), {}, [GREY, MASK], {}, [ROWS[0], lbp_histogram(MASK)]),
    ("must be a tuple", [[GREY, MASK]], {}, [(GREY, MASK)], {}, [MASKED]),
    ("pass channel_axis=0", STACK[None, :3], {}, STACK[None, :3], FIRST, [LUMA]),
    ("pass channel_axis=0", STACK[None, :3], {"channel_axis": 1}, STACK[None, :3], FIRST, [LUMA]),
    (
        "pass channel_axis=0",
        [STACK[:3]],
        CHANNELS,
        [STACK[:3]],
        FIRST | CHANNELS,
        [ROWS[:3].ravel()],
    ),
    ("also needs color='channels'", [STACK], {}, [STACK], FIRST | CHANNELS, [ROWS.ravel()]),
    (
        "if they are last, channel_axis=2",
        [STACK],
        CHANNELS,
        [STACK],
        {"channel_axis": 2} | CHANNELS,
        [lbp_histogram(STACK, channel_axis=2).ravel()],
    ),
    ("slices as separate items", [STACK], {}, list(STACK), {}, ROWS),
    ("slices as separate items", [STACK], {"channel_axis": None}, list(STACK), {}, ROWS),
    ("slices as separate items", [RGB[None]], {}, list(RGB[None]), {}, [LUMA]),
    ("slices as separate items", RGB[None, None], {}, list(RGB[None]), {}, [LUMA]),
    ("pass color='channels'", [np.dstack(STACK)], {}, [np.dstack(STACK)], CHANNELS, [ROWS.ravel()]),
    ("if the last is alpha, leave it out", [np.dstack(STACK[:4])], {}, [RGB], {}, [LUMA]),
    ("color='gray' takes grey and RGB", [GREY, RGB], CHANNELS, [GREY, RGB], {}, [ROWS[0], LUMA]),
    (
        "use fewer cells",
        [GREY],
        {"grid": (1, 36)},
        [GREY],
        {"grid": (1, 2)},
        [lbp_histogram(GREY, grid=(1, 2)).ravel()],
    ),
]


def refused(advice):
    return pytest.raises((TypeError, ValueError), match=re.escape(advice))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_advice_on_arrays(case):
    advice, X, params, mended, mended_params, expected = case
    with refused(advice):
        LBPHistogram(**params).fit_transform(X)
    assert_array_equal(LBPHistogram(**mended_params).fit_transform(mended), expected)


def test_a_batch_from_pytorch_with_its_masks():
    batch, masks = noise((5, 3, 32, 36)), np.broadcast_to(MASK, (5, 1, 32, 36))
    rows = LBPHistogram(**FIRST, **CHANNELS).fit_transform(zip(batch, masks, strict=True))
    assert_array_equal(rows, [lbp_histogram(each, mask=MASK, **FIRST).ravel() for each in batch])


def test_small_patches_of_many_bands_need_no_advice():
    assert LBPHistogram(**CHANNELS).fit_transform(noise((2, 9, 9, 200))).shape == (2, 2000)


def test_bands_for_the_classifier():
    X = [noise((32, 36, 5), seed, levels) for seed in range(3) for levels in (2, 200)]
    with refused("for TextureClassifier, features=SurfaceLBP(color='channels')"):
        TextureClassifier().fit(X, [0, 1] * 3)
    model = TextureClassifier(features=SurfaceLBP(color="channels")).fit(X[:4], [0, 1] * 2)
    assert model.predict(X[4:]).tolist() == [0, 1]


def test_a_path_or_a_folder_for_x(tmp_path):
    (path := tmp_path / "gravel" / "a.png").parent.mkdir()
    Image.fromarray(GREY).save(path)
    for X, advice, mended in [
        (path, "pass [path]", [path]),
        (tmp_path, "with load_folder", load_folder(tmp_path)[0]),
    ]:
        with refused(advice):
            LBPHistogram().transform(X)
        assert_array_equal(LBPHistogram().transform(mended), ROWS[:1])


def test_a_format_that_needs_a_loader(tmp_path):
    np.savetxt(path := tmp_path / "a.dat", GREY)
    with refused("pass a loader that returns its pixels"):
        LBPHistogram().transform([path])
    assert_array_equal(LBPHistogram(loader=np.loadtxt).transform([path]), ROWS[:1])


def test_a_loader_that_returns_none():
    with pytest.raises(ValueError, match=r"item 0 \('a.png'\): .*the loader returned None$"):
        LBPHistogram(loader=lambda path: None).transform(["a.png"])


@pytest.mark.parametrize(("name", "save"), [("a.tif", tifffile.imwrite), ("a.npy", np.save)])
def test_a_file_that_does_not_name_its_axes(name, save, tmp_path):
    save(tmp_path / name, STACK)
    with refused("pass channel_axis=0"):
        LBPHistogram(**CHANNELS).transform([tmp_path / name])
    assert_array_equal(
        LBPHistogram(**FIRST, **CHANNELS).transform([tmp_path / name]), [ROWS.ravel()]
    )


@pytest.mark.parametrize("kind", [LBPHistogram, LCoLBP])
@pytest.mark.parametrize("params", [{}, CHANNELS])
def test_a_filtered_dask_stack(kind, params):
    keep = np.array([0, 0, 1, 1, 0, 0, 1, 0, 0, 0], bool)
    stack = np.resize(STACK, (10, 32, 36))
    X = da.from_array(stack, (2, 20, 36))[da.from_array(keep, 2)]
    with refused("pass X.compute_chunk_sizes()"):
        kind(**params).fit_transform(X)
    assert 0 in X.compute_chunk_sizes().chunks[0]
    expected = kind(**params).fit_transform(stack[keep])
    for lazy in X, xr.DataArray(X):
        assert_allclose(kind(**params).fit_transform(lazy).compute(), expected, 1e-8)


def test_advice_to_fit():
    with pytest.raises(NotFittedError, match="call fit first"):
        LBPHistogram(**CHANNELS).get_feature_names_out()
    assert len(LBPHistogram(**CHANNELS).fit([RGB]).get_feature_names_out()) == 30
    model = LCoLBP(**CHANNELS).fit([RGB]).set_params(color="gray")
    with refused("call fit again"):
        model.transform([RGB])
    assert_array_equal(model.fit([RGB]).transform([RGB]), LCoLBP().fit_transform([RGB]))
    with refused("call fit to start again"):
        model.set_params(R=1).partial_fit([RGB])
    assert_array_equal(model.fit([RGB]).transform([RGB]), LCoLBP(R=1).fit_transform([RGB]))


def test_a_mask_among_the_parameters():
    with refused("give masks as (image, mask) items"):
        DescriptorTransformer(lbp_histogram, params={"mask": MASK}).fit([GREY])
    assert_array_equal(DescriptorTransformer(lbp_histogram).transform([(GREY, MASK)]), [MASKED])
