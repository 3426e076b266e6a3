"""Choosing the reader of a file, by the signature at its start."""

import io
import os
import re
import threading
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from ._netpbm import read_netpbm
from ._picture import Picture, UnsupportedError
from ._pillow import check_one_frame, from_pillow, read_with_pillow
from ._tiff import read_tiff

#: The usual suffixes of the formats that can be read.
SUFFIXES = frozenset(
    {".bmp", ".dib", ".gif", ".pcx", ".png", ".qoi", ".ras", ".tga", ".webp", ".avif", ".npy"}
    | {".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".j2c", ".j2k", ".jp2", ".jpc", ".jpf", ".jpx"}
    | {".pbm", ".pgm", ".pnm", ".ppm"}
    | {".btf", ".gtiff", ".lsm", ".stk", ".svs", ".tf8", ".tif", ".tiff"}
)

#: The same PIL image may appear several times in `X`, so several threads may read its file.
_SHARED_FILE = threading.Lock()


def read_file(file: IO[bytes]) -> Picture:
    """Read a binary file that is open at its start."""
    head = file.read(32)
    file.seek(0)
    try:
        if head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
            return read_tiff(file, head)
        if head.startswith(b"\x93NUMPY"):
            return Picture(np.load(file, allow_pickle=False), None)
        if re.match(rb"P[2356]\s", head):
            return read_netpbm(file.read())
        return read_with_pillow(file, head)
    except MemoryError as error:
        # A damaged header can claim any size, so this is the file's fault and not the batch's.
        raise ValueError("the size that it declares does not fit in memory") from error


def check_sidecars(path: Any) -> None:
    """Refuse a file whose mask or no-data value GDAL has stored in a second file beside it."""
    mask, notes = (os.fsdecode(path) + suffix for suffix in (".msk", ".aux.xml"))
    if os.path.isfile(mask):
        raise UnsupportedError(f"its mask is kept in {mask}")
    if os.path.isfile(notes) and b"<NoDataValue" in Path(notes).read_bytes():
        raise UnsupportedError(f"its no-data value is kept in {notes}")


def read_opened(image: Image.Image) -> Picture:
    """Read a PIL image. If Pillow has not decoded it yet, read its file with our own readers."""
    if path := getattr(image, "filename", None):
        check_sidecars(path)
    if image.tell() != 0:
        return from_pillow(image)
    # JPEG is read by Pillow in any case, and the caller may have set another size with `draft`.
    if image.format in (None, "JPEG", "MPO"):
        return from_pillow(image)
    if _is_decoded(image):
        # To count a GIF's frames, Pillow needs its file, which may be closed by now.
        if image.format != "GIF":
            check_one_frame(image)
        return from_pillow(image)
    return read_file(io.BytesIO(_contents(image)))


def _is_decoded(image: Any) -> bool:
    # `tile` lists the parts that are still to be decoded, but recent versions keep none for AVIF.
    return image._im is not None if image.format == "AVIF" else not getattr(image, "tile", None)


def _contents(image: Any) -> bytes:
    if image.fp is None or getattr(image.fp, "closed", False):
        with open(image.filename, "rb") as file:
            return file.read()
    with _SHARED_FILE:
        image.fp.seek(0)
        return image.fp.read()
