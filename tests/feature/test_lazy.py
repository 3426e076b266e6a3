"""Chunked equals whole, on a cluster."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from samples import blob, name_of, noise, texture
from sklbp.feature import lbp_codes, lbp_histogram, lbp_window_histograms, sorted_lbp
from sklbp.learn import SortedLBP

pytestmark = pytest.mark.usefixtures("cluster")

IMAGE, MASK = texture((61, 70)), np.pad(blob((50, 60)), [(9, 2), (0, 10)])
CALLS = [
    *[
        (lbp_codes, {"R": 2.5, "mode": mode, "cval": 99})
        for mode in ("constant", "edge", "symmetric", "reflect", "wrap", "valid")
    ],
    (lbp_window_histograms, {"window": 8, "R": (1, 2)}),
    (lbp_window_histograms, {"window": 5, "step": 31}),
    (lbp_window_histograms, {"window": 99, "step": 4}),
    (lbp_histogram, {"R": (1, 3)}),
    (lbp_histogram, {"R": (1, 2), "grid": (3, 2), "normalize": False}),
    (lbp_histogram, {"method": "ror", "neighborhood": "square", "grid": (9, 9)}),
]
each_call = pytest.mark.parametrize(("function", "params"), CALLS, ids=name_of)


def assert_lazy_and_equal(lazy, expected):
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    actual = lazy.compute()
    assert_array_equal(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected))
    assert_array_equal(np.ma.getdata(actual), np.ma.getdata(expected), strict=True)


@each_call
@pytest.mark.parametrize("chunks", [(20, 34), ((1, 1, 57, 2), 70)])
def test_chunked_equals_whole(function, params, chunks):
    assert_lazy_and_equal(
        function(da.from_array(IMAGE, chunks), **params), function(IMAGE, **params)
    )


@each_call
def test_with_a_mask(function, params):
    image = np.where(MASK, IMAGE, np.nan)
    expected, lazy_mask = function(image, mask=MASK, **params), da.from_array(MASK, 45)
    assert_lazy_and_equal(function(da.from_array(image, 30), mask=lazy_mask, **params), expected)
    assert_lazy_and_equal(function(image, mask=lazy_mask, **params), expected)
    assert_lazy_and_equal(
        function(da.ma.masked_invalid(da.from_array(image, 40)), **params), expected
    )


@each_call
@pytest.mark.parametrize("chunks", [(40, 70, 2), (61, 70, 2)])
def test_with_channels(function, params, chunks):
    image, params = noise((61, 70, 3)), {**params, "mask": MASK, "channel_axis": -1}
    assert_lazy_and_equal(
        function(da.from_array(image, chunks), **params), function(image, **params)
    )


def test_functions_that_load_a_masked_array_keep_its_mask():
    lazy = da.ma.masked_invalid(da.from_array(np.where(MASK, IMAGE, np.nan), -1))
    assert_array_equal(sorted_lbp(lazy), sorted_lbp(IMAGE, mask=MASK))
    assert_array_equal(SortedLBP().transform([lazy])[0], sorted_lbp(IMAGE, mask=MASK))


def test_from_zarr_to_zarr(tmp_path):
    da.from_array(IMAGE, 32).to_zarr(tmp_path / "image.zarr")
    lbp_codes(da.from_zarr(tmp_path / "image.zarr")).to_zarr(tmp_path / "codes.zarr")
    assert_array_equal(da.from_zarr(tmp_path / "codes.zarr"), lbp_codes(IMAGE))


def test_arguments_are_checked_at_once_and_data_when_computed():
    image = da.full((20, 20), np.nan, chunks=10)
    with pytest.raises(ValueError, match="out cannot"):
        lbp_codes(image, out=np.empty((20, 20), np.uint8))
    with pytest.raises(ValueError, match="too small"):
        lbp_histogram(image, R=10)
    with pytest.raises(ValueError, match="NaN"):
        lbp_histogram(image).compute()
    with pytest.raises(ValueError, match="mask is too small"):
        lbp_histogram(da.ones_like(image), mask=np.eye(20)).compute()


def test_a_worker_keeps_to_its_thread_limit(cluster):
    def count():
        from sklbp import _core

        return _core.thread_count(None)

    assert cluster.submit(count).result() == 1
