"""Arrays in Zarr, HDF5, netCDF and xarray give the results of their pixels."""

import tracemalloc
import warnings
from functools import partial

import dask.array as da
import h5py
import numpy as np
import pytest
import xarray
import zarr
from dask.distributed import Client
from numpy.testing import assert_array_equal

from samples import assert_close, blob, noise, texture
from sklbp.feature import (
    describe_regions,
    describe_windows,
    lbp_codes,
    lbp_histogram,
    lbp_top,
    sorted_lbp,
)
from sklbp.feature._dask import _chunks, _passes
from sklbp.learn import LBPHistogram

# Some builds of netCDF4 report, harmlessly, that they were compiled for another version of NumPy.
with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
    import netCDF4

IMAGE, MASK = texture((61, 70)), np.pad(blob((50, 60)), [(9, 2), (0, 10)])
CALLS = [sorted_lbp, partial(lbp_histogram, grid=2), lbp_codes, partial(describe_windows, window=9)]


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    """Keep these small images from being read or described in one piece."""
    monkeypatch.setattr(_chunks, "_READ_PIXELS", 2**11)
    monkeypatch.setattr(_passes, "_LEAST_PIXELS", 1)


@pytest.fixture(params=["zarr", "chunked hdf5", "contiguous hdf5"])
def store(request, tmp_path):
    """Return a function that saves an array in a store, and returns the stored one."""
    with h5py.File(tmp_path / "a.h5", "w") as file:

        def save(array, side=16):
            chunks = tuple(min(side, size) for size in array.shape)
            if request.param == "zarr":
                return zarr.array(array, chunks=chunks)
            options = {"chunks": chunks, "compression": "lzf"} if "chunked" in request.param else {}
            return file.create_dataset(str(len(file)), data=array, **options)

        yield save


def assert_same(actual, expected):
    assert (type(actual), actual.dtype) == (type(expected), expected.dtype)
    assert_close(*(np.ma.filled(1.0 * each, -1) for each in (actual, expected)), 1e-5)


@pytest.mark.parametrize("call", CALLS)
def test_a_stored_image_or_mask(call, store):
    assert_same(call(store(IMAGE)), call(IMAGE))
    for image, mask in (store(IMAGE), MASK), (IMAGE, store(MASK)), (store(IMAGE), store(MASK, 9)):
        assert_same(call(image, mask=mask), call(IMAGE, mask=MASK))


def test_stored_channels_volumes_labels_and_stacks(store):
    cube, labels = noise((20, 21, 22), dtype="u2"), MASK.astype("u1")
    assert_same(lbp_top(store(cube)), lbp_top(cube))
    assert_same(sorted_lbp(store(cube), channel_axis=1), sorted_lbp(cube, channel_axis=1))
    assert_same(LBPHistogram().fit_transform(store(cube)), LBPHistogram().fit_transform(cube))
    np.testing.assert_equal(
        describe_regions(store(labels), store(IMAGE)), describe_regions(labels, IMAGE)
    )


@pytest.mark.parametrize("call", CALLS[2:])
def test_the_result_for_a_store_can_go_to_out(call, store):
    out = np.zeros_like(call(IMAGE))
    assert call(store(IMAGE), out=out) is out
    assert_array_equal(out, call(IMAGE))
    assert_same(call(store(IMAGE), mask=MASK, out=out), call(IMAGE, mask=MASK))


def test_a_store_is_never_loaded_whole(store, monkeypatch):
    monkeypatch.setattr(_chunks, "_READ_PIXELS", 2**20)
    stored = store(np.tile(noise((512, 512)), (10, 10)), 512)
    lbp_histogram(store(IMAGE))
    tracemalloc.start()
    try:
        lbp_histogram(stored, workers=1)
        assert tracemalloc.get_traced_memory()[1] < stored.size / 2
    finally:
        tracemalloc.stop()


def test_a_store_inside_a_client(store, cluster):
    with Client(cluster.scheduler.address):
        for call in CALLS:
            assert_same(call(store(IMAGE), mask=store(MASK)), call(IMAGE, mask=MASK))


@pytest.mark.parametrize("call", CALLS)
def test_an_xarray(call):
    labelled = xarray.DataArray(da.from_array(IMAGE, 32), dims=["mode", "x"])
    for image in labelled, labelled.variable, labelled.compute():
        assert_same(call(image), call(IMAGE))


def test_the_fill_value_of_a_netcdf_variable_is_outside_the_region(tmp_path):
    image = np.ma.array(IMAGE.astype("i2"), mask=~MASK)
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        axes = [file.createDimension(*axis) for axis in zip("yx", image.shape, strict=True)]
        variable = file.createVariable("image", "i2", axes, fill_value=-999)
        variable[:] = image
        for call in CALLS:
            assert_same(call(variable), call(image))
            assert_same(call(da.from_array(variable, 32, lock=True)).compute(), call(image))
        assert_array_equal(*LBPHistogram().transform([variable, image]))
