"""From the items of `X` to planes of pixels."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from .. import _checks
from . import _arrays, formats
from ._arrays import Array
from .formats import Picture

Loader: TypeAlias = Callable[[Any], Any] | None
PATHS = (str, os.PathLike)
#: What `read` raises for a bad item.
ITEM_ERRORS = (ValueError, TypeError, FileNotFoundError)
#: How a message says to describe each channel, whichever estimator it comes from.
EACH_CHANNEL = "color='channels' (for TextureClassifier, features=SurfaceLBP(color='channels'))"
_ONE_SLICE = (
    "pass its slices as separate items; for features of the whole volume, use "
    "DescriptorTransformer(lbp_top)"
)
IF_A_VOLUME = f"if it is a volume, {_ONE_SLICE}"

#: What `X` should be, for items with this many dimensions of space.
_EXPECTED = {
    2: "X must be a sequence of images or paths, or an (N, H, W) or (N, H, W, C) array",
    3: "X must be a sequence of volumes or paths, or an (N, Z, H, W) or (N, Z, H, W, C) array",
}


@dataclass(frozen=True)
class Planes:
    """An item as it was read, before any conversion of colour. It is an item itself."""

    #: (channels, H, W) pixels. A volume has a further axis before the rows, as does its region.
    pixels: Array
    #: The region, as booleans of shape (H, W) or (channels, H, W). None is the whole image.
    inside: Array | None = None

    @property
    def inside_all(self) -> Array | None:
        """The pixels that are inside the region in every channel, without an axis of channels."""
        if self.inside is None or self.inside.ndim < self.pixels.ndim:
            return self.inside
        return np.asarray(self.inside.all(axis=0))


def check_options(loader: Any, channel_axis: Any, ndim: int = 2) -> None:
    """Refuse a `loader` or `channel_axis` that no item could be read with."""
    if not (loader is None or callable(loader)):
        raise TypeError(f"loader must be a function of a path, or None, got {loader!r}")
    if channel_axis is not None:
        _checks.whole("channel_axis", channel_axis, -ndim - 1, ndim)


def as_sequence(X: Any, channel_axis: int | None = -1, ndim: int = 2) -> Any:
    """Return `X` as something whose items can be had by position. Volumes have an `ndim` of 3."""
    expected = _EXPECTED[ndim]
    if isinstance(X, PATHS):
        hint = "list its images with load_folder" if os.path.isdir(X) else "pass [path]"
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
                f"{_EXPECTED[ndim]}, got shape {shape}; pass [{name}] for one {name} with channels"
                + ("" if channel_axis in (-1, ndim) else f", or list(X) for grey {name}s")
            )
    elif len(shape) not in (1, ndim + 1, ndim + 2):
        hint = f"pass [{name}] for one {name}"
        if ndim == 2:
            hint += ", and reshape flattened images to (N, H, W)"
            hint = f"each item is a volume, so {_ONE_SLICE}" if len(shape) > ndim else hint
        raise ValueError(f"{_EXPECTED[ndim]}, got shape {shape}; {hint}")


def length(X: Any) -> int:
    """Return the number of items. A Zarr array has a shape and no length."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def name_of(index: int, item: Any) -> str:
    """Return how a message refers to an item."""
    parts = item if isinstance(item, tuple) else (item,)
    paths = [f"'{os.fspath(part)}'" for part in parts if isinstance(part, PATHS)]
    return f"item {index}" + (f" ({', '.join(paths)})" if paths else "")


def paths_of(X: Any) -> list[Any] | None:
    """Return the path of each item's image, or None unless all have one."""
    if not isinstance(X, list | tuple | np.ndarray):
        return None
    images = [item[0] if isinstance(item, tuple) else item for item in X]
    return images if all(isinstance(image, PATHS) for image in images) else None


