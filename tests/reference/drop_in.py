"""scikit-image's codes, rounded as on x86-64. NumPy never fuses a multiply with an add."""

import numpy as np

from .codes import to_codes


def _sample(image, dy, dx):
    """Interpolate at (dy, dx) from each pixel. The weights are rounded at the pixel's position."""
    margin = int(max(abs(dy), abs(dx))) + 1
    padded = np.pad(image, margin)
    y, x = np.arange(image.shape[0])[:, None] + dy, np.arange(image.shape[1]) + dx
    down, across = y - np.floor(y), x - np.floor(x)

    def along(row):
        left, right = (
            padded[row.astype(int) + margin, col.astype(int) + margin]
            for col in (np.floor(x), np.ceil(x))
        )
        return (1 - across) * left + across * right

    return (1 - down) * along(np.floor(y)) + down * along(np.ceil(y))


def local_binary_pattern(image, P, R, method):
    image, P, R, method = np.asarray(image, float), int(P), float(R), method.lower()
    angles = 2 * np.pi * np.arange(P) / P
    offsets = np.round([-R * np.sin(angles), R * np.cos(angles)], 5).T
    samples = [_sample(image, dy, dx) for dy, dx in offsets]
    if method != "var":
        return to_codes(np.array(samples) - image >= 0, method).astype(float)
    total, squares = sum(samples), sum(each * each for each in samples)
    variance = (squares - total * total / P) / P
    return np.where(variance != 0, variance, np.nan)
