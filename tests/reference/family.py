"""The descriptors that the papers compare with."""

import math

import numpy as np
from scipy import ndimage

from .codes import coded, differences, samples, shifted, to_codes
from .descriptors import rings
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
