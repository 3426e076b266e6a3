"""The formats that Pillow opens. Where Pillow would lose bit depth, imagecodecs decodes them."""

import re
from collections.abc import Callable
from typing import IO, Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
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

from ._picture import Picture, UnsupportedError, check_size, from_samples, without_false_color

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
_LOSSY = ("JPEG", "MPO", "WEBP", "AVIF")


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
    check_one_frame(image)
    if (image.format == "FITS" and image.mode != "L") or (image.format == "SGI" and head[3] > 1):
        raise UnsupportedError(f"Pillow misreads {image.format} files of more than 8 bits")
    decode = _deep_decoder(image, head)
    if decode is None:
        return from_pillow(image)
    orientation = image.getexif().get(Tag.Orientation)
    file.seek(0)
    samples = np.atleast_3d(decode(file.read()))
    alpha = {2: 1, 4: 3}.get(samples.shape[2])
    return from_samples(samples, alpha=alpha, lossy=image.format in _LOSSY).upright(orientation)


def _deep_decoder(image: Image.Image, head: bytes) -> Callable[[bytes], NDArray[Any]] | None:
    """Return a decoder for an image that may have more bits than Pillow keeps, or else None."""
    # The 25th byte of a PNG is its bit depth.
    if image.format == "PNG" and head[24] == 16 and image.mode != "I;16":
        return imagecodecs.png_decode
    if image.format == "JPEG2000" and image.mode not in ("P", "PA", "CMYK"):
        return lambda data: imagecodecs.jpeg2k_decode(data, planar=False)
    return imagecodecs.avif_decode if image.format == "AVIF" else None


def check_one_frame(image: Any) -> None:
    """Refuse an animation or a stack. A phone's MPO file is one JPEG with previews attached."""
    if getattr(image, "is_animated", False) and image.format != "MPO":
        raise ValueError("it has several frames, so it is a volume, not an image")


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
    picture = from_samples(samples, alpha={2: 1, 4: 3}.get(samples.shape[2]), **fields)
    return picture.upright(image.getexif().get(Tag.Orientation))
