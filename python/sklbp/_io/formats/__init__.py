"""Reading image files. Each format has a reader that keeps its full bit depth."""

import os
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from ._formats import SUFFIXES, check_sidecars, read_file, read_opened
from ._masks import region_of
from ._picture import Picture, UnsupportedError

__all__ = [
    "SUFFIXES",
    "Picture",
    "UnsupportedError",
    "mask_of",
    "pixels_of",
    "read",
    "read_image",
    "region_of",
]


def read(source: str | os.PathLike[str] | Image.Image) -> Picture:
    """Return the picture in a file or a PIL image, upright and at its full bit depth."""
    if isinstance(source, Image.Image):
        return read_opened(source)
    with open(source, "rb") as file:
        check_sidecars(source)
        return read_file(file)


def read_image(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Return a file's pixels: a masked array if some are transparent or hold no data."""
    return read(path).masked()


def pixels_of(image: Image.Image) -> NDArray[Any]:
    """Return a PIL image's pixels, as `read_image` would from its file."""
    return read(image).masked()


def mask_of(image: Image.Image) -> NDArray[Any]:
    """Return a PIL image as a mask, which is not zero inside the region."""
    return region_of(read(image))
