"""The descriptors that the papers compare with."""

import math
from itertools import permutations, product

import numpy as np
from scipy import ndimage
from scipy.spatial import distance

from .codes import coded, differences, samples, shifted, to_codes
from .descriptors import possible_codes, rings, smooth
from .regions import cell_of, histogram, prepare, shares

SLACK = 1 - 1e-5


def standardised(image, mask):
    image, region = prepare(image, mask)
    return (image - image[region].mean()) / (image[region].std(ddof=1) or 1), region


def at_least(value, reference):
    return value >= reference - 2**-20 * (1 + abs(reference))


def joint(codes, shape, valid, cell):
    bins = np.ravel_multi_index([np.asarray(each, int) for each in codes], shape)
    return shares(histogram(bins, cell_of(valid, cell), math.prod(shape)))


def local_ternary_pattern(image, P=None, R=(1, 2, 3), threshold=0.25, mask=None, cell=None):
    image, region = standardised(image, mask)
    t, blocks = threshold * SLACK * image.any(), []
    for p, r in rings(P, R):
        d = differences(image, p, r)
        blocks += [
            joint([to_codes(b, "uniform")], [p + 2], coded(region, r), cell)
            for b in (d >= t, d <= -t)
        ]
    return np.concatenate(blocks)


def completed_lbp(image, P=None, R=(1, 2, 3), scheme="S/M/C", mask=None, cell=None):
    image, region = standardised(image, mask)
    blocks = []
    for p, r in rings(P, R):
        d, valid = differences(image, p, r), coded(region, r)
        parts = {
            "S": (to_codes(d >= 0, "uniform"), p + 2),
            "M": (to_codes(abs(d) >= abs(d[:, valid]).mean() * SLACK, "uniform"), p + 2),
            "C": (at_least(image, 0), 2),
        }
        for names in scheme.split("_"):
            blocks.append(joint(*zip(*map(parts.get, names.split("/")), strict=True), valid, cell))
    return np.concatenate(blocks)


