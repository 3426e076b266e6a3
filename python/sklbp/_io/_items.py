"""From the items of `X` to planes of pixels."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from . import _arrays, formats
from ._arrays import Array, ItemError, Planes
from ._axes import EXPECTED, ONE_SLICE, named_axis, unnamed_axis
from .formats import Picture

Loader: TypeAlias = Callable[[Any], Any] | None
PATHS = (str, os.PathLike)


def as_sequence(X: Any, channel_axis: int | None = -1, ndim: int = 2) -> Any:
    """Return `X` as something whose items can be had by position. Volumes have an `ndim` of 3."""
    expected = EXPECTED[ndim]
    if isinstance(X, PATHS):
        hint = "pass [path], or for the slices of a stack, list(tifffile.imread(path))"
        if os.path.isdir(X):
            hint = (
                "list its images with sorted(Path(folder).glob('*.png')), or with load_folder if "
                "it has a subfolder for each class"
            )
        raise TypeError(f"{expected}, got the path {X!r}; {hint}")
    if isinstance(X, Image.Image):
        raise TypeError(f"{expected}, got one image; pass [image]")
    if type(X) is tuple and len(X) == 2 and _is_image_and_mask(*X):
        raise TypeError(
            f"{expected}, got one image and its mask; pass [(image, mask)], or a list if they "
            "are two images"
        )
    if hasattr(X, "to_numpy"):
        # A DataArray may hold a Dask array, which is to stay lazy.
        X = X.data if hasattr(X, "dims") and _arrays.is_lazy(X.data) else X.to_numpy()
    if isinstance(X, np.ndarray) and X.dtype.kind in "OU" and X.ndim == 2 and X.shape[1] <= 2:
        X = [row[0] if len(row) == 1 else tuple(row) for row in X]
    if hasattr(X, "shape"):
        _check_batch_shape(tuple(X.shape), channel_axis, ndim)
    if isinstance(X, dict | set | frozenset) or not (np.iterable(X) or hasattr(X, "shape")):
        raise TypeError(f"{expected}, got {type(X).__name__}")
    if not hasattr(X, "__getitem__"):
        X = list(X)
    if length(X) == 0:
        raise ValueError(f"{expected}, got an empty one")
    return X


def _is_image_and_mask(first: Any, second: Any) -> bool:
    """Return whether the second is booleans, or 0 and one other value, and the first is not."""

    def likeness(value: Any) -> int:
        if isinstance(value, Image.Image):
            value = formats.pixels_of(value)
        if getattr(value, "ndim", 0) < 2 or (array := np.asarray(value)).dtype.kind not in "buif":
            return 0
        has_two_values = array.any() and ((array == 0) | (array == array.max())).all()
        return 2 if array.dtype == bool else int(has_two_values)

    return likeness(second) > likeness(first)


def _check_batch_shape(shape: tuple[Any, ...], channel_axis: Any, ndim: int) -> None:
    if np.isnan(shape).any():
        raise ValueError("X is a Dask array of unknown size; pass X.compute_chunk_sizes()")
    name = _arrays.NAMES[ndim]
    if len(shape) == ndim + 1 and channel_axis in range(-ndim - 1, ndim + 1):
        if shape[int(channel_axis)] in (1, 3, 4):
            raise ValueError(
                f"{EXPECTED[ndim]}, got shape {shape}; pass [{name}] for one {name} with channels"
                + ("" if channel_axis in (-1, ndim) else f", or list(X) for grey {name}s")
            )
    elif len(shape) not in (1, ndim + 1, ndim + 2):
        hint = f"pass [{name}] for one {name}"
        if ndim == 2:
            hint += ", and reshape flattened images to (N, H, W)"
            hint = f"each item is a volume, so {ONE_SLICE}" if len(shape) > ndim else hint
        raise ValueError(f"{EXPECTED[ndim]}, got shape {shape}; {hint}")


def length(X: Any) -> int:
    """Return the number of items. A Zarr array has a shape and no length."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def name_of(index: int, item: Any) -> str:
    """Return how a message refers to an item."""
    parts = item if isinstance(item, tuple) else (item,)
    paths = [f"'{os.fspath(part)}'" for part in parts if isinstance(part, PATHS)]
    return f"item {index}" + (f" ({', '.join(paths)})" if paths else "")


def read(item: Any, loader: Loader = None, channel_axis: int | None = -1, ndim: int = 2) -> Planes:
    """Read and check one item: an image, or an (image, mask) tuple. A volume has an `ndim` of 3."""
    try:
        return item if isinstance(item, Planes) else _read(item, loader, channel_axis, ndim)
    except (ValueError, TypeError) as error:
        raise ItemError(
            str(error), TypeError if isinstance(error, TypeError) else ValueError
        ) from error


def _read(item: Any, loader: Loader, channel_axis: int | None, ndim: int) -> Planes:
    image, mask = item if isinstance(item, tuple) and len(item) == 2 else (item, None)
    if isinstance(item, list) and len(item) == 2 and np.ndim(item[0]) != ndim - 1:
        raise TypeError("an image and its mask must be a tuple, (image, mask), not a list")
    image = opened(image, loader)
    pixels = image.masked() if isinstance(image, Picture) else image
    if isinstance(image, Picture) and image.axes is not None:
        axis = named_axis(pixels.shape, image.axes, ndim)
    else:
        axis = unnamed_axis(pixels.shape, channel_axis, ndim)
    if mask is not None:
        mask = opened(mask, loader)
        mask = formats.region_of(mask) if isinstance(mask, Picture) else mask
        # PyTorch gives a mask one channel.
        if axis is not None and mask.ndim == pixels.ndim and mask.shape[axis] == 1:
            mask = mask.squeeze(axis)
    planes, inside = _arrays.as_stack(pixels, mask, axis, ndim=ndim)
    return Planes(planes[None] if axis is None else planes, inside)


def opened(source: Any, loader: Loader) -> Picture | Array:
    """Return the picture in a file or a PIL image, or else an array."""
    if type(source) is np.ndarray:
        return source
    try:
        if isinstance(source, PATHS) and loader and (source := loader(source)) is None:
            raise ValueError("the loader returned None")
        if isinstance(source, (*PATHS, Image.Image)):
            return formats.read(source)
    except MemoryError:
        raise
    except FileNotFoundError as error:
        raise ItemError(str(error), FileNotFoundError) from error
    except Exception as error:
        is_for_a_loader = isinstance(error, formats.UnsupportedError) and not loader
        hint = "; pass a loader that returns its pixels" if is_for_a_loader else ""
        raise ItemError(f"cannot read the file: {error}{hint}") from error
    if source is None:
        raise TypeError("it is None, as cv2.imread returns for a file that it cannot read")
    source = _arrays.in_memory(source)
    return source if isinstance(source, np.ndarray) else _arrays.real_array("image", source)
