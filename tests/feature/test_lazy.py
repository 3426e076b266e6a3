"""Chunked equals whole."""

import gc
import os
import pickle
import re
import subprocess
import sys
import weakref
from functools import partial
from inspect import signature

import dask.array as da
import numpy as np
import pytest
from dask import delayed
from numpy.testing import assert_array_equal

from reference import reference_of
from samples import DESCRIPTORS, assert_close, blob, name_of, noise, texture
from sklbp import feature
from sklbp.feature import (
    describe_windows,
    lbp_codes,
    lbp_histogram,
    lbp_top,
    lbp_window_histograms,
    sorted_lbp,
)
from sklbp.feature._dask import _passes
from sklbp.feature._engine import _descriptor
from sklbp.learn import SortedLBP

each_descriptor = pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    """Keep the driver from joining these small images' chunks into one piece."""
    monkeypatch.setattr(_passes, "_LEAST_PIXELS", 1)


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


def test_a_masked_array_keeps_its_mask():
    lazy = da.ma.masked_invalid(da.from_array(np.where(MASK, IMAGE, np.nan), -1))
    assert_array_equal(sorted_lbp(lazy), sorted_lbp(IMAGE, mask=MASK))
    assert_array_equal(SortedLBP().transform([lazy])[0], sorted_lbp(IMAGE, mask=MASK))


def test_from_zarr_to_zarr(tmp_path):
    da.from_array(IMAGE, 32).to_zarr(tmp_path / "image.zarr")
    lbp_codes(da.from_zarr(tmp_path / "image.zarr")).to_zarr(tmp_path / "codes.zarr")
    assert_array_equal(da.from_zarr(tmp_path / "codes.zarr"), lbp_codes(IMAGE))


def test_arguments_are_checked_at_once_and_data_when_it_is_read():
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


@each_descriptor
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_every_descriptor_in_ragged_chunks(descriptor, dtype):
    image = texture((300, 310)).astype(dtype)
    lazy = da.from_array(image, ((140, 1, 0, 2, 157), (3, 150, 156, 1)))
    actual = descriptor(lazy)
    assert isinstance(actual, da.Array)
    assert_close(actual.compute(), descriptor(image), 1e-4)
    assert_close(actual.compute(), reference_of(descriptor)(image), 1e-3)


@each_descriptor
def test_every_descriptor_with_a_mask_a_grid_channels_and_wild_values(descriptor):
    image = np.dstack([texture((290, 160), seed) for seed in (0, 1)]).astype("i4")
    image[::50, ::60, 1], mask = -(10**9), blob((290, 160))
    mask[30:260, 30:130] = True
    params = {"grid": (2, 1), "channel_axis": -1}
    actual = descriptor(da.from_array(image, (145, 160, 1)), mask=da.from_array(mask, 99), **params)
    assert_close(actual.compute(), descriptor(image, mask=mask, **params), 1e-4)


@each_descriptor
def test_every_descriptor_in_windows_and_tiny_chunks(descriptor):
    image, mask = texture((70, 75)), np.pad(np.ones((60, 70), bool), [(10, 0), (0, 5)])
    lazy, call = da.from_array(image, (35, 6)), partial(describe_windows, window=20, step=16)
    assert_close(
        call(lazy, descriptor, mask=mask).compute(), call(image, descriptor, mask=mask), 1e-4
    )
    assert_close(descriptor(lazy).compute(), descriptor(image), 1e-4)


