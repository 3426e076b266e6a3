"""How strange good images get: at each distance from the border, and at their worst."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from ...._io._arrays import Array
from ._scoring import DEPTHS, Distances

#: Peaks are taken from squares of this many cells a side, which are nearly independent.
_BLOCK = 8
#: The cells of the border that are to lie above a profile's upper quantile.
_ABOVE = 200
#: The slope of one image's tail is measured on this many of its highest peaks.
_TAIL = 8
#: A threshold is read from the images' scores if this many of them, or half, lie above it.
_ANCHOR = 16
#: The usual slope of a tail, as a share of the median score.
_USUAL_SLOPE = 0.2
#: An extrapolation is stretched by this factor. Real tails are heavier than exponential ones.
_STRETCH = 1.45
#: The least standard deviation of the fine and of the wide distances, as a share of their median.
#: On an even surface the wide ones vary so little that the slightest drift would stand out.
_LEAST_DEVIATIONS = 0.05, 0.11
#: A suspect scores this many times the threshold for this rate.
_FENCE, USUAL_RATE = 1.4, 0.01
#: The least threshold. It is for flat training images, which all score 0.
LEAST_THRESHOLD = 0.5
#: The threshold lies at least this factor above the images that a person has labelled as good.
_CLEARANCE = 1.05
#: Rejecting a good image that is known costs as much as missing this many known defects.
_FALSE_ALARM_COST = 3


def profiles_of(images: Sequence[Distances]) -> Array:
    """Return, for each model and depth, the median of the distances and how far above it they go.

    Good images often show the edge of a part, or uneven light, near their border.
    """
    values = np.hstack([each.values.reshape(2, -1) for each in images])
    depths = np.hstack([each.depths.ravel() for each in images])
    counts = np.bincount(depths[depths >= 0])
    known = np.flatnonzero(counts)
    # Many cells must lie above the upper quantile, or it would flatten the highest peaks.
    high = 1 - np.clip(_ABOVE / counts[:2].max(initial=1), 0.005, 0.25)
    quantiles = [np.quantile(values[:, depths == each], [0.5, high], axis=1) for each in known]
    profiles = []
    for (medians, highs), least in zip(np.transpose(quantiles), _LEAST_DEVIATIONS, strict=True):
        ranges = np.maximum(highs - medians, least * ndtri(high) * medians.clip(1))
        # A narrow band may look calm by chance, so the border is never judged more strictly.
        ranges = np.maximum.accumulate(ranges[::-1])[::-1]
        profiles.append([np.interp(range(DEPTHS + 1), known, each) for each in (medians, ranges)])
    return np.array(profiles, np.float32)


def peaks_of(scores: Array) -> Array:
    """Return the highest scores of a map, in rising order and at most one from each block."""
    for axis in 0, 1:
        scores = np.fmax.reduceat(scores, np.arange(0, scores.shape[axis], _BLOCK), axis)
    return np.sort(scores[~np.isnan(scores)])[-_TAIL - 1 :].copy()


def known_of(peaks: Sequence[Array]) -> dict[str, Any]:
    """Return what a threshold needs to know of good images, given the peaks of each.

    That is each image's highest score, and the slope of their exponential tail. The slope comes
    from medians, so a faint defect that does not make its image a suspect hardly moves it.
    """
    worst = np.array([each[-1] for each in peaks])
    slopes = [_USUAL_SLOPE * np.median(worst)]
    if within := [np.mean(each[1:] - each[0]) for each in peaks if len(each) > 1]:
        slopes.append(np.median(within))
    if len(worst) > 2:
        # The highest scores follow a Gumbel law, whose median absolute deviation is 0.767 slopes.
        slopes.append(np.median(abs(worst - np.median(worst))) / 0.767)
    return {"worst": worst, "slope": _STRETCH * max(float(np.mean(slopes)), 0)}


def threshold_of(known: dict[str, Any], rate: float) -> float:
    """Return the score that a new good image exceeds with this probability."""
    count, worst = len(known["worst"]), np.sort(known["worst"])[::-1]
    # A new image is equally likely to take any place among the known ones. The first places may be
    # taken by defects, so the threshold is extrapolated from a later one.
    rank = max(math.floor(rate * (count + 1)), min(-(-count // 2), _ANCHOR))
    reach = max(math.log(math.log1p(-rank / (count + 1)) / math.log1p(-rate)), 0)
    return max(float(worst[rank - 1]) + known["slope"] * reach, LEAST_THRESHOLD)


def are_suspect(peaks: Sequence[Array]) -> Array:
    """Return whether each image scores far above the threshold that the typical ones suggest."""
    known = known_of(peaks)
    typical = known | {"worst": np.quantile(known["worst"], [0.5], method="higher")}
    return known["worst"] > _FENCE * max(threshold_of(typical, USUAL_RATE), 1)


def raised(threshold: float, good: Array, rate: float) -> float:
    """Return the threshold, or a higher one that at most this share of these scores come near."""
    return max(threshold, _CLEARANCE * float(np.sort(good)[::-1][math.floor(rate * len(good))]))


def lowered(threshold: float, good: Array, defective: Array) -> float:
    """Return the threshold, or a lower one that sorts these images' highest scores better."""
    scores = np.unique(np.r_[good, defective, 0].astype(float))
    middles = (scores[:-1] + scores[1:]) / 2
    choices = np.r_[threshold, middles[(middles > 0) & (middles < threshold)][::-1]]
    rejected = len(good) - np.searchsorted(np.sort(good), choices, "right")
    missed = np.searchsorted(np.sort(defective), choices, "right")
    # Of equally good choices this takes the first, which is the highest.
    return float(choices[np.argmin(_FALSE_ALARM_COST * rejected + missed)])
