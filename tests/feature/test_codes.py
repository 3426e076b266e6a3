import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reference import codes as reference
from reference.descriptors import possible_codes
from samples import METHODS, blob, noise, page, texture
from sklbp.feature import lbp_codes, pattern_codes

MODES = ["constant", "edge", "symmetric", "reflect", "wrap"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("P", "R"), [(8, 1), (16, 2), (24, 3), (7, 1.5), (1, 1), (12, 0.3), (8, 2**0.5), (64, 5.1)]
)
def test_codes_agree_with_the_reference(P, R, method):
    for image in texture(), page(), noise((80, 90), levels=2):
        expected = reference.lbp_codes(image, P, R, method)
        for same in image, image / 255, image / 3 - 40, image.astype(np.int64) << 20:
            assert (lbp_codes(same, P, R, method) == expected).mean() >= 0.9995


@pytest.mark.parametrize("method", ["uniform", "nri_uniform"])
@pytest.mark.parametrize(("P", "R"), [(497, 79), (100, 4), (1024, 2)])
def test_many_samples(P, R, method):
    image = (texture((30, 40)) // 32 + np.add.outer(np.arange(30) * 7, np.arange(40) * 31)).astype(
        "u2"
    )
    assert (
        lbp_codes(image, P, R, method) == reference.lbp_codes(image, P, R, method)
    ).mean() > 0.995


@pytest.mark.parametrize(
    ("P", "method"), [(1024, "uniform"), (256, "nri_uniform"), (64, "default")]
)
def test_a_tile_that_is_sampled_in_several_runs(P, method):
    image = texture((200, 230))
    bands = [lbp_codes(image[y : y + 11], P, 2, method, mode="valid") for y in range(0, 196, 7)]
    assert_array_equal(lbp_codes(image, P, 2, method, mode="valid"), np.vstack(bands))


def test_every_width():
    for width in range(1, 135):
        image = noise((5, width), width, levels=4)
        assert_array_equal(
            lbp_codes(image, 16, 2, "default"), reference.lbp_codes(image, 16, 2, "default")
        )


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (20, 30), (70, 2100)])
def test_modes_are_those_of_numpy_pad(shape, mode):
    image = noise(shape)
    padded = np.pad(image, 5, mode, **({"constant_values": 77} if mode == "constant" else {}))
    expected = lbp_codes(padded, 8, 5, "default", mode="valid")
    assert_array_equal(lbp_codes(image, 8, 5, "default", mode=mode, cval=77), expected)


@pytest.mark.parametrize(("dtype", "cval"), [(">i4", -(10**9)), ("f4", -1e30), ("u8", 2**64 - 1)])
def test_cval_may_lie_far_from_the_pixels(dtype, cval):
    image = noise((9, 9), dtype=dtype)
    padded = np.full((11, 11), cval, dtype)
    padded[1:-1, 1:-1] = image
    assert_array_equal(
        lbp_codes(image, mode="constant", cval=cval), lbp_codes(padded, mode="valid")
    )


@pytest.mark.parametrize(
    ("P", "method", "dtype"),
    [
        (8, "default", "u1"),
        (9, "ror", "u2"),
        (32, "default", "u4"),
        (64, "default", "u8"),
        (254, "uniform", "u1"),
        (255, "uniform", "u2"),
        (16, "nri_uniform", "u1"),
        (257, "nri_uniform", "u4"),
    ],
)
def test_flat_areas_give_all_ones_in_the_smallest_type(P, method, dtype):
    ones = {"uniform": P, "nri_uniform": P * (P - 1) + 1}.get(method, 2**P - 1)
    largest = np.finfo(float).max
    for value in (
        0,
        23 / 255,
        np.float32(0.1),
        np.float16(-3.3),
        5e-324,
        largest,
        -largest,
        2**62 + 1,
    ):
        codes = lbp_codes(np.full((5, 5), value), P, 2.5, method)
        assert codes.dtype == dtype
        assert (codes == ones).all()


def test_the_smallest_floats_keep_their_order_beside_large_ones():
    small = noise((9, 40), levels=4)
    image = np.hstack([small * 1e-300, small * 1e300])
    assert_array_equal(lbp_codes(image)[:, :39], lbp_codes(small)[:, :39])


def test_a_tie_is_a_tie_anywhere():
    patch = np.array([[1, 2, 1], [1, 1, 0], [1, 1, 1]], np.uint8)
    assert (lbp_codes(np.tile(patch, (30, 900)), method="default")[1::3, 1::3] == 126).all()
    assert [lbp_codes(np.rot90(patch, k))[1, 1] for k in range(4)] == [6] * 4


def test_the_square_is_the_textbook_operator():
    image = [[0, 0, 11], [0, 10, 0], [0, 0, 0]]
    assert lbp_codes(image, method="default", neighborhood="square")[1, 1] == 2
    assert lbp_codes(image, method="default")[1, 1] == 0


def test_larger_squares_go_anticlockwise_from_the_east():
    ring = [(2, 4), (1, 4), (0, 4), (0, 3), (0, 2), (0, 1), (0, 0), (1, 0)]
    ring += [(4 - y, 4 - x) for y, x in ring]
    for p, position in enumerate(ring):
        image = np.zeros((5, 5), int)
        image[2, 2] = image[position] = 1
        assert lbp_codes(image, R=2, method="default", neighborhood="square")[2, 2] == 2**p


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_the_order_of_huge_integers_is_kept(dtype):
    small, limits = noise((20, 40), levels=5, dtype=dtype), np.iinfo(dtype)
    image = np.hstack([small + dtype(limits.min), small + dtype(limits.max - 4)])
    codes, expected = lbp_codes(image, 16, 2, "default"), lbp_codes(small, 16, 2, "default")
    assert_array_equal(codes[:, :38], expected[:, :38])
    assert_array_equal(codes[:, 42:], expected[:, 2:])


@pytest.mark.parametrize("mode", MODES)
def test_a_mask_hides_the_pixels_without_a_code(mode):
    image, mask = texture(), np.roll(blob(), 30, (0, 1))
    codes = lbp_codes(np.where(mask, image, np.nan), R=2, mask=mask, mode=mode)
    padded = np.pad(mask, 2, mode, **({"constant_values": True} if mode == "constant" else {}))
    coded = reference.coded(padded, 2)[2:-2, 2:-2]
    assert_array_equal(codes.mask, ~coded)
    assert_array_equal(codes.data, lbp_codes(image * 1.0, R=2, mode=mode) * coded)


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
def test_channels_stay_in_place(axis):
    planes, masks = noise((3, 20, 30)), noise((3, 20, 30), 1) > 3
    image, mask = np.moveaxis(planes, 0, axis), np.moveaxis(masks, 0, axis)
    codes = np.moveaxis(lbp_codes(image, mask=mask, channel_axis=axis, mode="valid"), axis, 0)
    for actual, plane, inside in zip(codes, planes, masks, strict=True):
        expected = lbp_codes(plane, mask=inside, mode="valid")
        assert_array_equal(actual.filled(99), expected.filled(99))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("P", [1, 2, 7, 8, 16])
def test_pattern_codes(P, method):
    assert_array_equal(pattern_codes(P, method), possible_codes(P, method))
