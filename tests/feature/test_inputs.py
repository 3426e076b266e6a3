"""Every function, held to the inputs that users really have, and to clear errors for the rest."""

import inspect
import re
from functools import partial

import numpy as np
import pytest
import skimage
from numpy.testing import assert_array_equal
from PIL import Image

from samples import DESCRIPTORS, assert_close, layouts, name_of, noise, texture
from sklbp import feature as F


def drop_in(image, P=8, R=1, **params):
    return F.local_binary_pattern(image, P, R, **params)


def window_histograms(image, P=None, R=1, method="uniform", **params):
    return F.lbp_window_histograms(image, P, R, method, **{"window": 5, **params})


ON_REGIONS = [F.lbp_codes, window_histograms, *DESCRIPTORS]
FUNCTIONS = [drop_in, *ON_REGIONS]
IMAGE = texture((50, 70))
each_function = pytest.mark.parametrize("function", FUNCTIONS, ids=name_of)
each_on_regions = pytest.mark.parametrize("function", ON_REGIONS, ids=name_of)
each_descriptor = pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)


def taking(name):
    functions = [f for f in FUNCTIONS if name in inspect.signature(f).parameters]
    return pytest.mark.parametrize("function", functions, ids=name_of)


class Tensor:
    """Offers its pixels as a CPU tensor does."""

    def __array__(self, dtype=None, copy=None):
        return IMAGE


@each_function
@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "u4", "f4", "i8", "f8"])
def test_memory_layout_changes_nothing_and_no_input_is_modified(function, dtype, tmp_path):
    image = IMAGE.astype(dtype)
    expected = function(image)
    np.save(tmp_path / "image.npy", image.T)
    views = layouts(image) | {"mapped": np.load(tmp_path / "image.npy", mmap_mode="r").T}
    for name, view in views.items():
        assert_array_equal(function(view), expected, name)
        assert_array_equal(view, IMAGE)


@each_function
def test_array_likes(function):
    palette = Image.fromarray(255 - IMAGE).convert("P")
    palette.putpalette(np.arange(255, -1, -1).repeat(3).tolist())
    for image in IMAGE.tolist(), Image.fromarray(IMAGE), palette, Tensor():
        assert_close(1.0 * function(image), 1.0 * function(IMAGE), 1e-12)


@each_on_regions
@pytest.mark.parametrize("dtype", ["i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "g"])
def test_every_real_type_keeps_the_order(function, dtype):
    offset = 0 if np.dtype(dtype).kind == "u" else -128
    assert_close(1.0 * function((IMAGE.astype(int) + offset).astype(dtype)), 1.0 * function(IMAGE))


@each_function
def test_booleans(function):
    assert_array_equal(function(IMAGE > 120), function((IMAGE > 120).astype(np.uint8)))


@each_descriptor
def test_a_flat_image_has_finite_features_whatever_its_value(descriptor):
    expected = descriptor(np.zeros((28, 28), np.uint8))
    assert np.isfinite(expected).all()
    for value in 23 / 255, np.float32(-0.1), 65535:
        assert_array_equal(descriptor(np.full((28, 28), value)), expected)


@each_descriptor
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_each_channel_is_described_alone(descriptor, axis):
    planes = np.array([texture((40, 45), seed) for seed in range(3)])
    actual = descriptor(np.moveaxis(planes, 0, axis), channel_axis=axis, grid=(1, 2))
    assert_array_equal(actual, [descriptor(plane, grid=(1, 2)) for plane in planes])


def test_sixty_thousand_images_in_one_call():
    stack = np.tile(noise((100, 28, 28)), (600, 1, 1))
    expected = [F.lbp_histogram(image) for image in stack[:100]]
    assert_array_equal(F.lbp_histogram(stack, channel_axis=0), np.tile(expected, (600, 1)))


@each_descriptor
def test_names_are_distinct_and_one_for_each_feature(descriptor):
    names = F.feature_names(descriptor, grid=(2, 1), channel_names=["a", "b"])
    assert len(set(names)) == len(names) == 4 * descriptor(IMAGE).size


@each_function
@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (
            np.zeros((40, 40, 3)),
            ValueError,
            r"(?=.*\(40, 40, 3\))(?=.*channel_axis=-1)(?=.*rgb2gray)",
        ),
        (np.zeros(40), ValueError, r"2 dimensions, got shape \(40,\)"),
        (np.zeros((0, 40)), ValueError, "empty"),
        (np.zeros((40, 40), complex), TypeError, "complex128"),
        (np.zeros((40, 40), object), TypeError, "dtype object"),
        ([[1, 2], [3]], ValueError, "image must be a rectangular"),
        ("brick.png", TypeError, "brick.png.*read the file"),
        (None, TypeError, "image must hold"),
    ],
)
def test_bad_images(function, image, error, message):
    with pytest.raises(error, match=message):
        function(image)


