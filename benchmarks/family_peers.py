"""The comparison descriptors in vectorised NumPy and SciPy: float32, with inexact ties."""

import math

import numpy as np
from scipy import ndimage

from peers import crop, differences, samples, uniform
from sklbp import feature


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


PEERS = {
    feature.local_ternary_pattern: ltp,
    feature.completed_lbp: clbp,
    feature.non_redundant_lbp: nrlbp,
    feature.local_gradient_pattern: lgp,
    feature.multiscale_cooccurrence_lbp: mclbp,
    feature.median_robust_lbp: mrelbp,
    feature.letrist: letrist,
    feature.adjacent_cooccurrence_lbp: coalbp,
}
