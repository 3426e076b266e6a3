from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference import reference_of
from reference.codes import window_histograms
from reference.regions import window_cell
from samples import DESCRIPTORS, METHODS, assert_close, blob, name_of, noise, texture
from sklbp import feature
from sklbp.feature import describe_windows, feature_names, lbp_window_histograms, pattern_codes

each_descriptor = pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)


def assert_as_defined(image, P=8, R=1, method="uniform", mask=None, **window):
    inside = np.ones(image.shape, bool) if mask is None else mask
    expected = window_histograms(image, P, R, method, pattern_codes(P, method), inside, **window)
    actual = lbp_window_histograms(image, P, R, method, mask=mask, **window)
    assert actual.dtype == np.float32
    assert_allclose(actual, expected, rtol=3e-7)


@pytest.mark.parametrize("window", [1, 2, 7, 30, 500])
@pytest.mark.parametrize("step", [1, 3, 11, 100])
def test_windows_and_steps(window, step):
    assert_as_defined(texture((40, 45)), window=window, step=step)
    assert_as_defined(texture((40, 45)), mask=blob((40, 45)), window=window, step=step)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("P", [2, 6, 9])
def test_methods(method, P):
    assert_as_defined(noise((12, 30)), P, 1.5, method, window=5, step=1)


@pytest.mark.parametrize("min_valid", [0, 0.6, 1])
def test_min_valid(min_valid):
    assert_as_defined(
        noise((40, 45)), R=2, mask=blob((40, 45)), window=3, step=1, min_valid=min_valid
    )


@pytest.mark.parametrize(
    ("shape", "window", "step"),
    [((3, 4200), 9, 1), ((1100, 5), 70, 1), ((700, 600), 20, 13), ((1500, 9), 600, 7)],
)
def test_across_tasks_and_bands(shape, window, step):
    assert_as_defined(texture(shape), window=window, step=step)


def test_rings_and_channels_are_concatenated():
    image = noise((20, 2, 30))
    parts = [lbp_window_histograms(image[:, k], R=R, window=5) for k in range(2) for R in (1, 2)]
    assert_array_equal(
        lbp_window_histograms(image, R=(1, 2), window=5, channel_axis=1), np.dstack(parts)
    )


def test_a_full_bin_is_exactly_one():
    assert (lbp_window_histograms(np.zeros((90, 90)), window=83)[..., 8] == 1).all()


def test_more_bins_than_16_bits_hold():
    image, params = noise((30, 40)), {"P": 17, "R": 2, "method": "default"}
    for normalize in True, False:
        actual = describe_windows(image, window=99, step=30, normalize=normalize, **params)
        assert_allclose(
            actual[0, 1], feature.lbp_histogram(image, normalize=normalize, **params), rtol=3e-7
        )


@each_descriptor
@pytest.mark.parametrize("masked", [False, True])
def test_every_descriptor_agrees_with_its_reference(descriptor, masked):
    image, mask = texture((100, 110)), None
    if masked:
        mask = np.pad(np.ones((95, 99), bool), [(5, 0), (9, 2)])
        mask[70:, 60:63] = False
    actual = describe_windows(image, descriptor, window=40, step=9, mask=mask, min_valid=0)
    assert actual.shape == (12, 13, len(feature_names(descriptor)))
    for i, j in (1, 1), (6, 5), (11, 10):
        cell = window_cell((9 * i, 9 * j), 40)
        assert_close(actual[i, j], reference_of(descriptor)(image, mask=mask, cell=cell), 2e-3)


@each_descriptor
def test_a_window_as_large_as_the_image_is_the_plain_call(descriptor):
    image = texture((300, 700))
    actual = describe_windows(image, descriptor, window=700, step=250)
    assert_allclose(actual, np.broadcast_to(descriptor(image), actual.shape), rtol=3e-7)


@each_descriptor
def test_a_rectangular_mask_equals_the_crop_and_threads_change_nothing(descriptor):
    image, mask = texture((200, 1300)), np.zeros((200, 1300), bool)
    mask[24:, 12:1200] = True
    actual = describe_windows(image, descriptor, window=30, step=12, mask=mask, workers=3)
    crop = describe_windows(image[24:, 12:1200], descriptor, window=30, step=12, workers=1)
    assert_array_equal(actual[2:, 1:100], crop)
    assert np.isnan(actual).sum() == actual.size - crop.size


def test_a_thin_part_of_the_mask_does_not_borrow_a_distant_window():
    mask = np.zeros((60, 90), bool)
    mask[:, :30] = mask[30] = True
    maps = lbp_window_histograms(texture((60, 90)), window=9, mask=mask)
    assert np.isfinite(maps[30, :30]).all()
    assert np.isnan(maps[30, 30:]).all()


def test_windows_too_tall_to_keep_their_rows():
    image = texture((1500, 1100))
    maps = describe_windows(image, feature.sorted_lbp, magnitude=False, window=1300, step=100)
    for i, rows in (0, np.s_[:1302]), (14, np.s_[-1302:]):
        # The last row's pairs reach one row further than a crop's would.
        expected = feature.sorted_lbp(image[rows], magnitude=False)
        assert_close(maps[i, 5], expected, 5e-3)


def test_two_threads_may_fill_the_halves_of_one_out():
    image, barrier = texture((600, 800)), Barrier(2)
    for call in feature.lbp_codes, partial(lbp_window_histograms, window=5):
        halves = [np.s_[:, :400], np.s_[:, 400:]]
        expected = np.hstack([call(image[half]) for half in halves])
        out = np.zeros_like(expected)

        def fill(half, call=call, out=out):
            barrier.wait()
            for _ in range(20):
                call(image[half], out=out[half], workers=1)

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(fill, halves))
        assert_array_equal(out, expected)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"grid": (2, 2)}, "grid cannot be combined"),
        ({"descriptor": feature.lbp_top}, "give lbp_top a grid"),
        ({"radius": 2}, "no parameter 'radius'; its own are P, R"),
        ({"R": 9}, "at least 19x19"),
    ],
)
def test_bad_arguments(params, message):
    with pytest.raises((TypeError, ValueError), match=message):
        describe_windows(noise((18, 30)), window=5, **params)
