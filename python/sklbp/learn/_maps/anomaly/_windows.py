"""The windows of an image: a sample for what concerns all of it, and then every tile's."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from ...._io._arrays import Array, Planes
from ...._io._sampling import spread
from ....feature._dense._multiscale import View
from ....feature._dense._units import Units
from .._tiles import Box, TiledImage

#: How many pixels are mirrored beyond the border: half a fine window, and a ring of radius 4.
_MIRRORED = 8
#: What concerns a whole image is measured on this many windows. For a large image they come from
#: this many patches of its overview.
_SAMPLED, _PATCHES = 256, 32


class MirroredView(View):
    """A view that mirrors an image at its border. No ring is otherwise centred on its last rows."""

    def of(self, region: Planes, units: Units, threads: int | None = 1) -> Array:
        pixels = np.pad(region.pixels, [(0, 0), *[(_MIRRORED, _MIRRORED)] * 2], "symmetric")
        inside = None if region.inside is None else np.pad(region.inside, _MIRRORED, "symmetric")
        features = super().of(Planes(pixels, inside), units, threads)
        features = features[_MIRRORED // self.step :, _MIRRORED // self.step :]
        # The first window is centred on the border. The last is replaced by the one nearest to it.
        for side in region.pixels.shape[1:]:
            count, nearest = -(-side // self.step), (side + self.step // 2 - 1) // self.step
            features[count - 1] = features[nearest]
            features = features[:count].swapaxes(0, 1)
        return features.copy()


class ImageWindows(NamedTuple):
    """The windows of one view of an image."""

    image: TiledImage
    view: View
    units: Units
    #: The (rows, cols, features) of the overview's patches, one below the other.
    seen: Array
    #: Whether those are all of the image's features.
    is_whole: bool

    @classmethod
    def of(cls, image: TiledImage, view: View, units: Units) -> Self:
        patches = patches_of(image)
        parts = [view.of(patch.region(np.s_[:, :]), units) for patch in patches]
        seen = np.concatenate(parts) if len(parts) > 1 else parts[0]
        return cls(image, view, units, seen, patches[0].shape == image.shape)

    def rows(self, is_wanted: Array) -> Array:
        """Return the features of an even sample of these cells of the overview."""
        cells = np.flatnonzero(is_wanted)
        if len(cells) > _SAMPLED:
            cells = cells[(spread(_SAMPLED) * len(cells)).astype(int)]
        return self.seen.reshape(is_wanted.size, -1)[cells]

    def distances(self, normals: Sequence[Any], *maps: Array) -> Array:
        """Return each window's distance by its strip's model, which also gets these maps."""
        image, view = self.image, self.view

        def of_tile(cells: Box) -> Array:
            features = (
                self.seen[cells] if self.is_whole else image.features(view, self.units, cells)
            )
            shape = features.shape[:2]
            columns = [features.reshape(math.prod(shape), -1), *(m[cells].ravel() for m in maps)]
            if len(normals) == 1:
                return normals[0].distances(*columns).reshape(shape)
            strips = strips_of(image.shape, len(normals), np.mgrid[cells] * view.step).ravel()
            distances = np.empty(len(strips), np.float32)
            for strip in np.unique(strips):
                own = strips == strip
                distances[own] = normals[strip].distances(*(each[own] for each in columns))
            return distances.reshape(shape)

        return image.map(view.step, of_tile)


def patches_of(image: TiledImage) -> list[TiledImage]:
    """Return the overview as one image, or some of its patches if it is a long column of them."""
    pixels, inside = image.overview
    count, side = pixels.shape[1] // pixels.shape[2], pixels.shape[2]
    boxes = [np.s_[..., :, :]]
    if count > _PATCHES:
        tops = np.arange(_PATCHES) * count // _PATCHES * side
        boxes = [np.s_[..., top : top + side, :] for top in tops]
    parts = (Planes(pixels[box], None if inside is None else inside[box]) for box in boxes)
    return [replace(image, planes=part, mapper=map) for part in parts]


def strips_of(shape: Sequence[int], count: int, pixels: Any) -> Array:
    """Return which of `count` strips of an image holds each of these rows and columns."""
    axis = int(np.argmax(shape))
    return pixels[axis] * count // shape[axis]
