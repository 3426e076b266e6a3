"""The formats that Pillow opens. Where Pillow would lose bit depth, imagecodecs decodes them."""

import io
import math
import re
import struct
from collections.abc import Callable
from typing import IO, Any

import imagecodecs
import numpy as np
from PIL import (
    AvifImagePlugin,
    BmpImagePlugin,
    Image,
    Jpeg2KImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    UnidentifiedImageError,
)
from PIL.ExifTags import Base as Tag

from ._picture import (
    SEVERAL_FRAMES,
    Picture,
    UnsupportedError,
    check_size,
    from_samples,
    without_false_color,
)

#: `Image.open` applies Pillow's limit on size, which is one setting for the whole process. These
#: classes skip that limit, so they open the formats that large images are usually saved in. Only
#: the class for JPEG, in recent versions of Pillow, applies it too.
_OPENERS: dict[bytes, Callable[[IO[bytes]], Image.Image]] = {
    rb"\x89PNG": PngImagePlugin.PngImageFile,
    rb"\xff\xd8\xff": JpegImagePlugin.JpegImageFile,
    rb"BM": BmpImagePlugin.BmpImageFile,
    rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ": Jpeg2KImagePlugin.Jpeg2KImageFile,
    rb"(?s)....ftypavi[fs]": AvifImagePlugin.AvifImageFile,
}
#: The formats that can blur an outline. Not all of them say whether they did.
_LOSSY = ("JPEG", "MPO", "WEBP", "AVIF", "JPEG2000")
#: Deflate, in PNG, packs at most this many bytes into one. JPEG packs fewer.
_BEST_RATIO = 1032


def read_with_pillow(file: IO[bytes], head: bytes) -> Picture:
    """Read a file whose first bytes are `head`."""
    opener = next((each for start, each in _OPENERS.items() if re.match(start, head)), Image.open)
    try:
        image = opener(file)
    except UnidentifiedImageError:
        if not head:
            raise ValueError("it is empty") from None
        raise UnsupportedError("its format is unknown") from None
    except Image.DecompressionBombError:
        raise ValueError(
            "it is larger than Pillow's limit for its format; if you trust the file, set "
            "PIL.Image.MAX_IMAGE_PIXELS = None"
        ) from None
    check_size(image.size)
    _check_length(image, file, head)
    check_one_frame(image)
    if (image.format == "FITS" and image.mode != "L") or (image.format == "SGI" and head[3] > 1):
        raise UnsupportedError(f"Pillow misreads {image.format} files of more than 8 bits")
    # The 25th byte of a PNG is its bit depth.
    if image.format == "PNG" and head[24] == 16 and image.mode != "I;16":
        return _deep_png(image, _contents(file))
    if image.format == "JPEG2000" and image.mode not in ("P", "PA", "CMYK"):
        return _jpeg_2000(_contents(file))
    if image.format == "AVIF":
        return _upright(image, imagecodecs.avif_decode(_contents(file)), lossy=True)
    if re.match(rb"P[14]", head) and re.search(rb"(?s).P[1-6]\s+\d+\s+\d+\s", _contents(file)):
        raise ValueError(SEVERAL_FRAMES)
    # Without its closing bytes, a GIF may be the first frame of an animation that was cut short.
    if image.format == "GIF" and b"\0;" not in _contents(file)[-256:]:
        raise ValueError("it is truncated")
    return from_pillow(image)


def _contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def _check_length(image: Image.Image, file: IO[bytes], head: bytes) -> None:
    """Refuse a file far too short for its declared size. Decoders would make up the rest."""
    length, pixels = file.seek(0, io.SEEK_END), math.prod(image.size)
    # Other formats can pack a blank picture into a few bytes, so only huge ones are suspect.
    least = pixels * head[24] / 8 if image.format == "PNG" else pixels * (pixels > 2**28)
    if least > _BEST_RATIO * length:
        raise ValueError(f"it declares {image.width} x {image.height} pixels in {length} bytes")


def _deep_png(image: Image.Image, data: bytes) -> Picture:
    """Decode a PNG once. To reach EXIF data after the pixels, Pillow would decode them too."""
    at = 8
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"eXIf":
            image.info["exif"] = data[at + 8 : at + 8 + size]
        at += size + 12
    header = Image.Image()
    header.info = image.info
    return _upright(header, imagecodecs.png_decode(data))


def _jpeg_2000(data: bytes) -> Picture:
    """Decode a JPEG 2000 file. A channel is alpha only if the header's `cdef` box says so."""
    samples = np.atleast_3d(imagecodecs.jpeg2k_decode(data, planar=False))
    header = data[: data.index(b"\xff\x4f\xff\x51")]
    if not header and samples.shape[2] in (2, 4):
        raise UnsupportedError("it does not say whether its last channel is alpha or a band")
    box = header.partition(b"cdef")[2]
    channels = struct.iter_unpack(">3H", box[2 : 2 + 6 * int.from_bytes(box[:2])])
    alpha = next((index for index, kind, _ in channels if kind in (1, 2)), None)
    return from_samples(samples, alpha=alpha, lossy=True)


def _upright(image: Image.Image, samples: Any, **fields: Any) -> Picture:
    """Return grey or RGB samples, with or without alpha, turned as the image's EXIF data says."""
    samples = np.atleast_3d(samples)
    picture = from_samples(samples, alpha={2: 1, 4: 3}.get(samples.shape[2]), **fields)
    return picture.upright(image.getexif().get(Tag.Orientation))


def check_one_frame(image: Any) -> None:
    """Refuse an animation or a stack. A phone's MPO file is one JPEG with previews attached."""
    if getattr(image, "is_animated", False) and image.format != "MPO":
        raise ValueError(SEVERAL_FRAMES)


def from_pillow(image: Image.Image) -> Picture:
    """Return the pixels that Pillow decodes, upright."""
    fields: dict[str, Any] = {"lossy": image.format in _LOSSY}
    if image.mode in ("P", "PA"):
        colors = np.asarray(image.convert("RGBA"))
        samples = np.dstack([without_false_color(colors[..., :3]), colors[..., 3]])
        fields["indices"] = np.asarray(image.getchannel(0))
    elif image.mode in ("1", "L", "LA", "F", "RGB", "RGBA") or image.mode.startswith("I"):
        samples = np.atleast_3d(np.asarray(image))
        # A PNG without alpha may name one value as the transparent one.
        if (key := image.info.get("transparency")) is not None:
            opaque = (samples != np.array(key).astype(samples.dtype)).any(axis=-1)
            fields["opaque"] = None if opaque.all() else opaque
    else:
        mode = {"La": "LA", "RGBa": "RGBA"}.get(image.mode, "RGB")
        samples = np.asarray(image.convert(mode))
    return _upright(image, samples, **fields)
