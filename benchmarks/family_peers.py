"""The comparison descriptors in vectorised NumPy and SciPy: float32, with inexact ties."""

import math
from functools import cache
from itertools import combinations, product

import numpy as np
from scipy import ndimage
from sklearn.metrics import pairwise_distances_argmin

from peers import crop, differences, samples, uniform
from sklbp import feature, learn


def shares(codes, bins):
    return np.bincount(codes.ravel(), minlength=bins) / codes.size


def standardised(image):
    image = image.astype(np.float32)
    return (image - image.mean()) / (image.std() or 1)


def each_ring(image):
    image = standardised(image)
    return ((8 * R + 2, differences(image, 8 * R, R), crop(image, R)) for R in (1, 2, 3))


def pack(bits):
    return sum(bit.view(np.uint8) << p for p, bit in enumerate(bits))


def ltp(image):
    return [
        shares(uniform(bits), n) for n, d, _ in each_ring(image) for bits in (d >= 0.25, d <= -0.25)
    ]


def clbp(image):
    blocks = []
    for n, d, centre in each_ring(image):
        signs = uniform(d >= -1e-6).astype(np.uint16)
        np.abs(d, out=d)
        blocks.append(shares((signs * n + uniform(d >= d.mean())) * 2 + (centre >= 0), 2 * n * n))
    return blocks


