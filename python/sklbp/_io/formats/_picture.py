"""`Picture`, the type that every file reader returns."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

#: A tiny file can claim any size, so sizes are limited. This is a square of 65,536 pixels a side.
MAX_PIXELS = 2**32
SEVERAL_FRAMES = "it has several frames, so it is a volume, not an image"

#: For each EXIF orientation: whether to swap rows and columns, and then the steps along each.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class UnsupportedError(ValueError):
    """The file may be valid, but none of our readers can read it correctly."""


@dataclass(frozen=True)
class Picture:
    """Pixels, the meaning of their axes, and the region that they show."""

    #: Channels, if any, are on the last axis, and exclude alpha. No-data samples are masked.
    pixels: NDArray[Any]
    #: A letter for each axis: Y and X, C for channels, and Z for slices, frames or pages. None if
    #: the file does not say.
    axes: str | None
    #: True where a pixel is not fully transparent, with no channel axis. None if no pixel is
    #: hidden.
    opaque: NDArray[np.bool_] | None = None
    #: The stored values of a palette image, whose colours are in `pixels`.
    indices: NDArray[Any] | None = None
    #: Whether compression may have changed the values.
    lossy: bool = False

    def masked(self) -> NDArray[Any]:
        """Return the pixels, with the transparent ones masked."""
        if self.opaque is None:
            return self.pixels
        hidden = ~self.opaque if self.opaque.ndim == self.pixels.ndim else ~self.opaque[..., None]
        return np.ma.array(self.pixels, mask=np.broadcast_to(hidden, self.pixels.shape), copy=False)

    def labels(self) -> NDArray[Any]:
        """Return a label image: palette indices or values, and 0 where a pixel is hidden."""
        values = self if self.indices is None else replace(self, pixels=self.indices)
        return np.ma.filled(values.masked(), 0)

    def upright(self, orientation: Any) -> Self:
        """Return the picture turned or flipped as its EXIF or TIFF orientation says."""
        if orientation not in _ORIENTATIONS:
            return self
        swap, down, across = _ORIENTATIONS[orientation]
        rows = (self.axes or "YX").index("Y")

        def turned(array: Any) -> Any:
            if array is None:
                return None
            array = array.swapaxes(rows, rows + 1) if swap else array
            return array[(slice(None),) * rows + np.s_[::down, ::across]]

        return replace(
            self,
            pixels=turned(self.pixels),
            opaque=turned(self.opaque),
            indices=turned(self.indices),
        )


def from_samples(
    samples: NDArray[Any], *, alpha: int | None = None, depth: int = 0, **fields: Any
) -> Picture:
    """Make a picture from samples with channels last. `alpha` is the alpha channel's index.

    `depth` is the number of axes before the rows.
    """
    if alpha is not None:
        opaque = np.ma.getdata(samples[..., alpha]) != 0
        if not opaque.any():
            raise ValueError("all of its pixels are transparent")
        fields["opaque"] = None if opaque.all() else opaque
        is_last = alpha == samples.shape[-1] - 1
        samples = samples[..., :-1] if is_last else np.delete(samples, alpha, -1)
    if samples.shape[-1] == 1:
        return Picture(samples[..., 0], "Z" * depth + "YX", **fields)
    return Picture(samples, "Z" * depth + "YXC", **fields)


def without_false_color(colors: NDArray[Any]) -> NDArray[Any]:
    """Reduce the RGB colours from a palette to one channel, if they are all grey."""
    return colors[..., :1] if (colors == colors[..., :1]).all() else colors


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse a picture that is past the limit, before it is decoded."""
    if math.prod(shape) > MAX_PIXELS:
        raise ValueError(
            f"its size is {' x '.join(map(str, shape))}, above the limit of 2**32 pixels"
        )
