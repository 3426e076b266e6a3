"""Maps of Dask and Zarr images: they are lazy, and they equal those of the image in memory."""

import pickle
from copy import deepcopy

import cloudpickle
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from samples import texture
from sklbp.learn import TextureAnomalyDetector, TextureSegmenter

#: Each estimator, and its method that gives a map of floats.
METHODS = {TextureSegmenter: "predict_proba", TextureAnomalyDetector: "anomaly_maps"}
SHAPE = 700, 1000
ROWS, COLS = np.mgrid[: SHAPE[0], : SHAPE[1]]
LABELS = 1 + (COLS + ROWS // 3) // 130 % 2
IMAGE = np.choose(LABELS - 1, [texture(SHAPE, 0), texture(SHAPE, 1)])
# Each block has another exposure, and so would go wrong if it measured its own.
UNEVEN = (IMAGE * 0.7 + COLS * 0.07).astype(np.uint8)


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr("sklbp.learn._maps._dask.CHUNK", 320)
    monkeypatch.setattr("sklbp.learn._maps._tiles._PATCHES", 16)


@pytest.fixture(scope="module", params=METHODS)
def model(request):
    return request.param().fit([IMAGE[:200, :300]], [LABELS[:200, :300]])


def map_of(model, item):
    return getattr(model, METHODS[type(model)])([item])[0]


def test_blocks_agree_with_the_whole_and_can_be_stored(model, tmp_path):
    zarr = pytest.importorskip("zarr")
    lazy = map_of(model, zarr.array(UNEVEN, chunks=(100, 150)))
    assert lazy.numblocks[:2] == (3, 4)
    lazy.to_zarr(str(tmp_path / "map.zarr"))
    assert_allclose(zarr.open(str(tmp_path / "map.zarr"))[:], map_of(model, UNEVEN), atol=1e-4)


@pytest.mark.parametrize(
    "image",
    [UNEVEN[:40, :90], UNEVEN[:33] / 255, np.dstack([UNEVEN[:, :50]] * 3) * np.uint16(257)],
    ids=["one block", "floats", "colour"],
)
def test_any_shape_and_type(model, image):
    lazy, whole = map_of(model, da.from_array(image, 64)), map_of(model, image)
    assert (lazy.shape, lazy.dtype) == (whole.shape, whole.dtype)
    assert_allclose(lazy, whole, atol=1e-4)


@pytest.mark.parametrize("form", ["tuple", "masked", "unannounced"])
def test_a_mask_applies(model, form):
    image, rows, cols = UNEVEN[:120], ROWS[:120], COLS[:120]
    # The middle block is empty but for one pixel.
    mask = (np.hypot(rows - 61, cols - 90) < 55) | ((rows > 20) & (cols > 850))
    mask[50, 500] = True
    item = da.from_array(image, 125), mask
    if form != "tuple":
        item = da.ma.masked_array(item[0], ~mask)
    if form == "unannounced":
        item = item.map_blocks(lambda chunk: chunk, meta=image[:0, :0])
    found, whole = map_of(model, item).compute(), map_of(model, (image, mask))
    assert_array_equal(np.isnan(found), np.isnan(whole))
    # Windows slide inwards at the bounding box of the region, which each block has for itself.
    assert np.nanmean(abs(found - whole)) < 0.01


def test_only_a_sample_and_the_wanted_blocks_are_read(model):
    read = []

    def chunk(block_id=None):
        read.append(block_id)
        return IMAGE[:320, :320]

    meta = np.empty((0, 0), np.uint8)
    huge = da.map_blocks(chunk, chunks=((320,) * 20,) * 2, meta=meta)
    lazy = map_of(model, huge)
    # One chunk for each patch, and the first to see whether the chunks are masked.
    assert len(read) <= 16 + 1
    read.clear()
    assert np.isfinite(lazy[3300:3310, 3300:3310].compute()).all()
    assert len(read) == 9


def test_a_lazy_map_can_be_sent_elsewhere_and_ignores_a_refit(model):
    image, own = UNEVEN[:64, :200], deepcopy(model)
    lazy = map_of(own, da.from_array(image))
    own.fit([255 - IMAGE[:100, :200]], [3 - LABELS[:100, :200]])
    assert_allclose(pickle.loads(cloudpickle.dumps(lazy)), map_of(model, image), atol=1e-4)


def test_bad_chunked_items(model):
    with pytest.raises(ValueError, match="item 0: it has 2 channels"):
        map_of(model, da.zeros((64, 64, 2)))
    with pytest.warns(UserWarning, match="it is a volume"):
        assert map_of(deepcopy(model).set_params(on_error="nan"), da.zeros((2, 64, 64, 3))) is None
    image = IMAGE / 255
    image[699, 3] = np.nan
    lazy = map_of(model, da.from_array(image))
    with pytest.raises(ValueError, match="item 0: it holds NaN"):
        lazy[600:, :10].compute()


def test_labels_are_lazy_too():
    segmenter = TextureSegmenter().fit([IMAGE[:100, :300]], [LABELS[:100, :300]])
    item = IMAGE[:80], COLS[:80] > 30
    (lazy,) = segmenter.predict([(da.from_array(item[0]), item[1])])
    assert isinstance(lazy, da.Array)
    assert_array_equal(lazy.compute(), segmenter.predict([item])[0], strict=True)
