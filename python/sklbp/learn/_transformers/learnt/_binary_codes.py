"""CBFD and CA-LBFL: one pipeline for learnt binary codes, with two objectives."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state

from .... import _checks, _docstrings
from ...._io._arrays import Array, Planes
from ...._io._workers import Workers, one_blas_thread
from ....feature._descriptors._projected import projected
from ....feature._engine._descriptor import Descriptor, built
from ..._base import parameters
from .._base import C, documented
from ._base import PlaneLearner
from ._differences import sample_differences
from ._hashing import Objective, learn_projections, learn_words

_SHARED_DOCS = {
    "{sizes}": """R : int, optional
        The half-width of a pixel's window, at most 7.
    n_bits : int, optional
        The number of projections: at most 24, and fewer than the window has pixels.
    n_words : int, optional
        The number of words (clusters of codes), and so of features: at most 4096.""",
    "{sample}": """n_samples : int, optional
        How many windows to learn from, at most a million. They are drawn equally from the images.
    random_state : int, RandomState or None, optional
        Seeds that sample and k-means. None gives another result each time.""",
    "{learnt}": """projections_ : (n_bits, (2 * R + 1) ** 2 - 1) ndarray
        Orthonormal rows of weights, for the window's pixels in row-major order, without the centre.
    words_ : (n_words, n_bits) ndarray
        The words: the centres that k-means found among the sample's codes.
    objective_ : (21,) ndarray
        The objective without its constant terms, at the start and after each round of learning.
    params_ : dict
        The descriptor's parameters, as they were fitted.""",
}


@parameters
class BinaryCodes(PlaneLearner):
    """Learns projections that turn a pixel's differences into bits, then clusters the codes."""

    #: What the features' names start with, and the number of `lambdas`.
    _NAME: ClassVar[str]
    _TERMS: ClassVar[int]
    #: The sampled images are scaled to this standard deviation, since the objectives depend on it.
    _CONTRAST: ClassVar[float]

    R: int = 3
    n_bits: int
    n_words: int = 500
    lambdas: Sequence[float]
    n_samples: int = 100_000
    random_state: Any = 0

    def _objective(self, rows: Array, bits: int, lambdas: list[float]) -> Objective:
        raise NotImplementedError

    def _checked_params(self) -> dict[str, Any]:
        radius = _checks.whole("R", self.R, 1, 7)
        if np.shape(self.lambdas) != (self._TERMS,):
            raise ValueError(f"lambdas must be {self._TERMS} numbers, got {self.lambdas!r}")
        return {
            "R": radius,
            "n_bits": _checks.whole("n_bits", self.n_bits, 1, min(24, (2 * radius + 1) ** 2 - 1)),
            "n_words": _checks.whole("n_words", self.n_words, 1, 4096),
            "lambdas": [_checks.real("lambdas", each, 0, 1e30) for each in self.lambdas],
            "n_samples": _checks.whole("n_samples", self.n_samples, 1, 10**6),
        }

    def _learn(
        self, params: dict[str, Any], planes: Iterator[Planes], count: int, threads: int
    ) -> None:
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        rng = np.random.default_rng(seed)
        rows = sample_differences(planes, count, params["R"], params["n_samples"], rng)
        rows *= self._CONTRAST
        with one_blas_thread(), Workers(1) as workers:
            objective = self._objective(rows, params["n_bits"], params["lambdas"])
            W, values = workers.run(learn_projections, rows, objective)
            words = workers.run(learn_words, rows @ W > 0, params["n_words"], seed)
        self.projections_, self.words_, self.objective_ = W.T.copy(), words, values

    def _descriptor(self) -> Descriptor:
        learnt = (each.astype("<f8").tobytes() for each in (self.projections_, self.words_))
        return built(projected, self._NAME, self.params_["R"], *learnt)


def _documented(transformer: C) -> C:
    return documented(_docstrings.filled(transformer, _SHARED_DOCS))


