"""A region's features depend on the region's pixels alone."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reference import reference_of
from reference.codes import coded
from samples import DESCRIPTORS, assert_close, blob, name_of, noise, texture
from sklbp.feature import describe_regions, feature_names, lbp_codes, lbp_histogram, sorted_lbp

each_descriptor = pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)
with_tiny_labels = pytest.mark.filterwarnings("ignore:.*labels are too small")


def roomy_blob(shape):
    mask = blob(shape)
    mask[20:60, 20:70] = True
    return mask


def label_image():
    labels = np.zeros((120, 130), np.int64)
    labels[:70, :80][roomy_blob((70, 80))] = 7
    labels[75:, :40] = labels[80:115, 90:] = 10**12
    labels[:50, 85:] = 2
    labels[60:62, 100:102] = 5
    labels[72, 50:60] = -1
    return labels


def rows_of(table):
    return np.transpose(list(table.values())[2:])


@each_descriptor
@pytest.mark.parametrize("box", [np.s_[5:45, 61:99], np.s_[:300, 17:290]])
@pytest.mark.parametrize("grid", [None, (2, 3)])
def test_a_rectangular_mask_equals_the_crop(descriptor, box, grid):
    image, mask = texture((310, 300)) / 255, np.zeros((310, 300), bool)
    mask[box] = True
    assert_array_equal(descriptor(image, mask=mask, grid=grid), descriptor(image[box], grid=grid))


def test_a_six_by_six_region_among_nan():
    image = np.pad(noise((6, 6), dtype=float), 4, constant_values=np.nan)
    assert_array_equal(lbp_histogram(image, mask=np.isfinite(image)), lbp_histogram(noise((6, 6))))


@each_descriptor
@pytest.mark.parametrize(
    ("dtype", "outside"),
    [("f4", np.nan), ("f4", 1e38), ("f8", -np.inf), ("i4", -(2**31)), ("u1", 255)],
)
def test_nothing_outside_changes_the_features(descriptor, dtype, outside):
    image, mask = texture((270, 260)).astype(dtype), roomy_blob((270, 260))
    spoilt = image.copy()
    spoilt[~mask] = outside
    assert_array_equal(descriptor(spoilt, mask=mask), descriptor(image, mask=mask))


@each_descriptor
def test_masks_in_every_form(descriptor):
    image, mask = texture(), roomy_blob((90, 101))
    expected, left = descriptor(image, mask=mask), np.arange(101) < 80
    for form in (
        255 * mask.astype("u1"),
        mask.astype(int),
        mask * 1.0,
        np.where(mask, 255, -0.0).astype(">f4"),
        mask.astype("u8") << 40,
        mask.tolist(),
        np.asfortranarray(mask),
    ):
        assert_array_equal(descriptor(image, mask=form), expected)
    assert_array_equal(descriptor(np.ma.array(image, mask=~mask)), expected)
    assert_array_equal(
        descriptor(np.ma.array(image, mask=~(mask | left)), mask=mask | ~left), expected
    )


def test_channels_share_a_mask_or_have_their_own():
    image, masks = noise((90, 101, 2)), np.dstack([blob(seed=0), blob(seed=1)])
    for mask, each in (masks, masks), (masks[..., 0], masks[..., [0, 0]]):
        expected = [lbp_histogram(image[..., k], mask=each[..., k]) for k in range(2)]
        assert_array_equal(lbp_histogram(image, mask=mask, channel_axis=-1), expected)


def test_cells_cut_the_code_image():
    image = noise((13, 12))
    codes, counts = (
        lbp_codes(image, mode="valid"),
        lbp_histogram(image, grid=(2, 3), normalize=False),
    )
    assert_array_equal(counts[1, 1], np.bincount(codes[5:, 3:6].ravel(), minlength=10))


@each_descriptor
def test_an_empty_cell_is_nan(descriptor):
    mask = np.ones((120, 120), bool)
    mask[50:, 50:] = False
    empty = np.isnan(descriptor(texture((120, 120)), mask=mask, grid=(2, 2)))
    assert empty[1, 1].all()
    assert empty.sum() == empty[1, 1].size


@with_tiny_labels
@each_descriptor
def test_a_label_equals_its_mask(descriptor):
    labels = label_image()
    image = np.where(labels > 0, texture(labels.shape), np.nan)
    table = describe_regions(labels, image, descriptor)
    assert list(table) == ["label", "n_coded", *feature_names(descriptor)]
    assert table["label"].tolist() == [2, 5, 7, 10**12]
    for label, n_coded, row in zip(table["label"], table["n_coded"], rows_of(table), strict=True):
        assert (n_coded == 0) == (label == 5)
        assert_array_equal(row, np.nan if label == 5 else descriptor(image, mask=labels == label))


@with_tiny_labels
@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">u2", "i4", "u8"])
def test_label_types_and_coded_pixels(dtype):
    labels = label_image().clip(0, 100).astype(dtype)
    table = describe_regions(labels, texture(labels.shape), R=(1, 2), normalize=False)
    assert_array_equal(table["label"], np.unique(labels)[1:])
    assert table["n_coded"].tolist() == [coded(labels == k, 2).sum() for k in table["label"]]
    assert_array_equal(rows_of(table)[:, 10:].sum(1), table["n_coded"], strict=True)


@with_tiny_labels
def test_regions_with_channels_a_grid_and_a_masked_array():
    labels = label_image()
    image = np.ma.array(noise((120, 130, 2)), mask=noise((120, 130, 2), 1) < 2)
    image[:55, 82:] = np.ma.masked
    params = {"order": 1, "R": 1, "grid": (1, 2), "channel_axis": -1}
    table = describe_regions(labels, image, sorted_lbp, channel_names=["dapi", "gfp"], **params)
    assert list(table)[-1] == "gfp_cell0_1_lbpm_P8_R1_9"
    assert np.isnan(rows_of(table)[:2]).all()
    assert_array_equal(rows_of(table)[2], sorted_lbp(image, mask=labels == 7, **params).ravel())


def test_no_labels_give_empty_columns():
    table = describe_regions(np.zeros((9, 9), int), np.ones((9, 9)), partial(lbp_histogram, P=4))
    assert [column.shape for column in table.values()] == [(0,)] * 8


@pytest.mark.parametrize(
    ("labels", "params", "message"),
    [
        (np.full((9, 9), 0.5), {}, "label_image must hold whole numbers"),
        (np.ones((9, 9, 9), int), {}, "pass lbp_top as the descriptor"),
        (np.ones((9, 8), int), {}, r"label_image must have .*\(9, 9\)"),
        (np.full((9, 9), 4), {}, "label 4: .*NaN"),
        (np.ones((9, 9), int), {"descriptor": np.mean}, "descriptor must be"),
        (np.ones((9, 9), int), {"descriptor": lbp_codes}, "descriptor must be"),
        (np.ones((9, 9), int), {"channel_names": ["a", "b"]}, "channel_names must have 1"),
        (np.ones((9, 9), int), {"R": (1, 1)}, "given twice"),
        (np.ones((9, 9), int), {"context": True, "grid": 2}, "grid cannot be combined"),
    ],
)
def test_bad_regions(labels, params, message):
    with pytest.raises((TypeError, ValueError), match=message):
        describe_regions(labels, np.full((9, 9), np.nan), **params)


@each_descriptor
def test_labels_with_context_agree_with_the_reference(descriptor):
    y, x = np.indices((100, 110))
    labels = np.where(y < 60, (y + x) // 7 % 3, 40 + y // 20 + 9 * (x // 55))
    labels[40:46, 50:56] = 99
    image, mask = texture((100, 110)), (x < 104) & (abs(y - 30) + abs(x - 20) > 3)
    table = describe_regions(labels, image, descriptor, context=True, mask=mask)
    rows = dict(zip(table["label"], rows_of(table), strict=True))
    for label in 2, 53, 99:
        cell = partial(np.logical_and, labels == label)
        assert_close(rows[label], reference_of(descriptor)(image, mask=mask, cell=cell), 5e-3)


@each_descriptor
@pytest.mark.parametrize("workers", [1, 3])
def test_one_label_with_context_is_the_plain_call(descriptor, workers):
    image = texture((400, 500))
    table = describe_regions(
        np.ones(image.shape, bool), image, descriptor, context=True, workers=workers
    )
    assert_array_equal(rows_of(table)[0], descriptor(image))


@pytest.mark.parametrize("dtype", ["u1", ">i2", "i4", "u8"])
@pytest.mark.parametrize("order", "CF")
def test_context_counts_the_codes_under_labels_of_any_shape(dtype, order):
    shape = (150, 2500)
    labels = np.where(blob(shape), noise(shape, levels=200), np.arange(2500) // 77)
    image, labels = noise((*shape, 2)), np.asarray(labels, dtype, order)
    table = describe_regions(labels, image, context=True, R=2, normalize=False, channel_axis=-1)
    codes = lbp_codes(image, R=2, mode="valid", channel_axis=-1) + np.array([0, 18])
    expected = np.zeros((200, 36), int)
    np.add.at(expected, (labels[2:-2, 2:-2, None].astype(int), codes), 1)
    assert_array_equal(rows_of(table), expected[1:])
    assert_array_equal(2 * table["n_coded"], expected[1:].sum(1))


def nuclei():
    y, x = np.indices((150, 150))
    inside = (np.hypot(y % 15 - 7, x % 15 - 7) < 2.2 + x // 15 / 3) & (
        np.maximum(abs(y - 75), abs(x - 75)) < 60
    )
    return (1 + y // 15 * 10 + x // 15) * inside


@each_descriptor
def test_nuclei_have_every_feature_with_context(descriptor):
    table = describe_regions(nuclei(), texture((150, 150)), descriptor, context=True)
    assert np.isfinite(rows_of(table)).all()


@pytest.mark.parametrize("descriptor", [lbp_histogram, sorted_lbp], ids=name_of)
def test_without_context_the_radii_that_fit_keep_their_values(descriptor):
    labels, image = nuclei(), texture((150, 150))
    with pytest.warns(UserWarning, match="of 64 labels .*context=True") as caught:
        rows = rows_of(describe_regions(labels, image, descriptor, R=(1, 2, 3)))
    assert len(caught) == 1
    assert str(caught[0].message).startswith(f"{np.isnan(rows).any(1).sum()} of")
    first = rows_of(describe_regions(labels, image, descriptor, R=1))
    assert np.isnan(rows[0, -1])
    assert_array_equal(rows[:, : first.shape[1]], first)


@pytest.mark.parametrize("descriptor", [lbp_histogram, sorted_lbp], ids=name_of)
def test_slanting_labels_across_many_tiles_equal_their_masks(descriptor):
    labels, image = 1 + np.add(*np.indices((300, 2300))) // 60 % 40, texture((300, 2300)) / 255
    rows = rows_of(describe_regions(labels, image, descriptor))
    for label in 1, 20:
        assert_array_equal(rows[label - 1], descriptor(image, mask=labels == label))


@each_descriptor
def test_a_plane_with_an_empty_mask_is_like_an_empty_cell(descriptor):
    stack, masks = noise((3, 40, 40)), np.ones((3, 40, 40), bool)
    masks[1] = False
    rows = descriptor(stack, mask=masks, channel_axis=0)
    assert np.isnan(rows[1]).all()
    assert_array_equal(rows[::2], descriptor(stack[::2], channel_axis=0))
    assert not lbp_histogram(stack, mask=masks, channel_axis=0, normalize=False)[1].any()
    with pytest.raises(ValueError, match="mask is too small"):
        descriptor(stack, mask=masks[1], channel_axis=0)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_labels_may_be_whole_floats(dtype):
    image, labels = texture(), blob() * (1 + (np.arange(101) > 50))
    table = describe_regions(labels.astype(dtype), image)
    np.testing.assert_equal(table, describe_regions(labels, image))
