"""LBP on Three Orthogonal Planes."""

import numpy as np
from scipy import ndimage

from .codes import circle, to_codes
from .descriptors import possible_codes, rings
from .regions import cell_of, histogram, prepare, shares


def lbp_top(volume, P=8, R=1, method="nri_uniform", spacing=(1, 1, 1), mask=None, cell=None):
    volume, region = prepare(volume, mask)
    blocks = []
    for p, r in rings(P, R):
        radii, bins = r / np.asarray(spacing), possible_codes(p, method)
        valid = ndimage.minimum_filter(region, 2 * np.ceil(radii).astype(int) + 1, mode="constant")
        for axes in [1, 2], [0, 2], [0, 1]:
            offsets = np.zeros((p, 3))
            offsets[:, axes] = circle(p, 1) * radii[axes]
            samples = [
                ndimage.shift(volume, -offset, order=1, mode="nearest") for offset in offsets
            ]
            bits = (np.array(samples) - volume >= -1e-9).reshape(p, len(volume), -1)
            codes = np.searchsorted(bins, to_codes(bits, method)).reshape(volume.shape)
            blocks.append(shares(histogram(codes, cell_of(valid, cell), len(bins))))
    return np.concatenate(blocks)
