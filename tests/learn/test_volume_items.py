"""Transformers and the classifier on volumes."""

import dask.array as da
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage

from samples import noise
from sklbp.datasets import load_folder
from sklbp.feature import feature_names, lbp_top
from sklbp.learn import DescriptorTransformer, LBPHistogram, TextureClassifier

VOLUMES = noise((3, 9, 20, 24), levels=4000, dtype=np.uint16)
EXPECTED = lbp_top(VOLUMES, channel_axis=0)


def top(**params):
    return DescriptorTransformer(lbp_top, **params)


def test_every_form_of_x_gives_the_functions_rows(tmp_path):
    files = [tmp_path / name for name in ("a.tif", "b.npy", "c.tif")]
    tifffile.imwrite(files[0], VOLUMES[0])
    np.save(files[1], VOLUMES[1])
    tifffile.imwrite(files[2], VOLUMES[2], imagej=True, metadata={"axes": "ZYX"})
    lazy = da.from_array(VOLUMES, (2, 5, 20, 24))
    for X in VOLUMES, list(VOLUMES), files, VOLUMES[..., None], lazy:
        assert_array_equal(top().fit_transform(X), EXPECTED)
    assert_array_equal(top(loader=lambda path: VOLUMES[int(path)]).transform(list("012")), EXPECTED)
    assert_array_equal(top(channel_axis=0).transform(VOLUMES[:, None]), EXPECTED)


def test_masks_grids_parameters_and_names(tmp_path):
    mask, params = np.indices(VOLUMES[0].shape).sum(0) > 9, {"spacing": (2, 1, 1), "R": 2}
    tifffile.imwrite(tmp_path / "mask.tif", mask * np.uint8(255))
    model, expected = (
        top(params=params, grid=(1, 2, 2)),
        lbp_top(VOLUMES[0], mask=mask, grid=(1, 2, 2), **params),
    )
    items = [
        (VOLUMES[0], mask),
        (VOLUMES[0], tmp_path / "mask.tif"),
        np.ma.array(VOLUMES[0], mask=~mask),
    ]
    assert_array_equal(model.fit_transform(items), [expected.ravel()] * 3)
    assert list(model.get_feature_names_out()) == feature_names(lbp_top, grid=(1, 2, 2), **params)


def test_a_colour_video():
    video = noise((8, 20, 24, 3))
    expected = lbp_top([np.asarray(Image.fromarray(frame).convert("L")) for frame in video])
    assert_array_equal(top().fit_transform([video, video / 255]), [expected] * 2)
    assert_array_equal(top().transform([video, video]), [expected] * 2)
    assert_array_equal(
        top(color="channels").transform([video])[0], lbp_top(video, channel_axis=-1).ravel()
    )


def test_the_classifier_tells_volumes_whose_slices_look_alike(tmp_path):
    rng = np.random.default_rng(0)
    for index in range(16):
        name, depth = [("layers", 0.3), ("fibres", 2)][index % 2]
        volume = ndimage.gaussian_filter(rng.normal(size=(16, 24, 24)), (depth, 1, 1))
        (tmp_path / name).mkdir(exist_ok=True)
        tifffile.imwrite(tmp_path / name / f"{index}.tif", volume.astype(np.float32))
    paths, labels = load_folder(tmp_path)
    model = TextureClassifier(top()).fit(paths[::2], labels[::2])
    assert model.score(paths[1::2], labels[1::2]) == 1
    assert_array_equal(model.predict(np.array([tifffile.imread(path) for path in paths])), labels)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (VOLUMES[0], r"pass \[volume\]"),
        (list(VOLUMES[0]), r"item 0: .*pass \[volume\]"),
        ([noise((20, 24, 3))], "like a colour image"),
        ([VOLUMES], "channel_axis=0"),
        ([VOLUMES[0, :2]], "item 0: .*at least 3 slices"),
        ([Image.new("L", (20, 20))], "an image of shape .*not one volume"),
    ],
)
def test_bad_items(X, message):
    with pytest.raises(ValueError, match=message):
        top().fit_transform(X)


def test_the_hint_on_a_stack_that_is_saved_as_channels(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", VOLUMES[0], imagej=True)
    with pytest.raises(ValueError, match=r"loader=tifffile\.imread"):
        top().transform([tmp_path / "a.tif"])
    assert_array_equal(top(loader=tifffile.imread).transform([tmp_path / "a.tif"]), EXPECTED[:1])


def test_a_transformer_of_images_names_lbp_top(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", VOLUMES[0])
    with pytest.raises(ValueError, match=r"volume.*DescriptorTransformer\(lbp_top\)"):
        LBPHistogram().transform([tmp_path / "a.tif"])
