"""Checks of images, masks and outputs. The core reads any layout, so none is copied."""

import os
import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _checks

Array: TypeAlias = NDArray[Any]
#: An image of shape (H, W) or (planes, H, W), and a boolean mask of either shape or None.
Stack: TypeAlias = tuple[Array, Array | None]


def is_lazy(*arrays: Any) -> bool:
    """Return whether any is a Dask array, without importing Dask."""
    dask = sys.modules.get("dask.array.core")
    return dask is not None and any(isinstance(array, dask.Array) for array in arrays)


def real_array(name: str, value: Any) -> Array:
    """Return an array of booleans, integers or floats."""
    if type(value) is np.ndarray:
        array = value
    elif isinstance(value, str | os.PathLike):
        raise TypeError(
            f"{name} must be an array, got the path {value!r}; read the file first, "
            "or use an estimator of sklbp.learn, which takes paths"
        )
    else:
        # The array of a PIL image with a palette holds indices, not grey levels.
        if getattr(value, "mode", None) in ("P", "PA") and name == "image":
            from .._files import pixels_of

            value = pixels_of(value)
        try:
            array = np.asarray(value)
        except ValueError as error:
            raise ValueError(f"{name} must be a rectangular array: {error}") from None
    check_real(name, array.dtype)
    return array.astype(np.float64) if array.itemsize > 8 else array


def check_real(name: str, dtype: np.dtype[Any]) -> None:
    """Refuse complex numbers, objects, text and the like."""
    if dtype.kind not in "buif":
        hint = "take its real part or np.abs" if dtype.kind == "c" else "convert it with astype"
        raise TypeError(f"{name} must hold booleans, integers or floats, got dtype {dtype}; {hint}")


def check_shape(shape: tuple[int, ...], channel_axis: Any, name: str = "image") -> int | None:
    """Return the channel axis, from 0 to 2, or None for a grey image."""
    if 0 in shape:
        raise ValueError(f"{name} is empty: it has shape {shape}")
    if channel_axis is None:
        if len(shape) != 2:
            hint = "; pass channel_axis=-1 to describe each channel, or convert it with rgb2gray"
            raise ValueError(
                f"{name} must have 2 dimensions, got shape {shape}"
                + (hint if len(shape) == 3 and name == "image" else "")
            )
        return None
    if len(shape) != 3:
        raise ValueError(
            f"{name} must have 3 dimensions when channel_axis={channel_axis!r}, got shape {shape}; "
            "leave channel_axis out for a grey image"
        )
    return _checks.whole("channel_axis", channel_axis, -3, 2) % 3


def channels_first(array: Any, axis: int | None) -> Any:
    """Return a view with the channel axis first. An array of two dimensions has none."""
    if not axis or array.ndim == 2:
        return array
    return array.transpose((1, 0, 2) if axis == 1 else (2, 0, 1))


def check_mask_shape(mask: tuple[int, ...], image: tuple[int, ...], axis: int | None) -> None:
    """Refuse a mask that has neither the image's shape nor that of one plane."""
    plane = tuple(size for index, size in enumerate(image) if index != axis)
    if mask not in (plane, image):
        shapes = f"{image}" if axis is None else f"{plane} or {image}"
        raise ValueError(f"mask must have the image's shape, {shapes}, got shape {mask}")


def as_mask(mask: Any) -> Array:
    """Return a boolean mask: True where `mask` is not zero."""
    if hasattr(mask, "getbands"):
        from .._files import mask_of

        mask = mask_of(mask)
    mask = in_memory(mask)
    array = real_array("mask", np.ma.filled(mask, 0) if np.ma.isMaskedArray(mask) else mask)
    if array.itemsize == 1:
        return array.view(bool)
    inside = array != 0
    if array.dtype.kind == "f" and not (array[inside] == array.max()).all():
        raise ValueError("mask holds fractions or NaN; pass booleans, such as mask > 0.5")
    return inside


def as_stack(image: Any, mask: Any, channel_axis: Any, name: str = "image") -> Stack:
    """Return the image's planes, and `mask` combined with a masked array's own."""
    if type(image) is not np.ndarray:
        image = in_memory(image)
    pixels = real_array(name, image)
    axis = check_shape(pixels.shape, channel_axis, name)
    inside = None
    if mask is not None:
        inside = as_mask(mask)
        check_mask_shape(inside.shape, pixels.shape, axis)
        inside = channels_first(inside, axis)
    if pixels is not image and np.ma.isMaskedArray(image):
        visible = channels_first(~np.ma.getmaskarray(image), axis)
        inside = visible if inside is None else visible & inside
    return channels_first(pixels, axis), inside


def in_memory(image: Any) -> Any:
    """Compute a Dask array, or stack a list of masked arrays. `numpy.asarray` would drop masks."""
    if isinstance(image, list | tuple) and any(map(np.ma.isMaskedArray, image)):
        return np.ma.stack(image)
    return image.compute() if is_lazy(image) else image


def as_output(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], inputs: Stack) -> Array:
    """Return `out` if the result can safely be written to it, or else a new array."""
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray) or np.ma.isMaskedArray(out):
        raise TypeError(f"out must be a NumPy array or memory map, got {type(out).__name__}")
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(
            f"out must have shape {shape} and dtype {dtype}, got {out.shape} and {out.dtype}"
        )
    if not (out.flags.writeable and out.flags.aligned) or _overlaps_itself(out):
        raise ValueError(
            "out must be writable and aligned, with memory of its own for each element"
        )
    if any(array is not None and _overlap(out, array) for array in inputs):
        raise ValueError("out overlaps the image or the mask; pass a separate array")
    return out


def _overlaps_itself(array: Array) -> bool:
    extent = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride < extent:
            return True
        extent += stride * (size - 1)
    return False


def _overlap(first: Array, second: Array) -> bool:
    """Return whether two arrays may share memory, or the same bytes of a mapped file."""
    if np.may_share_memory(first, second):
        return True
    a, b = _place_in_file(first), _place_in_file(second)
    return a is not None and b is not None and a[0] == b[0] and a[1] < b[2] and b[1] < a[2]


def _place_in_file(array: Array) -> tuple[tuple[int, int], int, int] | None:
    whole = array
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    if not isinstance(whole, np.memmap) or not whole.filename or not os.path.exists(whole.filename):
        return None
    shift = whole.offset - np.lib.array_utils.byte_bounds(whole)[0]
    low, high = np.lib.array_utils.byte_bounds(array)
    file = os.stat(whole.filename)
    return (file.st_dev, file.st_ino), low + shift, high + shift