def read(item: Any, loader: Loader = None, channel_axis: int | None = -1, ndim: int = 2) -> Planes:
    """Read and check one item: an image, or an (image, mask) tuple. A volume has an `ndim` of 3."""
    if isinstance(item, Planes):
        return item
    image, mask = item if isinstance(item, tuple) and len(item) == 2 else (item, None)
    if isinstance(item, list) and len(item) == 2 and np.ndim(item[0]) != ndim - 1:
        raise TypeError("an image and its mask must be a tuple, (image, mask), not a list")
    image = opened(image, loader)
    pixels = image.masked() if isinstance(image, Picture) else image
    if ndim == 3:
        axis = _axis_in_volume(
            pixels.shape, image.axes if isinstance(image, Picture) else None, channel_axis
        )
    elif isinstance(image, Picture):
        axis = _axis_in_file(image, channel_axis)
    else:
        axis = _axis_in_array(image.shape, channel_axis)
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
    try:
        if isinstance(source, PATHS) and loader and (source := loader(source)) is None:
            raise ValueError("the loader returned None")
        if isinstance(source, (*PATHS, Image.Image)):
            return formats.read(source)
    except (MemoryError, FileNotFoundError):
        raise
    except Exception as error:
        is_for_a_loader = isinstance(error, formats.UnsupportedError) and not loader
        hint = "; pass a loader that returns its pixels" if is_for_a_loader else ""
        raise ValueError(f"cannot read the file: {error}{hint}") from error
    if source is None:
        raise TypeError("it is None, as cv2.imread returns for a file that it cannot read")
    source = _arrays.in_memory(source)
    return source if isinstance(source, np.ndarray) else _arrays.real_array("image", source)


def _axis_in_file(picture: Picture, channel_axis: int | None) -> int | None:
    """Return the axis of channels, and refuse a picture that has other dimensions than an item."""
    shape = picture.pixels.shape
    if picture.axes is None:
        # Bands are saved last, and are far fewer than rows. Anything else may well be slices.
        is_plain = len(shape) != 3 or shape[-1] <= max(4, min(shape[:-1]) / 2)
        if channel_axis == -1 and not is_plain:
            raise _not_channels_last(shape)
        return _axis_in_array(shape, channel_axis)
    if len(picture.axes.removesuffix("C")) != 2:
        raise ValueError(f"it is a volume of shape {shape}, not an image; {_ONE_SLICE}")
    return -1 if picture.axes.endswith("C") else None


def _axis_in_array(shape: tuple[int, ...], channel_axis: int | None) -> int | None:
    """Return the axis of channels in an array, which does not name its axes."""
    # A few columns are what a row of a colour image looks like.
    if len(shape) < 2 or shape[1:] in ((3,), (4,)):
        raise ValueError(
            f"{_EXPECTED[2]}, but this item has shape {shape}; pass [image] for one image"
        )
    if len(shape) == 2:
        return None
    if len(shape) > 3 or channel_axis is None:
        raise ValueError(f"it is a volume of shape {shape}, not an image; {_ONE_SLICE}")
    # The default is doubted where the last two axes look like the rows and the columns.
    first, rows, last = shape
    if (
        channel_axis == -1
        and last > 4
        and (first != rows == last or first <= max(4, min(rows, last) / 4))
    ):
        raise _not_channels_last(shape)
    return int(channel_axis)


def _axis_in_volume(
    shape: tuple[int, ...], axes: str | None, channel_axis: int | None
) -> int | None:
    """Return the axis of channels in a volume. `axes` are those that its file names, if it does."""
    if axes is not None and axes.removesuffix("C") != "ZYX":
        hint = "; if its channels are really slices, pass loader=tifffile.imread"
        kind = "several volumes" if axes.count("Z") > 1 else "an image"
        raise ValueError(
            f"it holds {kind} of shape {shape}, not one volume" + hint * (axes == "YXC")
        )
    if len(shape) == 3 and shape[-1] not in (3, 4):
        return None
    if len(shape) == 3 and axes is None and channel_axis is not None:
        raise ValueError(
            f"its shape is {shape}, like a colour image's; for a volume, pass channel_axis=None"
        )
    if len(shape) == 3 or axes is not None:
        return -1 if len(shape) == 4 else None
    if len(shape) != 4 or channel_axis is None:
        raise ValueError(
            f"{_EXPECTED[3]}, but this item has shape {shape}; pass [volume] for one volume"
        )
    if channel_axis == -1 and shape[0] <= 4 < shape[-1]:
        raise ValueError(
            f"its shape is {shape}; if its channels are first, pass channel_axis=0, or if they are "
            "last, channel_axis=3"
        )
    return int(channel_axis)


def _not_channels_last(shape: tuple[int, ...]) -> ValueError:
    return ValueError(
        f"its shape is {shape}; {IF_A_VOLUME}. If its channels are first, pass channel_axis=0, or "
        f"if they are last, channel_axis=2. Unless they are RGB, an estimator that has color "
        f"also needs {EACH_CHANNEL}"
    )
