"""Refusing a TIFF that lacks some of its parts.

tifffile logs what is missing, and carries on with fewer pages or with blank pixels. Programs often
silence that log, so these checks compare what the file declares with what tifffile found.
"""

import math
import struct
from typing import Any

from tifffile import TIFF

from ._picture import UnsupportedError

_DAMAGED = "it is truncated or damaged"


def check_directories(tiff: Any) -> None:
    """Refuse a file whose chain of pages breaks off before its closing offset of zero."""
    file, size = tiff.filehandle, tiff.tiff.offsetsize
    if not tiff.pages:
        raise ValueError(f"{_DAMAGED}: it has no pages")
    file.seek(tiff.pages.next_page_offset)
    if file.read(size) != bytes(size):
        raise ValueError(f"{_DAMAGED}: its list of pages breaks off")


def check_series(tiff: Any, series: Any, *, may_be_sparse: bool) -> None:
    """Refuse a series that lacks a tag, page, strip or tile, or that spans several files."""
    key = series.keyframe
    pages = list(series) if series.dataoffset is None else [key]
    if series.is_multifile or None in pages:
        raise UnsupportedError("some of its planes are missing, or are kept in other files")
    if _count_tags(tiff, key) > len(key.tags):
        raise ValueError(f"{_DAMAGED}: the value of a tag is missing")
    if not key.is_mask and (tiff.imagej_metadata or {}).get("images", 1) > series.size // key.size:
        raise ValueError(f"{_DAMAGED}: some of its pages are missing")
    for page in pages:
        # tifffile reads an uncompressed page as one block, and raises an error if that is short.
        if key.is_contiguous and sum(page.databytecounts) >= key.nbytes:
            continue
        parts = list(zip(page.dataoffsets, page.databytecounts, strict=False))
        if len(parts) < math.prod(key.chunked) or max(map(sum, parts)) > tiff.filehandle.size:
            raise ValueError(f"{_DAMAGED}: some of its strips or tiles are missing")
        if not (may_be_sparse or all(map(all, parts))):
            raise UnsupportedError("some of its strips or tiles were never written")


def _count_tags(tiff: Any, page: Any) -> int:
    """Return how many tags a page declares. Those of an unknown type are meant to be skipped."""
    file, form = tiff.filehandle, tiff.tiff
    file.seek(page.offset)
    (count,) = struct.unpack(form.tagnoformat, file.read(form.tagnosize))
    entry = f"{tiff.byteorder}2xH{form.tagsize - 4}x"
    types = struct.iter_unpack(entry, file.read(count * form.tagsize))
    return sum(kind in TIFF.DATA_FORMATS for (kind,) in types)
