"""Every estimator reads a picture alike, whatever its type, scale, layout and container."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import tifffile
import xarray as xr
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import transform, util
from sklearn.base import clone

from samples import layouts, texture
from sklbp import learn
from sklbp.feature import completed_lbp
from sklbp.learn._maps._tiles import TiledImage

IMAGES = np.array([texture((64, 72), seed) for seed in (0, 1, 3, 4, 6, 7)])
CLASSES = np.array([1, 2] * 3)
PICTURE = texture((64, 72), 9)
ESTIMATORS = [
    learn.LBPHistogram(),
    learn.SortedLBP(R=1),
    learn.SurfaceLBP(R=(1, 2)),
    learn.DescriptorTransformer(completed_lbp, params={"R": 1}),
    learn.LCoLBP(R=1),
    learn.SSLBP(P=8, R=1, n_patterns=10),
    learn.CBFD(R=2, n_bits=6, n_words=10, n_samples=500),
    learn.CALBFL(R=2, n_bits=6, n_words=10, n_samples=500),
    learn.TextureClassifier(learn.SurfaceLBP(R=1)),
    learn.TextureAnomalyDetector(),
    learn.TextureSegmenter(),
]
ON_MATRICES = {"Chi2KNeighborsClassifier", "DominantPatterns", "WhitenedKernelClassifier"}


def name_of(estimator):
    return type(estimator).__name__


def fitted(estimator, X):
    labels = [np.full(PICTURE.shape, label) for label in CLASSES]
    return clone(estimator).fit(X, labels if name_of(estimator) == "TextureSegmenter" else CLASSES)


def answer(model, X):
    method = next(
        filter(model.__dir__().__contains__, ["transform", "anomaly_maps", "predict_proba"])
    )
    return np.asarray(getattr(model, method)(X))


@pytest.fixture(scope="module", params=ESTIMATORS, ids=name_of)
def model(request):
    return fitted(request.param, IMAGES)


@pytest.fixture(scope="module", params=ESTIMATORS[-2:], ids=name_of)
def of_brightness(request):
    return request.param


def test_every_estimator_of_images_is_here():
    assert set(map(name_of, ESTIMATORS)) | ON_MATRICES == set(learn.__all__)


def forms(folder):
    """Return ways of passing `PICTURE` as the only item of X."""
    Image.fromarray(PICTURE).save(png := folder / "a.png")
    tifffile.imwrite(tiff := folder / "a.tif", PICTURE * np.uint16(257))
    np.save(npy := folder / "a.npy", PICTURE / 255)
    stack, whole = PICTURE[None], np.ones(PICTURE.shape, bool)
    items = {
        **{name: PICTURE.astype(name) for name in ["u2", "i2", "i4", "u8", "i8", "f2", "f4", "f8"]},
        **layouts(PICTURE * np.uint16(257)),
        "over 255": PICTURE / 255,
        "over 255 in float32": util.img_as_float32(PICTURE),
        "times 257 as floats": PICTURE * np.float32(257),
        "RGB": np.dstack([PICTURE] * 3),
        "RGB over 255": np.dstack([PICTURE] * 3) / 255,
        "RGB times 257": np.dstack([PICTURE] * 3) * np.uint16(257),
        "one channel last": PICTURE[..., None],
        "one channel first": PICTURE[None],
        "lists": PICTURE.tolist(),
        "PIL": Image.fromarray(PICTURE),
        "masked": np.ma.array(PICTURE, mask=~whole),
        "with a mask": (PICTURE, whole),
        "PNG": png,
        "TIFF": str(tiff),
        "npy": npy,
        "memory map": np.load(npy, mmap_mode="r"),
    }
    return {name: [item] for name, item in items.items()} | {
        "(N, H, W)": stack,
        "(N, H, W, 1)": stack[..., None],
        "(N, 1, H, W)": stack[:, None],
        "iterator": iter(stack),
        "Series": pd.Series([png]),
        "Series of arrays": pd.Series([PICTURE]),
        "Dask": da.from_array(stack / 255, (1, 40, 40)),
        "xarray": xr.DataArray(stack),
        "Zarr": zarr.array(stack),
    }


def test_every_form_of_a_picture_gives_the_same_answer(model, tmp_path):
    expected = answer(model, [PICTURE])
    for name, X in forms(tmp_path).items():
        assert_allclose(answer(model, X), expected, 1e-5, 1e-6, err_msg=name)


@pytest.mark.parametrize(
    "store",
    [util.img_as_float, util.img_as_uint, np.float32, lambda X: X[:, None]],
    ids=["over 255", "times 257", "cast", "(N, 1, H, W)"],
)
def test_every_form_of_the_training_images_gives_the_same_model(model, store):
    expected = answer(model, [PICTURE])
    assert_allclose(answer(fitted(model, store(IMAGES)), [PICTURE]), expected, 1e-3, 1e-4)


@pytest.mark.parametrize(
    ("X", "kind", "message"),
    [
        ([np.where(PICTURE > 150, np.nan, PICTURE)], ValueError, "item 0: it holds NaN"),
        ([PICTURE, PICTURE * 1j], TypeError, "item 1: .*complex"),
        ([PICTURE[:2]], ValueError, "item 0: .*too small"),
        ([np.stack([PICTURE] * 3)], ValueError, "item 0: .*first, pass channel_axis=0"),
        ([np.stack([PICTURE] * 40)], ValueError, "item 0: .*volume"),
        ([np.dstack([PICTURE] * 2)], ValueError, "item 0: .*2 channels"),
        ([(PICTURE, PICTURE[1:])], ValueError, "item 0: mask must have"),
        (["gone.png"], FileNotFoundError, r"item 0 \('gone.png'\)"),
        ([None], TypeError, "item 0: it is None"),
        (PICTURE, ValueError, r"pass \[image\]"),
        ("a.tif", TypeError, r"pass \[path\]"),
        (".", TypeError, r"sorted\(Path\(folder\).glob"),
        ([], ValueError, "an empty one"),
    ],
)
def test_every_estimator_gives_the_same_error(model, X, kind, message):
    with pytest.raises(kind, match=message):
        answer(model, X)


def test_arrays_and_files_agree_on_the_axis_of_channels(tmp_path):
    model = learn.LBPHistogram(color="channels")
    for shape, channels in [((40, 50, 20), 20), ((40, 50, 21), None), ((9, 9, 200), 200)]:
        np.save(tmp_path / "a.npy", array := np.zeros(shape, np.uint8))
        for item in array, tmp_path / "a.npy":
            if channels:
                assert model.fit([item]).n_channels_ == channels
            else:
                with pytest.raises(ValueError, match="if they are last, channel_axis=2"):
                    model.fit([item])


@pytest.mark.parametrize("training", [IMAGES * np.uint16(257), IMAGES * np.uint16(200) + 7])
def test_a_cast_never_changes_an_answer(of_brightness, training):
    model, dark = fitted(of_brightness, training), training[0] // 16
    expected = answer(model, [dark])
    for dtype in "f4", "f8", "i4", "i8":
        assert_allclose(answer(model, [dark.astype(dtype)]), expected, 1e-5, 1e-6)
    assert abs(expected - answer(model, training[:1])).mean() > 1e-4
    assert_allclose(answer(model, [util.img_as_float(dark)]), expected, 1e-5, 1e-6)


@pytest.mark.parametrize(
    ("training", "item", "mended"),
    [
        (IMAGES, PICTURE * np.uint16(4), lambda image: image / 4),
        (IMAGES, PICTURE * np.uint16(16), lambda image: image / 16),
        (IMAGES, PICTURE * np.float32(16), lambda image: image / 16),
        (np.float32(IMAGES), PICTURE * np.uint16(4), lambda image: image / 4),
        (IMAGES / 255, PICTURE * np.int32(4), lambda image: image / 1020),
        (IMAGES * np.uint16(4), PICTURE, lambda image: image * 4.0),
        (IMAGES * np.int16(4), PICTURE / 256, lambda image: image * 1024),
    ],
)
def test_another_depth_is_refused_with_advice_that_works(of_brightness, training, item, mended):
    model = fitted(of_brightness, training)
    with pytest.raises(ValueError, match=f"is {item.dtype} .* were {training.dtype} .* multiply"):
        answer(model, [item])
    same = PICTURE * (training.max() / IMAGES.max())
    assert_allclose(answer(model, [mended(item)]), answer(model, [same]), 1e-5, 1e-6)


def test_a_dark_tile_and_a_wild_pixel_do_not_change_the_scale(of_brightness):
    model, dark = fitted(of_brightness, IMAGES), PICTURE // 16
    assert_array_equal(answer(model, [dark * np.uint16(257)]), answer(model, [dark]))
    hot = PICTURE.astype(np.uint16)
    hot[0, 0] = 51000
    assert_allclose(answer(model, [hot / 255]), answer(model, [hot]), 1e-5, 1e-6)


def test_every_estimator_makes_the_same_grey(model):
    rgb = (PICTURE[..., None] * [1, 0.7, 0.3]).astype(np.uint8)
    grey = np.asarray(Image.fromarray(rgb).convert("L"))
    # Surface LBP goes on to describe the hues.
    width = -49 if name_of(model) == "SurfaceLBP" else None
    assert_allclose(answer(model, [rgb])[..., :width], answer(model, [grey])[..., :width], 1e-6)


@pytest.mark.parametrize("level", [0, 1])
def test_flat_frames_and_order_do_not_decide_the_depth(level):
    flat = np.full((9, 50, 50), float(level))
    floats = transform.resize(IMAGES, (6, 50, 50))
    bytes_ = IMAGES[:, :50, :50] / 255
    for parts, depth in [([flat, floats], None), ([flat, bytes_], 8), ([bytes_, floats], None)]:
        for X in np.concatenate(parts), np.concatenate(parts[::-1]):
            for each in X, list(X), da.from_array(X, (4, 50, 50)):
                assert learn.LBPHistogram().fit(each).bit_depth_ == depth


def test_a_fault_in_our_own_code_is_not_blamed_on_the_item(of_brightness, monkeypatch):
    model = fitted(of_brightness, IMAGES).set_params(on_error="nan")
    monkeypatch.setattr(TiledImage, "region", lambda *_: len(None))
    with pytest.raises(TypeError, match="has no len"):
        model.predict([PICTURE])
