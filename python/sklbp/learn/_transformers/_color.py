"""Converting an item's channels into the planes that are described."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._io._arrays import Array
from ..._io._items import EACH_CHANNEL, IF_A_VOLUME, Planes
from ..._io._values import as_images, gain_to_bytes, rounded_to_bytes


class Converted(NamedTuple):
    """An item, ready to be described."""

    #: (planes, H, W) pixels.
    planes: Array
    inside: Array | None
    #: Features to append to the descriptor's, such as hues. None stands for zeros.
    extra: Array | None = None


@dataclass(frozen=True)
class Conversion:
    """Turns RGB into grey, or keeps each channel. A subclass may add features of its own."""

    keeps_channels: bool
    #: Whether floats are rounded to 8 bits, because the training images had that depth.
    rounds: bool

    def extra_names(self) -> list[str]:
        """Return the names of the features that follow the descriptor's."""
        return []

    def apply(self, item: Planes) -> Converted:
        """Return the planes to describe for an item, with its mask and any extra features."""
        pixels, count = item.pixels, len(item.pixels)
        is_mixed = not self.keeps_channels and count > 1
        if is_mixed and count != 3:
            alpha = "; if the last is alpha, leave it out" if count in (2, 4) else ""
            raise ValueError(
                f"an image with {count} channels has no grey version; to describe each, pass "
                f"{EACH_CHANNEL}{alpha}; {IF_A_VOLUME}"
            )
        if self.rounds and pixels.dtype.kind == "f":
            pixels = rounded_to_bytes(item, is_mixed=is_mixed)
        if is_mixed:
            return self._from_rgb(pixels, item.inside_all)
        return Converted(pixels, item.inside)

    def _from_rgb(self, rgb: Array, inside: Array | None) -> Converted:
        return Converted(gray_of(rgb, inside), inside)


def gray_of(rgb: Array, inside: Array | None, codes: Array | None = None) -> Array:
    """Return the (1, H, W) grey of (3, H, W) planes. `codes` receives each pixel's colour code."""
    shape, (rgb, inside) = rgb.shape[1:], as_images(rgb, inside)
    gain = gain_to_bytes(rgb, inside)
    holds_them = np.uint8 if gain else np.promote_types(rgb.dtype, np.float32)
    gray = np.empty(rgb.shape[1:], holds_them)
    _core.split_color(rgb, inside, gain, gray, codes)
    if not gain and rgb.dtype.kind != "f" and rgb.itemsize <= 4:
        gray = gray.astype(rgb.dtype)
    return gray.reshape(1, *shape)
