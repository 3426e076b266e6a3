"""Training rows, with their classes and weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_class_weight

from ... import _checks
from ..._io._arrays import Array

#: The whitening and the cross-validation use at most this many images, since more add nothing.
ENOUGH_IMAGES = 10_000


@dataclass(frozen=True)
class Examples:
    """A subset of the rows of one matrix. Indexing gives a smaller subset, and copies no rows."""

    matrix: Array
    #: Each example's row in `matrix`.
    index: Array
    #: Each example's class, from 0.
    targets: Array
    weights: Array
    #: The row of each example's original image. For an original, this equals `index`.
    sources: Array

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, chosen: Any) -> "Examples":
        columns = self.index, self.targets, self.weights, self.sources
        return Examples(self.matrix, *(column[chosen] for column in columns))

    @property
    def rows(self) -> Array:
        """The examples' rows, in a new array."""
        return self.matrix[self.index]

    @property
    def is_original(self) -> Array:
        """Whether each example is an image as it was given, and not a changed copy."""
        return self.index == self.sources

    @cached_property
    def turns(self) -> Array:
        """Each example's rank within its class, in a fixed random order that puts copies last."""
        shuffle = np.random.default_rng(0).permutation(len(self))
        order = np.lexsort((shuffle, ~self.is_original, self.targets))
        sizes = np.bincount(self.targets)
        turns = np.empty_like(order)
        turns[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return turns

    def sample(self, count: int) -> "Examples":
        """Return at most `count` examples, as evenly from the classes as their sizes allow."""
        return self[np.argsort(self.turns, kind="stable")[:count]]

    def thinned(self) -> "Examples":
        """Return the copies and `ENOUGH_IMAGES` of the images, with at least one of each class."""
        count = max(ENOUGH_IMAGES, self.targets.max() + 1)
        if self.is_original.sum() <= count:
            return self
        kept = self[self.is_original].sample(count).index
        return self[np.isin(self.index, kept) | ~self.is_original]

    def weighted(self, shares: Array) -> "Examples":
        """Rescale the weights to a mean of 1, so that each class has its share of the total."""
        totals = np.bincount(self.targets, self.weights)
        weights = self.weights / totals[self.targets] * shares[self.targets]
        return replace(self, weights=weights / weights.mean())

    def with_copies(self, rows: Array, owners: Array) -> "Examples":
        """Add rows that are changed copies of the examples at the positions `owners`."""
        both = self[np.concatenate([np.arange(len(self)), owners])]
        index = np.concatenate([self.index, len(self.matrix) + np.arange(len(rows))])
        return replace(both, matrix=np.concatenate([self.matrix, rows]), index=index)


def distinct_examples(examples: Examples) -> Examples:
    """Merge equal rows of a class into one row with their total weight, and sort the rows.

    Cross-validation then never tests a row on a model that has seen its duplicate, and the order of
    the rows does not affect the model.
    """
    matrix = examples.matrix
    keys = np.einsum("ij,j->i", matrix, np.random.default_rng(0).normal(size=matrix.shape[1]))
    examples = examples[np.lexsort((keys[examples.index], examples.targets))]
    index, is_new = examples.index, np.ones(len(examples), bool)
    for at in np.flatnonzero((np.diff(keys[index]) == 0) & (np.diff(examples.targets) == 0)):
        is_new[at + 1] = not np.array_equal(matrix[index[at]], matrix[index[at + 1]])
    totals = np.add.reduceat(examples.weights, np.flatnonzero(is_new))
    return replace(examples[is_new], weights=totals)


def checked_weights(sample_weight: Any, count: int) -> Array:
    """Return a weight for each of `count` samples."""
    if sample_weight is None:
        return np.ones(count)
    if np.isscalar(sample_weight):
        sample_weight = np.full(count, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must have shape ({count},), got shape {weights.shape}")
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative, got {weights.min()}")
    if not weights.any():
        raise ValueError("sample_weight must not be all zero")
    return weights


def check_class_weight(class_weight: Any) -> None:
    """Refuse anything but 'balanced', None, or a dict of factors."""
    if isinstance(class_weight, dict):
        for label, factor in class_weight.items():
            _checks.real(f"class_weight[{label!r}]", factor, 0, 1e100)
    elif not (
        class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced")
    ):
        raise ValueError(
            f"class_weight must be 'balanced', None or a dict of labels, got {class_weight!r}"
        )


def class_shares(class_weight: Any, classes: Array, examples: Examples) -> Array:
    """Return how much each class counts, as shares of 1."""
    check_class_weight(class_weight)
    if class_weight == "balanced":
        return np.full(len(classes), 1 / len(classes))
    # As in scikit-learn, a dict may name absent labels only if it also names every present one.
    given, labels = class_weight or {}, classes.tolist()
    if (unknown := [key for key in given if key not in labels]) and set(labels) - set(given):
        raise ValueError(
            f"class_weight names {unknown[0]!r}, which is not among the labels {labels!r:.200}"
        )
    totals = compute_class_weight(class_weight, classes=classes, y=classes)
    totals *= np.bincount(examples.targets, examples.weights)
    if not totals.any():
        raise ValueError(f"class_weight must not be all zero, got {class_weight!r}")
    # Shares are divided by and their logarithms are taken, so none may be exactly zero.
    return np.maximum(totals / totals.sum(), 1e-12)