@pytest.mark.parametrize("dtype", ["u2", "i2", "u4", "i8", "f2", "f4", "f8"])
def test_wild_values_are_found_across_chunks(dtype):
    image = (texture((60, 90)) // 8 + 5).astype(dtype)
    image[::20, ::45], image[0, 0] = 30_000, 0 if dtype[0] == "u" else -30_000
    call = partial(feature.local_ternary_pattern, R=1)
    assert_close(call(da.from_array(image, 30)).compute(), call(image), 1e-12)


def test_on_a_cluster_with_a_persisted_image(cluster):
    image = texture((290, 280)).astype(np.uint16)
    lazy = da.from_array(image, 140).persist()
    windows = partial(describe_windows, descriptor=sorted_lbp, window=30, step=50)
    for call in feature.surface_lbp, sorted_lbp, lbp_codes, windows:
        assert_close(1.0 * call(lazy).compute(), 1.0 * call(image), 1e-4)


def test_each_pass_reads_the_chunks_afresh_and_in_turn():
    """If passes shared their chunks, the whole image would wait in memory between them."""
    reads = []
    lazy = da.from_array(IMAGE, 31).map_blocks(
        lambda chunk, block_id=None: reads.append(block_id) or chunk, meta=IMAGE[:0, :0]
    )
    sorted_lbp(lazy).compute()
    chunks = list(np.ndindex(lazy.numblocks))
    assert [sorted(reads[at : at + 6]) for at in range(0, len(reads), 6)] == [chunks] * 3


def test_codes_and_maps_keep_the_images_chunks():
    lazy = da.from_array(noise((129, 129)), 32)
    assert lbp_codes(lazy, R=3).chunks == lazy.chunks
    assert lbp_window_histograms(lazy, window=9).chunks[:2] == lazy.chunks


def test_a_stack_after_a_boolean_filter():
    stack, keep = noise((9, 20, 20)), np.arange(9) % 7 < 2
    filtered = da.from_array(stack, (2, 20, 20))[da.from_array(keep, 2)]
    for function in lbp_histogram, lbp_codes, sorted_lbp:
        with pytest.raises(ValueError, match=r"image\.compute_chunk_sizes\(\)"):
            function(filtered, channel_axis=0)
        lazy = function(filtered.copy().compute_chunk_sizes(), channel_axis=0)
        assert_lazy_and_equal(lazy, function(stack[keep], channel_axis=0))


@pytest.mark.parametrize("function", [lbp_histogram, partial(lbp_window_histograms, window=5)])
def test_changing_a_list_of_radii_afterwards_changes_nothing(function):
    radii = [1, 2]
    lazy = function(da.from_array(IMAGE, 30), R=radii)
    radii[0] = 3
    assert_array_equal(lazy.compute(), function(IMAGE, R=(1, 2)))


@pytest.mark.parametrize("function", _descriptor.DESCRIPTORS, ids=name_of)
def test_a_descriptor_is_a_value_with_its_functions_defaults(function):
    descriptor = _descriptor.recipe_of(function, {}).descriptor
    assert pickle.loads(pickle.dumps(descriptor)).source == descriptor.source
    parameters = signature(function).parameters.items()
    own = {
        name: each.default for name, each in parameters if name not in _descriptor.REGION_ARGUMENTS
    }
    assert list(own.items()) == list(_descriptor.defaults_of(function).items())


@pytest.mark.parametrize("chunks", [(9, 17, 20), ((1, 1, 20), 40, (39, 2)), -1])
def test_a_volume(chunks):
    volume, mask = noise((22, 40, 41)), np.pad(noise((19, 30, 41)) > 0, [(3, 0), (2, 8), (0, 0)])
    params = {"R": (1, 2), "spacing": (2, 1, 0.8), "grid": (2, 1, 3)}
    for region in {}, {"mask": mask}:
        lazy = lbp_top(da.from_array(volume, chunks), **params, **region)
        assert_lazy_and_equal(lazy, lbp_top(volume, **params, **region))
    colour = noise((9, 20, 21, 2))
    lazy = lbp_top(da.from_array(colour, 9), channel_axis=-1, mask=mask[3:12, 2:22, :21])
    assert_lazy_and_equal(lazy, lbp_top(colour, channel_axis=-1, mask=mask[3:12, 2:22, :21]))


def test_chunks_are_freed_without_the_garbage_collector():
    chunks = []

    def make(block):
        chunks.append(weakref.ref(chunk := np.ones(block.shape, np.uint8)))
        return chunk

    lazy = da.zeros((2048, 2048), chunks=1024, dtype="u1").map_blocks(make, meta=np.empty(0, "u1"))
    thresholds = gc.get_threshold()
    gc.set_threshold(0)
    try:
        feature.lbp_histogram(lazy).compute(scheduler="synchronous")
        assert [chunk() is None for chunk in chunks] == [True] * 4
    finally:
        gc.set_threshold(*thresholds)


def from_pieces(image, make=lambda piece: piece, dtype=None):
    """Return a Dask array of four chunks, whose metadata does not say what kind they are."""
    halves = np.s_[:30], np.s_[30:]
    pieces = [[image[rows, cols] for cols in halves] for rows in halves]
    lazy = partial(da.from_delayed, dtype=dtype or image.dtype)
    return da.block([[lazy(delayed(make)(each), each.shape) for each in row] for row in pieces])


@pytest.mark.parametrize(("function", "params"), [*CALLS, (sorted_lbp, {})], ids=name_of)
def test_masked_chunks_that_the_metadata_does_not_announce(function, params):
    image = np.ma.array(IMAGE, mask=~MASK)
    for region in {}, {"mask": blob(IMAGE.shape, 1)}:
        actual, expected = (
            function(each, **params, **region) for each in (from_pieces(image), image)
        )
        assert_close(*(np.ma.filled(1.0 * each, -1) for each in (actual.compute(), expected)), 1e-4)


def test_a_mask_in_only_some_chunks():
    image = np.ma.array(IMAGE, mask=np.broadcast_to(np.arange(70) > 60, IMAGE.shape))
    lazy = from_pieces(image, lambda piece: piece if piece.mask.any() else piece.data)
    assert_array_equal(lbp_histogram(lazy), lbp_histogram(image))
    assert_array_equal(lbp_codes(lazy).compute().mask, lbp_codes(image).mask)
    with pytest.raises(ValueError, match=r"pass image.map_blocks\(np.ma.asarray\)"):
        lbp_histogram(lazy, grid=2).compute()
    advised = lazy.map_blocks(np.ma.asarray)
    assert_array_equal(lbp_histogram(advised, grid=2), lbp_histogram(image, grid=2))


def test_chunks_of_another_type_than_the_array_declares():
    assert_close(sorted_lbp(from_pieces(IMAGE, dtype=float)).compute(), sorted_lbp(IMAGE), 1e-4)
    with pytest.raises(TypeError, match="dtype is uint8, but a chunk holds float64"):
        lbp_histogram(from_pieces(IMAGE / 3, dtype=np.uint8)).compute()


@pytest.mark.parametrize("function", [lbp_histogram, sorted_lbp])
@pytest.mark.parametrize("chunks", [(1, 30, 30), (2, 15, 30), -1])
def test_a_stack_is_an_error_only_if_every_plane_is_too_small(function, chunks):
    stack, mask = noise((3, 30, 30)), np.stack([np.eye(30, dtype=bool)] * 3)
    call = partial(function, channel_axis=0)
    with pytest.raises(ValueError, match="too small") as in_memory:
        call(stack, mask=mask)
    with pytest.raises(ValueError, match=re.escape(str(in_memory.value))):
        call(da.from_array(stack, chunks), mask=mask).compute()
    mask[2] = True
    assert_close(
        call(da.from_array(stack, chunks), mask=mask).compute(), call(stack, mask=mask), 1e-4
    )


@pytest.mark.usefixtures("cluster")
def test_after_a_rechunk_between_workers():
    lazy = da.from_array(IMAGE, (7, 70)).rechunk((61, 20), method="p2p")
    windows = partial(describe_windows, descriptor=sorted_lbp, window=20, step=16)
    for call in sorted_lbp, partial(sorted_lbp, mask=MASK, grid=2), windows, lbp_codes:
        assert_close(1.0 * call(lazy).compute(), 1.0 * call(IMAGE), 1e-4)


WITH_THE_PLANNER = """
import dask.array as da, numpy as np, pytest, zarr
from sklbp import feature, learn

image = da.ones((40, 40), chunks=20)
for call in [
    lambda: feature.sorted_lbp(image),
    lambda: feature.lbp_codes(np.ones((40, 40)), mask=image),
    lambda: feature.describe_windows(zarr.ones((40, 40)), window=9),
    lambda: learn.LBPHistogram().fit_transform(da.ones((2, 40, 40))),
]:
    with pytest.raises(ValueError, match="query-planning is not supported; turn it off"):
        call()
"""


@pytest.mark.skipif(not hasattr(da, "array_expr_enabled"), reason="this Dask has no planner")
def test_dasks_experimental_planner_is_refused():
    env = os.environ | {"DASK_ARRAY__QUERY_PLANNING": "True"}
    run = subprocess.run([sys.executable, "-c", WITH_THE_PLANNER], env=env, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
