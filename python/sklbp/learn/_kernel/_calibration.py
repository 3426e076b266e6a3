"""Cross-validation, and what is fitted to its results: probabilities and familiarity."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ..._io._arrays import Array
from ..._io._workers import Workers
from ._examples import Examples
from ._ridge import Ridge

#: A fold holds out one image in five. Folds are added until this many images have been held out.
_FOLDS, _ENOUGH = 5, 1000
#: The default factors for the two columns of `handicaps`. Held-out rows then adjust them.
_USUAL_FACTORS = np.array([0.6, 0.1])
#: The copies are dropped only if they cost this share of a model's lead over guessing. On smooth
#: and similar textures they cost up to a quarter, and about half if blur is the class.
_MOST_LOSS = 0.3


class HeldOut(NamedTuple):
    """Results for training images, each from a model that saw neither it nor its copies."""

    scores: Array
    #: The kernel's value between each image and its nearest centre.
    nearest: Array
    targets: Array
    weights: Array
    #: For each image, the `handicaps` of the classes in the training set of its fold.
    handicaps: Array


def _folds(originals: Examples) -> list[Examples]:
    """Return the images that each fold holds out. A class's only image is never among them."""
    count = max(_FOLDS, len(originals) // _ENOUGH)
    has_others = np.bincount(originals.targets)[originals.targets] > 1
    parts = [originals[has_others & (originals.turns % count == k)] for k in range(count)]
    held_before = np.cumsum([0, *map(len, parts[:-1])])
    return [part for part, n in zip(parts, held_before, strict=True) if len(part) and n < _ENOUGH]


def held_out(
    examples: Examples,
    shares: Array,
    fitted: Callable[[list[Examples]], Iterator[Ridge]],
    workers: Workers,
) -> HeldOut | None:
    """Cross-validate on the original images. Return None if no image can be held out.

    `fitted` takes a list of training sets, and yields a model for each.
    """
    tests = _folds(examples[examples.is_original].weighted(shares))
    trains = [examples[~np.isin(examples.sources, test.index)].thinned() for test in tests]
    results = [
        (
            *ridge.scores(test.rows, workers),
            test.targets,
            test.weights,
            np.tile(handicaps(train, shares), (len(test), 1, 1)),
        )
        for test, train, ridge in zip(tests, trains, fitted(trains), strict=True)
    ]
    return HeldOut(*map(np.concatenate, zip(*results, strict=True))) if results else None


def handicaps(examples: Examples, shares: Array) -> Array:
    """Return, for each class, two measures of how much its score may need to be raised.

    The first grows as the class has fewer images, because a new image of a small class scores less
    than one of a large class. The second is the logarithm of the class's share, because a
    regression that fits every training row ignores the shares.
    """
    roots = np.bincount(examples.targets[examples.is_original]) ** -0.5
    return np.column_stack([roots - roots.min(), np.log(shares / shares.max())])


def usual_calibration(classes: int) -> tuple[float, Array]:
    """Return a temperature and factors for when each class has one image, so none is held out."""
    return 0.5 * classes**-0.45, _USUAL_FACTORS


def calibration(held: HeldOut) -> tuple[float, Array]:
    """Return the temperature, and the `handicaps`' factors, that make the labels likeliest."""
    count, classes = held.scores.shape
    # As in Platt's method, n right answers do not prove an error rate below 1 / (n + 2).
    doubt = 1 / (count + 2)
    wanted = np.where(held.targets[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))
    wanted *= held.weights[:, None] / held.weights.mean()
    # There is no evidence about a class that was never held out, so it keeps the default factors
    # during this fit.
    was_held = np.bincount(held.targets, minlength=classes) > 0
    usual = held.handicaps @ _USUAL_FACTORS

    def loss(parameters: Array) -> float:
        log_temperature, factors = parameters[0], parameters[1:]
        scores = held.scores + np.where(was_held, held.handicaps @ factors, usual)
        likelihood = (wanted * special.log_softmax(scores / np.exp(log_temperature), axis=1)).sum()
        return ((factors - _USUAL_FACTORS) ** 2).sum() - likelihood

    best = optimize.minimize(loss, [-2, *_USUAL_FACTORS], bounds=[(-6, 3), (0, 1.2), (0, 20)]).x
    return float(np.exp(best[0])), best[1:]


def _leads(held: HeldOut) -> Array:
    """Return each held-out image's probability of its own class: 0 for a guess, and 1 if sure."""
    (temperature, factors), guess = calibration(held), 1 / held.scores.shape[1]
    probabilities = special.softmax((held.scores + held.handicaps @ factors) / temperature, axis=1)
    return (probabilities[np.arange(len(held.targets)), held.targets] - guess) / (1 - guess)


def could_gain(held: HeldOut) -> bool:
    """Return whether a model errs enough that another could be clearly better."""
    return bool(np.average(_leads(held), weights=held.weights) < 1 - _MOST_LOSS)


def is_clearly_better(challenger: HeldOut, holder: HeldOut) -> bool:
    """Return whether `challenger` gives the right classes far more probability, beyond doubt."""
    weights, leads = holder.weights / holder.weights.sum(), _leads(challenger)
    gains = leads - _leads(holder)
    gain, error = weights @ gains, np.linalg.norm(weights * (gains - weights @ gains))
    return bool(gain > max(_MOST_LOSS * (weights @ leads), 2 * error))


def strangeness(scores: Array, nearest: Array) -> Array:
    """Return how unlike the training images each row is.

    This is the distance of its scores from the nearest one-hot vector, times the row's squared
    distance from the nearest centre.
    """
    ambiguity = np.einsum("ij,ij->i", scores, scores) - 2 * scores.max(axis=1) + 1
    return np.sqrt(np.maximum(ambiguity, 0)) * -np.log(nearest)


def share_stranger(values: Array, known: Array) -> Array:
    """Return the share of `known` values, which are in ascending order, that exceed each value.

    The k-th strangest of n has k / (n + 1), which is the share of new images that will be stranger
    still. Past the strangest, the share falls exponentially, so that a threshold under 1 / n works.
    """
    count = len(known)
    shares = np.interp(values, known, np.arange(count, 0, -1) / (count + 1), left=1)
    tail = known[-max(count // 10, 5) :]
    scale = max((tail[1:] - tail[0]).sum() / max(len(tail) - 1, 1), 1e-12)
    return shares * np.exp(-np.maximum(values - known[-1], 0) / scale)
