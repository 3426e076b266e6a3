"""Learning from changed copies of the training images."""

import io

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from samples import blob, noise, texture
from sklbp._io._arrays import Planes
from sklbp.datasets import load_textures
from sklbp.feature import lbp_histogram
from sklbp.learn import LBPHistogram, LCoLBP, SurfaceLBP, TextureClassifier
from sklbp.learn._augmentation import AugmentableImage
from sklbp.learn._classifier._augmentations import AUGMENTATIONS, cropped
from sklbp.learn._classifier._copies import plan_copies
from sklbp.learn._kernel._calibration import HeldOut, is_clearly_better
from sklbp.learn._kernel._examples import Examples

IMAGES, LABELS = load_textures(n_per_class=24, size=64)
TRAIN = np.arange(len(LABELS)) % 24 < 6
FEW, FEW_LABELS = IMAGES[::8], LABELS[::8]
ALL_CHANGES = (*AUGMENTATIONS, cropped)
QUICK = SurfaceLBP(R=(1, 3))


def as_bytes(images):
    return images.round().clip(0, 255).astype(np.uint8)


def blurred(images):
    return as_bytes(ndimage.gaussian_filter(images / 1, (0, 1.2, 1.2)))


def noisy(images):
    return as_bytes(np.random.default_rng(0).normal(images, 5))


def compressed(images):
    files = [io.BytesIO() for _ in images]
    for image, file in zip(images, files, strict=True):
        Image.fromarray(image).save(file, "JPEG", quality=40)
    return np.array([Image.open(file) for file in files])


def dark_corners(images):
    squares = np.linspace(-1, 1, images.shape[1]) ** 2
    return as_bytes(images * (1 - np.add.outer(squares, squares) / 4))


def copies_of(pixels, inside=None):
    image = AugmentableImage.of(Planes(pixels, inside))
    return [change(image, np.random.default_rng(0)).planes() for change in ALL_CHANGES]


