"""How the segmenter learns: both stages in turn, in rounds that give pseudo-labels to the next."""

import numpy as np

from ...._io._arrays import Array
from ....feature._dense._multiscale import SIGNED
from . import _augmentation, _coarse_stage
from ._model import Model
from ._network import Network, softmax
from ._training_set import BALANCE, BLURS, COARSE, COPIES, FINE, LINE_RADII, Points, TrainingSet

#: The rounds that give pseudo-labels, the network's steps in each, and its steps in all.
_ROUNDS, _ROUND_STEPS, _STEPS = 3, 120, 900
#: An unlabelled pixel gets a pseudo-label if its likeliest class has this probability.
_CONFIDENCE = 0.85
#: The weight of all pseudo-labels, as a share of all weight, if nearly no pixel is labelled.
_PSEUDO_WEIGHT = 0.85
#: The network learns from this many rows, which are drawn by their weights.
_ROWS = 30_000


def train(training_set: TrainingSet) -> Model:
    """Fit both stages."""
    rng, sizes = np.random.default_rng(0), training_set.sizes
    points, ranges = training_set.draw()
    channels, count = len(training_set.groups), len(sizes) - 1
    # Each radius starts with its level, and a change of exposure moves them all alike.
    levels = points.coarse[..., :: points.coarse.shape[3] // len(COARSE.radii)]
    levels += _augmentation.OFFSET * rng.standard_normal((*levels.shape[1:3], 1), np.float32)
    cells = len(np.unique(points.cells[points.labels > 0]))
    rounds = 0 if points.labels.all() else _ROUNDS
    targets, network, basis = points.labels, None, _basis(channels, count)
    for done in range(rounds + 1):
        is_last = done == rounds
        weights = _weights(points.labels, targets, sizes)
        linear = _coarse_stage.fit(points, targets, weights, count)
        inputs = np.concatenate([points.fine, training_set.contexts(linear)], axis=2)
        chosen = rng.choice(len(weights), _ROWS, p=weights)
        rows = inputs[rng.choice(len(COPIES), _ROWS, p=[*COPIES.values()]), chosen] @ basis
        own, scores = np.split(rows, [-len(BLURS) * count], axis=1)
        _augmentation.perturb(own.reshape(_ROWS, channels, -1), scores, cells, rng, is_last=is_last)
        steps = _STEPS - rounds * _ROUND_STEPS if is_last else _ROUND_STEPS
        network = Network.fit(rows, targets[chosen] - 1, count, steps, network)
        if not is_last:
            odds = softmax(network.logits(inputs[0] @ basis))
            guesses = (odds.argmax(axis=0) + 1) * (odds.max(axis=0) > _CONFIDENCE)
            targets = np.where(points.labels, points.labels, guesses)
    assert network
    # The basis becomes part of the first layer, so that predictions need not apply it.
    mean = inputs[0].mean(axis=0)
    bias = network.first_bias + (mean @ basis - network.mean) @ network.first
    return Model(
        COARSE._asdict(),
        FINE._asdict(),
        LINE_RADII,
        BLURS,
        [{"channels": own, "units": units._asdict()} for own, units in training_set.groups],
        _brightness(training_set, points, ranges),
        linear,
        network._replace(mean=mean, first=basis @ network.first, first_bias=bias)._asdict(),
    )


def _weights(labels: Array, targets: Array, sizes: Array) -> Array:
    """Return each point's share of the loss. Pseudo-labels weigh more the less is labelled."""
    pseudo = _PSEUDO_WEIGHT * sizes[0] / sizes.sum()
    shares = np.r_[0, sizes[1:] ** BALANCE]
    weights = (shares / shares.sum() / np.bincount(labels, minlength=len(sizes)).clip(1))[labels]
    is_guess = targets != labels
    weights = (1 - pseudo) * weights + pseudo * is_guess / max(is_guess.sum(), 1)
    return weights / weights.sum()


def _basis(channels: int, count: int) -> Array:
    """Return the matrix that turns the fine stage's inputs into those that it is trained on.

    A channel's levels, from the narrowest to the widest, become one level and their differences.
    Only that one then changes with the exposure. After it comes the channel's *tint*, which is that
    level less the mean of all the channels'. The classes' scores come last.
    """
    dense = SIGNED * len(FINE.radii)
    width = channels * (dense + len(LINE_RADII))
    inputs = np.eye(width + len(BLURS) * (channels + count), dtype=np.float32)
    context = inputs[width:].reshape(len(BLURS), channels + count, -1)
    owns, parts = inputs[:width].reshape(channels, -1, len(inputs)), []
    middle = owns[:, SIGNED * FINE.radii.index(4)]
    for channel, own in enumerate(owns):
        levels = np.vstack([own[:dense:SIGNED], context[:, channel]])
        others = np.delete(own, np.s_[:dense:SIGNED], axis=0)
        parts += [
            middle[channel],
            middle[channel] - middle.mean(axis=0),
            others,
            levels[:-1] - levels[1:],
        ]
    return np.vstack([*parts, *context[:, channels:]]).T


def _brightness(training_set: TrainingSet, points: Points, ranges: Array) -> Array:
    """Return the range that covers each image's, and the median of each class, however rare."""
    levels = points.fine[0, :, :: points.fine.shape[2] // len(training_set.groups)]
    spreads, centers = np.transpose(
        [(units.spread, *units.centers) for _, units in training_set.groups]
    )
    medians = [
        np.median(levels[points.labels == label], axis=0)
        for label in range(1, len(training_set.sizes))
    ]
    known = np.vstack([*ranges, centers + spreads * np.array(medians)])
    return np.array([known.min(axis=0), known.max(axis=0)])
