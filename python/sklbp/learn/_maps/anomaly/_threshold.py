"""How strange good images get: at each distance from the border, and at their worst."""

import math

import numpy as np
from scipy import ndimage

from ...._io._arrays import Array

#: Cells this far or farther from the border are all alike.
DEPTHS = 12
#: Peaks are taken from squares of this many cells a side, which are nearly independent.
_BLOCK = 8
#: The cells of the border that are to lie above a profile's upper quantile.
_ABOVE = 200
#: The fewest peaks that a tail is fitted to.
_TAIL = 30


def depths_of(inside: Array) -> Array:
    """Return how many cells lie between each cell and the border of its region."""
    if inside.all():
        rows, cols = (np.minimum(k := np.arange(n), k[::-1]).clip(0, DEPTHS) for n in inside.shape)
        return np.minimum.outer(rows.astype(np.int8), cols.astype(np.int8))
    distances = ndimage.distance_transform_cdt(np.pad(inside, 1))[1:-1, 1:-1]
    return (distances - 1).clip(-1, DEPTHS).astype(np.int8)


def profile_of(distances: Array, depths: Array) -> Array:
    """Return, for each depth, the median of good images' distances, and how far above it they go.

    Good images often show the edge of a part, or uneven light, near their border.
    """
    counts = np.array([np.count_nonzero(depths == depth) for depth in range(DEPTHS + 1)])
    known = np.flatnonzero(counts)
    # Many cells must lie above the upper quantile, or it would flatten the highest peaks.
    high = 1 - np.clip(_ABOVE / counts[0], 0.005, 0.25)
    medians, highs = np.transpose(
        [np.quantile(distances[depths == each], [0.5, high]) for each in known]
    )
    # A narrow band may look calm by chance, so the border is never judged more strictly.
    ranges = np.maximum.accumulate(np.maximum(highs - medians, 0.05 * medians + 0.05)[::-1])[::-1]
    return np.array(
        [np.interp(range(DEPTHS + 1), known, each) for each in (medians, ranges)], np.float32
    )


def peaks_of(scores: Array) -> Array:
    """Return the highest score in each block of a map that is not all NaN."""
    for axis in 0, 1:
        scores = np.fmax.reduceat(scores, np.arange(0, scores.shape[axis], _BLOCK), axis)
    return scores[~np.isnan(scores)]


def threshold_of(worst: Array, peaks: Array, rate: float) -> float:
    """Return the score that a new good image exceeds with this probability.

    `worst` is the highest score of each held-out image, and `peaks` holds their highest peaks.
    """
    count, worst = len(worst), np.sort(worst)[::-1]
    if rank := math.floor(rate * (count + 1)):
        # A new image is equally likely to take any place among the held-out ones.
        return float(worst[rank - 1])
    # There are too few images for that. An exponential tail, fitted to the peaks, goes further.
    top = np.sort(peaks)[::-1][: max(_TAIL, count // 2) + 1]
    # The power allows for the error in the tail's slope. With many peaks it is a logarithm.
    reach = (len(top) / count / rate) ** (1 / max(len(top) - 1, 1)) - 1
    return float(max(worst[0], top[-1] + (top - top[-1]).sum() * reach))
