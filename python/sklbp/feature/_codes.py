"""Code images with exact ties."""

from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, _core
from .._io import _arrays
from .._io._arrays import Array
from ._engine import _rings

if TYPE_CHECKING:
    from ._dask._chunks import Piece, Source

_MODES = ("constant", "edge", "symmetric", "reflect", "wrap", "valid")


def lbp_codes(
    image: ArrayLike,
    P: int | None = None,
    R: float = 1,
    method: str = "uniform",
    *,
    neighborhood: str = "circle",
    mode: str = "edge",
    cval: float = 0,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    out: Array | None = None,
    workers: int | None = None,
) -> Array:
    """Compute each pixel's Local Binary Pattern, with exact ties.

    Sample p lies at the angle ``2 pi p / P``, anticlockwise from the east. Bit p is 1 if that
    sample is at least the centre. A code depends only on the pixels around it, and not on its
    position, the image's type or the CPU.

    Parameters
    ----------
    image : (H, W) array_like
        A grey image, or one with channels. A Dask array gives a lazy result.
    P : int, optional
        The number of samples: ``8 * ceil(R)`` by default. At most 64 for 'default' and 'ror'.
    R : float, optional
        The radius.
    method : {'uniform', 'nri_uniform', 'ror', 'default'}, optional
        How bits become a code, numbered as in scikit-image.

        'uniform'
            The number of ones if they form one run, or else ``P + 1``. Rotation invariant.
        'nri_uniform'
            A code for each length and position of the run, and one for all other patterns.
        'ror'
            The least of the bits' rotations. Rotation invariant.
        'default'
            The bits themselves.
    neighborhood : {'circle', 'square'}, optional
        'circle' interpolates bilinearly. 'square' takes pixels from the ring of ``8 * R`` around
        the centre; ``R=1`` is the textbook 3x3 operator.
    mode : {'edge', 'symmetric', 'reflect', 'wrap', 'constant', 'valid'}, optional
        How the image is extended, as in `numpy.pad`. 'valid' drops ``ceil(R)`` pixels at each edge.
    cval : float, optional
        The value beyond the edge for 'constant'. The image's type must be able to hold it.
    mask : (H, W) array_like of bool, optional
        True inside the region; it may also have the image's full shape. A pixel has a code only if
        the square of half-width ``ceil(R)`` around it is inside. The mask is extended as
        the image is.
    channel_axis : int, optional
        The axis of channels, or of a stack of images. Each plane is coded alone.
    out : ndarray, optional
        Where to write the codes, such as a memory map. It has the result's shape and type.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.

    Returns
    -------
    ndarray
        The codes, in the smallest unsigned type that holds them. Given a mask or a masked array,
        a masked array that hides the pixels without a code; their data is 0.

    Examples
    --------
    >>> from sklbp.feature import lbp_codes
    >>> image = [[1, 2, 1], [1, 1, 0], [1, 1, 1]]
    >>> lbp_codes(image, method="default", mode="valid")
    array([[126]], dtype=uint8)
    >>> lbp_codes(image)
    array([[8, 1, 6],
           [8, 6, 8],
           [8, 7, 5]], dtype=uint8)
    """
    ring = _rings.ring(P, R, neighborhood)
    method = _checks.option("method", method, _rings.METHODS)
    mode = _checks.option("mode", mode, _MODES)
    dtype, threads = _rings.code_dtype(ring.points, method), _checks.threads(workers)
    if (type(image) is not np.ndarray or mask is not None) and _arrays.is_chunked(image, mask):
        from ._dask._chunks import Source

        source = Source(image, mask, channel_axis, threads=threads)
        params = {"P": ring.points, "R": ring.radius, "method": method, "mode": mode}
        params |= {"neighborhood": neighborhood, "cval": cval}
        return source.deliver(_lazy_codes(source, ring.margin, params), out)

    planes, inside = _arrays.as_region(image, mask, channel_axis)
    shape, axis = list(planes.shape), None
    if mode == "valid":
        shape[-2:] = _valid_shape(planes.shape[-2:], ring.margin)
    if channel_axis is not None:
        axis = int(channel_axis) % 3
        shape.insert(axis, shape.pop(0))
    border = mode, _pixel_bytes(cval, planes.dtype) if mode == "constant" else b""
    codes = _arrays.as_output(out, tuple(shape), dtype, (planes, inside))
    missing = None if inside is None else np.empty(shape, np.uint8)

    def stacked(array: Array) -> Array:
        return array[None] if axis is None else _arrays.channels_first(array, axis)

    flags = None if missing is None else stacked(missing)
    _core.lbp_codes(planes, inside, ring, method, border, stacked(codes), flags, threads)
    codes = codes if out is None else out
    # NumPy's default fill value does not fit a small integer type, which would stop Dask from
    # sending the array between processes.
    return codes if missing is None else np.ma.MaskedArray(codes, missing.view(bool), fill_value=0)


