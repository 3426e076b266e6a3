import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from reference.descriptors import chi2_distances
from sklbp.learn import Chi2KNeighborsClassifier


def test_as_scikit_learn_on_precomputed_distances():
    rng = np.random.default_rng(0)
    X, queries, y = rng.random((60, 9)), rng.random((20, 9)), rng.choice(list("abc"), 60)
    ours = Chi2KNeighborsClassifier(4).fit(X, y)
    theirs = KNeighborsClassifier(4, metric="precomputed").fit(chi2_distances(X, X), y)
    assert_array_equal(ours.predict(queries), theirs.predict(chi2_distances(queries, X)))
    assert_allclose(ours.predict_proba(queries), theirs.predict_proba(chi2_distances(queries, X)))
    assert_allclose(ours.kneighbors(queries, 7), theirs.kneighbors(chi2_distances(queries, X), 7))
    assert_allclose(ours.kneighbors(), theirs.kneighbors())


def test_a_duplicate_row_is_never_its_own_neighbour():
    model = Chi2KNeighborsClassifier().fit(np.ones((4, 2)), [0, 1, 0, 1])
    assert model.kneighbors(return_distance=False).ravel().tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("names", [np.array(["m", "zoe", "a"]), np.array([5, 9, -1])])
def test_enrolling_in_parts_is_fitting_on_the_whole(names):
    rng = np.random.default_rng(0)
    X, queries, y = rng.random((30, 9)), rng.random((20, 9)), names.repeat(10).tolist()
    model = Chi2KNeighborsClassifier(3)
    for part in slice(8), slice(8, 9), slice(9, 30):
        model.partial_fit(X[part], y[part])
    whole = Chi2KNeighborsClassifier(3).fit(X, y)
    assert_array_equal(model.classes_, whole.classes_)
    assert_array_equal(model.predict_proba(queries), whole.predict_proba(queries))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 2, 3]], ["c"], "3 features"),
        ([[1, 2]], [7], "strings"),
        ([[1, -2]], ["c"], "Negative"),
    ],
)
def test_a_refused_enrolment_loses_nothing(X, y, message):
    model = Chi2KNeighborsClassifier().partial_fit([[9, 1], [1, 9]], ["a", "b"], classes=["z"])
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X, y)
    assert model.predict_proba([[2, 7]]).tolist() == [[0, 1, 0]]


def test_an_empty_list_of_classes_leaves_the_labels_type_alone():
    model = Chi2KNeighborsClassifier().partial_fit([[9, 1], [1, 9]], [3, 4], classes=[])
    assert model.predict([[8, 1]]).dtype.kind == "i"
