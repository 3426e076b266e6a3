"""Learning binary codes: orthonormal projections whose signs are the bits, and k-means on them."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from ...._io._arrays import Array

#: The number of rounds. Each computes the bits from the projections, then improves the projections.
_ROUNDS = 20
#: The most steps that the projections take in one round.
_STEPS = 20


@dataclass(frozen=True)
class Objective:
    """What the projections W minimise, for rows X and their bits ``B = [XW > 0] - 1/2``.

    It is ``tr(W'QW) + tr(L'W) - 2 fidelity tr(B'XW) / N + tr((W'CWS)^2) - 2 tr(W'CWS)``, where
    ``C = X'X / N``.
    """

    #: Q, which is symmetric.
    quadratic: Array
    #: L, or what broadcasts to it.
    linear: Array | float
    fidelity: float
    #: S, which is symmetric.
    context: Array

    def at(self, W: Array, covariance: Array, pull: Array) -> tuple[float, Array]:
        """Return the value and the gradient, where `pull` is ``X'B / N``."""
        QW, linear = self.quadratic @ W, self.linear - 2 * self.fidelity * pull
        CWS = covariance @ W @ self.context
        shifts = W.T @ CWS
        value = np.sum(W * (QW + linear)) + np.sum(shifts * shifts.T) - 2 * np.trace(shifts)
        return float(value), 2 * QW + linear + 4 * (CWS @ shifts - CWS)


def learn_projections(rows: Array, objective: Objective) -> tuple[Array, Array]:
    """Return W, and the objective's value at the start and after each round.

    W starts as the leading principal axes of the rows.
    """
    covariance = rows.T @ rows / len(rows)
    W = np.linalg.eigh(covariance)[1][:, ::-1][:, : len(objective.context)]
    # An eigenvector's sign is arbitrary and differs between builds of LAPACK, so it is fixed here.
    W = W * np.where(np.arange(1, len(W) + 1) ** 2.0 @ W < 0, -1, 1)
    values = []
    for turn in range(_ROUNDS + 1):
        pull = rows.T @ ((rows @ W > 0) - 0.5) / len(rows)
        values.append(objective.at(W, covariance, pull)[0])
        if turn < _ROUNDS:
            W = _descend(W, objective, covariance, pull)
    return W, np.array(values)


def _descend(W: Array, objective: Objective, covariance: Array, pull: Array) -> Array:
    """Take Cayley steps downhill, which keep W orthonormal (Wen and Yin, 2013)."""
    value, gradient = objective.at(W, covariance, pull)
    identity, angle = np.eye(len(W)), 1.0
    for _ in range(_STEPS):
        skew = gradient @ W.T - W @ gradient.T
        slope = np.linalg.norm(skew)
        while slope > 0 and angle > 1e-9:
            half = skew * (angle / slope / 2)
            moved = np.linalg.solve(identity + half, W - half @ W)
            new_value, new_gradient = objective.at(moved, covariance, pull)
            if new_value <= value - angle * slope / 10:
                W, value, gradient, angle = moved, new_value, new_gradient, min(2 * angle, 1)
                break
            angle /= 2
        else:
            break
    return W


def learn_words(bits: Array, count: int, seed: int) -> Array:
    """Return `count` k-means centres of rows of bits. If too few rows differ, they are repeated."""
    places = 1 << np.arange(bits.shape[1])
    codes, weights = np.unique(bits @ places, return_counts=True)
    points = (codes[:, None] & places > 0).astype(float)
    if len(points) <= count:
        return np.resize(points, (count, len(places)))
    # k-means runs on one thread, because its sums round differently for each number of threads.
    with threadpool_limits(1, "openmp"):
        means = KMeans(count, n_init=1, max_iter=50, random_state=seed).fit(points, None, weights)
    return np.asarray(means.cluster_centers_.clip(0, 1))
