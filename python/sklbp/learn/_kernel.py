"""Within-class whitening, then kernel ridge regression."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize, special
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import _checks
from ..feature._arrays import Array
from ._base import Estimator

#: Rows handled at a time, so that memory does not grow with their number.
_BLOCK = 1024
#: With more features than this, the whitening is learnt from only this many rows.
_LARGEST_EIGENPROBLEM = 3000
#: Calibration refits the model on this many folds, of this many rows in all.
_FOLDS, _CALIBRATION_ROWS = 4, 1200
#: What scores are divided by where no row can be held out: about what calibration usually finds.
_USUAL_TEMPERATURE = 0.1


class WhitenedKernelClassifier(ClassifierMixin, Estimator):
    """Classify feature vectors, from as little as one for each class.

    Directions in which the members of a class differ, as they do with scale or lighting, are
    shrunk. Ridge regression with a Gaussian kernel then scores each class. The scale of the
    features does not matter, but their relative scales do.

    Parameters
    ----------
    n_components : int, optional
        The most whitened directions to keep.
    gamma : float, optional
        The kernel is ``exp(-gamma * distance ** 2)``, where the whitened rows have a variance of 1.
    alpha : float, optional
        The ridge penalty.
    max_centers : int, optional
        The most training rows that become centres of the kernel. All rows still train, at a cost
        that is linear in their number.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in ascending order.
    mean_, projection_ : ndarray
        A row is whitened as ``(row - mean_) @ projection_``, which includes `gamma`.
    centers_ : (n_centers, n_components) ndarray
        The whitened centres.
    weights_, priors_ : ndarray
        The scores are ``kernel @ weights_ + priors_``.
    temperature_ : float
        Probabilities are the softmax of the scores over this. It is fitted on held-out rows.
    n_features_in_ : int
        The number of features.

    Examples
    --------
    >>> from sklbp.learn import WhitenedKernelClassifier
    >>> model = WhitenedKernelClassifier().fit([[0, 0], [0, 9], [1, 1], [1, 8]], list("aabb"))
    >>> model.predict([[0, 7]])
    array(['a'], dtype='<U1')
    """

    def __init__(
        self,
        *,
        n_components: int = 384,
        gamma: float = 1.0,
        alpha: float = 0.01,
        max_centers: int = 10_000,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.alpha = alpha
        self.max_centers = max_centers

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the rows of `X` and their labels."""
        for name in "n_components", "max_centers":
            _checks.whole(name, getattr(self, name))
        for name in "gamma", "alpha":
            _checks.real(name, getattr(self, name), 1e-6, 1e6)
        rows, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        classes, targets = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y must have at least 2 classes, got 1 class: {classes[0]}")
        self.classes_ = classes
        self.temperature_ = self._calibrate(rows, targets)
        return self._solve(rows, targets)

    def _solve(self, rows: Array, targets: Array) -> Self:
        chosen = np.argsort(_turns(targets), kind="stable")[: self.max_centers]
        self.mean_ = rows.mean(axis=0, dtype=float)
        sample = (
            chosen if rows.shape[1] <= _LARGEST_EIGENPROBLEM else chosen[:_LARGEST_EIGENPROBLEM]
        )
        directions = _whitening(rows[sample] - self.mean_, targets[sample], self.n_components)
        self.projection_ = directions * self.gamma**0.5
        self.centers_ = (rows[chosen] - self.mean_) @ self.projection_
        self.priors_ = np.bincount(targets) / len(targets)
        wanted = np.eye(len(self.priors_)) - self.priors_
        system = _gaussian(self.centers_, self.centers_)
        if len(chosen) == len(rows):
            right = wanted[targets[chosen]]
            system.flat[:: len(system) + 1] += self.alpha
        else:
            # The same regression on all rows, within the span of the centres (Nyström's method).
            right = np.zeros((len(chosen), len(wanted)))
            system *= self.alpha
            for start in range(0, len(rows), _BLOCK):
                kernel = self._kernel(rows[start : start + _BLOCK])
                system += kernel.T @ kernel
                right += kernel.T @ wanted[targets[start : start + _BLOCK]]
            # Equal centres would make the system singular.
            system.flat[:: len(system) + 1] += 1e-12 * np.trace(system)
        self.weights_ = linalg.cho_solve(linalg.cho_factor(system.T, overwrite_a=True), right)
        return self

    def _calibrate(self, rows: Array, targets: Array) -> float:
        """Return the temperature under which held-out rows' labels are most likely."""
        turns, count = _turns(targets), len(self.classes_)
        # A sample with the classes in their true proportions, and two rows of each if it has them.
        wanted_rows = np.bincount(targets) * _CALIBRATION_ROWS / len(targets)
        used = np.flatnonzero(turns < np.maximum(wanted_rows, 2)[targets])
        # A class's only row is never held out.
        folds = np.where(np.bincount(targets[used])[targets[used]] > 1, turns[used] % _FOLDS, -1)
        scores, truths = [], []
        for fold in np.unique(folds[folds >= 0]):
            train, test = used[folds != fold], used[folds == fold]
            scores.append(clone(self)._solve(rows[train], targets[train])._scores(rows[test]))
            truths.append(targets[test])
        if not scores:
            return _USUAL_TEMPERATURE
        held_out, truth = np.vstack(scores), np.concatenate(truths)
        # As in Platt's method, n right answers do not prove an error rate below 1 / (n + 2).
        doubt = 1 / (len(truth) + 2)
        wanted = np.where(truth[:, None] == np.arange(count), 1 - doubt, doubt / (count - 1))

        def loss(log_temperature: float) -> float:
            return -(wanted * special.log_softmax(held_out / np.exp(log_temperature), axis=1)).sum()

        return float(np.exp(optimize.minimize_scalar(loss, bounds=(-6, 3), method="bounded").x))

    def _kernel(self, rows: Array) -> Array:
        return _gaussian((rows - self.mean_) @ self.projection_, self.centers_)

    def _scores(self, rows: Array) -> Array:
        blocks = (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))
        return np.vstack([self._kernel(block) @ self.weights_ for block in blocks]) + self.priors_

    def _checked_scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "weights_")
        return self._scores(validate_data(self, X, reset=False, dtype=[np.float64, np.float32]))

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each class's score, from about 0 to 1; for two classes, one difference."""
        scores = self._checked_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's calibrated probability."""
        return special.softmax(self._checked_scores(X) / self.temperature_, axis=1)

    def predict(self, X: ArrayLike) -> Array:
        """Return the most probable label of each row."""
        winners = self._checked_scores(X).argmax(axis=1)
        return self.classes_[winners]