@each_on_regions
@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, -np.inf])
def test_nan_and_infinity_in_the_region(function, value):
    image = IMAGE.astype(np.float32)
    image[0, -1] = value
    with pytest.raises(ValueError, match=r"NaN or infinity.*isfinite"):
        function(image)


def test_a_batch_names_the_plane_at_fault():
    stack = np.ones((5, 9, 9))
    stack[3, 4, 4] = np.nan
    with pytest.raises(ValueError, match=r"plane 3: .*NaN"):
        F.lbp_histogram(stack, channel_axis=0)


@each_descriptor
def test_the_least_size_in_the_error_is_right(descriptor):
    with pytest.raises(ValueError, match=r"\(2, 70\) is too small.*at least \d+x") as error:
        descriptor(IMAGE[:2])
    least = int(str(error.value).split("at least ")[1].split("x")[0])
    assert np.isfinite(descriptor(IMAGE[:least, :least])).all()
    with pytest.raises(ValueError, match="too small"):
        descriptor(IMAGE[:, : least - 1])
    for mask in np.zeros_like(IMAGE), np.indices(IMAGE.shape)[1] % least:
        with pytest.raises(ValueError, match=f"mask is too small.*{least}x{least}"):
            descriptor(IMAGE, mask=mask)


@taking("P")
@pytest.mark.parametrize("P", [0, -8, 8.5, 1025, 10**30, np.nan, "8", True])
def test_bad_points(function, P):
    with pytest.raises((ValueError, TypeError), match=f"P must be .*got {P!r}"):
        function(IMAGE, P=P)


@taking("R")
@pytest.mark.parametrize("R", [0, -1, np.nan, np.inf, 1025, "1", None])
def test_bad_radii(function, R):
    with pytest.raises((ValueError, TypeError), match=f"R must be .*got {R!r}"):
        function(IMAGE, R=R)


@taking("method")
def test_an_unknown_method_lists_the_known(function):
    with pytest.raises(ValueError, match=r"method must be one of .*'uniform'.*got 'riu2'"):
        function(IMAGE, method="riu2")


@each_on_regions
@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"mask": np.ones((70, 50), bool)}, r"mask must have .*\(50, 70\), got shape \(70, 50\)"),
        ({"mask": IMAGE / 255}, "mask holds fractions"),
        ({"channel_axis": 0}, "3 dimensions when channel_axis=0"),
        ({"workers": 0}, "workers must be"),
        ({"workers": 1.5}, "workers must be"),
    ],
)
def test_bad_region_arguments(function, params, message):
    with pytest.raises(ValueError, match=message):
        function(IMAGE, **params)


@pytest.mark.parametrize(
    ("function", "params", "message"),
    [
        (F.local_cooccurrence_lbp, {"pair_window": 4}, "pair_window must be odd.*got 4"),
        (F.local_cooccurrence_lbp, {"kernel_size": 8}, "kernel_size must be odd"),
        (F.local_cooccurrence_lbp, {"n_scales": 65}, "n_scales .* 1 to 64, got 65"),
        (F.local_cooccurrence_lbp, {"sigma": 0}, "sigma must be"),
        (F.local_cooccurrence_lbp, {"pool": "mean"}, "pool must be one of 'max', None"),
        (F.local_cooccurrence_lbp, {"P": 1024, "n_scales": 64, "pool": None}, r"2\*\*24"),
        (F.sorted_lbp, {"order": 3}, "order must be"),
        (F.sorted_lbp, {"ties": "gt"}, "ties must be"),
        (F.sorted_lbp, {"sign": False, "magnitude": False}, "both False"),
        (F.sorted_lbp, {"P": (8, 16)}, r"P and R .*P=\(8, 16\) and R=\(1, 2, 3\)"),
        (F.sorted_lbp, {"R": ()}, "P and R"),
        (F.sorted_lbp, {"grid": (1000, 1000)}, r"2\*\*24"),
        (F.sorted_lbp, {"grid": (2, 0)}, r"grid\[1\]"),
        (F.sorted_lbp, {"grid": (2, 2, 2)}, "grid must be"),
        (F.lbp_histogram, {"P": 25, "method": "default"}, r"2\*\*24"),
        (F.lbp_histogram, {"P": 1024, "method": "ror"}, r"2\*\*24"),
        (F.lbp_histogram, {"R": 200}, "needs an explicit P"),
        (F.lbp_codes, {"P": 65, "method": "default"}, "at most 64"),
        (F.lbp_codes, {"R": 1.5, "neighborhood": "square"}, "whole R"),
        (F.lbp_codes, {"R": 25, "P": 8, "mode": "valid"}, "51x51"),
        (F.lbp_codes, {"mode": "nearest"}, "mode must be one of"),
        (F.lbp_codes, {"mode": "constant", "cval": -1}, "cval .*uint8, got -1"),
        (window_histograms, {"window": 0}, "window must be"),
        (window_histograms, {"step": 0}, "step must be"),
        (window_histograms, {"min_valid": 2}, "min_valid must be"),
        (F.median_robust_lbp, {"R": (4, 2)}, "even and ascending"),
        (F.multiscale_cooccurrence_lbp, {"R": (1, 2, 3)}, "two radii"),
        (F.letrist, {"sigma": 1}, "2 to 8 ascending"),
    ],
    ids=name_of,
)
def test_bad_parameters(function, params, message):
    with pytest.raises(ValueError, match=message):
        function(IMAGE, **params)


