"""Nearest neighbours under the chi-square distance."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from .. import _checks
from .._io._arrays import Array
from .._io._workers import thread_count
from ..feature import chi2_neighbors
from ._base import Estimator, check_labels

_FLOATS = [np.float64, np.float32]


class Chi2KNeighborsClassifier(ClassifierMixin, Estimator):
    """Classify histograms by a vote of their nearest neighbours under the chi-square distance.

    Parameters
    ----------
    n_neighbors : int, optional
        The number of voters. Of classes with equally many votes, the first in `classes_` wins.
    n_jobs : int, optional
        The number of threads: all cores by default. It never changes the result.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in ascending order.
    histograms_ : (n_samples, bins) ndarray
        The training rows.
    class_indices_ : (n_samples,) ndarray of int
        Each training row's place in `classes_`.
    n_features_in_ : int
        The number of bins.

    Examples
    --------
    >>> from sklbp.learn import Chi2KNeighborsClassifier
    >>> Chi2KNeighborsClassifier().fit([[9, 1], [1, 9]], ["a", "b"]).predict([[2, 7]])
    array(['b'], dtype='<U1')
    """

    classes_: Array
    histograms_: Array
    class_indices_: Array

    def __init__(self, n_neighbors: int = 1, *, n_jobs: int | None = -1) -> None:
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the histograms in the rows of `X`, and their labels."""
        return self._enrol(X, y, None, resume=False)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Add histograms and labels to those already kept, as if `fit` had been given them all.

        Parameters
        ----------
        X : (n, bins) array_like
            More histograms.
        y : (n,) array_like
            Their labels, which may be new ones.
        classes : array_like, optional
            Labels to list in `classes_` even before they have a histogram. This is never required.

        Returns
        -------
        self
            This classifier.
        """
        return self._enrol(X, y, classes, resume=hasattr(self, "histograms_"))

    def _enrol(self, X: ArrayLike, y: ArrayLike, classes: Any, *, resume: bool) -> Self:
        _checks.whole("n_neighbors", self.n_neighbors)
        thread_count(self.n_jobs)
        histograms, labels = validate_data(self, X, y, reset=not resume, dtype=_FLOATS)
        check_non_negative(histograms, type(self).__name__)
        check_labels(labels)
        known = [
            labels,
            *([np.asarray(classes)] if classes is not None and np.size(classes) else []),
        ]
        if resume:
            known.append(self.classes_)
            histograms = np.concatenate([self.histograms_, histograms])
            labels = np.concatenate([self.classes_[self.class_indices_], labels])
        if len({isinstance(label, str) for each in known for label in each[:1]}) > 1:
            raise ValueError("the labels must be all strings or all numbers, in every call")
        self.classes_ = np.unique(np.concatenate(known))
        self.histograms_, self.class_indices_ = histograms, self.classes_.searchsorted(labels)
        return self

    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Any:
        """Find the training rows that are nearest to each row of `X`.

        Parameters
        ----------
        X : (n, bins) array_like, optional
            The queries. By default the training rows, none of which is then its own neighbour.
        n_neighbors : int, optional
            How many to find, if not the estimator's own number.
        return_distance : bool, optional
            Whether to return the distances too.

        Returns
        -------
        distances : (n, n_neighbors) ndarray
            In ascending order. Only with `return_distance`.
        indices : (n, n_neighbors) ndarray of int
            The training rows.
        """
        check_is_fitted(self, "histograms_")
        known, own = self.histograms_, X is None
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        k = _checks.whole("n_neighbors", k, 1, len(known) - own)
        queries = known if own else validate_data(self, X, reset=False, dtype=_FLOATS)
        distances, indices = chi2_neighbors(
            queries, known, k + own, workers=thread_count(self.n_jobs)
        )
        if own:
            # Drop each row from its own neighbours. If duplicates crowded it out, drop the last
            # one.
            others = np.argsort(indices == np.arange(len(known))[:, None], kind="stable")[:, :k]
            distances, indices = (
                np.take_along_axis(found, others, 1) for found in (distances, indices)
            )
        return (distances, indices) if return_distance else indices

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's share of the votes, for each row of `X`."""
        neighbors = self.kneighbors(X, return_distance=False)
        votes = np.zeros((len(neighbors), len(self.classes_)))
        np.add.at(votes, (np.arange(len(votes))[:, None], self.class_indices_[neighbors]), 1)
        return votes / neighbors.shape[1]

    def predict(self, X: ArrayLike) -> Array:
        """Return the label of each row of `X`."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
