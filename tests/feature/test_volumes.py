from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reference import top as reference
from reference.regions import on_grid
from samples import METHODS, assert_close, noise, texture
from sklbp import _core
from sklbp.feature import describe_regions, feature_names, lbp_histogram, lbp_top


def volume(shape=(14, 33, 38)):
    """Return a texture that drifts from slice to slice, with few levels and so many ties."""
    photo = texture((shape[0] + shape[1], 2 * shape[0] + shape[2])) // 16
    return np.array([photo[z : z + shape[1], 2 * z : 2 * z + shape[2]] for z in range(shape[0])])


def ball(shape=(14, 33, 38)):
    z, y, x = np.indices(shape) / np.reshape(shape, (3, 1, 1, 1)) - 0.45
    return (z**2 + y**2 + x**2 < 0.3) & (noise(shape, levels=2000, dtype=int) > 0)


VOLUME, MASK = volume(), ball()
CASES = [
    *({"method": method, "P": 6} for method in METHODS),
    {},
    {"spacing": (0.5, 1, 1)},
    {"R": 2.5, "spacing": (2.5, 0.7, 1.1)},
    {"P": (8, 20), "R": (1, 2), "spacing": (3, 1, 0.6)},
]


@pytest.mark.parametrize("params", CASES, ids=str)
@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_agrees_with_the_reference(params, dtype):
    assert_close(
        lbp_top(VOLUME.astype(dtype), **params), reference.lbp_top(VOLUME, **params), 1e-12
    )


@pytest.mark.parametrize("params", CASES[4:], ids=str)
def test_agrees_with_the_reference_on_a_grid_in_a_mask(params):
    expected = on_grid(reference.lbp_top, VOLUME, (2, 1, 2), mask=MASK, **params)
    spoilt = np.where(MASK, VOLUME, np.nan)
    assert_close(lbp_top(spoilt, mask=MASK, grid=(2, 1, 2), **params), expected, 1e-12)


def test_agrees_with_the_reference_across_bricks_at_every_level_and_thread_count():
    voxels, mask = volume((19, 70, 600)), ball((19, 70, 600))
    expected, levels = reference.lbp_top(voxels, mask=mask), _core.simd_levels()
    try:
        for level, workers in zip(levels, (1, 2, 5, 3), strict=False):
            _core.use_simd_level(level)
            assert_array_equal(lbp_top(voxels, mask=mask, workers=workers), expected)
    finally:
        _core.use_simd_level(levels[0])


def test_each_block_counts_the_codes_of_its_slices():
    counts = lbp_top(VOLUME, normalize=False).reshape(3, -1)
    for axis, block in enumerate(counts):
        slices = np.moveaxis(VOLUME, axis, 0)[1:-1]
        each = lbp_histogram(slices, method="nri_uniform", normalize=False, channel_axis=0)
        assert_array_equal(block, each.sum(0), strict=True)


def test_ties_are_exact_in_every_type_and_layout():
    params = {"R": 1.5, "spacing": (1, 0.7, 2)}
    expected, wide = lbp_top(VOLUME, **params), VOLUME.astype(np.int64)
    forms = [VOLUME / 255, VOLUME / np.float32(255), wide << 20, wide << 55, wide + 2**62]
    forms += [np.asfortranarray(VOLUME), VOLUME.astype(">u2") * 257, VOLUME[::-1].copy()[::-1]]
    for form in forms:
        assert_array_equal(lbp_top(form, **params), expected)
    assert_array_equal(
        lbp_top(np.full((5, 7, 7), 0.1), 8, 1.5, "uniform"), np.tile(np.eye(10)[8], 3)
    )


@pytest.mark.parametrize("order", [(1, 0, 2), (2, 1, 0), (0, 2, 1)])
def test_swapping_two_axes_permutes_the_uniform_blocks(order):
    spacing, call = np.array([1.5, 0.8, 1]), partial(lbp_top, R=2, method="uniform")
    swapped = call(VOLUME.transpose(order), spacing=spacing[list(order)])
    assert_array_equal(
        swapped.reshape(3, -1), call(VOLUME, spacing=spacing).reshape(3, -1)[list(order)]
    )