@pytest.mark.parametrize(
    "call",
    [
        partial(drop_in, np.broadcast_to(0, (10**8, 10**8))),
        partial(F.lbp_codes, np.broadcast_to(0, (10**8, 10**8))),
        partial(window_histograms, np.broadcast_to(0, (10**7, 10**7))),
        partial(F.sorted_lbp, np.broadcast_to(0, (10**13, 9, 9)), channel_axis=0),
        partial(F.chi2_distances, np.broadcast_to(0, (10**8, 1))),
    ],
)
def test_a_result_too_large_for_memory(call):
    with pytest.raises(MemoryError):
        call()


@pytest.mark.parametrize("function", [F.lbp_codes, window_histograms], ids=name_of)
class TestOut:
    def test_a_memory_map_or_a_strided_view_is_filled(self, function, tmp_path):
        expected = function(IMAGE)
        mapped = np.lib.format.open_memmap(
            tmp_path / "out.npy", "w+", expected.dtype, expected.shape
        )
        for out in mapped, np.empty_like(expected, order="F")[::-1]:
            assert function(IMAGE, out=out) is out
            assert_array_equal(out, expected)

    def test_an_unfit_one_is_refused(self, function):
        like = function(IMAGE)
        repeating = np.lib.stride_tricks.as_strided(like, strides=(0, *like.strides[1:]))
        for out in (
            like[1:],
            like.astype(int),
            np.broadcast_to(like, like.shape),
            repeating,
            like.tolist(),
        ):
            with pytest.raises((ValueError, TypeError), match="out must"):
                function(IMAGE, out=out)

    def test_one_that_overlaps_the_input_is_refused(self, function, tmp_path):
        like, path = function(IMAGE), tmp_path / "both"
        out = np.memmap(path, like.dtype, "w+", shape=like.shape)
        for image in out.reshape(50, -1)[:, :70], np.memmap(path, np.uint8, "r", shape=(50, 70)):
            with pytest.raises(ValueError, match="overlaps"):
                function(image, out=out)

    def test_bad_data_leaves_it_untouched(self, function):
        out, image = np.ones_like(function(np.ones((300, 300)))), np.ones((300, 300))
        image[-1, -1] = np.nan
        with pytest.raises(ValueError, match="NaN"):
            function(image, out=out)
        assert (out == 1).all()


def test_the_hints_on_shapes_lead_to_the_right_result():
    planes = noise((3, 40, 45))
    expected = [F.lbp_histogram(plane) for plane in planes]
    for image in planes, np.moveaxis(planes, 0, -1):
        with pytest.raises(ValueError, match="2 dimensions") as error:
            F.lbp_histogram(image)
        (axis,) = re.findall(r"channel_axis=(-?\d)", str(error.value))
        assert_array_equal(F.lbp_histogram(image, channel_axis=int(axis)), expected)


@each_function
def test_a_volume_gets_a_hint(function):
    with pytest.raises(ValueError, match=r"channel_axis=0.*lbp_top") as error:
        function(noise((30, 40, 45)))
    assert "channel_axis=-1" not in str(error.value)


@pytest.mark.parametrize("scale", [1.0, 255])
def test_the_hint_on_float_codes_leads_to_the_right_result(scale):
    with pytest.raises(TypeError, match="codes must hold integers") as error:
        F.cooccurrence_matrix(IMAGE / scale, [(0, 1)])
    advice = re.search(r"pass (\S+\))", str(error.value))[1]
    codes = eval(advice, {"codes": IMAGE / scale, "skimage": skimage})
    assert_array_equal(
        F.cooccurrence_matrix(codes, [(0, 1)]), F.cooccurrence_matrix(IMAGE, [(0, 1)])
    )


def test_an_opened_image_is_upright_and_its_transparent_pixels_are_outside(tmp_path):
    exif, opaque = Image.Exif(), np.indices(IMAGE.shape)[1] > 20
    exif[274] = 6
    pixels = np.rot90(np.dstack([IMAGE, opaque * np.uint8(255)]))
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as image:
        assert_array_equal(F.sorted_lbp(image, grid=2), F.sorted_lbp(IMAGE, mask=opaque, grid=2))


@pytest.mark.parametrize("name", F.__all__)
def test_help_shows_a_short_signature(name):
    assert len(str(inspect.signature(getattr(F, name)))) < 200