def non_redundant_lbp(image, P=None, R=(1, 2, 3), mask=None, cell=None):
    image, region = prepare(image, mask)
    blocks = []
    for p, r in rings(P, R):
        codes = to_codes(differences(image, p, r) >= 0, "uniform")
        codes = np.where(codes <= p, np.minimum(codes, p - codes), p // 2 + 1)
        blocks.append(joint([codes], [p // 2 + 2], coded(region, r), cell))
    return np.concatenate(blocks)


def local_gradient_pattern(image, P=None, R=(1, 2, 3), mask=None, cell=None):
    image, region = prepare(image, mask)
    blocks = []
    for p, r in rings(P, R):
        d = abs(differences(image, p, r))
        blocks.append(
            joint([to_codes(d >= d.mean(0) * SLACK, "uniform")], [p + 2], coded(region, r), cell)
        )
    return np.concatenate(blocks)


def adjacent_cooccurrence_lbp(
    image,
    R=(1, 2, 4),
    distance=None,
    neighborhood="plus",
    rotation_invariant=False,
    mask=None,
    cell=None,
):
    image, region = prepare(image, mask)

    def code(weighted_offsets):
        return sum(
            weight * (shifted(image, *offset) > image) for weight, offset in weighted_offsets
        )

    def step(direction, length):
        return np.multiply(direction, math.ceil(length / np.hypot(*direction)))

    half_turn = [code >> 2 | code << 2 & 15 for code in range(16)]
    merged = [min(16 * a + b, 16 * half_turn[b] + half_turn[a]) for a, b in np.ndindex(16, 16)]
    blocks = []
    for s, D in np.broadcast(R, np.multiply(R, 2) if distance is None else distance):
        valid = coded(region, s + D)
        if rotation_invariant:
            total = 0
            for y, x in (0, 1), (1, 1), (1, 0), (1, -1):
                frame = {4: (y, x), 2: (x, -y), 1: (-y, -x), 8: (-x, y)}
                codes = code((weight, step(side, s)) for weight, side in frame.items())
                total += joint([codes, shifted(codes, *step((y, x), D))], [16, 16], valid, cell)
            blocks.append(np.bincount(np.unique(merged, return_inverse=True)[1], total / 4))
        else:
            sides = {
                "plus": [(0, s), (-s, 0), (0, -s), (s, 0)],
                "cross": [(-s, s), (-s, -s), (s, -s), (s, s)],
            }
            codes = code(zip([1, 2, 4, 8], sides[neighborhood], strict=True))
            for offset in (0, D), (-D, D), (-D, 0), (-D, -D):
                blocks.append(joint([codes, shifted(codes, *offset)], [16, 16], valid, cell))
    return np.concatenate(blocks)


def multiscale_cooccurrence_lbp(image, P=8, R=(1, 3), center=True, mask=None, cell=None):
    image, region = standardised(image, mask)
    n = P * (P - 1) + 3
    patterns = (np.arange(2**P) >> np.arange(P)[:, None] & 1).astype(bool)[..., None]
    turned = np.tile(np.arange(n), (P, 1))
    for k in range(P):
        turned[k, to_codes(patterns, "nri_uniform")] = to_codes(
            np.roll(patterns, k, 0), "nri_uniform"
        )
    firsts, groups = np.unique(
        (turned[:, :, None] * n + turned[:, None]).min(0), return_inverse=True
    )
    inner, outer = (to_codes(differences(image, P, r) >= 0, "nri_uniform") for r in R)
    codes = [groups[inner, outer], at_least(image, 0) & center]
    return joint(codes, [len(firsts), 1 + center], coded(region, max(R)), cell)


def median_robust_lbp(image, P=8, R=(2, 4, 6, 8), method="num", mask=None, cell=None):
    image, region = standardised(image, mask)

    def labels(bits):
        codes = to_codes(bits, "uniform")
        return np.where(codes <= P, codes, P + bits.sum(0) - 1) if method == "num" else codes

    levels = 2 * (P - 1) if method == "num" else P + 2
    inner = centre = ndimage.median_filter(image, 3)
    blocks = []
    for r in R:
        v, valid = samples(ndimage.median_filter(image, r + 1), P, r), coded(region, r + r // 2)
        codes = (
            labels(at_least(v, v.mean(0))),
            labels(at_least(v, inner)),
            at_least(centre, centre[valid].mean()),
        )
        blocks.append(joint(codes, [levels, levels, 2], valid, cell))
        inner = v
    return np.concatenate(blocks)


def letrist(image, sigma=(1, 2, 4), ratio=1, threshold=2, mask=None, cell=None):
    image, region = standardised(image, mask)
    shapes, ratios, valid = [], [], []
    for s in sigma:
        y, x = np.mgrid[-int(3 * s) : int(3 * s) + 1, -int(3 * s) : int(3 * s) + 1] / s
        gaussian = np.exp(-(x**2 + y**2) / 2) / (2 * np.pi * s**2)
        Ix, Iy, Ixx, Iyy, Ixy = (
            ndimage.correlate(image, factor * gaussian)
            for factor in (-x, -y, x**2 - 1, y**2 - 1, x * y)
        )
        responses = np.array([np.hypot(Ix, Iy), np.hypot(Ixx - Iyy, 2 * Ixy), Ixx + Iyy])
        g, d, total = np.where(abs(responses) > 2**-20 * (1 + abs(image)), responses, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            shape = np.nan_to_num(0.5 - np.arctan(-total / d) / np.pi)
            mixed = np.nan_to_num(2 / np.pi * np.arctan(ratio * d / g))
        valid.append(coded(region, int(3 * s)))
        bits = [each > threshold * each[valid[-1]].mean() for each in (g, d)]
        shapes.append([np.minimum(3 * shape // 1, 2), *bits])
        ratios.append(np.minimum(5 * mixed // 1, 4))
    blocks = [
        joint(shapes[k - 1] + shapes[k], [3, 2, 2] * 2, valid[k], cell)
        for k in range(1, len(sigma))
    ]
    return np.concatenate([*blocks, joint(ratios, [5] * len(sigma), valid[-1], cell)])


def dominant_side(image, region):
    """Return the larger side of a standardised image's mean, or else the one closer to it."""
    above, below = (region & (side > 2**-20) for side in (image, -image))
    if above.sum() == below.sum():
        return below if (image * abs(image))[region].mean() > 2**-20 else above
    return max(above, below, key=np.sum)


def cgri_lbp(image, P=None, R=(1, 2, 3), mask=None, cell=None):
    image, region = standardised(image, mask)
    blocks = []
    for p, r in rings(P, R):
        d, valid = differences(image, p, r), coded(region, r)
        signs = to_codes(d >= 0, "uniform")
        codes = (
            np.where(signs <= p, np.minimum(signs, p - signs), p // 2 + 1),
            to_codes(abs(d) >= abs(d[:, valid]).mean() * SLACK, "uniform"),
            dominant_side(image, region),
        )
        blocks.append(joint(codes, [p // 2 + 2, p + 2, 2], valid, cell))
    return np.concatenate(blocks)


def sorted_local_gradient_pattern(image, P=None, R=(1, 2, 3), mask=None, cell=None):
    image, region = standardised(image, mask)
    blocks, tie = [], 2**-20 * (1 + abs(image))
    for p, r in rings(P, R):
        d, valid = differences(image, p, r), coded(region, r)
        codes = [
            to_codes(g >= g[:, valid].mean() * SLACK - tie, "uniform")
            for g in (abs(d), abs(d - differences(image, p, max(r - 1, 0))))
        ]
        blocks.append(joint([*codes, dominant_side(image, region)], [p + 2, p + 2, 2], valid, cell))
    return np.concatenate(blocks)


def gradient_lbp(image, P=None, R=1, method="ror", mask=None, cell=None):
    image, region = standardised(image, mask)
    blocks, tie = [], 2**-20 * (1 + abs(image))
    for p, r in rings(P, R):
        d, bins = differences(image, p, r), possible_codes(p, method)
        T = (abs(d[0] - d[p // 2]) + abs(d[p // 4] - d[3 * p // 4])) / 2
        codes = np.searchsorted(bins, to_codes(abs(d) <= T / SLACK + tie, method))
        blocks.append(joint([codes], [len(bins)], coded(region, r), cell))
    return np.concatenate(blocks)


def gradient_votes(image, codes, levels, valid):
    """Return the histogram in which each pixel votes its gradient, but at least 2^-18."""
    weights = np.maximum(np.hypot(*np.gradient(image)), 2**-18)
    return np.bincount(codes[valid].astype(int), weights[valid], levels)


def uniform_bins(patterns):
    """Map each of these 8-bit patterns to a bin: the uniform ones in order, then all others."""
    kept = [each for each in patterns if f"{each:08b}{each >> 7}".count("01") <= 1]
    return {each: kept.index(each) if each in kept else len(kept) for each in patterns}


def discriminative_robust_lbp(image, mask=None, cell=None):
    image, region = standardised(image, mask)
    codes = to_codes(differences(image, 8, 1) >= 0, "default")
    h, result = (
        gradient_votes(image, codes, 256, cell_of(coded(region, 1), cell)),
        np.zeros((2, 30)),
    )
    for i, place in uniform_bins(range(128)).items():
        result[:, place] += h[i] + h[255 - i], abs(h[i] - h[255 - i])
    return shares(result)


def discriminative_robust_ltp(image, threshold=0.25, mask=None, cell=None):
    image, region = standardised(image, mask)
    d = differences(image, 8, 1)
    digits = np.where(abs(d) > threshold * SLACK, np.sign(d), 0)
    codes = np.tensordot(3 ** np.arange(8), digits + 1, 1)
    h = gradient_votes(image, codes, 3**8, cell_of(coded(region, 1), cell))
    uppers, lowers, result = (
        uniform_bins(range(1, 256)),
        uniform_bins(range(128)),
        np.zeros((2, 88)),
    )
    # In this order the middle code is all zeros, and those after it have +1 as their leading digit.
    middle = 3**8 // 2
    result[0, 58] = h[middle]
    for code, t in list(enumerate(product((-1, 0, 1), repeat=8)))[middle + 1 :]:
        upper, lower = (sum(128 >> k for k in range(8) if t[k] == sign) for sign in (1, -1))
        for place in uppers[upper], 58 + lowers[lower]:
            result[:, place] += h[code] + h[-1 - code], abs(h[code] - h[-1 - code])
    return shares(result)


def lgonbp(image, R=(3, 5, 7), kernel_size=(1, 3, 5), mask=None, cell=None):
    image, region = standardised(image, mask)
    labels = np.zeros((4, 4, 4, 4), int)
    labels[*np.transpose(list(permutations(range(4))))] = range(24)
    blocks = []
    for r, w in np.broadcast(R, kernel_size):
        J, valid = ndimage.uniform_filter(image, int(w)), coded(region, math.ceil(r) + w // 2)
        g, C = samples(J, 24, r), at_least(J, J[valid].mean())
        distances = abs(g - g.mean(0))
        start = (distances >= distances.max(0) - 2**-20 * (1 + abs(J))).argmax(0)
        turned = np.take_along_axis(g, (start + np.arange(24)[:, None, None]) % 24, 0)
        for k in range(6):
            order = np.argsort(-turned[k::6].round(8), axis=0, kind="stable")
            blocks.append(joint([labels[*order], C], [24, 2], valid, cell))
        values = np.sort(J[valid])
        for anchor in values[: len(values) // 3 * 3].reshape(3, -1).mean(1):
            bits = at_least(g, anchor)
            U = (bits != np.roll(bits, 1, 0)).sum(0)
            label = np.where(U <= 2, bits.sum(0), np.minimum(23 + U // 2, 29))
            blocks.append(joint([label, C], [30, 2], valid, cell))
    return np.concatenate(blocks)


def scale_selective_shares(
    image, P=24, R=(3, 9), n_scales=4, sigma=2**0.25, kernel_size=9, mask=None, cell=None
):
    """Return, for each channel of SSLBP, a dict of each code's greatest share over the levels."""
    level, region = standardised(image, mask)
    channels, tie = [{} for _ in 2 * rings(P, R)], 1e-9
    for _ in range(n_scales):
        for k, (p, r) in enumerate(rings(P, R)):
            d, valid = differences(level, p, r, tie), coded(region, r)
            patterns = d >= 0, abs(d) >= abs(d[:, valid]).mean() * SLACK
            for best, bits in zip(channels[2 * k :], patterns, strict=False):
                codes = 2 * to_codes(bits, "ror").astype(int) + at_least(level, level[valid].mean())
                found, counts = np.unique(codes[cell_of(valid, cell)], return_counts=True)
                for code, share in zip(found.tolist(), shares(counts), strict=True):
                    best[code] = max(best.get(code, 0), share)
        level = smooth(level, region, sigma, kernel_size)
        tie = 2**-20 * (1 + abs(level))
    return channels


def scale_selective_lbp(image, patterns, **params):
    channels = zip(scale_selective_shares(image, **params), patterns.tolist(), strict=True)
    return np.sqrt([best.get(code, 0) for best, codes in channels for code in codes])


def window_differences(image, R):
    """Return the (H, W, pixels) differences of each pixel's window, less the centre's own."""
    offsets = [each for each in product(range(-R, R + 1), repeat=2) if any(each)]
    return np.dstack([shifted(image, *offset) - image for offset in offsets])


def binary_code_words(image, projections, words, R=3, mask=None, cell=None):
    image, region = prepare(image, mask)
    bits = window_differences(image, R)[cell_of(coded(region, R), cell)] @ projections.T > 0
    nearest = distance.cdist(bits, words, "sqeuclidean").round(7).argmin(1)
    return np.sqrt(shares(np.bincount(nearest, minlength=len(words))))
