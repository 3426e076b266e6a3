"""The estimators in scikit-learn's own tools."""

import io
import pickle

import joblib
import numpy as np
import pytest
import sklearn
import skops.io
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

from sklbp import learn
from sklbp._io._workers import thread_count
from sklbp.datasets import load_textures
from sklbp.feature import letrist

IMAGES, LABELS = load_textures(n_per_class=6, size=48)
ON_MATRICES = [
    learn.DominantPatterns(),
    learn.Chi2KNeighborsClassifier(),
    learn.WhitenedKernelClassifier(),
]
TRANSFORMERS = [
    learn.LCoLBP(grid=(1, 2)),
    learn.LBPHistogram(),
    learn.SortedLBP(),
    learn.SurfaceLBP(),
    learn.DescriptorTransformer(letrist),
    learn.SSLBP(P=8, R=(1, 2), n_patterns=20),
    learn.CBFD(n_words=20, n_samples=500),
    learn.CALBFL(n_words=20, n_samples=500),
]
ON_IMAGES = [*TRANSFORMERS, learn.TextureClassifier(), learn.TextureClassifier(learn.LCoLBP())]


def class_name(estimator):
    return type(estimator).__name__


@estimator_checks.parametrize_with_checks(ON_MATRICES)
def test_all_checks_on_matrices(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator",
    [*ON_IMAGES, learn.TextureAnomalyDetector(), learn.TextureSegmenter()],
    ids=class_name,
)
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_mixin_order",
    ],
)
def test_api_checks_on_images(estimator, check):
    getattr(estimator_checks, check)(class_name(estimator), estimator)


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=class_name)
def test_pandas_output(transformer):
    model = clone(transformer).set_output(transform="pandas")
    for table in model.fit_transform(IMAGES), model.transform(list(IMAGES)):
        assert list(table) == list(model.get_feature_names_out())
        assert_array_equal(table, clone(transformer).fit_transform(IMAGES))


def test_the_classifier_works_when_all_output_is_pandas():
    with sklearn.config_context(transform_output="pandas"):
        assert learn.TextureClassifier().fit(IMAGES, LABELS).score(IMAGES, LABELS) == 1


@pytest.mark.parametrize(
    ("model", "choices"),
    [
        (make_pipeline(learn.LCoLBP(), SVC(kernel="linear")), {"lcolbp__keep": [0.2, 0.4]}),
        (learn.TextureClassifier(learn.SurfaceLBP()), {"features__R": [1, (1, 3)]}),
    ],
)
def test_grid_search_in_two_processes(model, choices):
    search = GridSearchCV(model, choices, cv=2, n_jobs=2, error_score="raise").fit(
        list(IMAGES), LABELS
    )
    assert search.best_score_ > 0.8


def through_joblib(model):
    file = io.BytesIO()
    joblib.dump(model, file)
    file.seek(0)
    return joblib.load(file)


def through_skops(model):
    stored = skops.io.dumps(model)
    ours = skops.io.get_untrusted_types(data=stored)
    assert {name.rpartition(".")[0] for name in ours} <= {"sklbp.learn", "sklbp.feature"}
    return skops.io.loads(stored, trusted=ours)


@pytest.mark.parametrize("estimator", ON_IMAGES + ON_MATRICES, ids=class_name)
@pytest.mark.parametrize(
    "store", [lambda model: pickle.loads(pickle.dumps(model)), through_joblib, through_skops]
)
def test_a_stored_model_gives_the_same_results(estimator, store):
    X = IMAGES if estimator in ON_IMAGES else learn.LBPHistogram().transform(IMAGES)
    model, method = (
        clone(estimator).fit(X, LABELS),
        "transform" if hasattr(estimator, "transform") else "predict_proba",
    )
    np.testing.assert_allclose(getattr(store(model), method)(X), getattr(model, method)(X), 1e-9)
    assert b"sklbp.learn._" not in pickle.dumps(model)


def test_a_later_format_is_refused():
    model = learn.LCoLBP()
    with pytest.raises(ValueError, match=r"format 99.*upgrade"):
        model.__setstate__(model.__getstate__() | {"_format_version": 99})


def test_n_jobs_of_none_follows_joblib():
    assert thread_count(None) == 1
    with joblib.parallel_config(n_jobs=-1):
        assert thread_count(None) == thread_count(-1)
        assert thread_count(1) == 1
    with joblib.parallel_config(n_jobs=2):
        assert thread_count(None) == thread_count(2)
