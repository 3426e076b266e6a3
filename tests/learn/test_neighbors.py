import numpy as np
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
