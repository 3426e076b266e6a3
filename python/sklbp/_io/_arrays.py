"""Checks of images, masks and outputs. The core reads any memory layout, so none needs a copy."""

import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _checks

Array: TypeAlias = NDArray[Any]
#: The word that error messages use for an input with this many spatial dimensions.
NAMES = {2: "image", 3: "volume"}


class Planes(NamedTuple):
    """Pixels and their region, in the form that the core takes."""

    #: (channels, H, W) pixels. The functions of `sklbp.feature` leave out the first axis if there
    #: are no channels. A volume has a further axis before the rows, as does its region.
    pixels: Array
    #: Not zero inside the region, with or without the axis of channels. None is the whole image.
    inside: Array | None = None

    @property
    def inside_all(self) -> Array | None:
        """The pixels that are inside the region in every channel, without an axis of channels."""
        if self.inside is None or self.inside.ndim < self.pixels.ndim:
            return self.inside
        return np.asarray(self.inside.all(axis=0))


class ItemError(Exception):
    """What is wrong with one item of an estimator. The caller sees an error of this `kind`."""

    def __init__(self, message: str, kind: type[Exception] = ValueError) -> None:
        super().__init__(message)
        self.kind = kind


def is_a(value: Any, module: str, name: str) -> bool:
    """Return whether it is an instance of a module's class, without importing that module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_lazy(*arrays: Any) -> bool:
    """Return whether any is a Dask array. Refuse those of Dask's experimental planner."""
    if found := any(is_a(array, "dask.array", "Array") for array in arrays):
        check_dask_planner()
    return found


def check_dask_planner() -> None:
    """Refuse to use Dask's experimental arrays, which cannot be built from a graph of tasks."""
    if sys.modules["dask"].config.get("array.query-planning", None):
        raise ValueError(
            "Dask's experimental setting array.query-planning is not supported; turn it off "
            "before dask.array is imported"
        )


def is_chunked(*arrays: Any) -> bool:
    """Return whether any array can be read in pieces (Dask, Zarr, HDF5), and Dask is installed."""
    for array in arrays:
        if type(getattr(array, "chunks", None)) is tuple or is_a(array, "h5py", "Dataset"):
            return find_spec("dask") is not None
    return False


def is_pil(value: Any) -> bool:
    """Return whether it is a PIL image, without importing Pillow."""
    return is_a(value, "PIL.Image", "Image")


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


def check_shape(
    shape: tuple[int, ...], channel_axis: Any, name: str = "image", ndim: int = 2
) -> int | None:
    """Return the channel axis, counted from 0, or None if there is none."""
    if 0 in shape:
        raise ValueError(f"{name} is empty: it has shape {shape}")
    if channel_axis is None:
        if len(shape) == ndim:
            return None
        hint = ""
        if len(shape) == ndim + 1 and name in NAMES.values():
            hint = f"; {axis_hint(shape)}"
        elif name == "volume" and len(shape) == 2:
            hint = "; use lbp_histogram for one image"
        raise ValueError(f"{name} must have {ndim} dimensions, got shape {shape}{hint}")
    if len(shape) != ndim + 1:
        hint = f"; leave channel_axis out for a grey {name}" if len(shape) == ndim else ""
        if name == "image" and len(shape) == 4:
            hint = "; use lbp_top for a volume, or an estimator of sklbp.learn for a batch"
        raise ValueError(
            f"{name} must have {ndim + 1} dimensions when channel_axis={channel_axis!r}, "
            f"got shape {shape}{hint}"
        )
    return _checks.whole("channel_axis", channel_axis, -ndim - 1, ndim) % (ndim + 1)


def axis_hint(shape: tuple[int, ...]) -> str:
    """Say what to do with an array that has one dimension too many."""
    if shape[-1] <= 4 < shape[0]:
        to_gray = ", or convert it with rgb2gray" if shape[-1] == 3 else ""
        return f"pass channel_axis=-1 to describe each channel{to_gray}"
    hint = "pass channel_axis=0 to treat each channel or item of a stack alone"
    if shape[0] > 4:
        hint += f" (channel_axis={len(shape) - 1} if its channels are last)"
    return hint + ("; if it is a volume, use lbp_top" if len(shape) == 3 else "")


