"""TIFF and its relatives, through tifffile: ImageJ, OME, GeoTIFF and whole slides."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from ._picture import Picture, UnsupportedError, check_size, from_samples, without_false_color
from ._tiff_damage import check_directories, check_series

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.ALT_JPEG)
#: The codecs that can blur an outline. A file does not say whether they did.
_LOSSY = [each for each in COMPRESSION if re.search("JPEG|JP2|WEBP", each.name)]
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
#: The names of the small extra pictures in a whole-slide file.
_ATTACHED = ("thumbnail", "label", "macro", "map", "overview")
#: The colour spaces that Pillow converts to RGB, by its names for them.
_SPACES = {PHOTOMETRIC.SEPARATED: "CMYK", PHOTOMETRIC.YCBCR: "YCbCr", PHOTOMETRIC.CIELAB: "LAB"}


def read_tiff(file: IO[bytes], head: bytes) -> Picture:
    """Read the full-size image or volume, and skip overviews and thumbnails."""
    # In ScanImage's older files, which are not BigTIFF, tifffile would guess where the pages are.
    flags: dict[str, Any] = {"is_scanimage": False} if b"*" in head[:4] else {}
    with tifffile.TiffFile(file, **flags) as tiff:
        check_directories(tiff)
        # An OME data set may keep each plane in a separate file. Read only the file that was named.
        if not tiff.pages.is_multipage:
            tiff.is_ome = False
        series = _main_series(tiff)
        page = series.keyframe
        check_size(
            tuple(n for n, axis in zip(series.shape, series.axes, strict=True) if axis not in "CS")
        )
        _check_supported(page)
        # GDAL may leave out the tiles that hold only zeros or no data.
        may_be_sparse = page.is_geotiff or "GDAL_NODATA" in page.tags
        check_series(tiff, series, may_be_sparse=may_be_sparse)
        picture = _arranged(_without_no_data(series), series.axes, page)
        # GDAL may store the mask of valid pixels as a separate page.
        for each in tiff.series:
            if each.keyframe.is_mask and each.shape == picture.pixels.shape[:2]:
                check_series(tiff, each, may_be_sparse=may_be_sparse)
                picture = replace(picture, opaque=_decoded(each) != 0)
        orientation = page.tags.valueof("Orientation", 1)
        if picture.axes is None and orientation in range(2, 9):
            raise UnsupportedError("it is to be turned, but does not say which axes are its rows")
        return picture.upright(orientation)


def _main_series(tiff: Any) -> Any:
    """Return the pages that are not a smaller copy, a mask, or the label of a slide."""
    whole = [
        each
        for each in tiff.series
        if not (each.keyframe.is_reduced or each.keyframe.is_mask)
        and each.name.lower().removesuffix(" image") not in _ATTACHED
    ]
    if len(whole) > 1:
        raise ValueError(f"it has {len(whole)} separate images, so it is a volume or a collection")
    return (whole or tiff.series)[0]


def _check_supported(page: Any) -> None:
    """Refuse the rare kinds of page that tifffile would decode to wrong values."""
    if page.compression == COMPRESSION.LERC and page.dtype.kind == "f":
        raise UnsupportedError("it holds floats in LERC, whose decoder would turn NaN into 0")
    has_gray_bands = page.photometric == PHOTOMETRIC.MINISBLACK and page.samplesperpixel == 3
    if has_gray_bands and _is_interleaved_jpeg(page):
        raise UnsupportedError("it holds three bands in JPEG, whose decoder would mix them")
    if page.photometric in (PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB):
        raise UnsupportedError(f"its colours are {page.photometric.name}")
    if "NODATA_VALUES" in str(page.tags.valueof("GDAL_METADATA")):
        raise UnsupportedError("its no-data value is a colour, given by NODATA_VALUES")


def _is_interleaved_jpeg(page: Any) -> bool:
    """Return whether the JPEG decoder sees all the channels at once, and so converts to RGB."""
    return page.compression in _JPEG and page.planarconfig == PLANARCONFIG.CONTIG


def _decoded(series: Any) -> NDArray[Any]:
    """Return the stored samples. The codecs' errors say little, so they get the codec's name."""
    try:
        return series.asarray(maxworkers=1)
    except (RuntimeError, ValueError, tifffile.TiffFileError) as error:
        codec = getattr(series.keyframe.compression, "name", "unknown")
        raise UnsupportedError(f"its pixels (compression {codec}) do not decode: {error}") from None


def _without_no_data(series: Any) -> NDArray[Any]:
    """Return the stored samples, masked where they have a GeoTIFF's no-data value."""
    page = series.keyframe
    if not (text := str(page.tags.valueof("GDAL_NODATA", "")).strip()):
        return _decoded(series)
    value = float(text.replace(",", "."))
    # tifffile fills absent tiles with `nodata`, but sets that to 0 for many valid values.
    with suppress(OverflowError, ValueError), np.errstate(over="ignore"):
        page.nodata = page.dtype.type(int(text) if text.isdigit() else value)
    stored = _decoded(series)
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
    lossy = page.compression in _LOSSY
    has_palette = page.photometric == PHOTOMETRIC.PALETTE and not _holds_measurements(page)
    # tifffile saves an array of many bands as it does a stack, with the first axis named Q
    # (unknown). So the meaning of these axes is left open.
    if axes == "QYX" and not has_palette:
        return Picture(_as_shown(stored, page), None, lossy=lossy)
    order = sorted(range(len(axes)), key=lambda index: "YXCS".find(axes[index]))
    depth = sum(axis not in "YXCS" for axis in axes)
    stored = stored.transpose(order)
    samples = stored.reshape(*stored.shape[: depth + 2], -1)
    extras = page.extrasamples if "C" not in axes else ()
    colors = samples.shape[-1] - len(extras)
    alpha = next((colors + k for k, extra in enumerate(extras) if extra in _ALPHA), None)
    picture = from_samples(samples, alpha=alpha, depth=depth, lossy=lossy)
    if has_palette:
        indices = np.ma.getdata(picture.pixels)
        indices = indices.astype(np.uint8) if indices.dtype == bool else indices
        rgb = from_samples(without_false_color(_palette(page)[indices]), depth=depth)
        if np.ma.isMaskedArray(picture.pixels):
            picture = replace(picture, opaque=~np.ma.getmaskarray(picture.pixels))
        return replace(picture, pixels=rgb.pixels, axes=rgb.axes, indices=indices)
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
    # Without the tag, `page.photometric` would default to MinIsWhite.
    photometric = page.tags.valueof("PhotometricInterpretation")
    if photometric == PHOTOMETRIC.MINISWHITE and not _holds_measurements(page):
        if pixels.dtype.kind == "u":
            return pixels ^ pixels.dtype.type(2**page.bitspersample - 1)
        return -pixels if pixels.dtype.kind == "f" else ~pixels
    mode = _SPACES.get(page.photometric)
    if mode is None or (mode == "YCbCr" and _is_interleaved_jpeg(page)):
        return pixels
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (Image.getmodebands(mode),):
        raise UnsupportedError(f"its colours are {mode}, which is only read as one 8-bit image")
    if np.ma.isMaskedArray(pixels):
        raise UnsupportedError(f"its colours are {mode}, and some samples hold no data")
    return np.asarray(Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes()).convert("RGB"))
