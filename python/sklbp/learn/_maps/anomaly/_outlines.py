"""Tight outlines of what a map flags, and a table of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.measure import regionprops_table
from skimage.segmentation import watershed

from ...._io._arrays import Array
from ....feature._dense._units import Units
from .._tiles import Box, TiledImage
from ._exposure import Exposure
from ._scoring import Model, map_of

_NEIGHBOURS = np.ones((3, 3), bool)
#: A defect that is flagged in one place, as a crack often is, may extend as far as this in the map.
_EXTENT = 0.35
#: Beside a much stronger defect, the map must pass this for another one to count by itself.
_DISTINCT = 3
#: A defect is compared with this many pixels around that, after a blur of this sigma.
_MARGIN, _BLUR = 32, 1.5
#: It covers the pixels whose evidence reaches this share of its peak.
_SHARE = 0.35
#: It is visible if those typically differ from their surroundings by this many standard deviations.
_VISIBLE = 2
#: Otherwise it covers where the map reaches this share of its peak, and this value.
_MAP_SHARE, _MAP_LEAST = 0.4, 0.7


class Outlines(NamedTuple):
    """An item's defects."""

    labels: Array
    anomaly_map: Array


def outlined(model: Model, units: Units, image: TiledImage, offset: float) -> Outlines:
    """Return the label image of an item's defects."""
    heat = map_of(model, units, image, offset)
    image = Exposure(**model["exposure"]).corrected(image)
    is_defect, own = np.zeros(heat.shape, bool), heat[image.box]
    for box, is_part in _parts(own):
        is_defect[image.box][box] |= _outline(image.region(box).pixels, own[box], is_part)
    return Outlines(ndimage.label(is_defect, _NEIGHBOURS)[0], heat)


def _parts(heat: Array) -> Iterator[tuple[Box, Array]]:
    """Yield a box around each flagged part of a map, and the pixels of it that the part may own."""
    extents, _ = ndimage.label(heat > _EXTENT, _NEIGHBOURS)
    boxes, count = ndimage.find_objects(extents), 0
    parts = np.zeros_like(extents)
    for number in np.unique(extents[heat > 1]):
        box = boxes[number - 1]
        own = np.where(is_own := extents[box] == number, heat[box], 0)
        # Defects that share an extent are told apart, so that a strong one hides no weaker one.
        seeds, more = ndimage.label(own > np.clip(own.max() / 2, 1, _DISTINCT), _NEIGHBOURS)
        owners = watershed(-own, seeds, 2, mask=is_own)[is_own] if more > 1 else 1
        parts[box][is_own] = count + owners
        count += more
    for number, tight in enumerate(ndimage.find_objects(parts), 1):
        rows, cols = (slice(max(each.start - _MARGIN, 0), each.stop + _MARGIN) for each in tight)
        yield (rows, cols), parts[rows, cols] == number


def _outline(pixels: Array, heat: Array, is_part: Array) -> Array:
    """Return the defective pixels of one part.

    A map is as coarse as its windows. If the defect is darker, brighter or of another colour, its
    pixels give a sharper outline. A defect of pattern alone is outlined by the map.
    """
    is_calm = heat <= np.nanmedian(heat)
    pixels = np.where(np.isnan(heat), np.median(pixels[:, is_calm], axis=1)[:, None, None], pixels)
    pixels = ndimage.gaussian_filter(pixels, _BLUR, axes=(1, 2))
    pixels -= np.median(pixels[:, is_calm], axis=1)[:, None, None]
    deviations = np.linalg.norm(pixels, axis=0)
    heat = np.where(is_part, heat, 0)
    evidence = np.sqrt(heat) * deviations
    is_kept = evidence >= _SHARE * evidence.max()
    # The median absolute deviation is 0.675 standard deviations.
    if np.median(deviations[is_kept]) > _VISIBLE * np.median(deviations[is_calm]) / 0.675:
        is_kept |= ndimage.binary_closing(is_kept, _NEIGHBOURS, 3)
        is_kept = ndimage.binary_fill_holes(is_kept) & is_part
        # Specks of the texture beside a defect may reach the share, but not much more.
        if (is_kept := _pieces(is_kept, (heat > 1) & (evidence >= evidence.max() / 2))).any():
            return is_kept
    return _pieces(heat >= max(_MAP_SHARE * heat.max(), _MAP_LEAST), heat > 1)


def _pieces(is_kept: Array, is_seed: Array) -> Array:
    """Return the connected pieces of the kept pixels that hold a seed."""
    return ndimage.binary_propagation(is_kept & is_seed, _NEIGHBOURS, is_kept)


def defects_of(outlines: Outlines) -> dict[str, Array]:
    """Return the columns of one item's defects."""
    properties = "label", "bbox", "centroid", "area", "intensity_max"
    table = regionprops_table(outlines.labels, outlines.anomaly_map, properties)
    table["score"] = table.pop("intensity_max")
    return table


def table_of(items: Sequence[dict[str, Array] | None]) -> dict[str, Array]:
    """Join the columns of all items, of which a bad one is None."""
    empty = defects_of(Outlines(np.zeros((1, 1), int), np.zeros((1, 1), np.float32)))
    tables = [table or empty for table in items]
    numbers = np.repeat(np.arange(len(tables)), [len(table["label"]) for table in tables])
    return {"item": numbers} | {
        name: np.concatenate([table[name] for table in tables]) for name in empty
    }
