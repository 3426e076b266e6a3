"""From an image to the scores of its cells. A *cell* is the centre of a fine window.

A model is a dict of plain values. It holds its whole recipe, so a stored one keeps its maps.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import ndimage

from ...._io._arrays import Array, ItemError
from ....feature._dense._multiscale import View, fill_from_nearest
from ....feature._dense._units import Units
from .._tiles import TiledImage, enlarged
from ._exposure import Exposure
from ._models import Drift, Gaussian, MemoryBank, median
from ._windows import ImageWindows, MirroredView, patches_of

Model: TypeAlias = dict[str, Any]

#: The part of a new model that does not depend on the training images.
RECIPE: Model = {
    # Small windows find spots and cracks. Wide ones find areas whose pattern is wrong.
    "fine_view": View(8, 4, patterns=False)._asdict(),
    "wide_view": View(48, 16, (1, 2, 4), differences=False, color=False)._asdict(),
    # The Gaussian that joins the evidence of neighbouring small windows, in cells.
    "smoothing": 0.5,
    # The weight of the wide windows' score, against 1 for the small ones'.
    "wide_weight": 1.2,
    # Whether the fine windows see the image mirrored beyond its border. Depth 0 is then for those
    # cells alone, and the edge of a mask starts at depth 1.
    "mirrors": True,
    # A cell is on the border if the square of this side around it leaves the region.
    "footprint": 5,
    # A part of a mask is judged only if it is wide enough to have cells this far from its border.
    "least_depth": 2,
    # A map extends this many cells beyond those that are judged.
    "fill_reach": 3.0,
}
#: The value of a map outside the region, and how many pixels around it a value depends on.
BLANK, REACH = np.array(np.nan, np.float32), 96
TOO_THIN = "its region is too thin: some part of it must be about 24 pixels wide, without holes"
#: Cells this far or farther from the border are all alike.
DEPTHS = 12
#: What is added to the scores of a black image. It falls to 0 where underexposure ends.
_DARKNESS_WEIGHT = 100
#: The fine features that measure focus and contrast: the second differences at radii 2 and 8.
_DETAIL = np.array([range(18, 22), range(40, 44)])
#: The dullest copy may have this share more of them than a whole image, or more yet if the image
#: has fewer than this many cells. Beyond that, all the image's distances rise with this slope.
_DETAIL_MARGIN, _DETAIL_CELLS, _DETAIL_WEIGHT = 0.3, 1024, 25


class Distances(NamedTuple):
    """How far an image's cells lie from normal."""

    #: (2, rows, cols): by the fine model, and by the wide one.
    values: Array
    #: How many cells lie between each cell and the border, or -1 where it is not judged.
    depths: Array
    #: The median of the image's fine features.
    look: Array


def scores_in(model: Model, units: Units, image: TiledImage) -> Array:
    """Return the score of each cell of an image, or NaN where it is not judged."""
    exposure = Exposure(**model["exposure"])
    ratio = exposure.ratio_of(image)
    distances = distances_of(exposure.corrected(image, ratio), units, [model])
    scores = scores_of(model, distances)
    # Where good parts have dark areas of their own, no single window shows an underexposure.
    if max(ratio, 0) < exposure.darkest:
        scores += _DARKNESS_WEIGHT * (1 - max(ratio, 0) / exposure.darkest)
    if len(model["looks"]):
        gaps = (model["looks"] - distances.look) @ model["fine"]["projections"][-1]
        scores /= model["leniencies"][np.linalg.norm(gaps, axis=1).argmin()]
    return scores


def map_of(model: Model, units: Units, image: TiledImage, offset: float) -> Array:
    """Return an image's map, which passes 1 at the threshold."""
    scores, step = scores_in(model, units, image), model["fine_view"]["step"]
    scores /= model["unit"]
    scores /= -offset
    # Pixels between a judged cell and the border of the region take that cell's score.
    fill_from_nearest(scores, np.isnan(scores), model["fill_reach"])
    return image.paint(lambda box: enlarged(scores, step, box), BLANK)


def distances_of(image: TiledImage, units: Units, models: Sequence[Model]) -> Distances:
    """Measure an image whose exposure is corrected, by one model or by one for each strip."""
    model, depths = models[0], depths_of(image, models[0])
    fine, look = _fine_distances(image, units, models, depths)
    fill_from_nearest(fine, depths < 0)
    fine = ndimage.gaussian_filter(fine, model["smoothing"], truncate=3)
    wide = np.zeros_like(fine)
    if "wide" in model:
        factor = model["wide_view"]["step"] // model["fine_view"]["step"]
        box = np.s_[0 : len(fine), 0 : fine.shape[1]]
        wide = enlarged(_wide_distances(image, units, models), factor, box)
    return Distances(np.stack([fine, wide]), depths, look)


