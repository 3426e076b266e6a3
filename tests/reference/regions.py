"""Counting by the rule for regions."""

import numpy as np

from .codes import shifted


def prepare(image, mask):
    """Return the image in float64 with zeros outside the region, and the region."""
    region = np.ones(np.shape(image), bool) if mask is None else mask
    return np.where(region, image, 0).astype(float), region


def cell_of(valid, cell):
    """Keep one cell, given as ((row, rows), (col, cols)), of the valid pixels' bounding box."""
    if cell is None:
        return valid
    box = []
    for (index, count), found in zip(cell, np.nonzero(valid), strict=True):
        start, length = found.min(), np.ptp(found) + 1
        box.append(slice(start + index * length // count, start + (index + 1) * length // count))
    kept = np.zeros_like(valid)
    kept[tuple(box)] = valid[tuple(box)]
    return kept


def on_grid(descriptor, image, grid, **params):
    rows, cols = grid
    return np.array(
        [
            [descriptor(image, cell=((i, rows), (j, cols)), **params) for j in range(cols)]
            for i in range(rows)
        ]
    )


def shares(counts):
    with np.errstate(invalid="ignore"):
        return np.ravel(counts) / np.sum(counts)


def histogram(codes, valid, levels):
    return np.bincount(codes[valid].astype(int), minlength=levels)


def pairs(codes, valid, levels, dy, dx):
    pad = max(abs(dy), abs(dx))
    codes, valid = np.pad(codes.astype(int), pad), np.pad(valid, pad)
    both = valid & shifted(valid, dy, dx)
    bins = codes * levels + shifted(codes, dy, dx)
    return histogram(bins, both, levels**2).reshape(levels, levels)
