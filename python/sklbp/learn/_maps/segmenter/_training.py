"""How the segmenter learns: in passes over the images, each of which keeps a bounded sample."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...._io._arrays import Array
from ....feature._dense._units import Units
from .._tiles import Box, TiledImage
from . import _label_images
from ._network import Network
from ._stages import COARSE, FINE, FINE_TILE, Linear, context_of, context_width, fine_inputs, grown

#: About how many labelled cells each stage learns from. The coarse one takes as many unlabelled.
_COARSE_ROWS, _FINE_ROWS = 16_000, 30_000
#: The rounds of self-training.
_ROUNDS = 3
#: Self-training goes on if the fine stage confirms this share of the first guesses.
_AGREEMENT = 0.85
#: It is needless if a linear rule on single pixels finds this share of every class's strokes.
_BY_PIXELS = 0.9
#: The ridge's penalty for strokes, which say little, and for labels that cover whole areas.
_STROKE_PENALTY, _AREA_PENALTY = 3.0, 0.1
#: The fine stage's sample favours a rare class by its rarity to this power.
_BALANCE = 0.25
#: Images of up to this many pixels in all keep their coarse features between passes: 54 MB.
_CACHED_PIXELS = 1 << 21


class _FineSample(NamedTuple):
    inputs: Array
    #: Each row's class, counted from 0, and whether that is a guess.
    targets: Array
    is_guess: Array
    weights: Array

    def network(self, count: int, *, with_guesses: bool) -> Network:
        weights = self.weights * (with_guesses | ~self.is_guess)
        order = np.random.default_rng(0).choice(len(weights), _FINE_ROWS, p=weights / weights.sum())
        return Network.fit(self.inputs[order], self.targets[order], count)

    def gains_from_guesses(self, network: Network, count: int) -> bool:
        """Return whether to self-train, given the network of the given labels alone.

        Guesses suit textures that form areas. They flood the gaps between small objects, and blur
        edges that the pixels themselves show. In both cases the fine stage knows better.
        """
        guesses, given = self.targets[self.is_guess], self.targets[~self.is_guess]
        if not len(guesses):
            return False
        pixels = self.inputs[~self.is_guess, : -context_width(count)]
        pixels = pixels / pixels.std(axis=0).clip(0.01)
        plane = Linear.fit(pixels, given, count, 0.01)
        by_pixels = _recalls((pixels - plane.mean) @ plane.weights, given)
        agreement = _recalls(network.logits(self.inputs[self.is_guess]).T, guesses)
        return bool(agreement.mean() >= _AGREEMENT and by_pixels.min() < _BY_PIXELS)


@dataclass
class TrainingSet:
    """The training images and their labels."""

    #: Runs a function on each labelled image, and returns the results by index.
    each: Callable[[Callable[[TiledImage], Any]], dict[int, Any]]
    labels_of: Callable[[TiledImage], Array]
    units: Units
    classes: Array
    #: The number of pixels of each class, and of the labelled images' regions.
    sizes: Array
    pixels: int
    _cache: dict[tuple[int, int, int], Array] = field(default_factory=dict)

    def learn(self) -> tuple[Linear, Network]:
        """Return both stages."""
        samples, count = self.each(self._coarse_sample), len(self.classes)
        rows = _imputed(np.concatenate([each for each, _, _ in samples.values()]))
        seeds = {index: each for index, (_, each, _) in samples.items()}
        places = {index: each for index, (_, _, each) in samples.items()}
        del samples

        def regression(guesses: dict[int, Array], penalty: float) -> Linear:
            targets = np.concatenate(
                [(seeds[index] + guesses.get(index, 0))[chosen] for index, chosen in places.items()]
            )
            if not targets.any():
                raise ValueError("y has no label in a part of the mask that is 8 pixels wide")
            return Linear.fit(rows[targets > 0], targets[targets > 0] - 1, count, penalty)

        def guessed(linear: Linear) -> dict[int, Array]:
            return self.each(
                lambda image: grown(self._coarse(image, linear), seeds[image.index], image)
            )

        has_strokes = self.sizes.sum() < self.pixels / 2
        linear = regression({}, _STROKE_PENALTY if has_strokes else _AREA_PENALTY)
        guesses = guessed(linear) if has_strokes else {}
        sample = self._fine_sample(linear, guesses)
        network = sample.network(count, with_guesses=False)
        if not sample.gains_from_guesses(network, count):
            return linear, network
        linear = regression(guesses, _AREA_PENALTY)
        for _ in range(_ROUNDS - 1):
            guesses = guessed(linear)
            linear = regression(guesses, _AREA_PENALTY)
        return linear, self._fine_sample(linear, guesses).network(count, with_guesses=True)

    def _features(self, image: TiledImage, cells: Box) -> Array:
        key = image.index, cells[0].start, cells[1].start
        if (features := self._cache.get(key)) is None:
            features = image.features(COARSE, self.units, cells)
            if self.pixels <= _CACHED_PIXELS:
                self._cache[key] = features
        return features

    def _coarse(self, image: TiledImage, linear: Linear) -> Array:
        return image.map(COARSE.step, lambda cells: linear.apply(self._features(image, cells)))

    def _coarse_sample(self, image: TiledImage) -> tuple[Array, Array, tuple[Array, ...]]:
        """Return the features of some cells, the classes of all, and where the former lie."""
        seeds = _label_images.of_cells(self.labels_of(image), image, self.classes, COARSE.step)
        # An area has a cell for every 64 pixels, but a thin stroke touches far more.
        found = np.bincount(seeds.ravel(), minlength=len(self.classes) + 1)
        totals = np.r_[self.pixels - self.sizes.sum(), self.sizes] / COARSE.step**2
        wanted = _COARSE_ROWS / np.r_[1, [len(self.classes)] * len(self.classes)]
        odds = wanted / np.maximum(totals, found).clip(1)
        rows, places = image.sample(
            COARSE.step, odds, seeds, lambda cells: self._features(image, cells)
        )
        return rows, seeds, places

    def _fine_sample(self, linear: Linear, guesses: dict[int, Array]) -> _FineSample:
        """Sample the fine stage's inputs. The given labels weigh as much as the guessed ones."""
        count, ratio = len(self.classes), COARSE.step // FINE.step
        guessed = np.zeros(count)
        for each in guesses.values():
            guessed += np.bincount(each.ravel(), minlength=count + 1)[1:]
        # The kinds of cell are: unlabelled, each given class, and then each guessed class.
        totals = np.array([self.sizes / FINE.step**2, guessed * ratio**2])
        shares = totals ** (1 - _BALANCE)
        shares /= shares.sum(axis=1, keepdims=True).clip(1e-9)
        shares = np.r_[0, shares.ravel() / shares.sum()]
        # Every class gets a few rows, however rare it is.
        wanted = np.where(shares, np.maximum(_FINE_ROWS * shares, 32), 0)
        odds = wanted / np.r_[1, totals.ravel()].clip(1)

        def sample(image: TiledImage) -> tuple[Array, Array]:
            kinds = _label_images.of_cells(self.labels_of(image), image, self.classes, FINE.step)
            if (guess := guesses.get(image.index)) is not None:
                rows, cols = (
                    ((np.arange(fine) + ratio // 2) // ratio).clip(0, coarse - 1)
                    for fine, coarse in zip(kinds.shape, guess.shape, strict=True)
                )
                kinds = np.where(kinds, kinds, np.where(guess, guess + count, 0)[rows][:, cols])
            context = context_of(self._coarse(image, linear), image)
            of_tile = partial(fine_inputs, image, self.units, context)
            inputs, places = image.sample(FINE.step, odds, kinds, of_tile, FINE_TILE)
            return inputs, kinds[places]

        inputs, kinds = map(np.concatenate, zip(*self.each(sample).values(), strict=True))
        weights = (shares / np.bincount(kinds, minlength=len(shares)).clip(1))[kinds]
        return _FineSample(_imputed(inputs), (kinds - 1) % count, kinds > count, weights)


def _recalls(scores: Array, targets: Array) -> Array:
    """Return, for each class among the targets, the share of its rows in which it scores best."""
    is_right = scores.argmax(axis=1) == targets
    return np.array([is_right[targets == each].mean() for each in np.unique(targets)])


def _imputed(rows: Array) -> Array:
    """Replace each missing feature by its mean."""
    if (is_missing := np.isnan(rows)).any():
        means = np.nansum(rows, axis=0) / (~is_missing).sum(axis=0).clip(1)
        rows[is_missing] = np.broadcast_to(means, rows.shape)[is_missing]
    return rows