def scores_of(model: Model, distances: Distances) -> Array:
    """Combine the two distances, each measured against those of good images at the same depth."""
    values, depths, _ = distances
    scores = np.empty(depths.shape, np.float32)
    medians, ranges = model["profiles"].swapaxes(0, 1)
    for top in range(0, len(depths), 128):
        band = np.s_[top : top + 128]
        own = depths[band].astype(np.intp)
        fine, wide = (values[:, band] - medians.take(own, 1)) / ranges.take(own, 1)
        fine, wide = (1 + fine).clip(0), (1 + model["wide_weight"] * wide).clip(0)
        # Unlike a sum, this keeps the noise of the lower score from hiding the higher one.
        scores[band] = np.where(own < 0, np.nan, np.sqrt(fine * fine + wide * wide) - 2**0.5)
    return scores


def depths_of(image: TiledImage, model: Model) -> Array:
    """Return how many cells lie between each cell and the border, or -1 where it is not judged."""
    step = model["fine_view"]["step"]
    inside = image.cells_inside(step)
    rows, cols = (np.minimum(k := np.arange(n), k[::-1]).clip(0, DEPTHS) for n in inside.shape)
    straight = np.minimum.outer(rows.astype(np.int8), cols.astype(np.int8))
    if image.inside is None:
        return straight
    # A hole may lie between the cells' centres.
    is_whole = ndimage.minimum_filter1d(image.inside, model["footprint"], 0)[::step]
    is_whole = ndimage.minimum_filter1d(is_whole, model["footprint"], 1)[:, ::step]
    depths = ndimage.distance_transform_cdt(np.pad(is_whole, 1))[1:-1, 1:-1]
    depths = (depths - 1).clip(0, DEPTHS).astype(np.int8)
    if model["mirrors"]:
        is_straight = (straight == 0) & ndimage.minimum_filter(is_whole, 5)
        depths[(depths == 0) & ~is_straight] = 1
    least = model["least_depth"]
    is_wide = ndimage.maximum_filter(inside & (depths >= least), 4 * least + 1)
    depths[~(inside & is_wide)] = -1
    return depths


def window_area(view: View, shape: Sequence[int]) -> int:
    """Return how many codes of the widest ring a window holds, in an image of this shape."""
    return math.prod(min(side - 2 * max(view.radii), view.window) for side in shape)


def _fine_distances(
    image: TiledImage, units: Units, models: Sequence[Model], depths: Array
) -> tuple[Array, Array]:
    """Measure each small window, in units of its image's median distance. Also return its look."""
    view = (MirroredView if models[0]["mirrors"] else View)(**models[0]["fine_view"])
    windows = ImageWindows.of(image, view, units)
    seen = depths
    if not windows.is_whole:
        parts = [depths_of(patch, models[0]) for patch in patches_of(image)]
        seen = np.concatenate(parts)
        if len(parts) > 1:
            # The borders of patches are not typical of the image that they were cut from.
            seen[seen < min(seen.max(), 3)] = -1
    if not (count := np.count_nonzero(seen >= 0)):
        raise ItemError(TOO_THIN)
    drifts = [Drift(**model["fine_drift"]) for model in models]
    look = drifts[0].position(windows.rows(seen >= 0))
    normals = [
        _centred(Gaussian(**model["fine"]), drift, look)
        for model, drift in zip(models, drifts, strict=True)
    ]
    judged = distances = windows.distances(normals, depths)
    if not windows.is_whole:
        judged = normals[0].distances(windows.seen.reshape(seen.size, -1), seen.ravel())
    distances /= np.clip(median(judged.reshape(seen.shape)[seen >= 0]), *normals[0].scale_range)

    # One window says little about focus and contrast, but the median of all of them is precise.
    own, dullest = ((each[_DETAIL] ** 2).sum(axis=1) for each in (look, drifts[0].limits[0]))
    shortfall = (dullest / np.maximum(own, dullest / 3).clip(1e-6)).max() - 1
    margin = _DETAIL_MARGIN * max(_DETAIL_CELLS / count, 1)
    distances += _DETAIL_WEIGHT * max(shortfall - margin, 0)
    return distances, look


def _wide_distances(image: TiledImage, units: Units, models: Sequence[Model]) -> Array:
    windows = ImageWindows.of(image, view := View(**models[0]["wide_view"]), units)
    rows = windows.rows(np.ones(windows.seen.shape[:2], bool))
    drifts = [Drift(**model["wide_drift"]) for model in models]
    banks = [
        _centred(MemoryBank(**model["wide"]), drift, drift.position(rows))
        for model, drift in zip(models, drifts, strict=True)
    ]
    distances = windows.distances(banks)
    # A narrow image cuts the windows short, which makes their histograms noisier.
    if (area := window_area(view, image.shape)) < models[0]["wide_area"]:
        distances *= math.sqrt(area / models[0]["wide_area"])
    return distances


def _centred(normal: Any, drift: Drift, position: Array) -> Any:
    """Return the fine or the wide model, moved to an image that lies at this position."""
    return normal._replace(mean=normal.mean + drift.offset(position))