@_documented
@parameters
class CBFD(BinaryCodes):
    """Learn the Compact Binary Face Descriptor (CBFD).

    The differences between a pixel and the rest of its window are projected on learnt axes, and
    the signs make a binary code. Each code is assigned to the nearest of the learnt words. The
    features are the square roots of the words' shares, and they change with rotation.

    The objective is written from memory of the paper. All other steps are those of `CALBFL`. For
    faces the paper learns a separate model for each cell; here all cells share one.

    Parameters
    ----------
    {sizes}
    lambdas : (float, float), optional
        The weights of the bits' balance and of their variance in the objective. The quantisation
        error has a weight of 1.
    {sample}
    {batch}

    Attributes
    ----------
    {learnt}
    {seen}

    References
    ----------
    .. [1] J. Lu, V. E. Liong, X. Zhou and J. Zhou, IEEE TPAMI 37(10), 2015.

    Examples
    --------
    >>> from sklbp.datasets import load_textures
    >>> from sklbp.learn import CBFD
    >>> images, labels = load_textures(n_per_class=2)
    >>> CBFD(n_samples=3000).fit_transform(images).shape
    (8, 500)
    """

    _NAME, _TERMS = "cbfd", 2
    # This is typical of photographs scaled from 0 to 1. With more contrast the projections would
    # far exceed the bits' values of +-1/2, and the quantisation error would favour axes of mere
    # noise.
    _CONTRAST = 0.2

    n_bits: int = 15
    lambdas: Sequence[float] = (1e-3, 1e-4)

    def _objective(self, rows: Array, bits: int, lambdas: list[float]) -> Objective:
        # In the terms for balance and variance, the projections stand in for the bits.
        (balance, variance), (moments, means) = lambdas, _moments(rows)
        quadratic = moments + balance * len(rows) * means - variance * (moments - means)
        return Objective(quadratic, 0.0, 1.0, np.zeros((bits, bits)))


@_documented
@parameters
class CALBFL(BinaryCodes):
    """Learn context-aware local binary features (CA-LBFL).

    The differences between a pixel and the rest of its window are projected on learnt axes, and
    the signs make a binary code. The objective also favours codes with few changes from one bit to
    the next. Each code is assigned to the nearest of the learnt words. The features are the square
    roots of the words' shares, and they change with rotation.

    For faces the paper learns a separate model for each cell; here all cells share one.

    Parameters
    ----------
    {sizes}
    lambdas : (float, float, float), optional
        The weights of the quantisation error, the bits' balance and their variance in the
        objective. Changes from one bit to the next have a weight of 1.
    {sample}
    {batch}

    Attributes
    ----------
    {learnt}
    {seen}

    References
    ----------
    .. [1] Y. Duan, J. Lu, J. Feng and J. Zhou, IEEE TPAMI 40(5), 2018.

    Examples
    --------
    >>> from sklbp.datasets import load_textures
    >>> from sklbp.learn import CALBFL
    >>> images, labels = load_textures(n_per_class=2)
    >>> CALBFL(n_samples=3000).fit_transform(images).shape
    (8, 500)
    """

    _NAME, _TERMS = "calbfl", 3
    # This is typical of photographs scaled from 0 to 255, which the published weights assume.
    _CONTRAST = 50.0

    n_bits: int = 20
    lambdas: Sequence[float] = (1e3, 1e2, 1e9)

    def _objective(self, rows: Array, bits: int, lambdas: list[float]) -> Objective:
        (fidelity, balance, variance), (moments, means) = lambdas, _moments(rows)
        quadratic = fidelity * moments + balance * len(rows) * means - variance * (moments + means)
        changes = np.diff(np.eye(bits), axis=0)
        linear = -balance * rows.mean(axis=0)[:, None]
        return Objective(quadratic, linear, fidelity, changes.T @ changes)


def _moments(rows: Array) -> tuple[Array, Array]:
    """Return the mean of the rows' outer products, and the outer product of the mean row."""
    mean = rows.mean(axis=0)
    return rows.T @ rows / len(rows), np.outer(mean, mean)