@pytest.mark.parametrize("grid", [None, (2, 2, 3)])
def test_a_box_shaped_mask_equals_the_crop(grid):
    box, mask = np.s_[2:12, 5:, :30], np.zeros(VOLUME.shape, bool)
    mask[box] = True
    call = partial(lbp_top, R=(1, 2), grid=grid)
    assert_array_equal(call(VOLUME, mask=mask), call(VOLUME[box]))
    assert_array_equal(call(np.ma.array(VOLUME, mask=~mask)), call(VOLUME[box]))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_channels_and_memory_maps(axis, tmp_path):
    np.save(tmp_path / "a.npy", np.stack([VOLUME, VOLUME[::-1]], axis))
    actual = lbp_top(np.load(tmp_path / "a.npy", mmap_mode="r"), channel_axis=axis, mask=MASK)
    assert_array_equal(actual, [lbp_top(VOLUME, mask=MASK), lbp_top(VOLUME[::-1], mask=MASK)])


def test_a_radius_of_whole_voxels_is_not_rounded_up():
    assert_array_equal(lbp_top(VOLUME, R=2.1, spacing=(0.7, 0.7, 0.7)), lbp_top(VOLUME, R=3))


def test_names():
    names = feature_names(lbp_top, R=(1, 2.5), grid=(2, 1, 1))
    assert len(set(names)) == lbp_top(VOLUME, R=(1, 2.5), grid=(2, 1, 1)).size
    assert [names[0], names[59], names[-1]] == [
        "cell0_0_0_top_P8_R1_yx_nri_uniform_0",
        "cell0_0_0_top_P8_R1_zx_nri_uniform_0",
        "cell1_0_0_top_P8_R2.5_zy_nri_uniform_58",
    ]


def test_labels_with_and_without_context():
    shape = (19, 50, 300)
    z, y, x = np.indices(shape)
    labels, voxels = (z // 10 + 2 * ((y + x) // 120)).astype(np.uint16) * 7, volume(shape)
    params = {"R": (1, 2), "spacing": (2, 1, 1), "mask": x != 200}
    alone, within = (describe_regions(labels, voxels, lbp_top, context=c, **params) for c in (0, 1))
    assert list(alone)[2:] == feature_names(lbp_top, R=(1, 2))
    assert_array_equal(within["label"], np.unique(labels)[1:])
    for row in 0, 3:
        own = labels == alone["label"][row]
        expected = lbp_top(voxels, **{**params, "mask": own & params["mask"]})
        assert_array_equal([column[row] for column in alone.values()][2:], expected)
        expected = reference.lbp_top(voxels, cell=partial(np.logical_and, own), **params)
        assert_array_equal([column[row] for column in within.values()][2:], expected)


def test_a_tiny_object_needs_context():
    labels = np.zeros(VOLUME.shape, int)
    labels[5:7, 9:14, 9:14] = 1
    with pytest.warns(UserWarning, match="1 of 1 labels .*context"):
        assert describe_regions(labels, VOLUME, lbp_top)["n_coded"] == 0
    assert describe_regions(labels, VOLUME, lbp_top, context=True)["n_coded"] == 50


@pytest.mark.parametrize(
    ("voxels", "params", "message"),
    [
        (VOLUME[:4], {"spacing": (0.5, 1, 1)}, r"\(4, 33, 38\) is too small.*at least 5 slices"),
        (VOLUME, {"mask": np.indices(VOLUME.shape)[0] % 3}, "mask is too small.*3x3x3"),
        (VOLUME, {"mask": MASK[0]}, r"mask must have .*\(14, 33, 38\)"),
        (VOLUME, {"spacing": (1, 1)}, "spacing must be three numbers"),
        (VOLUME, {"spacing": 1}, "spacing must be three numbers"),
        *[
            (VOLUME, {"spacing": (bad, 1, 1)}, "spacing must be a number above 0")
            for bad in (0, -1, np.nan, np.inf)
        ],
        (VOLUME, {"spacing": (1e-6, 1e-6, 1e-6)}, "R is in the units of spacing"),
        (VOLUME, {"grid": (2, 2)}, r"grid must be \(slices, rows, cols\)"),
        (VOLUME[0], {}, "volume must have 3 dimensions.*lbp_histogram"),
        (np.stack([VOLUME] * 3, -1), {}, "channel_axis=-1"),
        (np.where(MASK, VOLUME, np.nan), {}, "NaN"),
    ],
)
def test_bad_input(voxels, params, message):
    with pytest.raises(ValueError, match=message):
        lbp_top(voxels, **params)
