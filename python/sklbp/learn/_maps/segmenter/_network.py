"""A network with one hidden layer, small enough to train while a user draws.

scikit-learn's takes several times as long for each step, and has no falling rate for Adam.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from ...._io._arrays import Array
from ..anomaly._models import projected, sphering

_HIDDEN = 32
#: Adam's steps, the rows in each, and its first learning rate, which falls evenly to zero.
_STEPS, _BATCH, _RATE = 600, 500, 0.01
#: The penalty on the squares of the weights.
_DECAY = 1e-3


class Network(NamedTuple):
    """Rectified units between two linear maps."""

    mean: Array
    first: Array
    first_bias: Array
    second: Array
    second_bias: Array

    @classmethod
    def fit(cls, rows: Array, targets: Array, count: int) -> Self:
        """Minimise the cross-entropy of shuffled rows, whose targets are below `count`."""
        mean, whitening = sphering(rows, 0.003)
        inputs, wanted = (rows - mean) @ whitening, np.eye(count, dtype=np.float32)[:, targets]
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
        slopes = parts(gradient)
        for step in range(_STEPS):
            batch = slice(start := step * _BATCH % len(rows), start + _BATCH)
            hidden = np.maximum(inputs[batch] @ first + first_bias, 0)
            errors = (softmax(second @ hidden.T + second_bias, axis=0) - wanted[:, batch]) / _BATCH
            blame = (errors.T @ second) * (hidden > 0)
            slopes[0][...] = inputs[batch].T @ blame + _DECAY * first
            slopes[1][...] = blame.sum(axis=0)
            slopes[2][...] = errors @ hidden + _DECAY * second
            slopes[3][...] = errors.sum(axis=1, keepdims=True)
            velocity += 0.1 * (gradient - velocity)
            energy += 0.01 * (gradient**2 - energy)
            weights -= _RATE * (1 - step / _STEPS) * velocity / (np.sqrt(energy) + 1e-8)
        # Unused weights decay to subnormal numbers, whose products are very slow.
        weights[abs(weights) < 1e-8] = 0
        return cls(mean, whitening @ first, first_bias.copy(), second.copy(), second_bias.copy())

    def logits(self, rows: Array) -> Array:
        """Return the (classes, rows) values whose softmax is the probabilities."""
        hidden = projected(rows, self.mean, self.first)
        hidden += self.first_bias
        return self.second @ np.maximum(hidden, 0, out=hidden).T + self.second_bias
