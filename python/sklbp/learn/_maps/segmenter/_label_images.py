"""Label images: reading them in the forms in which they are drawn and saved, and checking them."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ...._io import _items, formats
from ...._io._arrays import Array, ItemError
from .._tiles import Box, TiledImage

_MOST_CLASSES = 64
#: A colour is read as this number less its 0xRRGGBB, which puts red before green and blue. A grey
#: is read as its value.
_COLOR = 1 << 62
#: Labels are taken to be smoothed if this many of their values lie mostly between two others.
#: One or two may be real classes, such as the membranes between cells and their background.
_FRINGES = 3
#: Strokes cover less than this share of an image, and a crop that is labelled in full at most that.
_STROKES, _CROP = 1 / 8, 1 / 4
_SMOOTHING = "draw them with a hard brush, and resize them by nearest neighbour"


class Census(NamedTuple):
    """What the labels of one image hold."""

    #: The number of pixels of the region that have each value, 0 included.
    counts: Counter[int]
    #: Whether so much is labelled that the rest is probably meant as a class.
    is_complete: bool


def as_sequence(y: Any, count: int) -> Any:
    """Return `y` as something that holds a label image, or its path, for each of `count` items."""
    expected = f"y must hold a label image, or its path, for each of the {count} items of X"
    if isinstance(y, _items.PATHS):
        raise TypeError(
            f"{expected}, got the path {y!r}; pass [path], or for the slices of a stack, "
            "list(tifffile.imread(path))"
        )
    if isinstance(y, Image.Image) or getattr(y, "ndim", 0) == 2:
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
        labels = labels.masked() if labels.indices is None else labels.labels()
    if labels.ndim == 3 and labels.shape[1:] == image.full_shape:
        labels = labels.transpose(1, 2, 0) if len(labels) in (1, 3, 4) else labels
    if labels.shape[:2] != image.full_shape or labels.shape[2:] not in [(), (1,), (3,), (4,)]:
        raise ItemError(
            f"its labels must have the image's shape, {image.full_shape}, got shape {labels.shape}"
        )
    labels = labels[image.box]
    if labels.shape[2:] in [(3,), (4,)]:
        return _of_colors(labels)
    return np.ma.filled(labels, 0).reshape(image.shape)


def _of_colors(layer: Array) -> Array:
    """Return the values of an RGB or RGBA layer.

    The unlabelled pixels are the transparent ones, or else the black or the white ones, whichever
    are more.
    """
    is_blank = np.ma.getmaskarray(layer)[..., 0] | (np.ma.getdata(layer)[..., 3:] == 0).any(axis=2)
    rgb = np.where(is_blank[..., None], 0, np.ma.getdata(layer)[..., :3])
    if (rgb == rgb[..., :1]).all():
        return rgb[..., 0]
    white = 1 if rgb.max() <= 1 else 255 if rgb.max() <= 255 else 65535
    if not rgb.min() >= 0 or rgb.max() > white:
        raise ItemError(f"its labels are colours with values from {rgb.min()} to {rgb.max()}")
    values = _values_of(np.rint(rgb * np.float32(255 / white)))
    if is_blank.any():
        # On a transparent layer, black is a colour like any other.
        return np.where(is_blank, 0, np.where(values, values, _COLOR))
    is_white = values == 255
    return np.where(is_white, 0, values) if is_white.sum() > (values == 0).sum() else values


def _values_of(colors: Array) -> Array:
    """Return what (..., 3) colours are read as."""
    red, green, blue = np.moveaxis(colors.astype(np.int64), -1, 0)
    return np.where((red == green) & (red == blue), red, _COLOR - (red << 16 | green << 8 | blue))


def is_color(value: int) -> bool:
    """Return whether a value that was read stands for a colour other than a grey."""
    return 0 <= _COLOR - value < 1 << 24


def within(labels: Array, image: TiledImage, box: Box) -> Array:
    """Return a box of the labels, with 0 outside the image's region."""
    return labels[box] if image.inside is None else np.where(image.inside[box], labels[box], 0)


def census_of(labels: Array, image: TiledImage) -> Census:
    """Count the labels, and refuse values that are no labels."""
    counts, fringes = Counter[int](), Counter[int]()
    rows, cols = (np.zeros(side, bool) for side in image.shape)
    for tile in image.tiles(1):
        part = within(labels, image, tile)
        counts += _counts(part.ravel())
        fringes += _counts(part[1:-1, 1:-1][_is_between(part) | _is_between(part.T).T])
        rows[tile[0]] |= part.any(axis=1)
        cols[tile[1]] |= part.any(axis=0)
    labelled = counts.total() - counts.pop(0, 0)
    smoothed = [value for value in counts if fringes[value] > counts[value] / 2]
    if len(smoothed) >= _FRINGES:
        raise ItemError(
            f"its labels are anti-aliased: {len(smoothed)} of their {len(counts)} values occur "
            f"mostly at the edges of others; {_SMOOTHING}"
        )
    counts[0] = image.size - labelled
    is_crop = rows.sum() * cols.sum() == labelled <= _CROP * image.size
    return Census(counts, bool(counts[0] and labelled > _STROKES * image.size and not is_crop))


def _counts(flat: Array) -> Counter[int]:
    # Sorting the runs of equal labels is far quicker than sorting the pixels.
    starts = np.flatnonzero(np.r_[len(flat) > 0, flat[1:] != flat[:-1]])
    values, which = np.unique(flat[starts], return_inverse=True)
    sizes = np.bincount(which, np.diff(starts, append=len(flat)))
    for value in values.tolist():
        if not 0 <= value < 2**63 or value % 1:
            raise ItemError(
                f"its labels must be whole numbers from 1, and 0 for unlabelled, got {value}"
                + f"; if they are anti-aliased, {_SMOOTHING}" * (0 < value < np.inf)
            )
    return Counter(dict(zip(map(int, values), map(int, sizes), strict=True)))


def _is_between(labels: Array) -> Array:
    """Return whether each inner pixel, the one above it and the one below all differ."""
    above, own, below = labels[:-2, 1:-1], labels[1:-1, 1:-1], labels[2:, 1:-1]
    return (above != own) & (own != below) & (above != below)


def classes_of(values: list[int]) -> tuple[Array, Array | None]:
    """Return the classes that ascending label values stand for, and their colours or None."""
    if len(values) < 2:
        raise ValueError(
            f"y must have at least 2 classes, got {'only 1' if values else 'none'}. "
            "0 means unlabelled, so the background needs a label too: for a binary mask, pass "
            "1 + (mask > 0)"
        )
    if len(values) > _MOST_CLASSES:
        raise ValueError(
            f"y must have at most {_MOST_CLASSES} classes, got {len(values)}; give all objects of "
            f"a kind one label, or if the labels are anti-aliased, {_SMOOTHING}"
        )
    if not is_color(values[-1]):
        return np.array(values, np.min_scalar_type(values[-1])), None
    if values[0] <= len(values) or not all(value < 256 or is_color(value) for value in values):
        raise ValueError("y has both numbers and colours; give all the labels in one form")
    colors = [[value] * 3 if value < 256 else [*(_COLOR - value).to_bytes(3)] for value in values]
    return np.arange(1, len(values) + 1, dtype=np.uint8), np.array(colors, np.uint8)


def in_classes(labels: Array, colors: Array | None) -> Array:
    """Return the labels with each of the classes' colours replaced by its class."""
    for label, color in enumerate([] if colors is None else colors, 1):
        labels = np.where(labels == (_values_of(color) or _COLOR), label, labels)
    return labels
