"""Converting an item's channels into the planes that are described."""

from dataclasses import dataclass
from typing import NamedTuple

from ..._io._arrays import Array, ItemError, Planes
from ..._io._axes import EACH_CHANNEL, ONE_SLICE
from ..._io._values import described_gray, with_ties


class Converted(NamedTuple):
    """An item, ready to be described."""

    planes: Planes
    #: Features to append to the descriptor's, such as hues. None stands for zeros.
    extra: Array | None = None


@dataclass(frozen=True)
class Conversion:
    """Turns RGB into grey, or keeps each channel. A subclass may add features of its own."""

    #: The number of channels that every item must have, or None to describe their grey.
    channels: int | None
    #: Whether floats are rounded to 8 bits, because the training images had that depth.
    rounds: bool

    def extra_names(self) -> list[str]:
        """Return the names of the features that follow the descriptor's."""
        return []

    def apply(self, item: Planes) -> Converted:
        """Return the planes to describe for an item, with its region and any extra features."""
        count = len(item.pixels)
        if self.channels not in (None, count):
            hint = "; color='gray' takes grey and RGB together" * ({count, self.channels} == {1, 3})
            raise ItemError(f"it has {count} channels where {self.channels} are expected{hint}")
        is_mixed = self.channels is None and count > 1
        if is_mixed and count != 3:
            alpha = "; if the last is alpha, leave it out" if count in (2, 4) else ""
            raise ItemError(
                f"an image with {count} channels has no grey version; to describe each, pass "
                f"{EACH_CHANNEL}{alpha}; if it is a volume, {ONE_SLICE}"
            )
        if self.rounds and item.pixels.dtype.kind == "f":
            item = with_ties(item, is_mixed=is_mixed)
        return self._from_rgb(Planes(item.pixels, item.inside_all)) if is_mixed else Converted(item)

    def _from_rgb(self, rgb: Planes) -> Converted:
        return Converted(described_gray(rgb))