def _lazy_codes(source: "Source", margin: int, params: dict[str, Any]) -> Any:
    """Return the codes as a Dask array with the image's own chunks."""
    import dask.array as da

    from ._dask._chunks import as_array, new_name, piece_tasks

    stacks, *spatial = source.chunks()
    if params["mode"] == "valid":
        _valid_shape(source.planes.shape[1:], margin)
        inner = [
            [
                range(max(each.start, margin), min(each.stop, axis[-1].stop - margin))
                for each in axis
            ]
            for axis in spatial
        ]
        spatial = [[core for core in axis if core] for axis in inner]
        params = {**params, "mode": "edge"}
    # Coding one pixel checks the parameters before anything is computed, and gives the result type.
    pixel, mask = (
        np.zeros((1, 1, 1), source.planes.dtype),
        [[True]] if source.is_masked else None,
    )
    meta = lbp_codes(pixel, mask=mask, channel_axis=0, **params)[:0]
    name, cuts, work = new_name("codes"), [stacks, *spatial], partial(_piece_codes, params)
    tasks = piece_tasks(
        name, work, source.arrays, cuts, [margin] * 2, wrap=params["mode"] == "wrap"
    )
    result = as_array(name, tasks, source.arrays, [list(map(len, axis)) for axis in cuts], meta)
    return result[0] if source.axis is None else da.moveaxis(result, 0, source.axis)


def _piece_codes(params: dict[str, Any], piece: "Piece") -> Array:
    mask = piece.mask if piece.mask is None or len(piece.mask) > 1 else piece.mask[0]
    codes = lbp_codes(piece.pixels, mask=mask, channel_axis=0, workers=1, **params)
    boxes = zip(piece.core, piece.extent, strict=True)
    return codes[
        tuple(slice(core.start - extent.start, core.stop - extent.start) for core, extent in boxes)
    ]


def _valid_shape(shape: tuple[int, ...], margin: int) -> list[int]:
    """Return the shape that is left when `margin` pixels are dropped at each edge."""
    least = 2 * margin + 1
    if min(shape) < least:
        raise ValueError(
            f"image of shape {shape} is too small: these parameters need at least "
            f"{least}x{least} pixels; use a larger image or a smaller R"
        )
    return [size - 2 * margin for size in shape]


def _pixel_bytes(cval: Any, dtype: np.dtype[Any]) -> bytes:
    if not isinstance(cval, Real | np.bool_):
        raise TypeError(f"cval must be a number, got {cval!r}")
    number: Any = cval.item() if isinstance(cval, np.generic) else cval
    if dtype.kind == "f":
        fits = abs(number) <= float(np.finfo(dtype).max)
    elif dtype.kind == "b":
        fits = number in (0, 1)
    else:
        fits = np.iinfo(dtype).min <= number <= np.iinfo(dtype).max and number == int(number)
    if not fits:
        raise ValueError(f"cval must be a finite value of the image's dtype, {dtype}, got {cval!r}")
    return np.array(number, dtype.newbyteorder("=")).tobytes()


def pattern_codes(P: int, method: str) -> Array:
    """List the possible codes, in ascending order: one for each bin of `lbp_histogram`.

    Parameters
    ----------
    P : int
        The number of samples.
    method : {'uniform', 'nri_uniform', 'ror', 'default'}
        See `lbp_codes`.

    Returns
    -------
    ndarray
        The codes, in the type that `lbp_codes` returns.

    Examples
    --------
    >>> from sklbp.feature import pattern_codes
    >>> pattern_codes(4, "ror")
    array([ 0,  1,  3,  5,  7, 15], dtype=uint8)
    """
    points, method = _rings.check_points(P), _checks.option("method", method, _rings.METHODS)
    dtype = _rings.code_dtype(points, method)
    return _core.pattern_codes(points, method).astype(dtype, copy=False)
