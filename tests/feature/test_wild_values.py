"""Hot pixels and no-data values decide no descriptor's statistics."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reference import reference_of
from reference.regions import without_wild_values
from samples import DESCRIPTORS, assert_close, blob, name_of, page, texture
from sklbp import feature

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


def test_sparse_marks_on_a_blank_page_are_not_wild():
    image = spoilt(np.full((90, 101), 200, np.uint8), np.s_[40:44, 30:50], 0)
    assert_close(feature.sorted_lbp(image), reference_of(feature.sorted_lbp)(image))


def test_an_image_and_its_negative_have_the_same_wild_pixels():
    image = spoilt(page().astype(int), np.s_[::9, ::40], 10**6)
    assert_array_equal(feature.sorted_lbp(-image), feature.sorted_lbp(image))


def test_codes_see_wild_pixels_as_they_are():
    image = spoilt(np.minimum(IMAGE, 99).astype(np.uint16), SPOTS, 65535)
    assert not feature.lbp_codes(image)[SPOTS].any()
