"""Sampling and the mappings from bits to codes."""

import math

import numpy as np
from scipy import ndimage


def circle(P, R):
    angles = 2 * np.pi * np.arange(P) / P
    offsets = R * np.column_stack([-np.sin(angles), np.cos(angles)])
    return np.where(abs(offsets - offsets.round()) < 1e-10, offsets.round(), offsets)


def shifted(image, dy, dx):
    """Return the pixels at (dy, dx) from each. They wrap round, where no pixel has a code."""
    return np.roll(image, (-int(dy), -int(dx)), axis=(0, 1))


def samples(image, P, R, origin=0):
    """Return the (P, H, W) samples, less `origin`."""
    result = np.zeros((P, *image.shape))
    for p, (y, x) in enumerate(circle(P, R)):
        for row, row_weight in ((math.floor(y), 1 - y % 1), (math.floor(y) + 1, y % 1)):
            for col, col_weight in ((math.floor(x), 1 - x % 1), (math.floor(x) + 1, x % 1)):
                if row_weight * col_weight:
                    result[p] += row_weight * col_weight * (shifted(image, row, col) - origin)
    return result


def differences(image, P, R, tie=1e-9):
    """Return each sample less its centre, with ties made exactly zero."""
    image = np.asarray(image, float)
    d = samples(image, P, R, origin=image)
    return np.where(abs(d) <= tie, 0, d)


def to_codes(bits, method):
    P = len(bits)
    if method in ("default", "ror"):
        weights = (np.uint64(1) << np.arange(P, dtype=np.uint64)).reshape(P, 1, 1)
        turns = range(P if method == "ror" else 1)
        return np.min([(np.roll(bits, k, 0) * weights).sum(0) for k in turns], axis=0)
    ones, starts = bits.sum(0), bits & ~np.roll(bits, 1, 0)
    uniform = starts.sum(0) <= 1
    if method == "uniform":
        return np.where(uniform, ones, P + 1)
    run = 1 + (ones - 1) * P + (P - starts.argmax(0)) % P
    return np.select([~uniform, ones == 0, ones == P], [P * (P - 1) + 2, 0, P * (P - 1) + 1], run)


def coded(region, R):
    """Return where the square of half-width ceil(R) lies in the region."""
    return ndimage.minimum_filter(region, 2 * math.ceil(R) + 1, mode="constant", cval=False)


def lbp_codes(image, P, R, method, mode="edge", **pad):
    m = math.ceil(R)
    padded = image if mode == "valid" else np.pad(image, m, mode, **pad)
    return to_codes(differences(padded, P, R) >= 0, method)[m:-m, m:-m]


def window_histograms(image, P, R, method, bins, inside, window, step, min_valid=0.25):
    codes, valid, m = lbp_codes(image, P, R, method), coded(inside, R), math.ceil(R)
    result = np.full((*codes[::step, ::step].shape, len(bins)), np.nan)
    frame = [(found.min(), found.max() + 1) for found in np.nonzero(valid) if found.size]
    for index in np.ndindex(result.shape[:2] if frame else (0, 0)):
        centre = np.multiply(index, step)
        starts = [
            max(min(at - window // 2, b - window), a)
            for at, (a, b) in zip(centre, frame, strict=True)
        ]
        box = tuple(
            slice(at, min(at + window, b)) for at, (_, b) in zip(starts, frame, strict=True)
        )
        is_near = all(a - m <= at < b + m for at, (a, b) in zip(centre, frame, strict=True))
        if is_near and inside[*centre] and valid[box].any() and valid[box].mean() >= min_valid:
            result[index] = (codes[box][valid[box]][:, None] == bins).mean(0)
    return result
