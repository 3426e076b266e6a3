"""The histogram, 2D-CoLBP and Sorted LBP."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
from scipy import ndimage

from .codes import coded, differences, to_codes
from .regions import cell_of, histogram, pairs, prepare, shares


def rings(P, R):
    radii = np.atleast_1d(R)
    points = 8 * np.ceil(radii) if P is None else P
    return [(int(p), float(r)) for p, r in np.broadcast(points, radii)]


def possible_codes(P, method):
    if method in ("default", "ror"):
        bits = (np.arange(2**P) >> np.arange(P)[:, None] & 1).astype(bool)
        return np.unique(to_codes(bits[..., None], method))
    return np.arange(P + 2 if method == "uniform" else P * (P - 1) + 3)


def lbp_histogram(image, P=None, R=1, method="uniform", mask=None, cell=None):
    image, region = prepare(image, mask)
    blocks = []
    for p, r in rings(P, R):
        bins = possible_codes(p, method)
        codes = np.searchsorted(bins, to_codes(differences(image, p, r) >= 0, method))
        blocks.append(shares(histogram(codes, cell_of(coded(region, r), cell), len(bins))))
    return np.concatenate(blocks)


def smooth(level, region, sigma, kernel_size):
    def blur(array):
        return ndimage.gaussian_filter(array, sigma, mode="constant", radius=kernel_size // 2)

    return np.divide(blur(level * region), blur(1.0 * region), np.zeros_like(level), where=region)


def local_cooccurrence_lbp(
    image,
    P=None,
    R=(1, 2, 3),
    n_scales=4,
    sigma=2**0.25,
    kernel_size=9,
    pair_window=3,
    weight_exponent=0.5,
    pool="max",
    mask=None,
    cell=None,
):
    level, region = prepare(image, mask)
    window = range(-(pair_window // 2), pair_window // 2 + 1)
    rows, tie = [], 1e-9
    for scale in range(n_scales):
        if scale == 1:
            level = level - level[region].mean()
            level = level / (abs(level[region]).mean() or 1)
        if scale > 0:
            level = smooth(level, region, sigma, kernel_size)
            tie = 2**-20 * (1 + abs(level))
        blocks = []
        for p, r in rings(P, R):
            codes = to_codes(differences(level, p, r, tie) >= 0, "uniform")
            valid = cell_of(coded(region, r), cell)
            counts = sum(pairs(codes, valid, p + 2, dy, dx) for dy, dx in product(window, window))
            i, j = np.indices(counts.shape)
            blocks.append(shares(counts) * np.maximum(abs(i - j), 1).ravel() ** weight_exponent)
        rows.append(np.concatenate(blocks))
    return np.max(rows, axis=0) if pool else np.array(rows)


def sorted_block(code_images, valid, P, order, distance, sort):
    complement = np.append(np.arange(P, -1, -1), P + 1)
    if order == 1:
        G = np.array([sum(histogram(codes, valid, P + 2) for codes in code_images)])
    else:
        steps = [step for step in product((-distance, 0, distance), repeat=2) if step != (0, 0)]
        G = np.array(
            [sum(pairs(c, valid, P + 2, *step) for c in code_images).ravel() for step in steps]
        )
        complement = (complement[:, None] * (P + 2) + complement).ravel()
    totals = G.sum(1)
    if not totals.all():
        return np.full(G.shape[1], np.nan)
    features = (G / totals[:, None]).max(0)
    sums = [sum(map(Fraction, column.tolist(), totals.tolist())) for column in G.T] if sort else []
    for a, b in enumerate(complement):
        if sort and a < b and (sums[a], features[a]) < (sums[b], features[b]):
            features[[a, b]] = features[[b, a]]
    return features


def sorted_lbp(
    image,
    P=None,
    R=(1, 2, 3),
    order=2,
    sign=True,
    magnitude=True,
    ties="split",
    distance=1,
    mask=None,
    cell=None,
):
    image, region = prepare(image, mask)
    blocks = []
    for p, r in rings(P, R):
        d, valid = differences(image, p, r), coded(region, math.ceil(r))
        signs = [d >= 0, d > 0] if ties == "split" else [d >= 0]
        magnitudes = [abs(d) >= abs(d[:, valid]).mean() * (1 - 1e-5)]
        for wanted, bits, sort in ((sign, signs, True), (magnitude, magnitudes, False)):
            if wanted:
                codes = [to_codes(each, "uniform") for each in bits]
                blocks.append(sorted_block(codes, cell_of(valid, cell), p, order, distance, sort))
    return np.concatenate(blocks)


def chi2_distances(X, Y):
    a, b = np.asarray(X, float)[:, None], np.asarray(Y, float)[None]
    return ((a - b) * ((a - b) / np.where(a + b > 0, a + b, 1))).sum(-1)
