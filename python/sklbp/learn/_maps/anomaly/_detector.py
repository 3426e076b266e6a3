"""Finding defects, from good images alone."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from .... import _checks
from ...._io import _items
from ...._io._arrays import Array
from ...._io._reader import Handed, Reader
from ....feature._dense._units import Units
from ..._base import parameters
from .._base import MapEstimator, all_images, units_in
from .._tiles import TiledImage
from ._outlines import defects_of, outlined, table_of
from ._scoring import BLANK, REACH, Model, map_of, scores_in
from ._threshold import known_of, lowered, peaks_of, raised, threshold_of
from ._training import train

#: A warning names at most this many suspects.
_NAMED = 8


@parameters
class TextureAnomalyDetector(OutlierMixin, MapEstimator):
    """Find defects in a surface, and show where they are, after seeing only good examples.

    It follows scikit-learn's outlier detectors. It learns how the pattern, orientation, contrast,
    brightness and colour of good images vary. It tolerates the usual drift of exposure, shading,
    focus, noise and compression, and a few defects among the good images. Parts need not be
    aligned.

    Parameters
    ----------
    false_alarm_rate : float, optional
        The share of good images, of the training images' size, that `predict` may flag. It is at
        most 0.5. The threshold comes from training images while they are held out. A new rate
        takes effect without a refit.
    channel_axis : int or None, optional
        The axis of channels in items that are arrays of three dimensions.
    loader : callable, optional
        Takes a path and returns an array. It is called from several threads, and again in `fit`.
    on_error : {'raise', 'nan'}, optional
        With 'nan', an item that cannot be read or is too small brings a warning. `fit` leaves it
        out. Its scores are NaN, its map is None, and `predict` does not pass it: it gives -1.
    n_jobs : int, optional
        The number of threads: all cores by default. It never changes the result.
    verbose : bool, optional
        Whether to show progress bars.

    Attributes
    ----------
    offset_ : float
        The threshold on `score_samples`. It is -1 after a `fit` without known defects, and moves
        with `false_alarm_rate` and `calibrate`. It may also be set. The maps and outlines follow.
    suspects_ : ndarray of int
        The indices of the training images that look defective. `fit` warns of them, and leaves
        them out of the model and the threshold.
    training_scores_ : (N,) ndarray
        The `score_samples` of each training image while it was held out.
    reference_, model_, calibration_ : dict
        The training images' units, the fitted arrays, and the scores that the threshold rests on.

    Examples
    --------
    >>> from skimage import data
    >>> from sklbp.learn import TextureAnomalyDetector
    >>> good, new = data.gravel()[:256], data.gravel()[256:]
    >>> scratched = new.copy()
    >>> scratched[100:103, 200:260] = 255
    >>> detector = TextureAnomalyDetector().fit([good])
    >>> detector.predict([new, scratched])
    array([ 1, -1])
    >>> (heat,) = detector.anomaly_maps([scratched])
    >>> heat.shape, bool(heat[101, 230] > 1)
    ((256, 512), True)
    >>> table = detector.defect_table([new, scratched])
    >>> table["item"], table["label"]
    (array([1]), array([1]))
    """

    false_alarm_rate: float = 0.01

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what is normal. The images are read several times, and only a few are held at once.

        Parameters
        ----------
        X : sequence, or (N, H, W) or (N, H, W, C) array
            Good images, of any sizes from 32x32. One is enough. Each is an image, a masked array,
            a path, or an (image, mask) tuple of arrays or paths.
        y : (N,) array_like, optional
            1 for a good image and -1 for a known defect. Defects stay out of the model, and are
            passed to `calibrate`.

        Returns
        -------
        self
            This detector.
        """
        rate, reader = self._rate(), Reader(X, self)
        is_defect = np.zeros(len(reader), bool) if y is None else _known_defects(y, len(reader))
        good, defective = np.flatnonzero(~is_defect), np.flatnonzero(is_defect)
        learnt = self._part(reader, good) if len(defective) else reader
        training = train(learnt, *self._previews(learnt))
        worst = np.full(len(reader), np.nan, np.float32)
        worst[good[[*training.peaks]]] = [peaks[-1] for peaks in training.peaks.values()]

        known = known_of([training.peaks[index] for index in training.trusted])
        self.reference_ = training.reference
        self.model_ = training.model | {"unit": threshold_of(known, rate)}
        self.calibration_ = known | {"rate": rate, "offset": -1.0}
        if len(defective):
            peaks = self._each(self._part(reader, defective), _peaks)
            worst[defective] = [np.nan if each is None else each[-1] for each in peaks]
            self._set_threshold(self.model_["unit"], known, worst[is_defect & ~np.isnan(worst)])
        self.training_scores_ = -(worst / self.model_["unit"]).astype(float)
        self.suspects_ = good[training.suspects]
        if names := [_items.name_of(index, reader.X[index]) for index in self.suspects_[:_NAMED]]:
            more = len(self.suspects_) - len(names)
            warnings.warn(
                f"training images that look defective were left out: {', '.join(names)}"
                f"{f' and {more} more' if more else ''}; see suspects_. If they are good, add "
                "more images like them",
                stacklevel=2,
            )
        return self

    def calibrate(self, X: Any, y: Any) -> Self:
        """Move the threshold by labelled images. The training images are not needed.

        Good images take the place of those that the threshold rested on, and set it for
        `false_alarm_rate`. Defects then lower it, as far as that finds more than three of them for
        each good image that it rejects. The model stays as it is.

        Parameters
        ----------
        X : sequence or array
            Items, as `fit` takes them. The good ones should be new to the detector.
        y : (N,) array_like
            1 for a good image and -1 for a defective one. They may all be of one kind.

        Returns
        -------
        self
            This detector.
        """
        reader, labels = Reader(X, self), np.asarray(y)
        if labels.shape != (len(reader),) or not all(each in (1, -1) for each in labels.tolist()):
            raise ValueError(
                f"y must hold 1 (good) or -1 (defective) for each of the {len(reader)} items, "
                f"got {np.array2string(labels, threshold=8)}"
            )
        found: dict[int, list[Array]] = {1: [], -1: []}
        for label, peaks in zip(labels.tolist(), self._each(reader, _peaks), strict=True):
            found[label] += [] if peaks is None else [peaks]
        known, threshold = self.calibration_, -self.offset_ * self.model_["unit"]
        if found[1]:
            known, rate = known_of(found[1]), self._rate()
            threshold = raised(threshold_of(known, rate), known["worst"], rate)
        self._set_threshold(threshold, known, np.array([peaks[-1] for peaks in found[-1]]))
        return self

    def _set_threshold(self, threshold: float, known: dict[str, Any], defective: Array) -> None:
        """Set this threshold, or a lower one for the sake of defects with these highest scores."""
        offset = -lowered(threshold, known["worst"], defective) / self.model_["unit"]
        self.calibration_ = known | {"rate": self._rate(), "offset": offset}

    @property
    def offset_(self) -> float:
        """The threshold on `score_samples`, at the present `false_alarm_rate`."""
        check_is_fitted(self, "model_")
        known, rate = self.calibration_, self._rate()
        return known["offset"] * (threshold_of(known, rate) / threshold_of(known, known["rate"]))

    @offset_.setter
    def offset_(self, value: float) -> None:
        check_is_fitted(self, "model_")
        offset = -_checks.positive("-offset_", -value, 1e30)
        self.calibration_ = self.calibration_ | {"rate": self._rate(), "offset": offset}

    def score_samples(self, X: Any) -> Array:
        """Return a score for each item: the lower, the stranger.

        It is `offset_` times the highest value of the item's map, and so does not move with the
        threshold.
        """
        worst = self._each(Reader(X, self), lambda *given: np.nanmax(scores_in(*given)))
        return -(np.array(worst, np.float32) / self.model_["unit"]).astype(float)

    def decision_function(self, X: Any) -> Array:
        """Return `score_samples` less `offset_`, which is negative for a defective item."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """Return 1 for each good item, and -1 for each defective one."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def anomaly_maps(self, X: Any) -> list[Any]:
        """Show how strange each pixel's surroundings are.

        Parameters
        ----------
        X : sequence or array
            Items, as `fit` takes them.

        Returns
        -------
        list of (H, W) ndarray of float32
            A map for each item: about 0 where it is typical, and above 1 where it is flagged. It is
            NaN outside the mask, and in parts of it that are too thin to judge. An item that is a
            Dask or Zarr array is not loaded, and gets a Dask array.
        """
        return self._maps(X, self._bound(partial(map_of, offset=self.offset_)), BLANK, REACH)

    def defect_labels(self, X: Any) -> list[Array]:
        """Outline each defect. The outlines are much tighter than the map's flagged parts.

        Parameters
        ----------
        X : sequence or array
            Items, as `fit` takes them.

        Returns
        -------
        list of (H, W) ndarray of int32
            A label image for each item: 0 for the sound surface, and 1, 2, ... for its defects.
            An item has a defect exactly if `predict` flags it.
        """
        work = partial(outlined, offset=self.offset_)
        return self._each(Reader(X, self), lambda *given: work(*given).labels)

    def defect_table(self, X: Any) -> dict[str, Array]:
        """List the defects that `defect_labels` outlines, without keeping any image.

        Parameters
        ----------
        X : sequence or array
            Items, as `fit` takes them.

        Returns
        -------
        dict of ndarray
            Columns with a row for each defect, ready for ``pandas.DataFrame``. ``item`` is the
            index in `X`. ``label``, ``bbox-0`` to ``bbox-3``, ``centroid-0``, ``centroid-1`` and
            ``area`` are as in ``skimage.measure.regionprops_table``. ``score`` is the map's highest
            value within the outline.
        """
        work = partial(outlined, offset=self.offset_)
        return table_of(self._each(Reader(X, self), lambda *given: defects_of(work(*given))))

    def _rate(self) -> float:
        return _checks.positive("false_alarm_rate", self.false_alarm_rate, 0.5)

    def _part(self, reader: Reader, indices: Array) -> Reader:
        """Return a reader of some of the items, whose messages keep the items' numbers."""
        numbers = indices.tolist()
        return Reader(Handed([reader.X[index] for index in numbers], {}, numbers), self)

    def _bound(
        self, work: Callable[[Model, Units, TiledImage], Any]
    ) -> Callable[[TiledImage], Any]:
        check_is_fitted(self, "model_")
        return partial(work, self.model_, units_in(self.reference_))

    def _each(self, reader: Reader, work: Callable[[Model, Units, TiledImage], Any]) -> list[Any]:
        """Return ``work(model, units, image)`` for each item, or None for a bad one."""
        bound = self._bound(work)
        return all_images(reader, self.reference_, bound)


def _peaks(model: Model, units: Units, image: TiledImage) -> Array:
    return peaks_of(scores_in(model, units, image))


def _known_defects(y: Any, count: int) -> Array:
    """Return whether each label is -1. scikit-learn's tools may pass any `y`, such as masks."""
    labels = [each if np.ndim(each) == 0 else 1 for each in y]
    if len(labels) != count:
        raise ValueError(f"y must have a label for each of the {count} items, got {len(labels)}")
    if (is_defect := np.array([each == -1 for each in labels])).all():
        raise ValueError("y marks every item as defective (-1), and fit needs good ones (1)")
    if set(labels) == {0, 1}:
        warnings.warn(
            "y holds 0 and 1, and both are learnt as good; mark defective items with -1",
            stacklevel=3,
        )
    return is_defect
