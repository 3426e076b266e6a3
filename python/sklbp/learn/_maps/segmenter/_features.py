"""What the segmenter sees of an image: the dense features of each group of channels."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...._io._arrays import Array, Planes
from ....feature._dense._multiscale import SIGNED, View
from ....feature._dense._units import Units
from .._tiles import Box, TiledImage

#: Changes the pixels of a group of channels, given their units.
Augmentation = Callable[[Planes, Units], Array]


class Group(NamedTuple):
    """Channels that share their units and one texture. `fit` gives each channel its own group."""

    channels: list[int]
    units: Units


class Features(NamedTuple):
    """The features of one image, or of an augmented copy. They come a group at a time."""

    image: TiledImage
    groups: Sequence[Group]
    augmentation: Augmentation | None = None

    def coarse(self, view: View, cells: Box) -> Iterator[Array]:
        """Yield each group's (rows, cols, features) at some cells."""
        return (features[own] for features, own in self._around(view, cells))

    def fine(self, view: View, line_radii: Sequence[int], cells: Box) -> Iterator[Array]:
        """Yield what `coarse` does, with each group's `line_strengths` after its other features."""
        for features, own in self._around(view, cells):
            yield features[own]
            for radius in line_radii:
                yield line_strengths(features[..., SIGNED * view.radii.index(radius)])[*own, None]

    def _around(self, view: View, cells: Box) -> Iterator[tuple[Array, Box]]:
        (pixels, inside), own = self.image.around(view, cells)
        for channels, units in self.groups:
            planes = Planes(pixels[channels], inside)
            if self.augmentation:
                planes = Planes(self.augmentation(planes, units), inside)
            yield view.of(planes, units), own


def groups_of(stored: Sequence[dict[str, Any]], offsets: Array) -> list[Group]:
    """Return stored groups, with units that add an offset to each channel."""
    return [
        Group(channels, units._replace(centers=units.centers - offsets[channels]))
        for channels, units in ((each["channels"], Units(**each["units"])) for each in stored)
    ]


def line_strengths(level: Array) -> Array:
    """Return the gap between the Hessian's eigenvalues, which is wide on lines, not on spots."""
    padded = np.pad(level, 1, "edge")
    straight = padded[2:, 1:-1] + padded[:-2, 1:-1] - padded[1:-1, 2:] - padded[1:-1, :-2]
    down = padded[2:] - padded[:-2]
    diagonal = (down[:, 2:] - down[:, :-2]) / 2
    return np.sqrt(straight * straight + diagonal * diagonal)
