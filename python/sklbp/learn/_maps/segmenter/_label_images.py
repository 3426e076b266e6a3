"""Label images: reading them, and finding the class of each cell."""

from typing import Any

import numpy as np
from PIL import Image

from ...._io import _items, formats
from ...._io._arrays import Array, ItemError
from .._tiles import Box, TiledImage


def as_sequence(y: Any, count: int) -> Any:
    """Return `y` as something that holds a label image, or its path, for each of `count` items."""
    expected = f"y must hold a label image, or its path, for each of the {count} items of X"
    if isinstance(y, (*_items.PATHS, Image.Image)) or getattr(y, "ndim", 0) == 2:
        raise TypeError(f"{expected}, got one label image; pass [labels]")
    if not np.iterable(y):
        raise TypeError(f"{expected}, got {type(y).__name__}")
    y = y if isinstance(y, np.ndarray) else list(y)
    if len(y) != count:
        raise ValueError(f"{expected}, got {len(y)}")
    return y


def read(source: Any, image: TiledImage, loader: _items.Loader) -> Array:
    """Return the labels of an image's box. Transparent or masked pixels are unlabelled."""
    try:
        labels = _items.opened(source, loader)
    except (ItemError, ValueError, TypeError) as error:
        kind = getattr(error, "kind", ValueError)
        raise ItemError(f"its labels are unusable: {error}", kind) from error
    if isinstance(labels, formats.Picture):
        if labels.lossy:
            raise ItemError("its labels were changed by lossy compression; save them as PNG")
        labels = labels.labels()
    labels = np.ma.filled(labels, 0)
    if labels.shape == (*image.full_shape, 3):
        if (labels != labels[..., :1]).any():
            raise ItemError(
                "its labels are colours; give each class a number from 1, or save them as a "
                "palette image with unlabelled pixels at index 0"
            )
        labels = labels[..., 0]
    if labels.shape != image.full_shape:
        raise ItemError(
            f"its labels must have the image's shape, {image.full_shape}, got shape {labels.shape}"
        )
    return labels[image.box]


def within(labels: Array, image: TiledImage, box: Box) -> Array:
    """Return a box of the labels, with 0 outside the image's region."""
    return labels[box] if image.inside is None else np.where(image.inside[box], labels[box], 0)


def counts_of(labels: Array, image: TiledImage) -> dict[int, int]:
    """Return the number of pixels of each class, and refuse values that are no labels."""
    counts: dict[int, int] = {}
    for tile in image.tiles(1):
        flat = within(labels, image, tile).ravel()
        # Sorting the runs of equal labels is far quicker than sorting the pixels.
        starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
        values, which = np.unique(flat[starts], return_inverse=True)
        sizes = np.bincount(which, np.diff(starts, append=len(flat)))
        for value, size in zip(values.tolist(), sizes, strict=True):
            if not 0 <= value < 2**63 or value % 1:
                raise ItemError(
                    f"its labels must be whole numbers from 1, and 0 for unlabelled, got {value}"
                )
            counts[int(value)] = counts.get(int(value), 0) + int(size)
    counts.pop(0, None)
    return counts


def of_cells(labels: Array, image: TiledImage, classes: Array, step: int) -> Array:
    """Return each cell's class, counted from 1, or 0 if it has none.

    That is the class of its own pixel. If that is unlabelled, it is the highest among the pixels
    around it, so that no thin stroke falls between the cells.
    """

    def of_tile(cells: Box) -> Array:
        own = [np.arange(part.start, part.stop) * step for part in cells]
        starts = [(each - step // 2).clip(0) for each in own]
        rows, cols = (
            slice(first[0], last[-1] + step - step // 2)
            for first, last in zip(starts, own, strict=True)
        )
        around = within(labels, image, (rows, cols))
        found = around[own[0][0] - rows.start :: step, own[1][0] - cols.start :: step]
        if not found.all():
            for axis, first in enumerate(starts):
                around = np.maximum.reduceat(around, first - first[0], axis)
            found = np.where(found, found, around)
        return np.searchsorted(classes, found, "right").astype(np.uint8)

    return image.map(step, of_tile) * image.cells_inside(step)
