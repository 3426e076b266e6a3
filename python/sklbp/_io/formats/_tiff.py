"""TIFF and its relatives, through tifffile: ImageJ, OME, GeoTIFF and whole slides."""

from dataclasses import replace
from typing import IO, Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ._picture import Picture, UnsupportedError, check_size, from_samples, without_false_color

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
#: The names of the small extra pictures in a whole-slide file.
_ATTACHED = ("thumbnail", "label", "macro", "map", "overview")
#: The colour spaces that Pillow converts to RGB, by its names for them.
_SPACES = {PHOTOMETRIC.SEPARATED: "CMYK", PHOTOMETRIC.YCBCR: "YCbCr", PHOTOMETRIC.CIELAB: "LAB"}


def read_tiff(file: IO[bytes]) -> Picture:
    """Read the full-size image or volume, and skip overviews and thumbnails."""
    with tifffile.TiffFile(file) as tiff:
        if not tiff.pages:
            raise ValueError("it is truncated")
        # An OME data set may keep each plane in a separate file. Read only the file that was named.
        if not tiff.pages.is_multipage:
            tiff.is_ome = False
        series = _main_series(tiff)
        page = series.keyframe
        check_size(
            tuple(n for n, axis in zip(series.shape, series.axes, strict=True) if axis not in "CS")
        )
        _check_complete(tiff, series)
        stored = _without_no_data(series.asarray(maxworkers=1), page)
        picture = _arranged(stored, series.axes, page)
        # GDAL may store the mask of valid pixels as a separate page.
        for each in tiff.series:
            if each.keyframe.is_mask and each.shape == picture.pixels.shape[:2]:
                picture = replace(picture, opaque=each.asarray(maxworkers=1) != 0)
        return picture.upright(page.tags.valueof("Orientation"))


def _main_series(tiff: Any) -> Any:
    """Return the pages that are not a smaller copy, a mask, or the label of a slide."""
    whole = [
        each
        for each in tiff.series
        if not (each.keyframe.is_reduced or each.keyframe.is_mask or each.name.lower() in _ATTACHED)
    ]
    if len(whole) > 1:
        raise ValueError(f"it has {len(whole)} separate images, so it is a volume or a collection")
    return (whole or tiff.series)[0]


def _check_complete(tiff: Any, series: Any) -> None:
    """Refuse a truncated file, which tifffile or a codec would silently read in part."""
    page = series.keyframe
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    is_cut = page.compression != COMPRESSION.NONE and max(ends) > tiff.filehandle.size
    if is_cut or (tiff.imagej_metadata or {}).get("images", 1) > series.size // page.size:
        raise ValueError("it is truncated")


def _without_no_data(stored: NDArray[Any], page: Any) -> NDArray[Any]:
    """Mask the samples that have a GeoTIFF's no-data value."""
    if not (text := str(page.tags.valueof("GDAL_NODATA", "")).strip()):
        return stored
    value = float(text.replace(",", "."))
    if np.isnan(value):
        missing = np.isnan(stored)
    elif stored.dtype.kind == "f" and abs(value) >= 0.99999 * float(np.finfo(stored.dtype).max):
        # The type's extreme value is often written with too few digits to equal it.
        missing = np.sign(value) * stored >= 0.99999 * np.finfo(stored.dtype).max
    else:
        missing = stored == value
    return np.ma.array(stored, mask=missing) if missing.any() else stored


def _arranged(stored: NDArray[Any], axes: str, page: Any) -> Picture:
    """Order the axes as `Picture` requires, and apply any alpha, palette or colour space."""
    named = [(axis, n) for axis, n in zip(axes, stored.shape, strict=True) if n > 1 or axis in "YX"]
    stored, axes = stored.reshape([n for _, n in named]), "".join(axis for axis, _ in named)
    if not {"Y", "X"} <= set(axes):
        raise UnsupportedError(f"its axes are {axes}, without rows and columns")
    # tifffile saves an array of many bands as it does a stack, with the first axis named Q
    # (unknown). So the meaning of these axes is left open.
    if axes == "QYX":
        return Picture(_as_shown(stored, page), None)
    order = sorted(range(len(axes)), key=lambda index: "YXCS".find(axes[index]))
    depth = sum(axis not in "YXCS" for axis in axes)
    stored = stored.transpose(order)
    samples = stored.reshape(*stored.shape[: depth + 2], -1)
    extras = page.extrasamples if "C" not in axes else ()
    colors = samples.shape[-1] - len(extras)
    alpha = next((colors + k for k, extra in enumerate(extras) if extra in _ALPHA), None)
    picture = from_samples(samples, alpha=alpha, depth=depth, lossy=page.compression in _JPEG)
    if page.photometric == PHOTOMETRIC.PALETTE and not _holds_measurements(page):
        rgb = from_samples(without_false_color(_palette(page)[picture.pixels]), depth=depth)
        if np.ma.isMaskedArray(picture.pixels):
            picture = replace(picture, opaque=~np.ma.getmaskarray(picture.pixels))
        return replace(
            picture, pixels=rgb.pixels, axes=rgb.axes, indices=np.ma.getdata(picture.pixels)
        )
    return replace(picture, pixels=_as_shown(picture.pixels, page))


def _holds_measurements(page: Any) -> bool:
    """Return whether a palette or an inverted scale only says how to display the values."""
    first = page.parent.pages.first
    # tifffile marks every boolean array that it saves as inverted.
    is_saved_mask = first.is_shaped and page.dtype == bool
    return bool(first.is_imagej or first.is_ome or first.is_lsm or is_saved_mask)


def _palette(page: Any) -> NDArray[Any]:
    """Return (entries, 3) colours. TIFF widens 8-bit ones to 16 bits, by 256 or by 257."""
    colors = page.colormap.T
    if page.bitspersample > 8:
        return colors
    return (colors >> 8 if colors.max() > 255 else colors).astype(np.uint8)


def _as_shown(pixels: NDArray[Any], page: Any) -> NDArray[Any]:
    """Return grey levels that rise towards white, or RGB."""
    if page.photometric == PHOTOMETRIC.MINISWHITE and not _holds_measurements(page):
        if pixels.dtype.kind == "u":
            return pixels ^ pixels.dtype.type(2**page.bitspersample - 1)
        return -pixels if pixels.dtype.kind == "f" else ~pixels
    mode = _SPACES.get(page.photometric)
    # The JPEG decoder has already turned YCbCr into RGB.
    if mode is None or (mode == "YCbCr" and page.compression in _JPEG):
        return pixels
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (Image.getmodebands(mode),):
        raise UnsupportedError(f"its colours are {mode}, which is only read as one 8-bit image")
    return np.asarray(Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes()).convert("RGB"))
