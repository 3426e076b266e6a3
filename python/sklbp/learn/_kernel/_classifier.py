"""Within-class whitening, then kernel ridge regression."""

from collections.abc import Callable, Iterator
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ... import _checks
from ..._io._arrays import Array
from ..._io._workers import Workers, one_blas_thread, thread_count
from .._base import Estimator, check_labels, parameters
from . import _calibration
from ._examples import ENOUGH_IMAGES, Examples, checked_weights, class_shares, distinct_examples
from ._ridge import Ridge, fit_ridge
from ._whitening import WIDEST, narrowed, whitening

#: Returns the rows of changed copies of the examples, and the position of each one's original.
Copies: TypeAlias = Callable[[Examples, Workers], tuple[Array, Array]]

_FLOATS = [np.float64, np.float32]
#: The default number of centres when there are too many rows for all of them to be centres.
_FEWER_CENTERS = 5000
#: A projection with more numbers than this has fewer directions, and is stored as float32.
_LARGE_PROJECTION = 4_000_000
#: The exponent for stretching the directions that tell classes apart. See `whitening`.
_EMPHASIS = 0.2


@parameters
class WhitenedKernelClassifier(ClassifierMixin, Estimator):
    """Classify feature vectors. One training row for each class is enough.

    Directions in which the members of a class differ, as they do with scale or lighting, are
    shrunk. Ridge regression with a Gaussian kernel then scores each class. Multiplying all features
    by one factor changes nothing, but their scales relative to each other do matter.

    Parameters
    ----------
    n_components : int, optional
        The largest number of whitened directions to keep.
    gamma : float, optional
        The kernel is ``exp(-gamma * distance ** 2)``, where the whitened rows have a variance of 1.
    alpha : float, optional
        The ridge penalty.
    max_centers : int, optional
        The largest number of training rows that become centres of the kernel. The other rows are
        still learnt from, at a cost that is linear in their number. By default all rows are centres
        if there are up to 10,000, and 5000 of them if there are more.
    class_weight : 'balanced', dict or None, optional
        By default all classes count equally, however many rows each has. With None all rows count
        equally, and the probabilities reflect how common each class is. A dict maps labels to
        factors for the weights of their rows.
    n_jobs : int, optional
        The number of threads: all cores by default. It never changes the result.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in ascending order.
    mean_, projection_ : ndarray
        A row is whitened as ``(row - mean_) @ projection_``, which includes `gamma`.
    centers_ : (n_centers, n_components) ndarray
        The whitened centres.
    weights_, priors_, lifts_ : ndarray
        The scores are ``kernel @ weights_ + priors_ + lifts_``. The lifts correct for the classes'
        numbers of rows and their weights.
    temperature_ : float
        The scores are divided by this before the softmax that gives probabilities. It is fitted on
        held-out rows.
    strangeness_ : ndarray
        How unlike the rest each held-out row was, in ascending order, for `familiarity`.
    n_copies_ : int
        The number of changed copies among the training rows. Only `TextureClassifier` adds any.
    n_features_in_ : int
        The number of features.

    Examples
    --------
    >>> from sklbp.learn import WhitenedKernelClassifier
    >>> model = WhitenedKernelClassifier().fit([[0, 0], [0, 9], [1, 1], [1, 8]], list("aabb"))
    >>> model.predict([[0, 7]])
    array(['a'], dtype='<U1')
    """

    n_components: int = 384
    gamma: float = 1.0
    alpha: float = 0.01
    max_centers: int | None = None
    class_weight: str | dict[Any, float] | None = "balanced"
    n_jobs: int | None = -1

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the rows of `X` and their labels. A weight of 2 counts a row twice."""
        return self._fit(X, y, sample_weight, None)

    def _fit(self, X: ArrayLike, y: ArrayLike, sample_weight: Any, copies: Copies | None) -> Self:
        _checks.whole("n_components", self.n_components)
        if self.max_centers is not None:
            _checks.whole("max_centers", self.max_centers)
        for name in "gamma", "alpha":
            _checks.real(name, getattr(self, name), 1e-6, 1e6)
        threads = thread_count(self.n_jobs)
        rows, labels = validate_data(self, X, y, dtype=_FLOATS)
        check_labels(labels)
        weights = checked_weights(sample_weight, len(rows))
        counted = np.flatnonzero(weights)
        classes, targets = np.unique(labels[counted], return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y must have at least 2 classes, got 1 class: {classes[0]}")
        examples = distinct_examples(Examples(rows, counted, targets, weights[counted], counted))
        shares = class_shares(self.class_weight, classes, examples)
        with one_blas_thread(), Workers(threads) as workers:
            if copies:
                examples = examples.with_copies(*copies(examples, workers))
            self._learn(examples, shares, workers)
        self.classes_ = classes
        return self

    def _learn(self, examples: Examples, shares: Array, workers: Workers) -> None:
        width, images = examples.matrix.shape[1], int(examples.is_original.sum())
        # A large projection takes at most a quarter of the memory that the images' rows do.
        count = int(min(self.n_components, max(_LARGE_PROJECTION // width, images // 2, 1)))
        centers = int(self.max_centers or (images if images <= ENOUGH_IMAGES else _FEWER_CENTERS))
        basis = None
        if width > WIDEST:
            examples, origin, basis = narrowed(examples, workers)

        def whitened(part: Examples) -> tuple[Array, Array]:
            # With copies, or more images than centres, stretch the directions that separate
            # classes.
            is_crowded = images > centers or not part.is_original.all()
            mean, projection = whitening(part, shares, count, _EMPHASIS if is_crowded else 0)
            return mean, projection * self.gamma**0.5

        def fitted(training_sets: list[Examples]) -> Iterator[Ridge]:
            spaces = workers.imap(whitened, training_sets)
            for each, space in zip(training_sets, spaces, strict=True):
                yield fit_ridge(each, shares, space, self.alpha, centers, workers)

        held = _calibration.held_out(examples, shares, fitted, workers)
        if held and images < len(examples) and _calibration.could_gain(held):
            # The copies do harm if their changes are what tells the classes apart.
            originals = examples[examples.is_original]
            plain = _calibration.held_out(originals, shares, fitted, workers)
            if plain and _calibration.is_clearly_better(plain, held):
                examples, held = originals, plain
        (ridge,) = fitted([examples])
        if held:
            temperature, factors = _calibration.calibration(held)
            known = np.sort(_calibration.strangeness(held.scores, held.nearest))
        else:
            (temperature, factors), known = _calibration.usual_calibration(len(shares)), np.empty(0)
        mean, projection = ridge.mean, ridge.projection
        if basis is not None:
            mean, projection = origin + basis @ mean, workers.run(np.matmul, basis, projection)
            if projection.size > _LARGE_PROJECTION:
                projection = projection.astype(np.float32)
        self.mean_, self.projection_ = mean, projection
        self.centers_, self.weights_, self.priors_ = ridge.centers, ridge.weights, ridge.priors
        self.lifts_ = _calibration.handicaps(examples, shares) @ factors
        self.temperature_, self.strangeness_ = temperature, known
        self.n_copies_ = len(examples) - images

    def _regressed(self, X: ArrayLike) -> tuple[Array, Array]:
        check_is_fitted(self, "weights_")
        rows = validate_data(self, X, reset=False, dtype=_FLOATS)
        ridge = Ridge(self.mean_, self.projection_, self.centers_, self.weights_, self.priors_)
        with one_blas_thread(), Workers(thread_count(self.n_jobs)) as workers:
            return ridge.scores(rows, workers)

    def _scores(self, X: ArrayLike) -> Array:
        return self._regressed(X)[0] + self.lifts_

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each class's score, from about 0 to 1; for two, the second minus the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's calibrated probability."""
        return special.softmax(self._scores(X) / self.temperature_, axis=1)

    def predict(self, X: ArrayLike) -> Array:
        """Return the most probable label of each row."""
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]

    def familiarity(self, X: ArrayLike) -> Array:
        """Return, for each row, the share of held-out training rows that looked less familiar.

        A threshold rejects about that share of known classes' rows, and more of unknown ones'.
        """
        check_is_fitted(self, "weights_")
        if not len(self.strangeness_):
            raise ValueError(
                "familiarity needs training images that were held out, and this model has none; "
                "refit it, with two different images of some class"
            )
        values = _calibration.strangeness(*self._regressed(X))
        return _calibration.share_stranger(values, self.strangeness_)
