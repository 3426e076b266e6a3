"""Finding defects, from good images alone."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np
from scipy import ndimage
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from .... import _checks
from ...._io import _items
from ...._io._arrays import Array
from ...._io._reader import Reader
from ...._io._sampling import shuffled
from ...._io._workers import one_blas_thread
from ....feature._dense._multiscale import View, fill_from_nearest
from ....feature._dense._units import Units
from .._base import MapEstimator, all_images, each_image, units_in
from .._tiles import Box, TiledImage, enlarged
from . import _threshold
from ._models import Gaussian, MemoryBank

#: Small windows find spots and cracks. Wide ones find areas whose pattern is wrong.
_FINE, _WIDE = View(8, 4, patterns=False), View(48, 16, differences=False, color=False)
#: The Gaussian that joins the evidence of neighbouring small windows, in cells.
_SMOOTHING = 0.5
#: The weight of the wide windows' score, against 1 for the small ones'.
_WIDE_WEIGHT = 1.5
#: The threshold comes from this many further fits, each without a share of the training images.
_FOLDS = 4
#: About how many windows each model is fitted on.
_ROWS = 20_000
#: The fewest that each needs. The wide windows' model, which needs 256x256 pixels, is optional.
_LEAST_FINE, _LEAST_WIDE = 256, 250
#: The border's profile is measured on about this many cells.
_PROFILED = 1 << 22


class TextureAnomalyDetector(OutlierMixin, MapEstimator):
    """Find defects in a surface, and show where they are, after seeing only good examples.

    It follows scikit-learn's outlier detectors. It learns how the pattern, orientation, contrast,
    brightness and colour of good images vary. A change in any of them counts, so take all images
    with the same camera and light. Parts need not be aligned.

    Parameters
    ----------
    false_alarm_rate : float, optional
        The share of good images, of the training images' size, that `predict` may flag. It is at
        most 0.5. The threshold comes from training images while they are held out.
    channel_axis : int or None, optional
        The axis of channels in items that are arrays of three dimensions.
    loader : callable, optional
        Takes a path and returns an array. It is called from several threads, and again in `fit`.
    on_error : {'raise', 'nan'}, optional
        With 'nan', an item that cannot be read or is too small brings a warning. `fit` leaves it
        out. Its scores are NaN, its map is None, and `predict` does not pass it: it gives -1.
    n_jobs : int, optional
        The number of threads: all cores by default, up to 4. It never changes the result.
    verbose : bool, optional
        Whether to show progress bars.

    Attributes
    ----------
    offset_ : float
        The threshold on `score_samples`, which is always -1.
    training_scores_ : (N,) ndarray
        The `score_samples` of each training image while it was held out. A very low one points to
        a defect among the good images.
    reference_, model_ : dict
        The training images' units, and the fitted arrays.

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
    """

    def __init__(
        self,
        *,
        false_alarm_rate: float = 0.01,
        channel_axis: int | None = -1,
        loader: _items.Loader = None,
        on_error: str = "raise",
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.false_alarm_rate = false_alarm_rate
        self.channel_axis = channel_axis
        self.loader = loader
        self.on_error = on_error
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what is normal. The images are read twice, and only a few are held at a time.

        Parameters
        ----------
        X : sequence, or (N, H, W) or (N, H, W, C) array
            Good images, of any sizes from 32x32. One is enough. Each is an image, a masked array,
            a path, or an (image, mask) tuple of arrays or paths.
        y : ignored
            It is here for scikit-learn's tools.

        Returns
        -------
        self
            This detector.
        """
        rate = _checks.positive("false_alarm_rate", self.false_alarm_rate, 0.5)
        reader = Reader(X, self)
        reference, count = self._reference(reader), len(reader)
        units = units_in(reference)

        def sample(image: TiledImage) -> list[tuple[Array, Array]]:
            return [_sampled(image, view, units, _ROWS / count) for view in (_FINE, _WIDE)]

        samples = dict(each_image(reader, reference, sample, title="learning"))
        # Whole images are held out. A lone one is cut into strips.
        fold_of = {index: k % _FOLDS for k, index in enumerate(samples) if len(samples) > 1}
        good, (*partial_models, model) = list(samples), _fitted(samples, fold_of)
        del samples

        def held_out(image: TiledImage) -> tuple[Array, Array]:
            unaware = [partial_models[fold_of[image.index]]] if fold_of else partial_models
            return _distances(image, units, unaware)

        order = [good[k] for k in shuffled(len(good))]
        worst, peaks = _calibrate(
            model, each_image(reader, reference, held_out, order, "calibrating")
        )
        threshold = _threshold.threshold_of(np.array([*worst.values()]), peaks, rate)
        # Flat training images all score 0.
        model["threshold"] = max(threshold, 0.5)
        self.reference_, self.model_, self.offset_ = reference, model, -1.0
        self.training_scores_ = (
            -np.array([worst.get(index, np.nan) for index in range(count)]) / model["threshold"]
        )
        return self

    def _apply(self, X: Any, finish: Callable[[TiledImage, Array], Any]) -> list[Any]:
        """Return `finish` of each item and its cells' scores."""
        check_is_fitted(self, "model_")
        model, units = self.model_, units_in(self.reference_)

        def work(image: TiledImage) -> Any:
            scores = _scores(model, *_distances(image, units, [model]))
            scores /= model["threshold"]
            return finish(image, scores)

        return all_images(Reader(X, self), self.reference_, work)

    def anomaly_maps(self, X: Any) -> list[Array]:
        """Show how strange each pixel's surroundings are.

        Parameters
        ----------
        X : sequence or array
            Items, as `fit` takes them.

        Returns
        -------
        list of (H, W) ndarray of float32
            A map for each item: about 0 where it is typical, above 1 where it is flagged, and NaN
            outside its mask.
        """

        def finish(image: TiledImage, scores: Array) -> Array:
            fill_from_nearest(scores, np.isnan(scores))
            return image.paint(
                lambda box: enlarged(scores, _FINE.step, box), np.array(np.nan, np.float32)
            )

        return self._apply(X, finish)

    def score_samples(self, X: Any) -> Array:
        """Return minus the highest value of each item's map: the lower, the stranger."""
        return np.array(self._apply(X, lambda _, scores: -np.nanmax(scores)), float)

    def decision_function(self, X: Any) -> Array:
        """Return `score_samples` less `offset_`, which is negative for a defective item."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """Return 1 for each good item, and -1 for each defective one."""
        return np.where(self.decision_function(X) >= 0, 1, -1)


def _strips(image: TiledImage, step: int, places: Any) -> Array:
    """Return the fold of the cells in these rows and columns, if the image is cut into strips."""
    axis = int(np.argmax(image.shape))
    return places[axis] * step * _FOLDS // image.shape[axis]


def _sampled(image: TiledImage, view: View, units: Units, count: float) -> tuple[Array, Array]:
    """Return the features of about `count` cells, and the first and last strip that each meets."""
    inside = image.cells_inside(view.step)
    odds = np.array([0, count / max(inside.sum(), 1)])
    rows, places = image.sample(
        view.step, odds, inside.astype(np.uint8), partial(image.features, view, units)
    )
    is_whole = ~np.isnan(rows).any(axis=1)
    # A model is unaware of a strip only if it has seen no window that overlaps one of the strip's.
    apart = view.window // view.step
    strips = [_strips(image, view.step, np.add(places, shift)) for shift in (-apart, apart)]
    return rows[is_whole], np.column_stack(strips)[is_whole]


def _fitted(
    samples: dict[int, list[tuple[Array, Array]]], fold_of: dict[int, int]
) -> list[dict[str, Any]]:
    """Return the models without each fold, and last those of all the samples."""
    models: list[dict[str, Any]] = [{} for _ in range(_FOLDS + 1)]
    kinds: list[Any] = [("fine", Gaussian, _LEAST_FINE), ("wide", MemoryBank, _LEAST_WIDE)]
    for k, (name, kind, least) in enumerate(kinds):
        parts = {index: each[k] for index, each in samples.items()}
        if sum(len(rows) for rows, _ in parts.values()) < least:
            continue
        rows = np.concatenate([rows for rows, _ in parts.values()])
        folds = np.concatenate(
            [
                np.broadcast_to(fold_of.get(index, strips), strips.shape)
                for index, (_, strips) in parts.items()
            ]
        )
        is_other = [(fold < folds[:, 0]) | (folds[:, 1] < fold) for fold in range(_FOLDS)]
        with one_blas_thread():
            for model, each in zip(models, [*is_other, np.ones(len(rows), bool)], strict=True):
                # A fold may hold every row, if the other images have none.
                model[name] = kind.fit(rows[each] if each.any() else rows)._asdict()
    if "fine" not in models[-1]:
        raise ValueError(
            "the good images are too small to learn from: together they must have 64x64 pixels, "
            "in regions that are at least 32 pixels wide"
        )
    return models


def _distances(
    image: TiledImage, units: Units, models: list[dict[str, Any]]
) -> tuple[Array, Array]:
    """Return the fine and the wide distances, on the small windows' cells, and those cells' depths.

    There is one model, or one for each strip.
    """

    def map_of(view: View, normals: list[Any]) -> Array:
        def of_tile(cells: Box) -> Array:
            features = image.features(view, units, cells)
            if len(normals) == 1:
                rows = features.reshape(-1, features.shape[-1])
                return normals[0].distances(rows).reshape(features.shape[:2])
            strips = _strips(image, view.step, np.mgrid[cells])
            distances = np.empty(strips.shape, np.float32)
            for strip in np.unique(strips):
                distances[strips == strip] = normals[strip].distances(features[strips == strip])
            return distances

        return image.map(view.step, of_tile)

    inside = image.cells_inside(_FINE.step)
    fine = map_of(_FINE, [Gaussian(**model["fine"]) for model in models])
    fill_from_nearest(fine, ~inside)
    fine = ndimage.gaussian_filter(fine, _SMOOTHING, truncate=3)
    wide = np.zeros_like(fine)
    if "wide" in models[0]:
        wide = map_of(_WIDE, [MemoryBank(**model["wide"]) for model in models])
        wide = enlarged(wide, _WIDE.step // _FINE.step, np.s_[0 : len(fine), 0 : fine.shape[1]])
    return np.stack([fine, wide]), _threshold.depths_of(inside)


def _scores(model: dict[str, Any], distances: Array, depths: Array) -> Array:
    """Combine the models' distances, each measured against those of good images at that depth."""
    scores = np.empty(depths.shape, np.float32)
    medians, ranges = model["profiles"].swapaxes(0, 1)
    for top in range(0, len(depths), 128):
        band = np.s_[top : top + 128]
        fine, wide = (distances[:, band] - medians[:, depths[band]]) / ranges[:, depths[band]]
        # Unlike a sum, this keeps the noise of the lower score from hiding the higher one.
        joint = np.hypot((1 + fine).clip(0), (1 + _WIDE_WEIGHT * wide).clip(0)) - 2**0.5
        scores[band] = np.where(depths[band] < 0, np.nan, joint)
    return scores


def _calibrate(
    model: dict[str, Any], held_out: Iterator[tuple[int, tuple[Array, Array]]]
) -> tuple[dict[int, float], Array]:
    """Add the profiles to the model. Return each image's highest score, and the highest peaks."""
    first, size = [], 0
    for index, (distances, depths) in held_out:
        first.append((index, (distances, depths)))
        if (size := size + depths.size) >= _PROFILED:
            break
    distances = np.hstack([each.reshape(2, -1) for _, (each, _) in first])
    depths = np.hstack([each.ravel() for _, (_, each) in first])
    model["profiles"] = np.array([_threshold.profile_of(each, depths) for each in distances])
    worst, peaks = {}, []
    for index, maps in chain(first, held_out):
        peaks.append(np.sort(_threshold.peaks_of(_scores(model, *maps)))[-32:].copy())
        worst[index] = float(peaks[-1][-1])
    return worst, np.concatenate(peaks)