def _turns(targets: Array) -> Array:
    """Number each class's rows from 0, in a fixed shuffle. The lowest are a balanced sample."""
    shuffled = np.random.default_rng(0).permutation(len(targets))
    order, sizes = shuffled[np.argsort(targets[shuffled], kind="stable")], np.bincount(targets)
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return turns


def _whitening(centred: Array, targets: Array, count: int) -> Any:
    """Return the directions that vary most, relative to their variation within a class."""
    if not centred.any():
        return np.zeros((centred.shape[1], 1))
    # Work in the span of the rows, through the smaller of the two Gram matrices.
    wide = centred.shape[1] > len(centred)
    energies, vectors = linalg.eigh(
        centred @ centred.T if wide else centred.T @ centred, driver="evd"
    )
    kept = energies > 1e-10 * energies[-1]
    energies, vectors = energies[kept], vectors[:, kept]
    basis = centred.T @ (vectors / np.sqrt(energies)) if wide else vectors
    residuals = centred @ basis
    for target in np.unique(targets):
        residuals[targets == target] -= residuals[targets == target].mean(axis=0)
    within = residuals.T @ residuals
    # One more row's worth of variation in every direction: few rows say little about most of them.
    within.flat[:: len(within) + 1] += (np.trace(within) + 1e-3 * energies.sum()) / len(centred)
    variances, directions = linalg.eigh(np.diag(energies), within)
    return basis @ directions[:, -count:] * np.sqrt(len(centred) / variances[-count:].sum())


def _gaussian(points: Array, centers: Array) -> Array:
    exponents = points @ centers.T
    exponents *= 2
    exponents -= np.einsum("ij,ij->i", points, points)[:, None]
    exponents -= np.einsum("ij,ij->i", centers, centers)
    return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)
