"""`TextureClassifier`, which joins a transformer of images to the kernel classifier."""

import copy
from dataclasses import field
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ... import _checks
from ..._io._arrays import Array, ItemError, Planes
from ..._io._reader import OPTIONS, Handed, Reader
from .._base import ImageEstimator, check_labels, parameters
from .._kernel._classifier import WhitenedKernelClassifier
from .._kernel._examples import check_class_weight, checked_weights
from .._transformers._base import ImageTransformer
from .._transformers._learner import NOTHING_DESCRIBED
from .._transformers._stateless import StatelessTransformer, SurfaceLBP
from ._augmentations import AUGMENTATIONS, cropped
from ._copies import describe_copies


@parameters
class TextureClassifier(ClassifierMixin, ImageEstimator):
    """Classify images by their texture and colour, with defaults that work untuned.

    By default this is `SurfaceLBP` followed by `WhitenedKernelClassifier`, which also learns from
    augmented copies of the images. For another classifier, put the features in a ``Pipeline``.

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
        Whether to learn also from blurred, noisy, compressed, rescaled and relit copies of the
        images, so that the model survives a change of camera or lamp. `fit` drops the copies only
        if such a change is what tells the classes apart.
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
        The fitted classifier. Its `n_copies_` is the number of copies that it learnt from.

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
    >>> model.familiarity([images[1], data.coins()]) < 0.05
    array([False,  True])
    """

    features: Any = field(default=None, kw_only=False)
    grid: int | tuple[int, int] | None = None
    augment: bool = True
    class_weight: str | dict[Any, float] | None = "balanced"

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
        reader, labels = self._reader(X, features), column_or_1d(y, warn=True)
        if len(labels) != len(reader):
            raise ValueError(
                f"y must have a label for each of the {len(reader)} items of X, got {len(labels)}"
            )
        check_labels(labels)
        if len(np.unique(labels)) < 2:
            raise ValueError(f"y must have at least 2 classes, got only {labels[0]}")
        weights = checked_weights(sample_weight, len(labels))
        check_class_weight(self.class_weight)
        X, numbers = reader.X, None
        if not weights.all():
            numbers = np.flatnonzero(weights).tolist()
            X = X[numbers] if isinstance(X, np.ndarray) else [X[index] for index in numbers]
            labels, weights = labels[numbers], weights[numbers]
        items, is_frozen = self._handed(features, X, numbers), isinstance(features, FrozenEstimator)
        rows = _dense(
            features.transform(items) if is_frozen else features.fit_transform(items, labels)
        )
        is_missing = np.isnan(rows).any(axis=1)
        if is_missing.all():
            raise ValueError(NOTHING_DESCRIBED)
        if is_missing.any():
            rows, weights = np.nan_to_num(rows), weights * ~is_missing
        classifier = WhitenedKernelClassifier(class_weight=self.class_weight, n_jobs=self.n_jobs)
        if augment:
            # Copies add kernel centres, so fewer directions are kept to keep prediction fast.
            classifier.set_params(n_components=256)
        self.classifier_ = classifier._fit(
            rows, labels, weights, self._copier(features, X) if augment else None
        )
        self.features_, self.classes_ = features, classifier.classes_
        return self

    def _new_features(self) -> Any:
        if self.features is None:
            return SurfaceLBP(grid=self.grid, **{name: getattr(self, name) for name in OPTIONS})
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
        if self.loader is not None and not _first_steps(self.features):
            raise ValueError(
                "loader applies to the transformers of sklbp.learn, and features does not start "
                "with one; pass the loaded images"
            )
        # Freezing keeps what was learnt elsewhere, and a stateless transformer has nothing of that.
        inner = getattr(self.features, "estimator", None)
        is_needless = isinstance(self.features, FrozenEstimator) and isinstance(
            inner, StatelessTransformer
        )
        return clone(inner if is_needless else self.features)

    def _handed(
        self, features: Any, X: Any, numbers: list[int] | None = None, **options: Any
    ) -> Any:
        """Return the items as the features take them: with the options that override their own."""
        for name in OPTIONS:
            if self.features is None or getattr(self, name) != getattr(ImageEstimator, name):
                options.setdefault(name, getattr(self, name))
        return Handed(X, options, numbers) if _first_steps(features) else X

    def _reader(self, X: Any, features: Any, **options: Any) -> Reader:
        """Return a reader that reads the items as the features do."""
        if steps := _first_steps(features):
            return steps[0]._reader(self._handed(features, X, **options))
        return Reader(Handed(X, options), self)

    def _copier(self, features: Any, X: Any) -> Any:
        """Return the function that gives the rows of augmented copies of the training items."""
        steps = _first_steps(features)

        def as_arrays(item: Planes) -> Any:
            pixels, axis = item.pixels, self.channel_axis or 0
            image = np.ascontiguousarray(
                pixels[0] if len(pixels) == 1 else np.moveaxis(pixels, 0, axis)
            )
            return image if item.inside is None else (image, item.inside)

        def describe(copies: list[Planes]) -> Array:
            items = copies if steps else list(map(as_arrays, copies))
            return _dense(
                features.transform(self._handed(features, items, on_error="raise", verbose=False))
            )

        is_aligned = not steps or any(step.grid is not None for step in steps)
        augmentations = AUGMENTATIONS if is_aligned else (*AUGMENTATIONS, cropped)
        return partial(
            describe_copies, self._reader(X, features, on_error="nan"), augmentations, describe
        )

    @property
    def mean_hues_(self) -> Array | None:
        """The hue features that grey images are given, or None if colour was not learnt."""
        return next(
            (getattr(step, "mean_hues_", None) for step in _first_steps(self.features_)), None
        )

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
        reader, classifier = self._reader(X, self.features_), self.classifier_
        rows = _dense(self.features_.transform(self._handed(self.features_, reader.X)))
        if classifier.n_jobs != self.n_jobs:
            classifier = copy.copy(classifier).set_params(n_jobs=self.n_jobs)
        apply, is_missing = getattr(classifier, method), np.isnan(rows).any(axis=1)
        if not is_missing.any():
            return apply(rows)
        if reader.raises and all(
            step.on_error == "raise" for step in _first_steps(self.features_)[1:]
        ):
            advice = "it has no features, and so no class; pass on_error='nan' to go on without it"
            reader.report(int(is_missing.argmax()), ItemError(advice))
        if method == "predict" and self.classes_.dtype == bool:
            raise ValueError(
                "an item has no features, and boolean labels have no value to spare for it; use "
                "predict_proba, or fit with the labels as integers"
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
            ``familiarity(X) < 0.05`` rejects about 5% of the images of known classes. On four
            databases it caught 51 to 98% of those of unknown classes, and 0.01 caught 26 to 54%.
        """
        return self._apply("familiarity", X)


def _first_steps(features: Any) -> list[ImageTransformer]:
    """Return the steps of `features` that receive the items, or [] unless all of them are ours."""
    if isinstance(features, FrozenEstimator):
        return _first_steps(features.estimator)
    if isinstance(features, Pipeline):
        return _first_steps(features.steps[0][1])
    if isinstance(features, FeatureUnion):
        parts = [_first_steps(each) for _, each in features.transformer_list if each != "drop"]
        return [step for part in parts for step in part] if all(parts) else []
    return [features] if isinstance(features, ImageTransformer) else []


def _dense(rows: Any) -> Array:
    return rows.toarray() if sparse.issparse(rows) else np.asarray(rows)
