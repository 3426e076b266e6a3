"""Fitting the coarse stage: a ridge regression of the classes on each channel's features.

A regression for each channel keeps the cost in proportion to their number, and lets a channel
that says nothing about the classes be left out.
"""

import numpy as np
from sklearn.linear_model import ridge_regression

from ...._io._arrays import Array
from ._training_set import COPIES, Points

#: The penalty, in units of a feature's mean variance. It grows if the images have fewer coarse
#: cells than 512x512 pixels do.
_PENALTY, _ENOUGH_CELLS = 0.1, 4096


def fit(points: Points, targets: Array, weights: Array, count: int) -> list[dict[str, Array]]:
    """Return the map from the coarse features to each channel's level and each class's score."""
    channels, _, cells, width = points.coarse.shape
    votes = np.bincount(points.cells * (count + 1) + targets, weights, cells * (count + 1))
    votes = votes.reshape(cells, -1)[:, 1:]
    # Every class weighs the same, and a cell that holds several has a share of each.
    votes = votes / (count * votes.sum(axis=0))
    used = np.flatnonzero(totals := votes.sum(axis=1))
    shares = np.outer([*COPIES.values()], totals[used]).astype(np.float32).reshape(-1, 1)
    wanted = np.tile(votes[used] / totals[used, None], (len(COPIES), 1)) - 1 / count
    wanted = (wanted * np.sqrt(shares)).astype(np.float32)
    # Cells are in the order of their places, so the halves of each class lie apart.
    is_early = (votes.cumsum(axis=0) < 0.5 / count)[used, votes[used].argmax(axis=1)]
    is_early = np.tile(is_early, len(COPIES))

    levels = points.coarse[:, :, used, 0].reshape(channels, -1).T
    means = np.zeros((channels, width), np.float32)
    maps = np.zeros((channels, width, channels + count), np.float32)
    scores = np.empty((channels, *wanted.shape), np.float32)
    for channel, features in enumerate(points.coarse):
        # Every regression sees all the channels' levels, and so their colour.
        rows = np.hstack([levels, features[:, used, 1:].reshape(len(shares), -1)])
        rows -= (mean := shares[:, 0] @ rows)
        rows *= np.sqrt(shares)
        penalty = _PENALTY * max(1, _ENOUGH_CELLS / cells) * np.vdot(rows, rows) / rows.shape[1]
        found = _ridge(rows, wanted, penalty)
        if channels > 1:
            found *= _skill(rows, wanted, penalty, is_early)
        scores[channel] = rows @ found
        maps[:, 0, channels:] += found[:channels]
        maps[channel, 1:, channels:] = found[channels:]
        # The level stays uncentred, so that it can be compared with the fine stage's.
        maps[channel, 0, channel], means[channel, 1:] = 1, mean[channels:]
    if channels > 1:
        # The sum of the channels' scores is scaled to fit the targets, as a lone channel's does.
        total = scores.sum(axis=0)
        maps[..., channels:] *= np.vdot(total, wanted) / (np.vdot(total, total) or 1)
    return [{"mean": mean, "projection": own} for mean, own in zip(means, maps, strict=True)]


def _ridge(rows: Array, wanted: Array, penalty: float) -> Array:
    """Return the (features, classes) weights. A flat image's features need some penalty too."""
    return ridge_regression(rows, wanted, penalty + 1e-5, solver="cholesky", check_input=False).T


def _skill(rows: Array, wanted: Array, penalty: float, is_early: Array) -> float:
    """Return a channel's weight: a steep power of its correlation in two-fold cross-validation."""
    held_out = np.zeros_like(wanted)
    for fold in [is_early, ~is_early] if is_early.any() else []:
        held_out[fold] = rows[fold] @ _ridge(rows[~fold], wanted[~fold], penalty)
    scale = np.linalg.norm(held_out) * np.linalg.norm(wanted)
    # If no channel shows any skill, they all get the same.
    return max(float(np.vdot(held_out, wanted) / (scale or 1)), 0.05) ** 4
