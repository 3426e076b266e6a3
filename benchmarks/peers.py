"""What users would run without this library, written as well as each tool allows."""

import math
from functools import cache

import numba
import numpy as np
from scipy import ndimage
from skimage.color import rgb2gray
from skimage.feature import graycomatrix, local_binary_pattern
from skimage.filters.rank import windowed_histogram
from sklearn.metrics.pairwise import additive_chi2_kernel


def taps(P, R):
    """Return each sample's corners as (row, col, weight)."""
    result = []
    for angle in 2 * np.pi * np.arange(P) / P:
        y, x = round(-R * math.sin(angle), 9), round(R * math.cos(angle), 9)
        rows = (math.floor(y), 1 - y % 1), (math.floor(y) + 1, y % 1)
        cols = (math.floor(x), 1 - x % 1), (math.floor(x) + 1, x % 1)
        result.append([(dy, dx, a * b) for dy, a in rows for dx, b in cols if a * b])
    return result


def skimage_histogram(image, P, R, method="uniform"):
    return np.bincount(local_binary_pattern(image, P, R, method).astype(np.intp).ravel())


def skimage_rows(images):
    return [skimage_histogram(rgb2gray(each) if each.ndim == 3 else each, 8, 1) for each in images]


def sklearn_neighbors(X, Y, k):
    return np.argpartition(-additive_chi2_kernel(X, Y), k)[:, :k]


def skimage_windows(image, window):
    codes = local_binary_pattern(image, 8, 1, "uniform").astype(np.uint8)
    return windowed_histogram(codes, np.ones((window, window), bool), n_bins=10)


def skimage_cooccurrence_lbp(image):
    """Compose 2D-CoLBP from SciPy's Gaussian, `local_binary_pattern` and `graycomatrix`."""
    level, rows = image.astype(float), []
    for scale in range(4):
        level = ndimage.gaussian_filter(level, 2**0.25, radius=4) if scale else level
        blocks = []
        for R in 1, 2, 3:
            n = 8 * R + 2
            codes = local_binary_pattern(level, 8 * R, R, "uniform")[R:-R, R:-R].astype(np.uint8)
            counts = graycomatrix(codes, [1], np.arange(4) * np.pi / 4, n).sum((2, 3))
            counts = counts + counts.T + np.diag(np.bincount(codes.ravel(), minlength=n))
            i, j = np.indices((n, n))
            blocks.append((counts / counts.sum() * np.maximum(abs(i - j), 1) ** 0.5).ravel())
        rows.append(np.concatenate(blocks))
    return np.max(rows, axis=0)


@cache
def numba_codes(P, R):
    """Compile `uniform` codes: whole rows in float32, a sample at a time, with constant weights."""
    m = math.ceil(R)
    rows, cols, weights = (
        np.zeros((P, 4), np.intp),
        np.zeros((P, 4), np.intp),
        np.zeros((P, 4), "f4"),
    )
    for p, corners in enumerate(taps(P, R)):
        for k, corner in enumerate(corners):
            rows[p, k], cols[p, k], weights[p, k] = corner

    @numba.njit(fastmath=True)
    def codes(image):
        pixels = image.astype(np.float32)
        height, width = image.shape[0] - 2 * m, image.shape[1] - 2 * m
        out = np.empty((height, width), np.uint8)
        ones, changes, last = (
            np.empty(width, np.uint8),
            np.empty(width, np.uint8),
            np.empty(width, np.uint8),
        )
        for y in range(m, height + m):
            centre = pixels[y, m:]
            ones[:] = 0
            changes[:] = 0
            for p in range(P):
                a, b = (
                    pixels[y + rows[p, 0], m + cols[p, 0] :],
                    pixels[y + rows[p, 1], m + cols[p, 1] :],
                )
                c, d = (
                    pixels[y + rows[p, 2], m + cols[p, 2] :],
                    pixels[y + rows[p, 3], m + cols[p, 3] :],
                )
                wa, wb, wc, wd = weights[p, 0], weights[p, 1], weights[p, 2], weights[p, 3]
                later = np.uint8(p > 0)
                for x in range(width):
                    bit = np.uint8(wa * a[x] + wb * b[x] + wc * c[x] + wd * d[x] >= centre[x])
                    ones[x] += bit
                    changes[x] += (bit ^ last[x]) & later
                    last[x] = bit
            for x in range(width):
                out[y - m, x] = ones[x] if changes[x] <= 2 else P + 1
        return out

    return codes


def crop(image, margin, dy=0, dx=0):
    rows, cols = image.shape[-2:]
    return image[..., margin + dy : rows - margin + dy, margin + dx : cols - margin + dx]


def samples(image, P, R):
    """Return the (P, H, W) samples of a float32 image, inside its margin."""
    m = math.ceil(R)
    result = np.empty((P, *crop(image, m).shape), np.float32)
    for out, ((dy, dx, weight), *rest) in zip(result, taps(P, R), strict=True):
        np.multiply(crop(image, m, dy, dx), weight, out=out)
        for dy, dx, weight in rest:
            out += weight * crop(image, m, dy, dx)
    return result


def differences(image, P, R):
    d = samples(image, P, R)
    d -= crop(image, math.ceil(R))
    return d


def uniform(bits):
    changes = (bits[1:] != bits[:-1]).sum(0, dtype=np.uint8)
    return np.where(changes <= 2, bits.sum(0, dtype=np.uint8), np.uint8(len(bits) + 1))


def pair_counts(codes, n):
    scaled = codes.astype(np.intp) * n
    pairs = (
        scaled[:, :-1] + codes[:, 1:],
        scaled[:-1] + codes[1:],
        scaled[:-1, :-1] + codes[1:, 1:],
        scaled[:-1, 1:] + codes[1:, :-1],
    )
    counts = np.array([np.bincount(bins.ravel(), minlength=n * n).reshape(n, n) for bins in pairs])
    return np.concatenate([counts, counts.transpose(0, 2, 1)]).reshape(8, -1)


def numpy_sorted_lbp(image):
    image, blocks = image.astype(np.float32), []
    for R in 1, 2, 3:
        P, d = 8 * R, differences(image, 8 * R, R)
        G = pair_counts(uniform(d >= -1e-4), P + 2) + pair_counts(uniform(d > 1e-4), P + 2)
        G = G / G.sum(1, keepdims=True)
        other = np.append(np.arange(P, -1, -1), P + 1)
        other, own, sums = (
            (other[:, None] * (P + 2) + other).ravel(),
            np.arange(G.shape[1]),
            G.sum(0),
        )
        swap = np.where(own < other, sums < sums[other], sums > sums[other])
        blocks.append(G.max(0)[np.where(swap, other, own)])
        np.abs(d, out=d)
        G = pair_counts(uniform(d >= d.mean() * (1 - 1e-5)), P + 2)
        blocks.append((G / G.sum(1, keepdims=True)).max(0))
    return np.concatenate(blocks)
