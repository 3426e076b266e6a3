"""A fitted segmenter's two stages.

The coarse one scores each class from the texture in wide windows. The fine one sees those scores
and the grey surface around each pixel, and so can follow edges and find small objects.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ...._io._arrays import Array
from ....feature._dense._multiscale import View, fill_from_nearest
from .._projection import projected
from .._tiles import Box, TiledImage, enlarged
from . import _exposure
from ._features import Features, groups_of
from ._network import Network

#: The fine stage works on tiles of this many pixels a side, whose inputs stay in the cache.
FINE_TILE = 256
#: A Gaussian is cut off at this many sigmas.
_TRUNCATE = 3


class Model(NamedTuple):
    """The recipe and the fitted arrays. Its fields are the keys of `TextureSegmenter.model_`."""

    #: The fields of each stage's `View`.
    coarse_view: dict[str, Any]
    fine_view: dict[str, Any]
    #: The radii whose levels give line strengths.
    line_radii: Sequence[int]
    #: The sigmas, in coarse cells, under which the fine stage sees the coarse maps.
    blurs: Sequence[float]
    #: The channels and the units of each `Group`.
    groups: list[dict[str, Any]]
    #: The (2, channels) range of brightness that images are moved into.
    brightness: Array
    #: For each group, the mean of its coarse features and their weights in each coarse map.
    linear: list[dict[str, Array]]
    #: The fields of the `Network`. Its inputs are the fine features, and then the context.
    network: dict[str, Array]

    @property
    def reach(self) -> int:
        """How far from a pixel the values lie that its class depends on."""
        view = View(**self.coarse_view)
        return round((_TRUNCATE * max(self.blurs) + 1) * view.step) + view.reach + view.window // 2

    def paint(self, finish: Callable[[Array], Array], blank: Array, image: TiledImage) -> Array:
        """Return an image of `finish` of the pixels' (classes, rows, cols) logits."""
        coarse, fine = View(**self.coarse_view), View(**self.fine_view)
        network = Network(**self.network)
        offsets = _exposure.offsets_of(image, self.brightness)
        features = Features(image, groups_of(self.groups, offsets))
        context = context_of(
            image, coarse, lambda cells: features.coarse(coarse, cells), self.linear, self.blurs
        )

        def of_tile(box: Box) -> Array:
            rows, cols = (
                slice(
                    part.start // fine.step,
                    min(part.stop + fine.step - 2, side - 1) // fine.step + 1,
                )
                for part, side in zip(box, image.shape, strict=True)
            )
            parts = [
                each.transpose(2, 0, 1)
                for each in features.fine(fine, self.line_radii, (rows, cols))
            ]
            parts.append(enlarged(context, coarse.step // fine.step, (rows, cols)))
            # Each input is contiguous in memory, which suits the interpolation and the network.
            inputs = np.empty((len(network.mean), *parts[0].shape[1:]), np.float32)
            np.concatenate(parts, out=inputs)
            logits = network.logits(inputs.reshape(len(inputs), -1).T)
            own = np.s_[0 : box[0].stop - box[0].start, 0 : box[1].stop - box[1].start]
            return finish(enlarged(logits.reshape(-1, *inputs.shape[1:]), fine.step, own))

        return image.paint(of_tile, blank, FINE_TILE)


def context_of(
    image: TiledImage,
    view: View,
    features: Callable[[Box], Iterable[Array]],
    linear: list[dict[str, Array]],
    blurs: Sequence[float],
) -> Array:
    """Return the (blurs * maps, rows, cols) that the fine stage sees of the coarse one."""

    def of_tile(cells: Box) -> Any:
        return sum(
            projected(own.reshape(-1, own.shape[2]), **part).reshape(*own.shape[:2], -1)
            for own, part in zip(features(cells), linear, strict=True)
        )

    maps = image.map(view.step, of_tile)
    fill_from_nearest(maps, ~image.cells_inside(view.step))
    maps = np.ascontiguousarray(maps.transpose(2, 0, 1))
    return np.concatenate(
        [ndimage.gaussian_filter(maps, sigma, truncate=_TRUNCATE, axes=(1, 2)) for sigma in blurs]
    )
