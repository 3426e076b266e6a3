"""The classifier's linear algebra, against plain references, and its use of threads."""

import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg
from sklearn.datasets import make_blobs
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_info, threadpool_limits

from sklbp import _core
from sklbp._io import _workers
from sklbp.datasets import load_textures
from sklbp.learn import LBPHistogram, TextureClassifier, WhitenedKernelClassifier
from sklbp.learn._kernel._examples import Examples
from sklbp.learn._kernel._whitening import whitening


@pytest.mark.parametrize(("count", "tolerance"), [(600, 1e-8), (3200, 1e-2)])
def test_the_scores_are_kernel_ridge_regressions(count, tolerance):
    rows, labels = make_blobs(count, 5, centers=4, cluster_std=4, random_state=0)
    weights = np.random.default_rng(0).uniform(0.5, 2, count)
    model = WhitenedKernelClassifier(class_weight=None).fit(rows, labels, weights)
    points = (rows - model.mean_) @ model.projection_
    reference = KernelRidge(0.01, kernel="rbf", gamma=1)
    reference.fit(points, np.eye(4)[labels] - model.priors_, weights / weights.mean())
    expected = reference.predict(points[:200]) + model.priors_ + model.lifts_
    assert_allclose(model.decision_function(rows[:200]), expected, atol=tolerance)


@pytest.mark.parametrize(("count", "width"), [(400, 12), (400, 150), (40, 150)])
def test_the_whitening_finds_the_leading_generalised_eigenvectors(count, width):
    rows, labels = make_blobs(count, width, centers=4, random_state=0)
    rows *= np.geomspace(1, 0.05, width)
    index = np.arange(count)
    examples = Examples(rows, index, labels, np.ones(count), index)
    mean, projection = whitening(examples, np.full(4, 0.25), 3, 0)
    total = np.cov(rows.T, bias=True)
    within = np.mean([np.cov(rows[labels == k].T, bias=True) for k in range(4)], axis=0)
    within += np.eye(width) * (np.trace(within) + np.trace(total) / 1000) / count
    expected = linalg.eigh(total, within)[1][:, -3:]
    assert linalg.subspace_angles(rows @ projection, rows @ expected).max() < 0.01
    assert ((rows - mean) @ projection).var(axis=0).sum() == pytest.approx(1)


def test_a_model_of_very_wide_rows_is_smaller_than_a_third_of_them():
    rows, labels = make_blobs(120, 70_000, centers=12, random_state=0)
    model = WhitenedKernelClassifier().fit(rows, labels)
    assert len(pickle.dumps(model)) < rows.nbytes / 3
    assert model.score(rows + 0.1, labels) == 1


@pytest.mark.parametrize("max_centers", [None, 600])
def test_threads_change_nothing(max_centers):
    rows, labels = make_blobs(1400, 8, centers=3, cluster_std=5, random_state=0)
    one, three = (
        WhitenedKernelClassifier(max_centers=max_centers, n_jobs=n_jobs).fit(rows, labels)
        for n_jobs in (1, 3)
    )
    assert_array_equal(one.predict_proba(rows), three.predict_proba(rows))


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_n_jobs_holds_for_a_fitted_model_and_blas_gets_its_threads_back(monkeypatch):
    seen, start = [], _workers.Workers.__init__
    monkeypatch.setattr(
        _workers.Workers,
        "__init__",
        lambda self, threads: (seen.append((threads, blas_threads())), start(self, threads))[1],
    )
    describe = _core.describe
    monkeypatch.setattr(
        _core, "describe", lambda *arguments: (seen.append(arguments[-1]), describe(*arguments))[1]
    )
    images, labels = load_textures(n_per_class=3, size=32)
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        model = TextureClassifier(LBPHistogram(), n_jobs=2).fit(images, labels)
        seen.clear()
        model.set_params(n_jobs=1).predict(images)
        assert seen == [1, (1, {1} if before else set())]
        assert blas_threads() == before


def test_blas_gets_its_threads_back_when_the_first_user_is_not_the_last():
    # A `with` block of threadpoolctl on this thread would keep the others from setting any limit.
    limit = threadpool_limits(2, "blas")
    _workers._release_blas()
    before, holds = blas_threads(), [_workers.one_blas_thread() for _ in range(2)]
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        first.submit(holds[0].__enter__).result()
        second.submit(holds[1].__enter__).result()
        first.submit(holds[0].__exit__, None, None, None).result()
        during = blas_threads()
        second.submit(holds[1].__exit__, None, None, None).result()
    with limit:
        assert (during, blas_threads()) == ({1} if before else set(), before)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_does_not_wait_for_a_long_task():
    release, finished = threading.Event(), threading.Event()

    def task(_):
        release.wait(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(20)
        finished.set()

    # A test run that was started in the background ignores the signal.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), _workers.Workers(1) as workers:
        list(workers.imap(task, [0]))
    signal.signal(signal.SIGINT, previous)
    assert not finished.is_set()
    release.set()