def channels_first(array: Any, axis: int | None) -> Any:
    """Return a view with the channel axis first."""
    return array.transpose(axis, *range(axis), *range(axis + 1, array.ndim)) if axis else array


def check_mask_shape(mask: tuple[int, ...], image: tuple[int, ...], axis: int | None) -> None:
    """Refuse a mask that has neither the image's shape nor that of one plane."""
    plane = tuple(size for index, size in enumerate(image) if index != axis)
    if mask not in (plane, image):
        shapes = f"{image}" if axis is None else f"{plane} or {image}"
        raise ValueError(f"mask must have the image's shape, {shapes}, got shape {mask}")


def _checked_mask(mask: Any) -> Array:
    """Check a mask, and return it without changing its type. It is not zero inside the region."""
    if type(mask) is not np.ndarray:
        if is_pil(mask):
            from .formats import mask_of

            mask = mask_of(mask)
        mask = np.ma.filled(mask, 0) if np.ma.isMaskedArray(mask := in_memory(mask)) else mask
    array = real_array("mask", mask)
    if array.dtype.kind == "f" and array.size:
        # The mask is checked a piece at a time, to avoid temporary arrays as large as itself.
        pieces: Any = np.nditer(array, ["external_loop", "buffered"], buffersize=1 << 16)
        inside = array.max()
        if not all(((piece == 0) | (piece == inside)).all() for piece in pieces):
            raise ValueError("mask holds fractions or NaN; pass booleans, such as mask > 0.5")
    return array


def as_mask(mask: Any) -> Array:
    """Return a boolean mask: True where `mask` is not zero."""
    return _checked_mask(mask).astype(bool, copy=False)


def as_region(
    image: Any, mask: Any, channel_axis: Any, name: str | None = None, *, ndim: int = 2
) -> Planes:
    """Return the image's planes, and `mask` combined with a masked array's own.

    The mask keeps its type, so that a large one is not copied.
    """
    if type(image) is not np.ndarray:
        image = in_memory(image)
    name = name or NAMES[ndim]
    pixels = real_array(name, image)
    axis = check_shape(pixels.shape, channel_axis, name, ndim)
    inside = None
    if mask is not None:
        inside = _checked_mask(mask)
        check_mask_shape(inside.shape, pixels.shape, axis)
        inside = inside if inside.ndim == ndim else channels_first(inside, axis)
    if pixels is not image and np.ma.isMaskedArray(image):
        visible = channels_first(~np.ma.getmaskarray(image), axis)
        inside = visible if inside is None else np.logical_and(visible, inside, out=visible)
    return Planes(channels_first(pixels, axis), inside)


def as_stack(image: Any, mask: Any, channel_axis: Any, *, ndim: int = 2) -> Planes:
    """Return what `as_region` does, with a boolean mask."""
    planes, inside = as_region(image, mask, channel_axis, ndim=ndim)
    return Planes(planes, None if inside is None else inside.astype(bool, copy=False))


def in_memory(image: Any) -> Any:
    """Load the inputs whose mask or palette `numpy.asarray` would drop, and return others as is.

    These are lists of masked arrays, PIL images, netCDF variables and Dask arrays.
    """
    if isinstance(image, list | tuple) and any(map(np.ma.isMaskedArray, image)):
        return np.ma.stack(image)
    if is_pil(image):
        from .formats import pixels_of

        return pixels_of(image)
    if is_a(image, "netCDF4", "Variable"):
        return image[...]
    return image.compute() if is_lazy(image) else image


def as_output(
    out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], inputs: Sequence[Array | None]
) -> Array:
    """Return a view of `out` if it is safe to write to, or a new array if it is None."""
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
    # The bindings refuse simultaneous writes to two interleaved views of one base array, such as
    # the left and the right half of an image. This view has its own base, so such writes are
    # allowed.
    return np.lib.stride_tricks.as_strided(out)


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
