"""What held-out rows say about a model: how sure to be, and what a known image looks like."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ..feature._arrays import Array
from ._examples import Examples
from ._ridge import Ridge
from ._workers import Workers

#: A fold holds out one image in five. Folds are added until this many images have been held out.
_FOLDS, _ENOUGH = 5, 1000
#: The lift that is assumed until held-out rows say otherwise, and the most that they can ask for.
_USUAL_LIFT, _MOST_LIFT = 0.6, 1.2
#: A smaller gain in the mean probability of the right class is no reason to prefer a model.
_LEAST_GAIN = 0.015


class HeldOut(NamedTuple):
    """Results for training images, each from a model that saw neither it nor its copies."""

    scores: Array
    #: The kernel with the nearest centre.
    nearest: Array
    targets: Array
    weights: Array
    #: For each image, the `rarity` of each class in its model.
    rarities: Array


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
    """Cross-validate on the images, if any can be held out. `fitted` fits a model to each set."""
    tests = _folds(examples[examples.is_original].weighted(shares))
    trains = [examples[~np.isin(examples.sources, test.index)] for test in tests]
    results = [
        (
            *ridge.scores(test.rows, workers),
            test.targets,
            test.weights,
            np.tile(rarity(train), (len(test), 1)),
        )
        for test, train, ridge in zip(tests, trains, fitted(trains), strict=True)
    ]
    return HeldOut(*map(np.concatenate, zip(*results, strict=True))) if results else None


def rarity(examples: Examples) -> Array:
    """Return a measure of how poorly each class's few images cover it. Its least is zero."""
    roots = np.bincount(examples.targets[examples.is_original]) ** -0.5
    return roots - roots.min()


def usual_calibration(classes: int) -> tuple[float, float]:
    """Return the temperature and lift that suit photographs with one image in each class."""
    return 0.5 * classes**-0.45, _USUAL_LIFT


def calibration(held: HeldOut) -> tuple[float, float]:
    """Return the temperature and the lift under which the held-out labels are most likely.

    A new image of a class with few images scores less for it than one of a large class does. So
    each class's score is raised by the lift times its `rarity`.
    """
    count, classes = held.scores.shape
    # As in Platt's method, n right answers do not prove an error rate below 1 / (n + 2).
    doubt = 1 / (count + 2)
    wanted = np.where(held.targets[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))
    wanted *= held.weights[:, None] / held.weights.mean()
    # Nothing speaks for a class that was never held out, so it keeps the usual lift meanwhile.
    was_held = np.bincount(held.targets, minlength=classes) > 0

    def loss(parameters: Array) -> float:
        log_temperature, lift = parameters
        scores = held.scores + held.rarities * np.where(was_held, lift, _USUAL_LIFT)
        likelihood = (wanted * special.log_softmax(scores / np.exp(log_temperature), axis=1)).sum()
        return (lift - _USUAL_LIFT) ** 2 - likelihood

    best = optimize.minimize(loss, [-2, _USUAL_LIFT], bounds=[(-6, 3), (0, _MOST_LIFT)]).x
    return float(np.exp(best[0])), float(best[1])


def _misses(held: HeldOut) -> Array:
    """Return the probability that each image gives to the wrong classes."""
    temperature, lift = calibration(held)
    probabilities = special.softmax((held.scores + lift * held.rarities) / temperature, axis=1)
    return 1 - probabilities[np.arange(len(held.targets)), held.targets]


def could_gain(held: HeldOut) -> bool:
    """Return whether a model misses enough for another to be clearly better."""
    return bool(np.average(_misses(held), weights=held.weights) > _LEAST_GAIN)


def is_clearly_better(challenger: HeldOut, holder: HeldOut) -> bool:
    """Return whether one model gives the right classes more probability, by more than luck."""
    weights, misses = holder.weights / holder.weights.sum(), _misses(holder)
    gains = misses - _misses(challenger)
    gain, error = weights @ gains, np.linalg.norm(weights * (gains - weights @ gains))
    # A model that is close to guessing has nothing to lose, and so any gain is enough.
    is_guessing = weights @ misses > 0.8 * (1 - 1 / holder.scores.shape[1])
    return bool(gain > (0 if is_guessing else max(_LEAST_GAIN, 2 * error)))


def strangeness(scores: Array, nearest: Array) -> Array:
    """Return how far each row is from a clear answer, times how far from the nearest centre."""
    ambiguity = np.einsum("ij,ij->i", scores, scores) - 2 * scores.max(axis=1) + 1
    return np.sqrt(np.maximum(ambiguity, 0)) * -np.log(np.maximum(nearest, 1e-300))


def share_stranger(values: Array, known: Array) -> Array:
    """Return the share of known images that are stranger than each value. `known` is in order.

    The k-th strangest of n has k / (n + 1), which is the share of new images that will be stranger
    still. Past the strangest, the share falls exponentially, so that a threshold under 1 / n works.
    """
    count = len(known)
    shares = np.interp(values, known, np.arange(count, 0, -1) / (count + 1), left=1)
    tail = known[-max(count // 10, 5) :]
    scale = max((tail[1:] - tail[0]).sum() / max(len(tail) - 1, 1), 1e-12)
    return shares * np.exp(-np.maximum(values - known[-1], 0) / scale)
