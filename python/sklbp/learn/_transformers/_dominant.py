"""Keeping the most frequent patterns: the learning step of 2D-LCoLBP."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ... import _checks
from ..._io._arrays import Array
from .._base import Estimator


def add_rows(sums: Array, rows: Array) -> Array:
    """Add the rows to `sums` one at a time, so that rounding does not depend on the batches."""
    return np.add.reduce(np.concatenate([sums.reshape(1, -1), rows], dtype=float), axis=0).reshape(
        sums.shape
    )


def dominant_bins(sums: Array, keep: Any) -> NDArray[np.intp]:
    """Return the indices of the bins with the largest totals over (blocks, bins) `sums`.

    They are in descending order of their totals. Of equal bins, the lower index comes first.
    """
    count = max(1, round(_checks.positive("keep", keep, 1) * sums.shape[1]))
    return np.argsort(-sums.sum(axis=0), kind="stable")[:count]


def in_each_block(labels: Array, sums: Array) -> NDArray[np.intp]:
    """Return the columns that hold these bins, block after block."""
    return (np.arange(0, sums.size, sums.shape[1])[:, None] + labels).ravel()


class DominantPatterns(TransformerMixin, Estimator):
    """Keep the columns of a feature matrix that have the largest sums.

    This is the selection step of `LCoLBP` on its own, for features that are already computed.

    Parameters
    ----------
    keep : float, optional
        The share of the bins to keep: above 0, and at most 1.
    n_blocks : int, optional
        The number of cells and channels in a row. The same bins are kept in each.

    Attributes
    ----------
    pattern_labels_ : ndarray of int
        The kept bins of a block, in descending order of their sums.
    sums_ : (n_blocks, bins) ndarray
        Each column's sum over the learning rows.
    n_features_in_ : int
        The number of columns.

    Examples
    --------
    >>> from sklbp.learn import DominantPatterns
    >>> DominantPatterns(keep=0.5).fit_transform([[1, 5, 0, 3], [0, 4, 1, 9]])
    array([[3, 5],
           [9, 4]])
    """

    def __init__(self, *, keep: float = 0.4, n_blocks: int = 1) -> None:
        self.keep = keep
        self.n_blocks = n_blocks

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the bins from the rows of `X`. `y` is ignored."""
        return self._learn(X, reset=True)

    def partial_fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the bins from these rows and all earlier ones. `y` is ignored."""
        return self._learn(X, reset=not hasattr(self, "sums_"))

    def _learn(self, X: ArrayLike, *, reset: bool) -> Self:
        blocks = _checks.whole("n_blocks", self.n_blocks)
        rows = validate_data(self, X, reset=reset)
        if rows.shape[1] % blocks:
            raise ValueError(f"n_blocks must divide the {rows.shape[1]} columns of X, got {blocks}")
        sums = add_rows(np.zeros((blocks, rows.shape[1] // blocks)) if reset else self.sums_, rows)
        self.pattern_labels_ = dominant_bins(sums, self.keep)
        self.sums_: Array = sums
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return the kept columns of `X`."""
        check_is_fitted(self, "sums_")
        return validate_data(self, X, reset=False)[
            :, in_each_block(self.pattern_labels_, self.sums_)
        ]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the kept columns."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return names[in_each_block(self.pattern_labels_, self.sums_)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
