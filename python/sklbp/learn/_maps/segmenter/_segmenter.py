"""Labelling each pixel, from a few strokes or from full labels."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from ...._io import _items
from ...._io._arrays import Array
from ...._io._reader import Reader
from ...._io._workers import one_blas_thread
from .._base import MapEstimator, each_image, units_in
from .._tiles import Box, TiledImage, enlarged
from . import _label_images
from ._network import Network
from ._stages import COARSE, FINE, FINE_TILE, Linear, context_of, fine_inputs
from ._training import TrainingSet

_MOST_CLASSES = 64


class TextureSegmenter(MapEstimator):
    """Give each pixel a class, after seeing a few strokes on each, or full labels.

    It tells areas apart by their pattern, orientation, contrast, brightness and colour, and also
    finds objects of a few pixels. From strokes it teaches itself: it extends each over the area
    that looks like it, and learns again. The same input always gives the same model.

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
        The number of threads: all cores by default, up to 4. It never changes the result.
    verbose : bool, optional
        Whether to show progress bars.

    Attributes
    ----------
    classes_ : ndarray
        The labels other than 0, in ascending order, in the smallest type that holds them.
    reference_, model_ : dict
        The training images' units, and the fitted arrays.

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

    def __init__(
        self,
        *,
        channel_axis: int | None = -1,
        loader: _items.Loader = None,
        on_error: str = "raise",
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.channel_axis = channel_axis
        self.loader = loader
        self.on_error = on_error
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from images and their labels. Only a few are held at a time.

        Parameters
        ----------
        X : sequence, or (N, H, W) or (N, H, W, C) array
            Items of any sizes from 32x32. Each is an image, a masked array, a path, or an
            (image, mask) tuple of arrays or paths.
        y : sequence, or (N, H, W) array
            For each item a label image of its shape, or the path of one. Labels are whole numbers
            from 1, and 0 is unlabelled. There must be from 2 to 64 classes in all.

        Returns
        -------
        self
            This segmenter.
        """
        reader = Reader(X, self)
        y = _label_images.as_sequence(y, len(reader))
        reference = self._reference(reader)

        def labels_of(image: TiledImage) -> Array:
            return _label_images.read(y[image.index], image, self.loader)

        def count(image: TiledImage) -> tuple[dict[int, int], int]:
            return _label_images.counts_of(labels_of(image), image), image.size

        found = {
            index: each
            for index, each in each_image(reader, reference, count, title="checking")
            if each[0]
        }
        classes = _classes(sorted({label for counts, _ in found.values() for label in counts}))
        sizes = np.array(
            [
                sum(counts.get(label, 0) for counts, _ in found.values())
                for label in classes.tolist()
            ]
        )

        def each(work: Callable[[TiledImage], Any]) -> dict[int, Any]:
            return dict(each_image(reader, reference, work, list(found), "learning"))

        pixels = sum(size for _, size in found.values())
        training_set = TrainingSet(each, labels_of, units_in(reference), classes, sizes, pixels)
        with one_blas_thread():
            linear, network = training_set.learn()
        self.model_ = {"linear": linear._asdict(), "network": network._asdict()}
        self.reference_, self.classes_ = reference, classes
        return self

    def _painted(self, image: TiledImage, finish: Callable[[Array], Array], blank: Array) -> Array:
        """Return an image of `finish` of the pixels' (classes, rows, cols) logits."""
        units, linear = units_in(self.reference_), Linear(**self.model_["linear"])
        network = Network(**self.model_["network"])
        coarse = image.map(
            COARSE.step, lambda cells: linear.apply(image.features(COARSE, units, cells))
        )
        context = context_of(coarse, image)

        def of_tile(box: Box) -> Array:
            rows, cols = (
                slice(part.start // FINE.step, min(part.stop + 1, side - 1) // FINE.step + 1)
                for part, side in zip(box, image.shape, strict=True)
            )
            inputs = fine_inputs(image, units, context, (rows, cols))
            logits = network.logits(inputs.reshape(-1, inputs.shape[2])).reshape(
                -1, *inputs.shape[:2]
            )
            own = np.s_[0 : box[0].stop - box[0].start, 0 : box[1].stop - box[1].start]
            return finish(enlarged(logits, FINE.step, own))

        return image.paint(of_tile, blank, FINE_TILE)

    def _labels(self, image: TiledImage) -> Array:
        def best(logits: Array) -> Array:
            # `argmax` is slow over so short an axis.
            most, labels = logits.max(axis=0), np.zeros(logits.shape[1:], self.classes_.dtype)
            for label, own in zip(self.classes_, logits, strict=True):
                np.maximum(labels, (own == most) * label, out=labels)
            return labels

        return self._painted(image, best, np.zeros((), self.classes_.dtype))

    def predict(self, X: Any) -> list[Array]:
        """Label each pixel.

        Parameters
        ----------
        X : sequence or array
            Items, as `fit` takes them: the training images, or new ones.

        Returns
        -------
        list of (H, W) ndarray
            A label image for each item, with 0 outside its mask.
        """
        check_is_fitted(self, "model_")
        return self._maps(X, copy(self)._labels, np.zeros((), self.classes_.dtype), 288)

    def predict_proba(self, X: Any) -> list[Array]:
        """Return each item's (H, W, classes) float32 probabilities, with NaN outside its mask."""
        check_is_fitted(self, "model_")
        blank = np.full(len(self.classes_), np.nan, np.float32)

        def probabilities(logits: Array) -> Array:
            return np.moveaxis(softmax(logits, axis=0), 0, 2)

        work = partial(copy(self)._painted, finish=probabilities, blank=blank)
        return self._maps(X, work, blank, 288)

    def score(self, X: Any, y: Any) -> float:
        """Return the share of the labelled pixels that `predict` gets right."""
        check_is_fitted(self, "model_")
        reader = Reader(X, self)
        y = _label_images.as_sequence(y, len(reader))

        def tally(image: TiledImage) -> tuple[int, int]:
            labels = _label_images.read(y[image.index], image, self.loader)
            total, found = (
                sum(_label_images.counts_of(labels, image).values()),
                self._labels(image)[image.box],
            )
            right = sum(
                np.count_nonzero((found[tile] == labels[tile]) & (found[tile] > 0))
                for tile in image.tiles(1)
            )
            return int(right), total

        tallies = [each for _, each in each_image(reader, self.reference_, tally)]
        if not (total := sum(total for _, total in tallies)):
            raise ValueError("y has no labelled pixel, so there is nothing to score")
        return sum(right for right, _ in tallies) / total


def _classes(labels: list[int]) -> Array:
    if len(labels) < 2:
        raise ValueError(
            f"y must have at least 2 classes, got {f'only {labels[0]}' if labels else 'none'}. "
            "0 means unlabelled, so the background needs a label too: for a binary mask, pass "
            "1 + (mask > 0)"
        )
    if len(labels) > _MOST_CLASSES:
        raise ValueError(
            f"y must have at most {_MOST_CLASSES} classes, got {len(labels)}; give all objects of "
            "a kind one label, and draw or resize labels without smoothing"
        )
    return np.array(labels, np.min_scalar_type(labels[-1]))