@pytest.mark.parametrize(
    ("images", "change"),
    [(IMAGES, blurred), (IMAGES // 4, noisy), (IMAGES // 4 + 150, dark_corners)],
)
def test_the_model_survives_a_change_of_the_test_images_alone(images, change):
    default, plain = (
        TextureClassifier(augment=augment)
        .fit(images[TRAIN], LABELS[TRAIN])
        .score(change(images[~TRAIN]), LABELS[~TRAIN])
        for augment in (True, False)
    )
    assert default > 0.95 > 0.9 > plain


@pytest.mark.parametrize("change", [blurred, compressed])
def test_copies_are_dropped_where_the_change_is_the_class(change):
    images, labels = IMAGES.copy(), np.arange(len(IMAGES)) % 2
    images[1::2] = change(images[1::2])
    train = np.arange(len(images)) % 4 < 2
    model = TextureClassifier(QUICK).fit(images[train], labels[train])
    plain = TextureClassifier(QUICK, augment=False).fit(images[train], labels[train])
    assert model.classifier_.n_copies_ == 0
    assert_allclose(model.predict_proba(images), plain.predict_proba(images), atol=1e-6)


@pytest.mark.parametrize("size", [3, 5])
def test_copies_stay_for_a_few_smooth_and_faint_images(size):
    images = as_bytes(ndimage.gaussian_filter(IMAGES / 4 + 90, (0, 2, 2)))
    train = np.arange(len(LABELS)) % 24 < size
    model = TextureClassifier(QUICK).fit(images[train], LABELS[train])
    assert model.classifier_.n_copies_ == train.sum() * len(ALL_CHANGES)


@pytest.mark.parametrize(
    ("classes", "right", "drops"), [(20, 0.8, False), (20, 0.5, True), (2, 0.7, True)]
)
def test_copies_are_dropped_only_if_they_cost_much_of_the_lead_over_guessing(classes, right, drops):
    def held_out(share):
        targets, places = np.arange(400) % classes, np.arange(400)
        answers = np.where(places < 400 * share, targets, (targets + 1) % classes)
        ones = np.ones(400)
        return HeldOut(np.eye(classes)[answers], ones, targets, ones, np.zeros((400, classes, 2)))

    assert is_clearly_better(held_out(0.9), held_out(right)) == drops


def test_the_model_depends_on_neither_threads_nor_order_nor_the_kind_of_item(tmp_path):
    paths = [tmp_path / f"{index}.png" for index in range(len(FEW))]
    for image, path in zip(FEW, paths, strict=True):
        Image.fromarray(image).save(path)
    framed = np.pad(FEW.astype(float), [(0, 0), (3, 5), (2, 0)], constant_values=np.nan)
    expected = TextureClassifier(QUICK, n_jobs=1).fit(FEW, FEW_LABELS).predict_proba(IMAGES)
    for X in (
        paths,
        [Image.fromarray(image) for image in FEW],
        da.from_array(FEW, (5, -1, -1)),
        FEW / 255,
        FEW.astype(np.uint16) * 257,
        FEW[..., None].repeat(3, -1),
        [(image, ~np.isnan(image)) for image in framed],
        list(np.ma.masked_invalid(framed)),
    ):
        model = TextureClassifier(QUICK, n_jobs=3).fit(X, FEW_LABELS)
        assert_allclose(model.predict_proba(IMAGES), expected, atol=1e-3)
    backwards = TextureClassifier(QUICK, n_jobs=3).fit(FEW[::-1], FEW_LABELS[::-1])
    assert_array_equal(backwards.predict_proba(IMAGES), expected)


def histograms(images):
    return np.array([lbp_histogram(image, R=(1, 2)) for image in images])


@pytest.mark.parametrize(
    ("features", "per_image"),
    [
        (LCoLBP(R=1), len(ALL_CHANGES)),
        (FrozenEstimator(LCoLBP(R=1).fit(IMAGES)), len(ALL_CHANGES)),
        (make_pipeline(LBPHistogram(R=(1, 2)), PCA(8)), len(ALL_CHANGES)),
        (make_union(LBPHistogram(), LBPHistogram(R=3)), len(ALL_CHANGES)),
        # Cells, and others' features, may depend on where things are, so they get no crops.
        (SurfaceLBP(R=2, grid=(2, 2)), len(AUGMENTATIONS)),
        (FunctionTransformer(histograms), len(AUGMENTATIONS)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_features_describe_the_copies(features, per_image):
    model = TextureClassifier(features).fit(FEW, FEW_LABELS)
    assert model.classifier_.n_copies_ == per_image * len(FEW)
    assert model.score(IMAGES, LABELS) > 0.75


def test_frozen_features_are_not_fitted_again():
    fitted = LCoLBP(R=1).fit(IMAGES)
    model = TextureClassifier(FrozenEstimator(fitted), n_jobs=1).fit(FEW, FEW_LABELS)
    assert model.features_.n_images_seen_ == len(IMAGES)
    assert fitted.n_jobs == -1


def test_copies_that_are_too_small_to_describe_are_skipped():
    model = TextureClassifier(on_error="nan").fit(FEW[:, :18, :18], FEW_LABELS)
    assert 0 < model.classifier_.n_copies_ < len(ALL_CHANGES) * len(FEW)


def test_features_that_take_no_arrays_bring_a_warning(tmp_path):
    paths = [tmp_path / f"{index}.npy" for index in range(len(FEW))]
    for image, path in zip(FEW, paths, strict=True):
        np.save(path, image)
    features = FunctionTransformer(lambda paths: histograms(np.load(str(p)) for p in paths))
    with pytest.warns(UserWarning, match="augment=False"):
        assert TextureClassifier(features).fit(paths, FEW_LABELS).score(paths, FEW_LABELS) == 1


def test_items_that_are_not_images_get_no_copies():
    model = TextureClassifier(FunctionTransformer(np.array)).fit(list(histograms(FEW)), FEW_LABELS)
    assert model.classifier_.n_copies_ == 0


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [
        ("u2", 16.1, 0),
        ("i2", 7.3, -1000),
        ("i8", 1e15, 0),
        ("f2", 0.003, 0),
        ("f4", 1e-20, 0),
        ("f8", 1e-4, 300),
    ],
)
@pytest.mark.parametrize("shape", [(1,), (3,), (5,), (1, 4)], ids=str)
def test_copies_keep_the_type_and_scale_of_any_image_or_volume(dtype, gain, offset, shape):
    planes = np.array([texture((40, 44), 3 * k) for k in range(np.prod(shape))])
    pixels = (planes.reshape(*shape, 40, 44) * gain + offset).astype(dtype)
    original = pixels.astype(float)
    relit = 0
    for copy in copies_of(pixels):
        values = copy.pixels.astype(float)
        assert (copy.pixels.dtype, values.shape[:-2]) == (dtype, shape)
        assert not np.array_equal(values, original)
        if abs(values.mean() - original.mean()) < 0.3 * original.std():
            assert 0.5 < values.std() / original.std() < 2
        else:
            black, relit = min(original.min(), 0), relit + 1
            assert 0.3 < (values.mean() - black) / (original.mean() - black) < 1.3
    assert 2 <= relit <= 6


@pytest.mark.parametrize("pixels", [blob()[None], np.full((1, 9, 9), 0.3), noise((1, 1, 1))])
def test_binary_flat_and_tiny_images_have_copies(pixels):
    for copy in copies_of(pixels):
        assert copy.pixels.dtype == pixels.dtype
        assert abs(copy.pixels.mean() - pixels.mean()) <= 0.65 * pixels.max()


@pytest.mark.parametrize(
    ("dtype", "wild"), [("u2", 65535), ("f4", -9999), ("f8", np.finfo(float).min)]
)
def test_wild_values_do_not_decide_the_copies(dtype, wild):
    image = texture()[None].astype(dtype)
    spoilt = image.copy()
    spoilt[0, 10::20, 10::50] = wild
    for clean, copy in zip(copies_of(image), copies_of(spoilt), strict=True):
        assert abs(clean.pixels - copy.pixels.astype(float)).mean() < 1


def test_what_lies_outside_the_region_does_not_reach_the_copies():
    image, inside = texture()[None], blob()
    for clean, copy in zip(
        copies_of(image / 256, inside),
        copies_of(np.where(inside, image / 256, np.nan), inside),
        strict=True,
    ):
        assert_array_equal(clean.pixels, copy.pixels)
        assert copy.inside.shape == copy.pixels.shape[1:]


def test_the_median_is_scipys():
    image = AugmentableImage.of(Planes(noise((2, 17, 20))))
    expected = ndimage.median_filter(image.values, (1, 3, 3), mode="nearest")
    assert_array_equal(image.denoised().values, expected)


def test_a_limited_number_of_copies_covers_every_class_and_change():
    targets = np.repeat([0, 1, 2], [1000, 40, 2])
    index = np.arange(len(targets))
    plan = plan_copies(Examples(None, index, targets, np.ones(len(index)), index), 120, 10)
    owners, changes = np.transpose(plan)
    assert len(set(plan)) == 120
    assert np.bincount(targets[owners]).tolist() == [50, 50, 20]
    assert len(set(zip(targets[owners], changes, strict=True))) == 30
