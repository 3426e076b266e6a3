"""Scale-selective LBP: CLBP's most frequent patterns, at their best level of smoothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .... import _checks, _core
from ...._io._arrays import Array, Planes
from ...._io._workers import Workers
from ....feature import pattern_codes
from ....feature._descriptors._scale_selective import scale_selective
from ....feature._engine import _rings
from ....feature._engine._descriptor import Descriptor, built
from ..._base import parameters
from .._base import documented
from ._base import PlaneLearner


@documented
@parameters
class SSLBP(PlaneLearner):
    """Learn scale-selective LBP (SSLBP), which tolerates rotation and changes of scale.

    Each ring gives two kinds of code: the 'ror' codes of CLBP's signs and of its magnitudes, each
    joined with the centre bit. A code's share of the pixels is taken at the level of smoothing
    where it is greatest. `fit` keeps the codes whose shares have the largest sums, and the features
    are the square roots of their shares. The paper classifies them by the nearest neighbour under
    chi-square.

    Parameters
    ----------
    P : int or sequence of int, optional
        The number of samples on each ring, at most 24.
    R : float or sequence of float, optional
        The radii. They are broadcast with `P`.
    n_scales, sigma, kernel_size
        The levels, as for `sklbp.feature.local_cooccurrence_lbp`.
    n_patterns : int, optional
        How many codes of each kind to keep for each ring: at most 10,000, and no more than exist.
    {batch}

    Attributes
    ----------
    patterns_ : (2 * rings, n_patterns) ndarray of uint32
        The kept codes, most frequent first, in a row of signs and a row of magnitudes for each
        ring. A code is twice the pattern, plus the centre bit.
    params_ : dict
        The descriptor's parameters, as they were fitted.
    {seen}

    References
    ----------
    .. [1] Z. Guo, X. Wang, J. Zhou and J. You, IEEE TIP 25(2), 2016.

    Examples
    --------
    >>> from sklbp.datasets import load_textures
    >>> from sklbp.learn import SSLBP
    >>> images, labels = load_textures(n_per_class=2)
    >>> SSLBP().fit_transform(images).shape
    (8, 2400)
    """

    P: _rings.Points = 24
    R: _rings.Radii = (3, 9)
    n_scales: int = 4
    sigma: float = 2**0.25
    kernel_size: int = 9
    n_patterns: int = 600

    def _checked_params(self) -> dict[str, Any]:
        rings = _rings.short_rings(self.P, self.R, 24)
        possible = 2 * len(pattern_codes(min(ring.points for ring in rings), "ror"))
        return {
            "P": [ring.points for ring in rings],
            "R": [ring.radius for ring in rings],
            "n_scales": _checks.whole("n_scales", self.n_scales, 1, 64),
            "sigma": _checks.positive("sigma", self.sigma, 1024),
            "kernel_size": _checks.odd("kernel_size", self.kernel_size, 129),
            "n_patterns": _checks.whole("n_patterns", self.n_patterns, 1, min(possible, 10_000)),
        }

    def _learn(
        self, params: dict[str, Any], planes: Iterator[Planes], count: int, threads: int
    ) -> None:
        rings = _rings.rings(params["P"], params["R"])
        patterns = {
            points: pattern_codes(points, "ror").astype(np.uint32) for points in set(params["P"])
        }
        possible = [patterns[ring.points] for ring in rings for _ in "SM"]
        sums = [np.zeros(2 * len(each)) for each in possible]

        def bins_and_shares(plane: Planes) -> list[tuple[Array, Array]]:
            images = plane.pixels[None], None if plane.inside is None else plane.inside[None]
            found = _core.scale_selective_shares(rings, _smoothing(params), images, 1)
            return [
                (2 * each.searchsorted(codes // 2) + codes % 2, shares)
                for each, (codes, shares) in zip(possible, found, strict=True)
            ]

        with Workers(threads) as workers:
            for channels in workers.imap(bins_and_shares, planes):
                for total, (bins, shares) in zip(sums, channels, strict=True):
                    total[bins] += shares
        kept = [np.argsort(-total, kind="stable")[: params["n_patterns"]] for total in sums]
        self.patterns_ = np.array(
            [2 * each[bins // 2] + bins % 2 for each, bins in zip(possible, kept, strict=True)],
            np.uint32,
        )

    def _descriptor(self) -> Descriptor:
        params, codes = self.params_, self.patterns_.astype("<u4").tobytes()
        return built(
            scale_selective, tuple(params["P"]), tuple(params["R"]), _smoothing(params), codes
        )


def _smoothing(params: dict[str, Any]) -> tuple[int, float, int]:
    return params["n_scales"], params["sigma"], params["kernel_size"]
