import numpy as np
import pytest
from skimage import transform

from reference import surface as reference
from reference.regions import on_grid
from samples import assert_close, blob, page, texture
from sklbp.feature import surface_lbp


@pytest.mark.parametrize("params", [{}, {"R": 4}, {"R": (12, 1)}])
def test_agrees_with_the_reference(params):
    for image, tolerance in (texture((130, 141)), 1e-3), (page((130, 141)), 1e-2):
        assert_close(
            surface_lbp(image, **params), reference.surface_lbp(image, **params), tolerance
        )


def test_agrees_with_the_reference_across_tiles_and_cells():
    image, mask = texture((280, 260), 1), blob((280, 260))
    expected = on_grid(reference.surface_lbp, image, (1, 2), mask=mask)
    assert_close(surface_lbp(image, mask=mask, grid=(1, 2)), expected)


@pytest.mark.parametrize("seed", range(3))
def test_turns_and_flips_change_nothing(seed):
    image = texture((150, 170), seed)
    for moved in np.rot90(image, seed + 1), image[::-1]:
        assert_close(surface_lbp(moved), surface_lbp(image))


def test_any_turn_is_nearer_than_another_texture():
    def described(seed, angle):
        return surface_lbp(
            transform.rotate(texture((200, 200), seed), angle, order=3)[30:-30, 30:-30]
        )

    upright = np.array([described(seed, 0) for seed in range(3)])
    for seed in range(3):
        assert np.linalg.norm(upright - described(seed, 25 + 20 * seed), axis=1).argmin() == seed
