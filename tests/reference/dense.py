"""The dense features of one window, given their units."""

import numpy as np

from .codes import coded, differences, to_codes
from .descriptors import smooth
from .regions import histogram, prepare, shares


def dense_features(image, units, R, cell, mask=None):
    """`image` is (H, W, channels)."""
    planes = np.moveaxis((image - units.centers) / units.spread, 2, 0)
    grey = planes.mean(axis=0)
    blocks = [scale(grey, r, units.contrasts[r], cell, mask) for r in R]
    for tint in planes[:-1] - grey:
        blocks += [scale(tint, r, units.contrasts[r], cell, mask)[:3] for r in R]
    return np.concatenate(blocks)


def scale(plane, r, contrast, cell, mask):
    plane, region = prepare(plane, mask)
    level = smooth(plane, region, r / 3, 2 * r + 1) if r > 1 else plane
    d, tie = differences(level, 8, r, 0) / contrast, 2**-20 * (1 + abs(level)) / contrast
    valid = np.asarray(cell(coded(region, r)))
    extremes = [each.clip(-64, 64)[valid].mean() for each in (d.min(0), d.max(0))]
    sizes = abs(np.concatenate([d[:4] - d[4:], d[:4] + d[4:]])).clip(0, 256) / 2
    grades = sum(np.ptp(d, axis=0) + tie * contrast >= k for k in (0.5, 1, 2))
    patterns = histogram(to_codes(d >= -tie, "nri_uniform"), valid, 59)
    strengths = histogram(4 * to_codes(d >= -tie, "uniform") + grades, valid, 40)
    roots = np.sqrt(np.r_[sizes[:, valid].mean(1), shares(patterns), shares(strengths)])
    return np.r_[level.clip(-64, 64)[np.asarray(cell(region))].mean(), extremes, roots]
