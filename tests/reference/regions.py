"""Counting by the rule for regions."""

from fractions import Fraction

import numpy as np

from .codes import shifted


def prepare(image, mask):
    """Return the image in float64 with zeros outside the region, and the region."""
    region = np.ones(np.shape(image), bool) if mask is None else mask
    return np.where(region, image, 0).astype(float), region


def without_wild_values(image, mask=None):
    """Return the image with its wild pixels clipped to the extremes of the rest."""
    values = sorted((image if mask is None else image[mask]).ravel().tolist())
    rank = (len(values) - 1) // 50
    low, high = values[rank], values[-1 - rank]
    if low == high:
        return image
    corners = np.s_[:-1, :-1], np.s_[:-1, 1:], np.s_[1:, :-1], np.s_[1:, 1:]
    squares = np.sort([image[corner] for corner in corners], axis=0)
    is_object = (squares[0] != squares[2]) & (squares[1] != squares[3])
    if mask is not None:
        is_object &= np.all([mask[corner] for corner in corners], axis=0)
    middle = Fraction(low) / 2 + Fraction(high) / 2
    darkest = min([low, *squares[3, is_object].tolist()])
    brightest = max([high, *squares[0, is_object].tolist()])
    least = min(low - 8 * (high - low), darkest - 8 * (middle - darkest))
    greatest = max(high + 8 * (high - low), brightest + 8 * (brightest - middle))
    tame = [value for value in values if least <= value <= greatest]
    return image.clip(*np.array([tame[0], tame[-1]], image.dtype))


class Window(np.ndarray):
    """The valid pixels of a window. A pair's second pixel need only be among `partners`."""


def window_cell(centre, size):
    """Return the cell that is a window around this pixel, moved into the valid pixels' box."""

    def cut(valid):
        box = []
        for at, found in zip(centre, np.nonzero(valid), strict=True):
            start = max(min(at - size // 2, found.max() + 1 - size), found.min())
            box.append(slice(start, start + size))
        kept = np.zeros_like(valid).view(Window)
        kept[tuple(box)], kept.partners = valid[tuple(box)], valid
        return kept

    return cut


def cell_of(valid, cell):
    """Keep one cell of the valid pixels.

    It is a function of them, or a part ((row, rows), (col, cols)) of their bounding box.
    """
    if cell is None or callable(cell):
        return cell(valid) if cell else valid
    box = []
    for (index, count), found in zip(cell, np.nonzero(valid), strict=True):
        start, length = found.min(), np.ptp(found) + 1
        box.append(slice(start + index * length // count, start + (index + 1) * length // count))
    kept = np.zeros_like(valid)
    kept[tuple(box)] = valid[tuple(box)]
    return kept


def on_grid(descriptor, image, grid, **params):
    cells = [tuple(zip(index, grid, strict=True)) for index in np.ndindex(grid)]
    features = np.array([descriptor(image, cell=cell, **params) for cell in cells])
    return features.reshape(*grid, *features.shape[1:])


def shares(counts):
    with np.errstate(invalid="ignore"):
        return np.ravel(counts) / np.sum(counts)


def histogram(codes, valid, levels):
    return np.bincount(codes[valid].astype(int), minlength=levels)


def pairs(codes, valid, levels, dy, dx):
    pad = max(abs(dy), abs(dx))
    # Of the two pixels, the first in the order of reading must be in the cell.
    members = [valid, getattr(valid, "partners", valid)][:: 1 if (dy, dx) >= (0, 0) else -1]
    codes, here, there = (np.pad(each, pad) for each in (codes.astype(int), *members))
    both = here & shifted(there, dy, dx)
    bins = codes * levels + shifted(codes, dy, dx)
    return histogram(bins, both, levels**2).reshape(levels, levels)