def nrlbp(image):
    blocks = [shares(uniform(d >= -1e-6), n) for n, d, _ in each_ring(image)]
    return [
        np.bincount(np.append(np.minimum(k := np.arange(len(h) - 1), k[::-1]), len(h) // 2), h)
        for h in blocks
    ]


def lgp(image):
    return [shares(uniform(np.abs(d, out=d) >= d.mean(0)), n) for n, d, _ in each_ring(image)]


def four_bits(image, s, sides):
    return pack(crop(image, s, *side) > crop(image, s) for side in sides)


def coalbp(image):
    blocks = []
    for s in 1, 2, 4:
        codes, D = four_bits(image, s, [(0, s), (-s, 0), (0, -s), (s, 0)]), 2 * s
        first = crop(codes, D) << 4
        blocks += [
            shares(first | crop(codes, D, *step), 256)
            for step in ((0, D), (-D, D), (-D, 0), (-D, -D))
        ]
    return blocks


HALF_TURN = np.array([code >> 2 | code << 2 & 15 for code in range(16)])
MERGED = np.minimum(np.arange(256).reshape(16, 16), 16 * HALF_TURN + HALF_TURN[:, None]).ravel()


def ric_lbp(image):
    blocks = []
    for s in 1, 2, 4:
        total = 0
        for y, x in (0, 1), (1, 1), (1, 0), (1, -1):
            t, D = (math.ceil(length / math.hypot(y, x)) for length in (s, 2 * s))
            codes = four_bits(image, s, t * np.array([(-y, -x), (x, -y), (y, x), (-x, y)]))
            total += shares(crop(codes, 2 * s) << 4 | crop(codes, 2 * s, D * y, D * x), 256)
        blocks.append(np.bincount(MERGED, total))
    return blocks


BITS = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)
U2 = np.unique(np.where(uniform(BITS) <= 8, np.arange(256), 256), return_inverse=True)[1].astype(
    np.uint16
)
NUM = np.where(uniform(BITS) <= 8, BITS.sum(0), 7 + BITS.sum(0)).astype(np.uint16)


def mclbp(image):
    """Leave out the last step, pooling 6962 bins, which does not grow with the image."""
    image = standardised(image)
    inner, outer = (U2[pack(differences(image, 8, R) >= -1e-6)] for R in (1, 3))
    return shares((crop(inner, 2) * 59 + outer) * 2 + (crop(image, 3) >= 0), 6962)


def mrelbp(image):
    image, blocks = standardised(image), []
    centre = ndimage.median_filter(image, 3)
    inner = crop(centre, 2)
    for r in 2, 4, 6, 8:
        v = samples(centre if r == 2 else ndimage.median_filter(image, r + 1), 8, r)
        middle = crop(centre, r)
        joint = NUM[pack(v >= v.mean(0))] * 14 + NUM[pack(v >= inner)]
        blocks.append(shares(joint * 2 + (middle >= middle.mean()), 392))
        inner = crop(v, 2)
    return blocks


def letrist(image):
    image, shapes, ratios = standardised(image), [], 0
    for sigma in 1, 2, 4:
        x = np.arange(-3 * sigma, 3 * sigma + 1) / sigma
        kernels = (
            np.exp(-(x**2) / 2) / (sigma * (2 * np.pi) ** 0.5) * np.array([x**0, -x, x**2 - 1])
        )
        down = [ndimage.correlate1d(image, kernel, 0) for kernel in kernels]
        Ix, Iy, Ixx, Ixy, Iyy = (
            ndimage.correlate1d(down[i], kernels[j], 1)
            for i, j in ((0, 1), (1, 0), (0, 2), (1, 1), (2, 0))
        )
        g, d = np.sqrt(Ix * Ix + Iy * Iy), np.sqrt((Ixx - Iyy) ** 2 + 4 * Ixy * Ixy)
        shape = (1.5 + 3 / np.pi * np.arctan2(Ixx + Iyy, d)).astype(np.uint8).clip(0, 2)
        shapes.append(4 * shape + pack([d > 2 * d.mean(), g > 2 * g.mean()]))
        ratios = 5 * ratios + (10 / np.pi * np.arctan2(d, g)).astype(np.uint8).clip(0, 4)
    return [shares(12 * shapes[k] + shapes[k + 1], 144) for k in (0, 1)], shares(ratios, 125)


def dominant_side(image):
    above = image > 0
    return above if 2 * np.count_nonzero(above) >= above.size else ~above


def cgri_lbp(image):
    image, blocks = standardised(image), []
    side = dominant_side(image)
    for R in 1, 2, 3:
        P, d = 8 * R, differences(image, 8 * R, R)
        signs = uniform(d >= -1e-6)
        signs = np.where(signs > P, P // 2 + 1, np.minimum(signs, P - signs)).astype(np.uint16)
        np.abs(d, out=d)
        codes = (signs * (P + 2) + uniform(d >= d.mean())) * 2 + crop(side, R)
        blocks.append(shares(codes, (P // 2 + 2) * (P + 2) * 2))
    return blocks


def slgp(image):
    image, blocks = standardised(image), []
    side = dominant_side(image)
    for R in 1, 2, 3:
        n, d = 8 * R + 2, differences(image, 8 * R, R)
        gradients = [d, d - crop(differences(image, 8 * R, R - 1), 1)] if R > 1 else [d]
        codes = [uniform(np.abs(g, out=g) >= g.mean()).astype(np.uint16) for g in gradients]
        blocks.append(shares((codes[0] * n + codes[-1]) * 2 + crop(side, R), 2 * n * n))
    return blocks


@cache
def least_rotations(P):
    least = codes = np.arange(2**P, dtype=np.uint32)
    for k in range(1, P):
        least = np.minimum(least, (codes >> k | codes << (P - k)) & (2**P - 1))
    return least


def glbp(image):
    d = differences(image.astype(np.float32), 8, 1)
    T = (abs(d[0] - d[4]) + abs(d[2] - d[6])) / 2
    return np.bincount(least_rotations(8), shares(pack(np.abs(d, out=d) <= T), 256))


def gradient_votes(image, codes, bins):
    x, y = crop(image, 1, 0, 1) - crop(image, 1, 0, -1), crop(image, 1, 1) - crop(image, 1, -1)
    return np.bincount(codes.ravel(), np.sqrt(x * x + y * y).ravel(), bins)


def drlbp(image):
    """Leave out the last step, pairing the bins, which does not grow with the image."""
    image = image.astype(np.float32)
    return gradient_votes(image, pack(differences(image, 8, 1) >= -1e-4), 256)


def drltp(image):
    """Leave out the same step."""
    image = standardised(image)
    d = differences(image, 8, 1)
    return gradient_votes(image, pack(d >= 0.25).astype(np.uint16) << 8 | pack(d <= -0.25), 2**16)


def lgonbp(image):
    """Number the orders by comparisons, which is many times quicker than sorting."""
    image, blocks = standardised(image), []
    for r, w in (3, 1), (5, 3), (7, 5):
        J = crop(ndimage.uniform_filter(image, w), w // 2)
        g, centre = samples(J, 24, r), crop(J, r)
        C = centre >= centre.mean()
        start = abs(g - g.mean(0)).argmax(0).astype(np.uint8)
        turns = (start + np.arange(24, dtype=np.uint8)[:, None, None]) % 24
        a, b, c, d = np.take_along_axis(g, turns, 0).reshape(4, 6, *C.shape)
        ab, ac, ad, bc, bd, cd = ((x < y).view(np.uint8) for x, y in combinations([a, b, c, d], 2))
        blocks += [shares(each, 48) for each in (6 * (ab + ac + ad) + 2 * (bc + bd) + cd) * 2 + C]
        for anchor in np.sort(centre, None)[: C.size // 3 * 3].reshape(3, -1).mean(1):
            bits = g >= anchor
            U = (bits != np.roll(bits, 1, 0)).sum(0, dtype=np.uint8)
            labels = np.where(U <= 2, bits.sum(0, dtype=np.uint8), np.minimum(23 + U // 2, 29))
            blocks.append(shares(2 * labels + C, 60))
    return blocks


def sslbp(model):
    """Return a fitted `SSLBP` as a function, with a table from every code to its bin."""
    tables = np.full((4, 2**24, 2), 600, np.uint16)
    for table, codes in zip(tables, model.patterns_, strict=True):
        table.ravel()[codes] = range(600)
        table[:] = table[least_rotations(24)]

    def describe(image):
        level, rows = standardised(image), []
        for scale in range(4):
            level = ndimage.gaussian_filter(level, 2**0.25, radius=4) if scale else level
            for R in 3, 9:
                d, centre = differences(level, 24, R), crop(level, R)
                for bits in d >= -1e-6, np.abs(d, out=d) >= d.mean():
                    codes = (centre >= centre.mean()).astype(np.uint32)
                    for k in 0, 8, 16:
                        codes |= pack(bits[k : k + 8]).astype(np.uint32) << (k + 1)
                    rows.append(shares(tables[len(rows) % 4].ravel()[codes], 601))
        return np.sqrt(np.reshape(rows, (4, 4, 601)).max(0)[:, :600])

    return describe


def binary_codes(model):
    """Return a fitted `CBFD` or `CALBFL` as a function, with a table of every code's word."""
    W, words = model.projections_.astype(np.float32), model.words_.astype(np.float32)
    every_code = (np.arange(2 ** len(W))[:, None] >> np.arange(len(W)) & 1).astype(np.float32)
    table = pairwise_distances_argmin(every_code, words).astype(np.uint16)
    offsets = [each for each in product(range(-3, 4), repeat=2) if any(each)]

    def describe(image):
        image = image.astype(np.float32)
        d = np.empty((48, *crop(image, 3).shape), np.float32)
        for out, offset in zip(d, offsets, strict=True):
            np.subtract(crop(image, 3, *offset), crop(image, 3), out=out)
        bits = W @ d.reshape(48, -1) > 0
        codes = sum(pack(bits[k : k + 8]).astype(np.uint32) << k for k in range(0, len(W), 8))
        return np.sqrt(shares(table[codes], len(words)))

    return describe


#: For each transformer, what makes the peer of a fitted one.
LEARNT = {learn.SSLBP: sslbp, learn.CBFD: binary_codes, learn.CALBFL: binary_codes}
PEERS = {
    feature.local_ternary_pattern: ltp,
    feature.completed_lbp: clbp,
    feature.non_redundant_lbp: nrlbp,
    feature.local_gradient_pattern: lgp,
    feature.multiscale_cooccurrence_lbp: mclbp,
    feature.median_robust_lbp: mrelbp,
    feature.letrist: letrist,
    feature.adjacent_cooccurrence_lbp: coalbp,
    feature.lgonbp: lgonbp,
    feature.cgri_lbp: cgri_lbp,
    feature.sorted_local_gradient_pattern: slgp,
    feature.gradient_lbp: glbp,
    feature.discriminative_robust_lbp: drlbp,
    feature.discriminative_robust_ltp: drltp,
}
