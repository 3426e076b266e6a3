"""`TextureClassifier`, which joins a transformer of images to the kernel classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted, column_or_1d
from tqdm import tqdm

from ... import _checks
from ..._io import _items
from ..._io._arrays import Array
from ..._io._workers import Workers
from .._base import Estimator, check_labels, takes_images, thread_count
from .._kernel._classifier import WhitenedKernelClassifier
from .._kernel._examples import Examples, check_class_weight, checked_weights
from .._transformers import _hue
from .._transformers._stateless import SurfaceLBP
from ._copies import Copier
from ._nested import configured, readers_of

#: The parameters that the classifier shares with the transformers, and their defaults.
_SHARED = {"channel_axis": -1, "loader": None, "on_error": "raise", "n_jobs": -1, "verbose": False}


class TextureClassifier(ClassifierMixin, Estimator):
    """Classify images by their texture and colour, with defaults that work untuned.

    By default this is `SurfaceLBP` followed by `WhitenedKernelClassifier`, which also learns from
    changed copies of the images. For another classifier, put the features in a ``Pipeline``.

    Grey and colour images may be mixed. A grey image, even one stored as RGB, counts as having the
    average colours of the training images. If those were all grey, colour is ignored.

    Parameters
    ----------
    features : transformer, optional
        The transformer that turns images into rows, such as ``LCoLBP()``. It is cloned and fitted,
        unless it is in a ``FrozenEstimator``. It keeps its own `channel_axis`, `loader`,
        `on_error`, `n_jobs` and `verbose`, but any of them that is set to a non-default value here
        overrides its own.
    grid : (int, int), optional
        Rows and columns of cells for the default features. A grid suits aligned images, such as
        faces.
    augment : bool, optional
        Whether to learn also from blurred, noisy, compressed and rescaled copies of the images, so
        that the model survives a change of camera. `fit` drops the copies if they make held-out
        training images harder to classify, as they do when blur is what tells the classes apart.
    class_weight : 'balanced', dict or None, optional
        By default all classes count equally, however many images each has. With None all images
        count equally, and the probabilities reflect how common each class is. A dict maps labels to
        factors for the weights of their images.
    channel_axis : int or None, optional
        The axis of channels in items that are arrays of three dimensions.
    loader : callable, optional
        Takes a path and returns an array. It is called from several threads. With `augment`, `fit`
        may call it twice for a path.
    on_error : {'raise', 'nan'}, optional
        With 'nan', an item that cannot be read or described gives a warning. `fit` leaves it out,
        `predict` gives it `missing_label_`, and the other methods give it NaN.
    n_jobs : int, optional
        The number of threads: all cores by default. It never changes the result.
    verbose : bool, optional
        Whether to show progress bars.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in ascending order.
    features_ : transformer
        The fitted transformer.
    classifier_ : WhitenedKernelClassifier
        The fitted classifier. Its `n_copies_` is the number of changed copies that it learnt from.
    mean_hues_ : ndarray or None
        The mean hue features of the colour training images, which grey images are given in place of
        their own. None if colour was not learnt.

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
    >>> from skimage import data
    >>> model.familiarity([images[1], data.coins()]) < 0.01
    array([False,  True])
    """

    def __init__(
        self,
        features: Any = None,
        *,
        grid: int | tuple[int, int] | None = None,
        augment: bool = True,
        class_weight: str | dict[Any, float] | None = "balanced",
        channel_axis: int | None = -1,
        loader: _items.Loader = None,
        on_error: str = "raise",
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.grid = grid
        self.augment = augment
        self.class_weight = class_weight
        self.channel_axis = channel_axis
        self.loader = loader
        self.on_error = on_error
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            # A refit gets today's defaults. The fitted state does not depend on them.
            self.augment, self.class_weight = True, "balanced"
            self.channel_axis, self.loader, self.on_error = -1, None, "raise"

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from images and their labels.

        Parameters
        ----------
        X : sequence, or (N, H, W) or (N, H, W, C) array
            Items of any sizes. Each is an image, a masked array, a path, or an (image, mask) tuple
            of arrays or paths.
        y : (N,) array_like
            The labels.
        sample_weight : (N,) array_like, optional
            How much each item counts: 2 is as if it were given twice, and 0 as if not at all.

        Returns
        -------
        self
            This classifier.
        """
        features, augment = self._new_features(), _checks.flag("augment", self.augment)
        X, labels = self._as_sequence(X, features), column_or_1d(y, warn=True)
        if len(labels) != _items.length(X):
            raise ValueError(
                f"y must have a label for each of the {_items.length(X)} items of X, "
                f"got {len(labels)}"
            )
        check_labels(labels)
        if len(np.unique(labels)) < 2:
            raise ValueError(f"y must have at least 2 classes, got only {labels[0]}")
        weights = checked_weights(sample_weight, len(labels))
        check_class_weight(self.class_weight)
        is_frozen = isinstance(features, FrozenEstimator)
        rows = _dense(features.transform(X) if is_frozen else features.fit_transform(X, labels))
        kept = np.flatnonzero(~np.isnan(rows).any(axis=1) & (weights > 0))
        if not len(kept):
            raise ValueError("no item of X could be described, so there is nothing to learn from")
        if len(kept) < len(rows):
            rows, labels, weights = rows[kept], labels[kept], weights[kept]
        inner = features.estimator if is_frozen else features
        hues = _hue.mean_hues(rows, inner._hue_width()) if isinstance(inner, SurfaceLBP) else None
        rows = _hue.fill_in(rows, hues)

        def describe(features: Any, items: list[Any]) -> Array:
            return _hue.fill_in(_dense(features.transform(items)), hues)

        def copies(examples: Examples, workers: Workers) -> tuple[Array, Array]:
            copier = Copier(features, X, self.channel_axis, describe)
            with tqdm(unit="copy", disable=not self.verbose) as bar:
                return copier.rows(examples, kept[examples.index], workers, bar)

        classifier = WhitenedKernelClassifier(class_weight=self.class_weight, n_jobs=self.n_jobs)
        if augment:
            # Copies add kernel centres, so fewer directions are kept to keep prediction fast.
            classifier.set_params(n_components=256)
        self.classifier_ = classifier._fit(rows, labels, weights, copies if augment else None)
        self.features_, self.mean_hues_, self.classes_ = features, hues, classifier.classes_
        return self

    def _new_features(self) -> Any:
        _items.check_options(self.loader, self.channel_axis, ndim=3)
        thread_count(self.n_jobs)
        if self.features is None:
            return self._configured(SurfaceLBP(grid=self.grid))
        if isinstance(self.features, type) or not (
            isinstance(self.features, FrozenEstimator) or hasattr(self.features, "fit_transform")
        ):
            raise TypeError(
                f"features must be a transformer, such as LCoLBP(), got {self.features!r}; "
                "wrap a descriptor function in DescriptorTransformer"
            )
        if self.grid is not None:
            raise ValueError(
                f"grid={self.grid!r} applies to the default features; pass it to your own"
            )
        if self.loader is not None and not readers_of(self.features):
            raise ValueError(
                "loader applies to the transformers of sklbp.learn, and features does not start "
                "with one; pass the loaded images"
            )
        return self._configured(clone(self.features))

    def _configured(self, features: Any) -> Any:
        """Give the features the shared parameters, which `set_params` may change at any time."""
        _checks.option("on_error", self.on_error, ("raise", "nan"))
        settings = {
            name: getattr(self, name)
            for name, default in _SHARED.items()
            if self.features is None or getattr(self, name) != default
        }
        return configured(features, **settings)

    def _as_sequence(self, X: Any, features: Any) -> Any:
        readers = readers_of(features)
        return readers[0]._items_of(X) if readers else _items.as_sequence(X, self.channel_axis)

    @property
    def missing_label_(self) -> Any:
        """The label for an item without features: '' if labels are strings, and -1 if numbers.

        If -1 is itself a label, this is one less than the smallest label.
        """
        first = self.classes_[0]
        if isinstance(first, str):
            return ""
        return int(first) - 1 if -1 in self.classes_.tolist() else -1

    def _apply(self, method: str, X: Any) -> Array:
        """Describe the items, and call the named method of the fitted classifier on their rows."""
        check_is_fitted(self, "classifier_")
        features = self._configured(self.features_)
        X = self._as_sequence(X, features)
        rows = _hue.fill_in(_dense(features.transform(X)), self.mean_hues_)
        apply = getattr(configured(self.classifier_, n_jobs=self.n_jobs), method)
        is_missing = np.isnan(rows).any(axis=1)
        if not is_missing.any():
            return apply(rows)
        if all(each.on_error.lower() == "raise" for each in (self, *readers_of(features))):
            index = int(is_missing.argmax())
            raise ValueError(
                f"{_items.name_of(index, X[index])} has no features, and so no class; "
                "pass on_error='nan' to go on without it"
            )
        results = apply(np.nan_to_num(rows))
        filler = self.missing_label_ if method == "predict" else np.nan
        results = results.astype(np.promote_types(results.dtype, np.asarray(filler).dtype))
        results[is_missing] = filler
        return results

    def predict(self, X: Any) -> Array:
        """Return the most probable label of each item."""
        return self._apply("predict", X)

    def predict_proba(self, X: Any) -> Array:
        """Return each item's calibrated probabilities, in the order of `classes_`."""
        return self._apply("predict_proba", X)

    def decision_function(self, X: Any) -> Array:
        """Return each item's scores for `classes_`; for two classes, the second minus the first."""
        return self._apply("decision_function", X)

    def familiarity(self, X: Any) -> Array:
        """Say how much each item looks like the training images.

        Probabilities do not show this, because they assume that the item belongs to a known class.

        Parameters
        ----------
        X : sequence or array
            Items, as `fit` takes them.

        Returns
        -------
        (N,) ndarray
            The share of held-out training images that looked less familiar, from 0 to 1. So
            ``familiarity(X) < 0.01`` rejects most images of unknown classes, and about 1% of those
            of known classes.
        """
        return self._apply("familiarity", X)

    def __sklearn_tags__(self) -> Any:
        return takes_images(super().__sklearn_tags__())


def _dense(rows: Any) -> Array:
    return rows.toarray() if sparse.issparse(rows) else np.asarray(rows)
