import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference.codes import window_histograms
from samples import METHODS, blob, noise, texture
from sklbp.feature import lbp_codes, lbp_window_histograms, pattern_codes


def assert_as_defined(image, P=8, R=1, method="uniform", mask=None, **window):
    inside = np.ones(image.shape, bool) if mask is None else mask
    codes = lbp_codes(image, P, R, method, mask=inside)
    expected = window_histograms(
        codes.data, ~codes.mask, inside, pattern_codes(P, method), **window
    )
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
