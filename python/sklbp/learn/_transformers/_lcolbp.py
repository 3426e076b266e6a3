"""2D-LCoLBP: 2D-CoLBP, cut down to the bins that the learning images use most."""

import math
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, Self

import numpy as np

from ... import _checks
from ..._io import _arrays, _reader
from ..._io._arrays import Array
from ..._io._reader import Reader
from ...feature import local_cooccurrence_lbp
from ...feature._engine import _rings
from ...feature._engine._descriptor import Descriptor, built, defaults_of, recipe_of
from .._base import parameters
from ._base import documented
from ._batches import Batch, Describer
from ._dominant import add_rows, dominant_bins, in_each_block
from ._learner import NOTHING_DESCRIBED, Learner


class _Totals(NamedTuple):
    """Sums over images, of each feature and of its square root."""

    images: int
    sums: Array
    root_sums: Array

    def plus(self, rows: Array) -> "_Totals":
        sums, roots = (self.sums, self.root_sums) if self.images else np.zeros((2, rows.shape[1]))
        return _Totals(
            self.images + len(rows), add_rows(sums, rows), add_rows(roots, np.sqrt(rows))
        )


_NOTHING = _Totals(0, np.zeros(()), np.zeros(()))


@documented
@parameters
class LCoLBP(Learner):
    """Learn 2D-LCoLBP: the most frequent bins of `sklbp.feature.local_cooccurrence_lbp`.

    Learning needs no labels. The paper follows it with a linear SVM. Once fitted, it also serves
    as the descriptor of `sklbp.feature.describe_windows` and `sklbp.feature.describe_regions`.

    Parameters
    ----------
    P, R, n_scales, sigma, kernel_size, pair_window, weight_exponent
        As for that function.
    keep : float, optional
        The share of the bins to keep: above 0, and at most 1. The same bins are kept in every cell
        and channel.
    scale : bool, optional
        Whether to return square roots, each divided by its standard deviation over the learning
        images, as an SVM needs. False gives the paper's raw values.
    {batch}

    Attributes
    ----------
    pattern_labels_ : ndarray of int
        The kept bins, in descending order of their sums.
    scale_ : ndarray or None
        The divisor of each returned square root, which is 1 for a feature that never varied. None
        without `scale`. If `grid` changes after `fit`, all the fitted cells give the divisors.
    params_ : dict
        The descriptor's parameters and the grid, as they were fitted.
    sums_, root_sums_ : (channels * cells, bins) ndarray
        The sums of all features, and of their square roots, over the learning images.
    n_images_seen_ : int
        The number of learning images.
    {seen}

    References
    ----------
    .. [1] X. Bi, Y. Yuan, B. Xiao, W. Li and X. Gao, "2D-LCoLBP: A Learning Two-Dimensional
       Co-Occurrence Local Binary Pattern for Image Recognition", IEEE TIP 30, 2021.
       :doi:`10.1109/TIP.2021.3104163`

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from sklbp.datasets import load_textures
    >>> from sklbp.learn import LCoLBP
    >>> images, labels = load_textures(n_per_class=10)
    >>> model = make_pipeline(LCoLBP(), SVC(kernel="linear")).fit(images[::2], labels[::2])
    >>> model.score(images[1::2], labels[1::2])
    1.0
    >>> model[0].pattern_labels_.shape
    (440,)
    """

    P: _rings.Points = None
    R: _rings.Radii = (1, 2, 3)
    n_scales: int = 4
    sigma: float = 2**0.25
    kernel_size: int = 9
    pair_window: int = 3
    weight_exponent: float = 0.5
    keep: float = 0.4
    scale: bool = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the bins from the items of `X`, as `transform` takes them. `y` is ignored."""
        return self._learn(self._reader(X), resume=False)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from these items and all earlier ones, as `fit` would from them all."""
        return self._learn(self._reader(X), resume=hasattr(self, "sums_"))

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Learn from the items of `X` and return their features, describing each only once."""
        reader = self._reader(X)
        if _arrays.is_lazy(reader.X):
            return self._learn(reader, resume=False)._transform(reader)
        params, describer = self._start(reader, resume=False)
        # The kept bins are not known until every image has been described. Until then all bins wait
        # in a temporary file, since by default they are 2.5 times the size of the result.
        with SpooledTemporaryFile(4 * _reader.BATCH_BYTES) as spool:
            totals, batches = _NOTHING, []
            for indices, rows in describer.batches(reader):
                spool.write(rows.tobytes())
                totals = totals.plus(rows)
                batches.append(indices)
            self._keep(params, describer, totals)
            columns, width = in_each_block(self.pattern_labels_, self.sums_), describer.width
            spool.seek(0)

            def kept(indices: list[int]) -> Batch:
                rows = np.frombuffer(spool.read(8 * len(indices) * width)).reshape(-1, width)
                return Batch(indices, rows.take(columns, axis=1))

            return self._assembled(len(reader), len(columns), map(kept, batches))

    def _start(self, reader: Reader, *, resume: bool) -> tuple[dict[str, Any], Describer]:
        """Return the checked parameters, and what describes the learning images with all bins."""
        _checks.positive("keep", self.keep, 1)
        _checks.flag("scale", self.scale)
        names = [name for name in defaults_of(local_cooccurrence_lbp) if name != "pool"]
        params = {name: getattr(self, name) for name in (*names, "grid")}
        recipe = recipe_of(local_cooccurrence_lbp, params)
        rings = _rings.rings(self.P, self.R)
        params |= {"P": [ring.points for ring in rings], "R": [ring.radius for ring in rings]}
        params["grid"] = recipe.grid
        if resume and params != self.params_:
            raise ValueError(
                "the parameters have changed since the last fit; call fit to start again"
            )
        conversion = self._describer(reader).conversion if resume else self._surveyed(reader)
        return params, Describer(recipe, conversion)

    def _learn(self, reader: Reader, *, resume: bool) -> Self:
        (params, describer), totals = self._start(reader, resume=resume), _NOTHING
        if resume:
            totals = _Totals(self.n_images_seen_, self.sums_.ravel(), self.root_sums_.ravel())
        if not _arrays.is_lazy(reader.X):
            return self._keep(params, describer, _add_up(describer.batches(reader), totals))
        import dask

        from ._dask import each_chunk

        chunks = each_chunk(lambda part: _add_up(describer.batches(self._reader(part))), reader)
        parts = dask.compute(*(part for part, _ in chunks))
        sums: list[Any] = [sum(each) for each in zip(totals, *parts, strict=True)]
        return self._keep(params, describer, _Totals(*sums))

    def _keep(self, params: dict[str, Any], describer: Describer, totals: _Totals) -> Self:
        """Set the fitted attributes from the sums over the learning images."""
        if totals.images == 0:
            raise ValueError(NOTHING_DESCRIBED)
        self.params_: dict[str, Any] = params
        self._remember(describer.conversion)
        self.n_images_seen_: int = totals.images
        self.sums_: Array = totals.sums.reshape(-1, describer.recipe.plan.bins)
        self.root_sums_: Array = totals.root_sums.reshape(self.sums_.shape)
        self.pattern_labels_ = dominant_bins(self.sums_, self.keep)
        self.scale_ = self._deviations(len(self.sums_)).ravel() if self.scale else None
        return self

    def _deviations(self, groups: int) -> Array:
        """Return the standard deviation of each kept root, within this many groups of cells."""
        squares, roots = (
            sums[:, self.pattern_labels_].reshape(groups, len(sums) // groups, -1).mean(axis=1)
            / self.n_images_seen_
            for sums in (self.sums_, self.root_sums_)
        )
        variances = squares - roots**2
        # A constant feature's variance comes out as rounding error, so it is divided by 1.
        return np.sqrt(np.where(variances > 1e-10 * squares, variances, 1))

    def _descriptor(self) -> Descriptor:
        whole = recipe_of(local_cooccurrence_lbp, self.params_).descriptor
        return built(_selection, whole, self.pattern_labels_.astype("<u4").tobytes())

    def _finished(self, features: Array) -> Array:
        if (divisors := self.scale_) is None:
            return features
        if (grid := _checks.cells(self.grid)) != self.params_["grid"]:
            divisors = self._deviations(self.n_channels_).repeat(math.prod(grid or ()), 0).ravel()
        # This works in place, since the features of windows may fill a large file.
        features **= 0.5
        features /= divisors.astype(features.dtype)
        return features


def _selection(whole: Descriptor, kept: bytes) -> Descriptor:
    """Return the descriptor that gives only the bins with these little-endian uint32 indices."""
    return Descriptor(whole.plan.selection(np.frombuffer(kept, "<u4").tolist()))


def _add_up(batches: Iterable[Batch], totals: _Totals = _NOTHING) -> _Totals:
    for _, rows in batches:
        totals = totals.plus(rows)
    return totals
