"""A network with one hidden layer, small enough to train while a user draws.

scikit-learn's takes several times as long for each step, and swallows Ctrl-C.
"""

from typing import NamedTuple, Self

import numpy as np

from ...._io._arrays import Array
from .._projection import projected

_HIDDEN = 20
#: The rows in each step of Adam, and its first learning rate, which falls evenly to zero.
_BATCH, _RATE = 500, 0.02
#: The penalty on the squares of the weights.
_DECAY = 3e-4
#: No input counts as varying less than this, or else a constant one would become infinite.
_LEAST_DEVIATION = 0.01


class Network(NamedTuple):
    """Rectified units between two linear maps."""

    mean: Array
    first: Array
    first_bias: Array
    second: Array
    second_bias: Array

    @classmethod
    def fit(cls, rows: Array, targets: Array, count: int, steps: int, start: Self | None) -> Self:
        """Minimise the cross-entropy of shuffled rows, whose targets are below `count`.

        Training goes on from the `start`, if there is one.
        """
        mean, deviations = rows.mean(axis=0), rows.std(axis=0).clip(_LEAST_DEVIATION)[:, None]
        inputs, wanted = (rows - mean) / deviations.T, np.eye(count, dtype=np.float32)[:, targets]
        rng, width = np.random.default_rng(0), rows.shape[1]
        # The parts are views of one vector, so that Adam updates them all at once.
        weights = np.zeros((width + 1) * _HIDDEN + (_HIDDEN + 1) * count, np.float32)
        gradient, velocity, energy = np.zeros((3, len(weights)), np.float32)

        def parts(vector: Array) -> list[Array]:
            a, b, c, d = np.split(vector, np.cumsum([width, 1, count]) * _HIDDEN)
            return [a.reshape(width, -1), b, c.reshape(count, -1), d[:, None]]

        first, first_bias, second, second_bias = parts(weights)
        for matrix, fan in (first, width), (second, _HIDDEN):
            matrix[...] = rng.normal(0, 0.5 / fan**0.5, matrix.shape)
        if start:
            first[...], first_bias[...] = start.first * deviations, start.first_bias
            second[...], second_bias[...] = start.second, start.second_bias
        slopes = parts(gradient)
        for step in range(steps):
            batch = slice(at := step * _BATCH % len(rows), at + _BATCH)
            hidden = np.maximum(first.T @ inputs[batch].T + first_bias[:, None], 0)
            errors = (softmax(second @ hidden + second_bias) - wanted[:, batch]) / _BATCH
            blame = (second.T @ errors) * (hidden > 0)
            slopes[0][...] = (blame @ inputs[batch]).T + _DECAY * first
            slopes[1][...] = blame.sum(axis=1)
            slopes[2][...] = errors @ hidden.T + _DECAY * second
            slopes[3][...] = errors.sum(axis=1, keepdims=True)
            velocity += 0.1 * (gradient - velocity)
            energy += 0.01 * (gradient**2 - energy)
            weights -= _RATE * (1 - step / steps) * velocity / (np.sqrt(energy) + 1e-8)
            # Unused weights would decay to subnormal numbers, whose products are very slow.
            weights[abs(weights) < 1e-8] = 0
        return cls(mean, first / deviations, first_bias.copy(), second.copy(), second_bias.copy())

    def logits(self, rows: Array) -> Array:
        """Return the (classes, rows) values whose softmax is the probabilities."""
        hidden, bias = projected(rows, self.mean, self.first).T, self.first_bias[:, None]
        # The first bias is added after the second map, where there are fewer values.
        logits = self.second @ np.maximum(hidden, -bias, out=hidden)
        logits += self.second @ bias + self.second_bias
        return logits


def softmax(logits: Array) -> Array:
    """Return the probabilities along the first axis, in place of the logits."""
    logits -= logits.max(axis=0)
    # The bound keeps the results clear of subnormal numbers.
    np.exp(np.maximum(logits, -30, out=logits), out=logits)
    logits /= logits.sum(axis=0)
    return logits
