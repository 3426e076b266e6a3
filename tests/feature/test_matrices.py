"""Co-occurrence matrices and chi-square distances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage.feature import graycomatrix, graycoprops

from reference import descriptors as reference
from reference.regions import pairs
from samples import blob, layouts, noise, texture
from sklbp.feature import chi2_distances, chi2_neighbors, cooccurrence_matrix


@pytest.mark.parametrize("levels", [1, 2, 10, 39, 60, 256, 700])
@pytest.mark.parametrize("shape", [(1, 1), (9, 30), (300, 310)])
def test_pairs_agree_with_the_reference(shape, levels):
    codes, mask = noise(shape, levels=levels, dtype=int), noise(shape, 1) > 30
    offsets = [(0, 1), (1, -1), (0, 0), (-3, 2), (-200, 17), (1, 0), (0, -400)]
    for inside in None, mask:
        valid = np.ones(shape, bool) if inside is None else inside
        expected = np.stack([pairs(codes, valid, levels, *offset) for offset in offsets], -1)
        actual = cooccurrence_matrix(np.where(valid, codes, -7), offsets, levels, mask=inside)
        assert_array_equal(actual, expected[:, :, None], strict=True)


@pytest.mark.parametrize("symmetric", [False, True])
def test_as_graycomatrix(symmetric):
    expected = graycomatrix(texture(), [1], [0, np.pi / 2], 256, symmetric=symmetric)
    for view in layouts(texture()).values():
        actual = cooccurrence_matrix(view, [(0, 1), (1, 0)], 256, symmetric=symmetric)
        assert_array_equal(actual, expected)
    assert_allclose(graycoprops(actual), graycoprops(expected))


def test_levels_come_from_the_region():
    codes = np.ma.array(np.where(blob(), noise((90, 101), levels=5), 99), mask=~blob())
    assert cooccurrence_matrix(codes, (0, 1)).shape == (5, 5, 1, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 5]], [(0, 1)], 5), r"0\.\.4, got 5"),
        (([[0, -1]], [(0, 1)]), "got -1"),
        (([[0, 65536]], [(0, 1)]), "got 65536"),
        (([[0.0, 1.0]], [(0, 1)]), "codes must hold integers"),
        (([[0, 1]], [(0, 0.5)]), "offsets must be"),
        (([[0, 1]], [1, 2, 3]), "offsets must be"),
        (([[0, 1]], [(0, 1)], 5000), "levels must be"),
    ],
)
def test_bad_cooccurrences(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cooccurrence_matrix(*arguments)


def histograms(rows, bins, seed=0):
    return noise((rows, bins), seed, 4) * np.random.default_rng(seed).random((rows, bins)) ** 8


@pytest.mark.parametrize("bins", [1, 7, 32, 33, 1100])
@pytest.mark.parametrize(
    ("dtype", "gain"),
    [("f8", 1), ("f8", 1e200), ("f8", 1e-200), ("f4", 1), ("f4", 1e30), ("i8", 1000)],
)
def test_distances_agree_with_the_reference_and_are_symmetric(bins, dtype, gain):
    for X in (
        (gain * histograms(70, bins)).astype(dtype),
        (gain * noise((70, bins), 0, 9, float)).astype(dtype),
    ):
        distances = chi2_distances(X)
        assert distances.dtype == ("f4" if dtype == "f4" else "f8")
        assert_allclose(
            distances,
            reference.chi2_distances(X, X),
            1e-5 if dtype == "f4" else 1e-13,
            1e-37 * gain,
        )
        assert_array_equal(distances, distances.T)


def test_an_outlier_leaves_other_distances_alone():
    X = noise((5, 40), dtype=np.float32) / 1e6
    assert_allclose(chi2_distances(np.vstack([X, X[:1] + 1e35]))[:5, :5], chi2_distances(X), 1e-5)


def test_distances_in_any_layout():
    X = histograms(9, 40)
    for view in layouts(X).values():
        assert_array_equal(chi2_distances(view, view[:3]), chi2_distances(X)[:, :3])


@pytest.mark.parametrize("k", [1, 10, 3000])
def test_neighbours_are_the_sorted_distances_with_ties_in_order(k):
    X, Y = noise((70, 4), 0, 3), noise((3000, 4), 1, 3)
    distances, indices = chi2_neighbors(X, Y, k)
    assert_array_equal(indices, chi2_distances(X, Y).argsort(kind="stable")[:, :k])
    assert_array_equal(distances, np.sort(chi2_distances(X, Y))[:, :k])


@pytest.mark.parametrize("function", [chi2_distances, chi2_neighbors])
@pytest.mark.parametrize(
    ("Y", "message"),
    [
        ([[1, -0.5]], "Y must hold finite, non-negative values, got -0.5"),
        ([[1, np.nan]], "got NaN"),
        ([[1, np.inf]], "got inf"),
        ([[1, 2, 3]], "equally many bins, got 2 and 3"),
        ([1, 2], r"Y.reshape\(1, -1\)"),
    ],
)
def test_bad_histograms(function, Y, message):
    with pytest.raises(ValueError, match=message):
        function([[1, -0.0]], Y)


def test_more_neighbours_than_rows():
    with pytest.raises(ValueError, match=r"k must be .* 1 to 1, got 2"):
        chi2_neighbors([[1]], [[1]], 2)
