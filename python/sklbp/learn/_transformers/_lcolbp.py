"""2D-LCoLBP: 2D-CoLBP, cut down to the bins that the learning images use most."""

import copy
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils.validation import check_is_fitted

from ... import _checks
from ..._io import _arrays, _items
from ..._io._arrays import Array
from ...feature import local_cooccurrence_lbp
from ...feature._engine import _rings
from ...feature._engine._descriptor import Grid, Recipe, defaults_of, recipe_of
from ._base import ImageTransformer, documented
from ._batches import BATCH_BYTES, Stream
from ._dominant import add_rows, dominant_bins, in_each_block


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
class LCoLBP(ImageTransformer):
    """Learn 2D-LCoLBP: the most frequent bins of `sklbp.feature.local_cooccurrence_lbp`.

    Learning needs no labels. The paper follows it with a linear SVM.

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
        without `scale`.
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

    def __init__(
        self,
        *,
        P: _rings.Points = None,
        R: _rings.Radii = (1, 2, 3),
        n_scales: int = 4,
        sigma: float = 2**0.25,
        kernel_size: int = 9,
        pair_window: int = 3,
        weight_exponent: float = 0.5,
        keep: float = 0.4,
        scale: bool = True,
        grid: Grid = None,
        color: str = "gray",
        channel_axis: int | None = -1,
        loader: _items.Loader = None,
        on_error: str = "raise",
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.P = P
        self.R = R
        self.n_scales = n_scales
        self.sigma = sigma
        self.kernel_size = kernel_size
        self.pair_window = pair_window
        self.weight_exponent = weight_exponent
        self.keep = keep
        self.scale = scale
        self._set_batch(grid, color, channel_axis, loader, on_error, dtype, n_jobs, verbose)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the bins from the items of `X`, as `transform` takes them. `y` is ignored."""
        return self._learn(self._items_of(X), resume=False)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from these items and all earlier ones, as `fit` would from them all."""
        return self._learn(self._items_of(X), resume=hasattr(self, "sums_"))

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Learn from the items of `X` and return their features, describing each only once."""
        items = self._items_of(X)
        if _arrays.is_lazy(items):
            self.fit(items)
            return self._transform(X, items, self._stream(self._recipe(), fitted=True))
        # The kept bins are not known until every image has been described. Until then all bins wait
        # in a temporary file, since by default they are 2.5 times the size of the result.
        with SpooledTemporaryFile(4 * BATCH_BYTES) as spool:
            batches: list[tuple[list[int], tuple[int, ...]]] = []

            def spooled(stream: Stream) -> Iterator[tuple[list[int], Array]]:
                for indices, rows in stream.rows(items):
                    spool.write(rows.data)
                    batches.append((indices, rows.shape))
                    yield indices, rows

            params, stream = self._start(items, resume=False)
            self._finish(params, stream, _add_up(spooled(stream), _NOTHING))
            spool.seek(0)
            again = (
                (indices, np.frombuffer(spool.read(8 * rows * cols)).reshape(rows, cols))
                for indices, (rows, cols) in batches
            )
            return self._with_paths(X, items, self._assemble(_items.length(items), stream, again))

    def _start(self, X: Any, *, resume: bool) -> tuple[dict[str, Any], Stream]:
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
        stream = self._stream(recipe, fitted=resume)
        if not resume:
            stream.preview(X)
        return params, stream

    def _learn(self, X: Any, *, resume: bool) -> Self:
        params, stream = self._start(X, resume=resume)
        totals = _NOTHING
        if resume:
            totals = _Totals(self.n_images_seen_, self.sums_.ravel(), self.root_sums_.ravel())
        if not _arrays.is_lazy(X):
            return self._finish(params, stream, _add_up(stream.rows(X), totals))
        from ._dask import compute_chunks

        worker = copy.copy(self)
        worker.params_ = params
        worker._remember(stream)
        parts = compute_chunks(worker._add_up_chunk, X)
        sums: list[Any] = [sum(each) for each in zip(totals, *parts, strict=True)]
        return self._finish(params, stream, _Totals(*sums))

    def _add_up_chunk(self, images: Array, first: int) -> _Totals:
        return _add_up(self._chunk_stream(first).rows(images), _NOTHING)

    def _finish(self, params: dict[str, Any], stream: Stream, totals: _Totals) -> Self:
        if totals.images == 0:
            raise ValueError("no item of X could be described, so there is nothing to learn from")
        self.params_: dict[str, Any] = params
        self._remember(stream)
        self.n_images_seen_: int = totals.images
        self.sums_: Array = totals.sums.reshape(-1, stream.recipe.plan.bins)
        self.root_sums_: Array = totals.root_sums.reshape(self.sums_.shape)
        self.pattern_labels_ = dominant_bins(self.sums_, self.keep)
        squares, roots = (sums[self._columns()] / totals.images for sums in totals[1:])
        variances = squares - roots**2
        # A constant feature's variance comes out as rounding error, so that feature is divided by
        # 1.
        spreads = np.sqrt(np.where(variances > 1e-10 * squares, variances, 1))
        self.scale_ = spreads if self.scale else None
        return self

    def _columns(self) -> Array:
        return in_each_block(self.pattern_labels_, self.sums_)

    def _recipe(self) -> Recipe:
        check_is_fitted(self, "params_")
        if self.n_channels_ != 1 and self.color == "gray":
            raise ValueError("color has changed since the last fit; call fit again")
        return recipe_of(local_cooccurrence_lbp, self.params_)

    def _select(self, features: Array) -> Array:
        kept = features.take(self._columns(), axis=1)
        return kept if self.scale_ is None else np.sqrt(kept, out=kept) / self.scale_

    def _width(self, stream: Stream) -> int:
        return len(self.sums_) * len(self.pattern_labels_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the kept bins, in each channel and cell."""
        return super().get_feature_names_out()[self._columns()]


def _add_up(batches: Iterable[tuple[list[int], Array]], totals: _Totals) -> _Totals:
    for _, rows in batches:
        totals = totals.plus(rows)
    return totals
