"""From images to labels."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..feature._arrays import Array
from ..feature._describe import Grid
from . import _items
from ._base import Estimator, takes_images
from ._kernel import WhitenedKernelClassifier
from ._stateless import SurfaceLBP


class TextureClassifier(ClassifierMixin, Estimator):
    """Classify images by their texture and colour, with defaults that work untuned.

    By default this is `SurfaceLBP` followed by `WhitenedKernelClassifier`. For another classifier,
    put the features in a ``Pipeline``.

    Grey and colour images may be mixed. A grey image, even one stored as RGB, counts as having the
    average colours of the training images. If those were all grey, colour is ignored.

    Parameters
    ----------
    features : transformer, optional
        What turns images into rows, such as ``LCoLBP()``. It is cloned, and keeps its own `grid`,
        `n_jobs` and `verbose`. Training items that it gives rows of NaN are left out.
    grid : (int, int), optional
        Cells for the default features. They suit aligned images, such as faces.
    n_jobs : int, optional
        Threads for the default features: all cores by default.
    verbose : bool, optional
        Whether the default features show a progress bar.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in ascending order.
    features_ : transformer
        The fitted features.
    classifier_ : WhitenedKernelClassifier
        The fitted classifier of their rows.
    mean_hues_ : ndarray or None
        The last features of a grey image, if colour was learnt.

    Examples
    --------
    >>> from sklbp.datasets import load_textures
    >>> from sklbp.learn import TextureClassifier
    >>> images, labels = load_textures(n_per_class=6)
    >>> model = TextureClassifier().fit(images[::2], labels[::2])
    >>> model.score(images[1::2], labels[1::2])
    1.0
    >>> model.predict_proba(images[:1]).shape
    (1, 4)
    """

    def __init__(
        self,
        features: Any = None,
        *,
        grid: Grid = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.grid = grid
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn from images and their labels.

        Parameters
        ----------
        X : sequence, or (N, H, W) or (N, H, W, C) array
            Items of any sizes. Each is an image, a masked array, a path, or an (image, mask) tuple
            of arrays or paths.
        y : (N,) array_like
            The labels.

        Returns
        -------
        self
            This classifier.
        """
        X, labels = _items.as_sequence(X), column_or_1d(y, warn=True)
        if len(labels) != _items.length(X):
            raise ValueError(
                f"y must have a label for each of the {_items.length(X)} items of X, "
                f"got {len(labels)}"
            )
        check_classification_targets(labels)
        if len(np.unique(labels)) < 2:
            raise ValueError(f"y must have at least 2 classes, got only {labels[0]}")
        features = self._new_features()
        rows = _dense(features.fit_transform(X, labels))
        described = ~np.isnan(rows).any(axis=1)
        if not described.any():
            raise ValueError("no item of X could be described, so there is nothing to learn from")
        if not described.all():
            rows, labels = rows[described], labels[described]
        mean_hues = None
        if isinstance(features, SurfaceLBP) and (width := features._hue_width()):
            hues = rows[:, -width:]
            mean_hues = hues[hues.any(axis=1)].mean(axis=0) if hues.any() else None
        self.classifier_ = WhitenedKernelClassifier().fit(_with_hues(rows, mean_hues), labels)
        self.features_, self.mean_hues_, self.classes_ = (
            features,
            mean_hues,
            self.classifier_.classes_,
        )
        return self

    def _new_features(self) -> Any:
        if self.features is None:
            return SurfaceLBP(grid=self.grid, n_jobs=self.n_jobs, verbose=self.verbose)
        if not hasattr(self.features, "fit_transform") or isinstance(self.features, type):
            raise TypeError(
                f"features must be a transformer, such as LCoLBP(), got {self.features!r}; "
                "wrap a descriptor function in DescriptorTransformer"
            )
        if self.grid is not None:
            raise ValueError(
                f"grid={self.grid!r} applies to the default features; pass it to your own"
            )
        return clone(self.features)

    def _rows(self, X: Any) -> Array:
        check_is_fitted(self, "classifier_")
        X = _items.as_sequence(X)
        rows = _dense(self.features_.transform(X))
        if np.isnan(rows).any():
            index = int(np.isnan(rows).any(axis=1).argmax())
            raise ValueError(f"{_items.name_of(index, X[index])} has no features, and so no class")
        return _with_hues(rows, self.mean_hues_)

    def predict(self, X: Any) -> Array:
        """Return the most probable label of each item."""
        rows = self._rows(X)
        return self.classifier_.predict(rows)

    def predict_proba(self, X: Any) -> Array:
        """Return each item's calibrated probabilities, in the order of `classes_`."""
        rows = self._rows(X)
        return self.classifier_.predict_proba(rows)

    def decision_function(self, X: Any) -> Array:
        """Return each item's scores for `classes_`; for two classes, one difference."""
        rows = self._rows(X)
        return self.classifier_.decision_function(rows)

    def __sklearn_tags__(self) -> Any:
        return takes_images(super().__sklearn_tags__())


def _dense(rows: Any) -> Array:
    return rows.toarray() if sparse.issparse(rows) else np.asarray(rows)


def _with_hues(rows: Array, mean_hues: Array | None) -> Array:
    """Give the rows of grey images, whose hue features are all zero, the mean ones."""
    if mean_hues is None:
        return rows
    texture, hues = np.split(rows, [-len(mean_hues)], axis=1)
    return np.hstack([texture, np.where(hues.any(axis=1, keepdims=True), hues, mean_hues)])
