"""Reading image files with Pillow."""

import os
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

_BITS_PER_SAMPLE = 258


def read_image(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Return a file's (H, W) grey or (H, W, 3) RGB pixels, upright and at their full depth."""
    # Given a path, Pillow maps a plain TIFF into memory, and garbles it if it is stored sideways.
    with open(path, "rb") as file, Image.open(file) as picture:
        # A phone's MPO file is a JPEG with previews or depth maps attached.
        if (pages := getattr(picture, "n_frames", 1)) > 1 and picture.format != "MPO":
            raise ValueError(f"it has {pages} pages")
        bits, largest = _stored_depth(picture)
        pixels = pixels_of(ImageOps.exif_transpose(picture))
    if bits > 8 * pixels.itemsize:
        raise ValueError(f"Pillow would cut its {bits}-bit samples to {8 * pixels.itemsize} bits")
    if largest is None:
        return pixels
    # Pillow stretches a PGM's range and rounds, which would break ties between samples.
    return np.rint(pixels * (largest / (255 if bits == 8 else 65535))).astype(pixels.dtype)


def _stored_depth(picture: Any) -> tuple[int, int | None]:
    """Return the bits of a sample in the file, and a Netpbm file's own largest value."""
    if picture.format == "TIFF":
        return max(picture.tag_v2.get(_BITS_PER_SAMPLE, [1])), None
    for tile in picture.tile[:1]:
        if tile.codec_name.startswith("ppm") and picture.mode != "1":
            return (8 if tile.args[-1] < 256 else 16), tile.args[-1]
        if re.search(";16[BLN]", str(tile.args)):
            return 16, None
    return 8, None


def pixels_of(picture: Image.Image) -> NDArray[Any]:
    """Return a PIL image's grey or RGB pixels, without alpha."""
    if picture.mode in ("1", "L", "F") or picture.mode.startswith("I"):
        return np.asarray(picture)
    if picture.mode == "LA":
        return np.asarray(picture)[..., 0]
    if picture.mode not in ("P", "PA"):
        return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
    colours = np.asarray(picture.convert("RGBA"))[..., :3]
    return colours[..., 0] if (colours == colours[..., :1]).all() else colours
