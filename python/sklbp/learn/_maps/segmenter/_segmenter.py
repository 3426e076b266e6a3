"""Labelling each pixel, from a few strokes or from full labels."""

import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ...._io._arrays import Array, ItemError
from ...._io._reader import Reader
from ...._io._workers import one_blas_thread
from ....feature._dense._multiscale import RADII
from ....feature._dense._units import units_of
from ..._base import parameters
from .._base import MapEstimator, each_image
from .._tiles import Box, TiledImage
from . import _label_images
from ._features import Group
from ._model import Model
from ._network import softmax
from ._training import train
from ._training_set import TrainingSet


@parameters
class TextureSegmenter(MapEstimator):
    """Give each pixel a class, after seeing a few strokes on each, or full labels.

    It tells areas apart by their pattern, orientation, contrast, brightness and colour, and also
    finds small objects and lines of one pixel. From strokes it teaches itself: it labels the pixels
    that it is sure of, and learns again. New images may differ in exposure, focus and noise. The
    same input always gives the same model.

    Parameters
    ----------
    channel_axis : int or None, optional
        The axis of channels in items that are arrays of three dimensions.
    loader : callable, optional
        Takes a path, of an image or of labels, and returns an array. It is called from several
        threads, and repeatedly in `fit`.
    on_error : {'raise', 'nan'}, optional
        With 'nan', an item that cannot be read, is too small or has bad labels brings a warning.
        `fit` and `score` leave it out, and the other methods give None for it.
    n_jobs : int, optional
        The number of threads: all cores by default. It never changes the result.
    verbose : bool, optional
        Whether to show progress bars.

    Attributes
    ----------
    classes_ : ndarray
        The labels other than 0, in ascending order, in the smallest type that holds them.
    colors_ : (classes, 3) ndarray of uint8, or None
        Each class's RGB colour, if the labels were colours. The classes are then 1, 2 and so on.
    reference_, model_ : dict
        The training images' scale, and the recipe with its fitted arrays.

    Examples
    --------
    >>> import numpy as np
    >>> from skimage import data
    >>> from sklbp.learn import TextureSegmenter
    >>> image = np.hstack([data.grass()[:200, :150], data.gravel()[:200, :150]])
    >>> strokes = np.zeros(image.shape, int)
    >>> strokes[40:160, 70], strokes[40:160, 230] = 1, 2
    >>> (labels,) = TextureSegmenter().fit([image], [strokes]).predict([image])
    >>> labels[20, [20, 120, 180, 280]]
    array([1, 1, 2, 2], dtype=uint8)
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from images and their labels. Only a few are held at a time.

        Parameters
        ----------
        X : sequence, or (N, H, W) or (N, H, W, C) array
            Items of any sizes from 32x32. Each is an image, a masked array, a path, or an
            (image, mask) tuple of arrays or paths.
        y : sequence, or (N, H, W) array
            For each item a label image of its shape, or the path of one. Labels are whole numbers
            from 1, and 0 is unlabelled. Or they are flat colours on a transparent, black or white
            RGB or RGBA layer. There must be from 2 to 64 classes in all.

        Returns
        -------
        self
            This segmenter.
        """
        reader = Reader(X, self)
        y = _label_images.as_sequence(y, len(reader))
        reference, samples = self._previews(reader)

        def read(image: TiledImage) -> Array:
            return _label_images.read(y[image.index], image, self.loader)

        def census_of(image: TiledImage) -> _label_images.Census:
            return _label_images.census_of(read(image), image)

        checked = each_image(reader, reference, census_of, title="checking")
        found = {index: census for index, census in checked if any(census.counts)}
        counts = sum((census.counts for census in found.values()), Counter[int]())
        values = sorted(counts.keys() - {0})
        classes, colors = _label_images.classes_of(values)
        if complete := [index for index, census in found.items() if census.is_complete]:
            warnings.warn(
                f"the labels of item {complete[0]} look complete, but 0 means unlabelled (as does "
                "the background of a colour layer), and is never predicted; if it is a class, pass "
                "labels + 1",
                stacklevel=2,
            )

        def labels_of(image: TiledImage) -> Callable[[Box], Array]:
            own = partial(_label_images.within, read(image), image)
            return lambda box: np.searchsorted(values, own(box), "right")

        def each(work: Callable[[TiledImage], Any]) -> dict[int, Any]:
            return dict(each_image(reader, reference, work, list(found), "learning"))

        groups = [
            Group([k], units_of([sample.channel(k) for sample in samples], RADII))
            for k in range(reference["channels"])
        ]
        sizes = np.array([counts[value] for value in [0, *values]])
        with one_blas_thread():
            self.model_ = train(TrainingSet(each, labels_of, groups, sizes))._asdict()
        self.reference_, self.classes_, self.colors_ = reference, classes, colors
        return self

    def _labeller(self) -> tuple[Callable[[TiledImage], Array], Array]:
        """Return the function that labels an image, and the label outside its region."""
        blank = np.zeros((), self.classes_.dtype)
        return partial(Model(**self.model_).paint, partial(_best, self.classes_), blank), blank

    def predict(self, X: Any) -> list[Array]:
        """Label each pixel.

        Parameters
        ----------
        X : sequence or array
            Items, as `fit` takes them: the training images, or new ones. An image that is stored
            in chunks, such as a Dask or Zarr array, is never loaded whole.

        Returns
        -------
        list of (H, W) ndarray
            A label image for each item, with 0 outside its mask. That of an image in chunks is a
            Dask array, to be computed or stored.
        """
        check_is_fitted(self, "model_")
        return self._maps(X, *self._labeller(), Model(**self.model_).reach)

    def predict_proba(self, X: Any) -> list[Array]:
        """Return each item's (H, W, classes) float32 probabilities, with NaN outside its mask."""
        check_is_fitted(self, "model_")
        model, blank = Model(**self.model_), np.full(len(self.classes_), np.nan, np.float32)
        return self._maps(X, partial(model.paint, _probabilities, blank), blank, model.reach)

    def score(self, X: Any, y: Any) -> float:
        """Return the share of the labelled pixels that `predict` gets right."""
        check_is_fitted(self, "model_")
        reader, (label, _) = Reader(X, self), self._labeller()
        y = _label_images.as_sequence(y, len(reader))

        def tally(image: TiledImage) -> tuple[int, int]:
            labels = _label_images.read(y[image.index], image, self.loader)
            counts = _label_images.census_of(labels, image).counts
            if self.colors_ is None and _label_images.is_color(max(counts)):
                raise ItemError("its labels are colours, and the training labels were numbers")
            labels, found = _label_images.in_classes(labels, self.colors_), label(image)[image.box]
            right = sum(
                np.count_nonzero((found[tile] == labels[tile]) & (found[tile] > 0))
                for tile in image.tiles(1)
            )
            return int(right), image.size - counts[0]

        tallies = [each for _, each in each_image(reader, self.reference_, tally)]
        if not (total := sum(total for _, total in tallies)):
            raise ValueError("y has no labelled pixel, so there is nothing to score")
        return sum(right for right, _ in tallies) / total


def _best(classes: Array, logits: Array) -> Array:
    # `argmax` is slow over so short an axis.
    most, labels = logits.max(axis=0), np.zeros(logits.shape[1:], classes.dtype)
    for label, own in zip(classes, logits, strict=True):
        np.maximum(labels, (own == most) * label, out=labels)
    return labels


def _probabilities(logits: Array) -> Array:
    return np.moveaxis(softmax(logits), 0, 2)
