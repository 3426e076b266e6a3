"""Hot pixels and no-data values decide no descriptor's statistics."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from reference import reference_of
from reference.regions import without_wild_values
from samples import DESCRIPTORS, assert_close, blob, name_of, page, texture
from sklbp import _core, feature

#: These compare pixels with one another only, and see wild ones as they are.
SIGNS_ONLY = [feature.lbp_histogram, feature.non_redundant_lbp, feature.adjacent_cooccurrence_lbp]
CLIPPING = [descriptor for descriptor in DESCRIPTORS if descriptor not in SIGNS_ONLY]
IMAGE, SPOTS = texture((200, 200)), np.s_[10::20, 77]


def spoilt(image, where, value):
    image = image.copy()
    image[where] = value
    return image


FAULTS = {
    "hot pixels": spoilt(IMAGE.astype(np.uint16), SPOTS, 65535),
    "one no-data value": spoilt(IMAGE / 255, (50, 60), -9999),
    "no-data columns": spoilt(IMAGE / 255, np.s_[:, :2], -9999),
    "the least float64": spoilt(IMAGE / 255, (50, 60), np.finfo("f8").min),
    "the least float32": spoilt(IMAGE / np.float32(255), (50, 60), np.finfo("f4").min),
}


@pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)
@pytest.mark.parametrize("fault", FAULTS)
def test_features_hardly_move(descriptor, fault):
    # Clipped columns leave an edge, which counts for more where pixels vote with their gradient.
    columns = 0.08 if name_of(descriptor).startswith("discriminative") else 0.07
    tolerance = columns if "columns" in fault else 0.02
    assert_close(descriptor(FAULTS[fault]), descriptor(IMAGE), tolerance)


@pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)
def test_agrees_with_the_reference(descriptor):
    image = FAULTS["hot pixels"][:120, :130]
    seen = without_wild_values(image) if descriptor in CLIPPING else image
    assert_close(descriptor(image), reference_of(descriptor)(seen))


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
)
@pytest.mark.parametrize("shape", [(9, 11), (70, 90), (520, 530)])
def test_pixels_are_wild_from_just_beyond_the_fences(dtype, shape):
    rng = np.random.default_rng(list(shape))
    # The tails are 0 and 10, so the fences are -80 and 90.
    image = rng.integers(0, 11, shape)
    mask = blob(shape) | (rng.random(shape) < 0.999) if shape[0] > 9 else None
    for low, high in (-80, 90), (-81, 90), (-80, 91), (-128, 127):
        image[4, 4], image[4, 6] = low, high
        pixels = (image + 128 * (dtype[0] == "u")).astype(dtype)
        clipped = without_wild_values(pixels, mask)
        assert (clipped != pixels).sum() == (low < -80) + (high > 90)
        params = {"R": 1, "mask": mask, "scheme": "M/C"}
        expected = reference_of(feature.completed_lbp)(clipped, **params)
        assert_close(feature.completed_lbp(pixels, **params), expected, 1e-9)


def sparse(kind, share, seed=0, side=256):
    """Return a dim, noisy ground with bright objects on about this share of it."""
    rng = np.random.default_rng(seed)
    centres, light = np.zeros((side, side)), rng.normal(2000, 400, (side, side))
    count = max(1, round(share * side**2 / {"discs": 200, "spots": 9, "filaments": 150}[kind]))
    for y, x in rng.integers(0, side - 50, (count, 2)):
        steps = np.arange(50 if kind == "filaments" else 1)
        centres[y + steps, x + (steps * rng.random()).astype(int)] = 1
    if kind == "discs":
        objects = ndimage.distance_transform_edt(centres == 0) <= 8
    else:
        objects = ndimage.gaussian_filter(centres, 0.7)
    return (rng.normal(100, 3, light.shape) + light * objects).round().astype(np.uint16)


@pytest.mark.parametrize("kind", ["discs", "spots", "filaments"])
@pytest.mark.parametrize("share", [0.001, 0.015, 0.05])
def test_rare_bright_or_dark_objects_are_not_wild_but_hot_pixels_among_them_are(kind, share):
    image = sparse(kind, share)
    for each in image, -image.astype(np.int16), image / np.float32(7):
        assert _core.tame_extremes(each, None) == [(each.min(), each.max())]
    assert_close(feature.sorted_lbp(image, R=1), reference_of(feature.sorted_lbp)(image, R=1))
    for where in SPOTS, np.s_[:, 240], np.s_[240:248, 240:250]:
        assert _core.tame_extremes(spoilt(image, where, 65535), None)[0][1] <= image.max()


def test_ordinary_texture_does_not_move_the_fences():
    low, high = np.quantile(IMAGE, [0.02, 0.98], method="nearest").astype(int)
    hot = spoilt(IMAGE.astype(int), SPOTS, high + 8 * (high - low) + 20)
    assert _core.tame_extremes(hot, None) == [(IMAGE.min(), IMAGE.max())]


@pytest.mark.parametrize("seed", range(4))
def test_objects_agree_with_the_reference_across_tiles_masks_and_chunks(seed):
    rng = np.random.default_rng(seed)
    image, mask = rng.integers(0, 4, (300, 700)), rng.random((300, 700)) < 0.9
    for y, x in (99, 99), (149, 349), (127, 511), (199, 255), (298, 698):
        image[y : y + 2, x : x + 2] = rng.choice([-1, 1]) * 10 ** rng.integers(2, 7) + rng.integers(
            0, 3, (2, 2)
        )
    clipped = without_wild_values(image, mask)[mask]
    assert _core.tame_extremes(image, mask) == [(clipped.min(), clipped.max())]
    chunked = feature.completed_lbp(da.from_array(image, (100, 100)), R=1, mask=mask)
    assert_close(np.asarray(chunked), feature.completed_lbp(image, R=1, mask=mask), 1e-9)


@pytest.mark.parametrize("descriptor", CLIPPING, ids=name_of)
def test_one_grey_level_in_one_pixel_hardly_moves_the_features(descriptor):
    rng = np.random.default_rng(0)
    stars = np.zeros((256, 256))
    stars[tuple(rng.integers(20, 236, (2, 6)))] = 5000
    stars = ndimage.gaussian_filter(stars, 1.5).round().astype(np.uint16)
    # The next photon is the one that lifts the upper tail off the ground.
    dark = rng.permutation(np.argwhere(stars == 0))
    *photons, last = dark[: 65535 // 50 + 1 - np.count_nonzero(stars)]
    stars[tuple(np.transpose(photons))] = 1
    marked = spoilt(texture((256, 256)).astype(np.int16), np.s_[50:60, 50:60], -9999)
    cases = [(stars, tuple(last)), (marked, (55, 55)), (sparse("spots", 0.005), (99, 99))]
    for image, pixel in cases:
        assert_close(descriptor(spoilt(image, pixel, image[pixel] + 1)), descriptor(image), 0.02)


def test_sparse_marks_on_a_blank_page_are_not_wild():
    image = spoilt(np.full((90, 101), 200, np.uint8), np.s_[40:44, 30:50], 0)
    assert_close(feature.sorted_lbp(image), reference_of(feature.sorted_lbp)(image))


def test_an_image_and_its_negative_have_the_same_wild_pixels():
    image = spoilt(page().astype(int), np.s_[::9, ::40], 10**6)
    assert_array_equal(feature.sorted_lbp(-image), feature.sorted_lbp(image))


def test_codes_see_wild_pixels_as_they_are():
    image = spoilt(np.minimum(IMAGE, 99).astype(np.uint16), SPOTS, 65535)
    assert not feature.lbp_codes(image)[SPOTS].any()
