"""From the items of `X` to planes of pixels."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from .. import _checks
from .._files import mask_of, pixels_of, read_image
from ..feature import _arrays
from ..feature._arrays import Array
from ._color import split_color

Loader: TypeAlias = Callable[[Any], Any] | None
PATHS = (str, os.PathLike)

_EXPECTED = "X must be a sequence of images or paths, or an (N, H, W) or (N, H, W, C) array"


@dataclass(frozen=True)
class Planes:
    """An item as it was read, before any conversion of colour. It is an item itself."""

    #: (channels, H, W) pixels.
    pixels: Array
    #: The region, as booleans of shape (H, W) or (channels, H, W). None is the whole image.
    inside: Array | None = None


class Loaded(NamedTuple):
    """An item, ready to be described."""

    #: (planes, H, W) pixels.
    planes: Array
    inside: Array | None
    #: With ``color="hue"``, the hue codes of an image that has colour.
    hues: Array | None = None


def check_options(loader: Any, channel_axis: Any) -> None:
    """Refuse a `loader` or `channel_axis` that no item could be read with."""
    if not (loader is None or callable(loader)):
        raise TypeError(f"loader must be a function of a path, or None, got {loader!r}")
    if channel_axis is not None:
        _checks.whole("channel_axis", channel_axis, -3, 2)


def as_sequence(X: Any, channel_axis: int | None = -1) -> Any:
    """Return `X` as something whose items can be had by position."""
    if isinstance(X, PATHS):
        raise TypeError(f"{_EXPECTED}, got the path {X!r}; pass [path], or see load_folder")
    if isinstance(X, Image.Image):
        raise TypeError(f"{_EXPECTED}, got one image; pass [image]")
    kinds = [getattr(each, "dtype", None) for each in X] if type(X) is tuple and len(X) == 2 else []
    if [kind == np.dtype(bool) for kind in kinds] == [False, True]:
        raise TypeError(f"{_EXPECTED}, got one image and its mask; pass [(image, mask)]")
    if hasattr(X, "to_numpy"):
        X = X.to_numpy()
    if isinstance(X, np.ndarray) and X.dtype.kind in "OU" and X.ndim == 2 and X.shape[1] <= 2:
        X = [row[0] if len(row) == 1 else tuple(row) for row in X]
    shape = tuple(getattr(X, "shape", (0,)))
    if len(shape) not in (1, 3, 4) or (len(shape) == 3 and shape[2] in (1, 3, 4)):
        raise ValueError(
            f"{_EXPECTED}, got shape {shape}; pass [image] for one image, and reshape "
            "flattened images to (N, H, W)"
        )
    if isinstance(X, dict | set | frozenset) or not (np.iterable(X) or hasattr(X, "shape")):
        raise TypeError(f"{_EXPECTED}, got {type(X).__name__}")
    if not hasattr(X, "__getitem__"):
        X = list(X)
    if length(X) == 0:
        raise ValueError(f"{_EXPECTED}, got an empty one")
    return X


def length(X: Any) -> int:
    """Return the number of items. A Zarr array has a shape and no length."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def name_of(index: int, item: Any) -> str:
    """Return how a message refers to an item."""
    parts = item if isinstance(item, tuple) else (item,)
    paths = [f"'{os.fspath(part)}'" for part in parts if isinstance(part, PATHS)]
    return f"item {index}" + (f" ({', '.join(paths)})" if paths else "")


def read(item: Any, loader: Loader = None, channel_axis: int | None = -1) -> Planes:
    """Read and check one item."""
    if isinstance(item, Planes):
        return item
    image, mask = item if isinstance(item, tuple) and len(item) == 2 else (item, None)
    if isinstance(item, list) and len(item) == 2 and np.ndim(item[0]) != 1:
        raise TypeError("an image and its mask must be a tuple, (image, mask), not a list")
    if isinstance(image, Image.Image) or (isinstance(image, PATHS) and not loader):
        channel_axis = -1
    image = _pixels(image, loader, pixels_of)
    # A few columns are what a row of a colour image looks like.
    if image.ndim not in (2, 3) or image.shape[1:] in ((3,), (4,)):
        raise ValueError(
            f"{_EXPECTED}, but this item has shape {image.shape}; pass [image] for one image"
        )
    if mask is not None:
        mask = _pixels(mask, loader, mask_of)
    planes, inside = _arrays.as_stack(image, mask, channel_axis if image.ndim == 3 else None)
    return Planes(planes if planes.ndim == 3 else planes[None], inside)


#: What `read` raises for a bad item.
ITEM_ERRORS = (ValueError, TypeError, FileNotFoundError)


def _pixels(source: Any, loader: Loader, convert: Callable[[Image.Image], Array]) -> Array:
    if isinstance(source, PATHS):
        try:
            source = loader(source) if loader else read_image(source, convert)
        except (MemoryError, FileNotFoundError):
            raise
        except Exception as error:
            hint = "" if loader else "; to read it another way, pass a loader"
            raise ValueError(f"cannot read the file: {error}{hint}") from error
    if isinstance(source, Image.Image):
        return convert(source)
    source = _arrays.in_memory(source)
    return source if isinstance(source, np.ndarray) else _arrays.real_array("image", source)


def in_color(planes: Array, inside: Array | None, color: str) -> Loaded:
    """Turn planes of channels into what `color` asks for."""
    if color == "channels" or len(planes) == 1:
        return Loaded(planes, inside)
    if len(planes) != 3:
        raise ValueError(
            f"an image with {len(planes)} channels, on its last axis, has no grey version; drop an "
            "alpha channel with image[..., :3], or give the transformer color='channels'"
        )
    if inside is not None and inside.ndim == planes.ndim:
        inside = np.asarray(inside.all(axis=0))
    gray, hues = split_color(planes, inside, hues=color == "hue")
    return Loaded(gray[None], inside, hues)
