"""Reading image files with Pillow, and refusing those that it would misread."""

import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag


def pixels_of(picture: Image.Image) -> NDArray[Any]:
    """Return a PIL image's (H, W) grey or (H, W, 3) RGB pixels, without alpha."""
    if picture.mode in ("1", "L", "F") or picture.mode.startswith("I"):
        return np.asarray(picture)
    if picture.mode == "LA":
        return np.asarray(picture)[..., 0]
    if picture.mode not in ("P", "PA"):
        return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
    colours = np.asarray(picture.convert("RGBA"))[..., :3]
    return colours[..., 0] if (colours == colours[..., :1]).all() else colours


def mask_of(picture: Image.Image) -> NDArray[Any]:
    """Return a PIL image as a mask: what is not transparent, or else what is not black."""
    if picture.has_transparency_data:
        opaque = np.asarray(picture.convert("RGBA"))[..., 3] > 0
        if not opaque.all():
            return opaque
    pixels = pixels_of(picture)
    inside = np.asarray(pixels.any(axis=-1)) if pixels.ndim == 3 else pixels
    # A label image may give its background, index 0, any colour.
    return np.asarray(picture) if picture.mode == "P" and inside.all() else inside


def read_image(
    path: str | os.PathLike[str], convert: Callable[[Image.Image], NDArray[Any]] = pixels_of
) -> NDArray[Any]:
    """Return a file's pixels, upright and at their full depth."""
    # Given a path, Pillow maps a plain TIFF into memory, and garbles it if it is stored sideways.
    with open(path, "rb") as file, Image.open(file) as picture:
        # A phone's MPO file is a JPEG with previews or depth maps attached.
        if (pages := getattr(picture, "n_frames", 1)) > 1 and picture.format != "MPO":
            raise ValueError(f"it has {pages} pages")
        stored, largest = _stored_samples(picture)
        pixels = convert(ImageOps.exif_transpose(picture))
    if pixels.dtype == bool:
        return pixels
    if stored.itemsize > pixels.itemsize:
        raise ValueError(f"Pillow would cut its {stored} samples to {pixels.dtype}")
    if largest is not None:
        # Pillow stretches a PGM's range and rounds, which would break ties between samples.
        return np.rint(pixels * (largest / np.iinfo(stored).max)).astype(stored)
    # Pillow has no modes for int8 and uint32, and reads their bits with the other sign.
    return pixels.astype(stored) if stored.name in ("int8", "uint32") else pixels


def _stored_samples(picture: Any) -> tuple[np.dtype[Any], int | None]:
    """Return the type of the samples in the file, and a Netpbm file's own largest value."""
    if picture.format == "TIFF":
        return _tiff_samples(picture), None
    for tile in picture.tile[:1]:
        if tile.codec_name.startswith("ppm") and picture.mode != "1":
            return np.min_scalar_type(tile.args[-1]), tile.args[-1]
        if re.search(";16[BLN]", str(tile.args)):
            return np.dtype("u2"), None
    return np.dtype("u1"), None


def _tiff_samples(picture: Any) -> np.dtype[Any]:
    tags = picture.tag_v2
    if stack := re.search(
        r"^images=(?!1$)(\d+)", str(tags.get(Tag.ImageDescription)), re.MULTILINE
    ):
        raise ValueError(f"it is an ImageJ stack of {stack[1]} pages")
    if 0 in tags.get(Tag.ExtraSamples, ()):
        raise ValueError("it has channels that are neither colour nor alpha")
    if tags.prefix == b"MM" and tags.get(Tag.Compression, 1) != 1 and picture.mode in ("I", "F"):
        raise ValueError("Pillow would swap the bytes of its compressed, big-endian samples")
    kind = {2: "i", 3: "f"}.get(tags.get(Tag.SampleFormat, [1])[0], "u")
    return np.dtype(f"{kind}{-(-max(tags.get(Tag.BitsPerSample, [1])) // 8)}")
