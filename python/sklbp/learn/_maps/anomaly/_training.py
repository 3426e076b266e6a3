"""Fitting a model, and cross-validating it to find its threshold and the odd training images."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from ...._io._arrays import Array
from ...._io._reader import Reader
from ...._io._sampling import shuffled
from ...._io._values import Scale
from ...._io._workers import one_blas_thread
from ....feature._dense._multiscale import RADII, SIGNED, View
from ....feature._dense._units import Sample, units_of
from .._base import each_image, units_in
from .._tiles import TiledImage
from ._exposure import Exposure
from ._models import Drift, Gaussian, MemoryBank, Rows
from ._rare import leniency_of, looks_of, rare_images
from ._samples import COPY_SIDE, FOLDS, ImageSample, Windows, sample_copies, sample_image
from ._scoring import RECIPE, Distances, Model, distances_of, scores_of, window_area
from ._threshold import are_suspect, peaks_of, profiles_of

#: The models learn from at most this many images, so that each gives enough windows. The threshold
#: rests on all of them.
_LEARNT = 256
#: There is one augmented copy for each image, or each crop of a large one, within these bounds.
_COPIES = 20, 64
#: The fewest pixels that each model needs. The wide one is optional.
_LEAST_FINE, _LEAST_WIDE = 64 * 64, 250 * 256
#: Images whose fingerprints have a higher product than this are shots of the same scene.
_SAME_SCENE = 0.7
#: The wide windows' drift has only this many directions. A small image has few such windows, and
#: their median would take their own variation away from the others.
_WIDE_DRIFTS = 6
#: The border's profile is measured on about this many cells.
_PROFILED = 1 << 22


class Training(NamedTuple):
    """The result of training. Images are named by their index."""

    reference: dict[str, Any]
    model: Model
    #: The highest scores of each image while it was held out.
    peaks: dict[int, Array]
    #: The images that look defective. The model has not learnt from them.
    suspects: list[int]
    #: The images that the threshold may rest on: not suspects, duplicates or rare ones.
    trusted: list[int]


def train(reader: Reader, reference: dict[str, Any], previews: Sequence[Sample]) -> Training:
    """Learn from the reader's images, of which `previews` are samples."""
    exposure = Exposure.of(previews, Scale(**reference["scale"]))
    units = units_of([exposure.preview(each) for each in previews], RADII)
    reference = reference | {"units": units._asdict()}
    recipe = RECIPE | {"exposure": exposure._asdict()}
    samples = _sampled(reader, reference, recipe)
    groups = _groups(samples)
    suspects, rare = set[int](), set[int]()
    # Suspects distort the models that judge the other images, so those are fitted once more.
    for attempt in range(2):
        kept = {index: each for index, each in samples.items() if index not in suspects}
        folds = _folds(kept, groups)
        *others, model = _fitted(recipe, kept, groups, folds)
        if attempt == 0:
            rare = rare_images(samples, groups, model)
        held_out = _held_out(reader, reference, others, folds, list(samples))
        model["profiles"], peaks = _calibrated(recipe, held_out, suspects, rare)
        if not (suspects := suspects | _suspects_among(peaks, rare)):
            break
    # Of several shots of one scene, only the first counts.
    trusted = {groups[index]: index for index in reversed(samples) if index not in suspects}
    usual = sorted(set(trusted.values()) - rare)
    leniency = leniency_of([peaks[k] for k in rare - suspects], [peaks[k] for k in usual])
    model |= looks_of(kept, rare, leniency)
    peaks = {index: each / (leniency if index in rare else 1) for index, each in peaks.items()}
    return Training(reference, model, peaks, sorted(suspects), usual)


def _sampled(reader: Reader, reference: dict[str, Any], recipe: Model) -> dict[int, ImageSample]:
    """Return the windows of each readable image, with those of its augmented copies."""
    units = units_in(reference)
    learnt = set(shuffled(len(reader))[:_LEARNT])
    work = partial(sample_image, units=units, model=recipe, count=len(learnt))
    samples = {
        index: each if index in learnt else each._replace(windows=[])
        for index, each in each_image(reader, reference, work, title="learning")
    }
    if not (indices := sorted(learnt & set(samples))):
        raise ValueError("no item of X is large enough, so there is nothing to learn from")
    crops = sum(max(each.size // COPY_SIDE**2, 1) for each in samples.values())
    count = int(np.clip(crops, *_COPIES))
    sources = np.array(indices)[np.resize(shuffled(len(indices)), count)]

    def copy(image: TiledImage) -> list[dict[str, Windows]]:
        numbers = np.flatnonzero(sources == image.index).tolist()
        return sample_copies(image, units, recipe, numbers, count)

    indices = np.unique(sources).tolist()
    for index, copies in each_image(reader, reference, copy, indices, "augmenting"):
        samples[index].windows.extend(copies)
    return samples


def _groups(samples: dict[int, ImageSample]) -> dict[int, int]:
    """Return, for each image, the first that shows the same scene."""
    indices, groups = list(samples), dict[int, int]()
    fingerprints = np.array([each.fingerprint for each in samples.values()])
    with one_blas_thread():
        for k, index in enumerate(indices):
            same = np.flatnonzero(fingerprints[:k] @ fingerprints[k] > _SAME_SCENE)
            groups[index] = groups[indices[same[0]]] if len(same) else index
    return groups


def _folds(samples: dict[int, ImageSample], groups: dict[int, int]) -> dict[int, int]:
    """Return each image's fold, or nothing if there is only one scene to learn from.

    The folds are stratified by how unusual the images look. The few images of a rare product then
    fall into different folds, and each is judged by a model that has seen the others.
    """
    looks = {groups[index]: np.nan_to_num(each.look) for index, each in samples.items()}
    if len(looks) < 2:
        return {}
    rows = np.array([*looks.values()])
    order = np.argsort(abs(rows - np.median(rows, axis=0)).sum(axis=1), kind="stable")
    ranks = {group: rank for rank, group in enumerate(np.array([*looks])[order].tolist())}
    return {index: ranks.get(group, 0) % FOLDS for index, group in groups.items()}


def _fitted(
    recipe: Model,
    samples: dict[int, ImageSample],
    groups: dict[int, int],
    folds: dict[int, int],
) -> list[Model]:
    """Return the model without each fold, and last that of all the samples."""
    size = sum({groups[index]: each.size for index, each in samples.items()}.values())
    areas = [window_area(View(**recipe["wide_view"]), each.shape) for each in samples.values()]
    models = [recipe | {"wide_area": float(np.median(areas))} for _ in range(FOLDS + 1)]
    radii = _feature_radii(recipe)
    for name, least in ("fine", _LEAST_FINE), ("wide", _LEAST_WIDE):
        parts = [(index, own[name]) for index, each in samples.items() for own in each.windows]
        features = np.concatenate([windows.features for _, windows in parts])
        if size < least or not len(features):
            continue
        images = np.repeat(range(len(parts)), [len(windows.features) for _, windows in parts])
        first, last = np.concatenate(
            [np.broadcast_to(folds.get(index, own), own.shape) for index, (_, own) in parts]
        ).T
        with one_blas_thread():
            for fold, model in enumerate(models):
                is_other = (fold < first) | (last < fold) | (fold == FOLDS)
                # A fold may hold every row, if the other images have none.
                is_other |= not is_other.any()
                rows = Rows(features[is_other], images[is_other])
                drift, rows = Drift.fit(rows, None if name == "fine" else _WIDE_DRIFTS)
                normal = Gaussian.fit(rows, radii) if name == "fine" else MemoryBank.fit(rows)
                model |= {name: normal._asdict(), f"{name}_drift": drift._asdict()}
    if "fine" not in models[-1]:
        raise ValueError(
            "the good images are too small to learn from: together they must have 64x64 pixels, "
            "in regions that are at least 32 pixels wide"
        )
    return models


def _feature_radii(recipe: Model) -> list[int]:
    """Return the radius of each fine feature, or 0 for a level."""
    # Each radius has 8 differences in the grey, and none in the other channels.
    counts = [SIGNED + 8] + [SIGNED] * (len(recipe["exposure"]["weights"]) - 1)
    radii = recipe["fine_view"]["radii"]
    return [radius * (k > 0) for count in counts for radius in radii for k in range(count)]


def _held_out(
    reader: Reader,
    reference: dict[str, Any],
    models: list[Model],
    folds: dict[int, int],
    indices: list[int],
) -> Iterator[tuple[int, Distances]]:
    """Yield each image's distances by the models that have not seen it, in a shuffled order."""
    exposure, units = Exposure(**models[0]["exposure"]), units_in(reference)

    def measure(image: TiledImage) -> Distances:
        own = [models[folds[image.index]]] if folds else models
        return distances_of(exposure.corrected(image), units, own)

    order = [indices[k] for k in shuffled(len(indices))]
    return each_image(reader, reference, measure, order, "cross-validating")


def _calibrated(
    recipe: Model, held_out: Iterator[tuple[int, Distances]], suspects: set[int], rare: set[int]
) -> tuple[Array, dict[int, Array]]:
    """Return the profiles of the images that look good, and every image's highest scores."""
    first, size, odd = dict[int, Distances](), 0, suspects | rare
    for index, distances in held_out:
        first[index] = distances
        if (size := size + distances.depths.size * (index not in odd)) >= _PROFILED:
            break

    def peaks(profiles: Array, images: Any) -> dict[int, Array]:
        model = recipe | {"profiles": profiles}
        return {index: peaks_of(scores_of(model, each)) for index, each in images}

    if not suspects:
        # A large defect would widen the profiles, and so hide itself. A first look for suspects
        # therefore takes them from the calmer images.
        usual = [each for index, each in first.items() if index not in rare]
        highs = np.array([each.values[:, each.depths >= 0].max(axis=1) for each in usual])
        order = np.argsort((highs / np.median(highs, axis=0).clip(0.01)).max(axis=1))
        calm = [usual[k] for k in order[: len(order) * 2 // 3 or 1]]
        odd |= _suspects_among(peaks(profiles_of(calm), first.items()), rare)
    profiles = profiles_of([each for index, each in first.items() if index not in odd])
    return profiles, peaks(profiles, chain(first.items(), held_out))


def _suspects_among(peaks: dict[int, Array], rare: set[int]) -> set[int]:
    """Return the images that score far above the others of their kind, usual or rare."""
    suspects = set()
    # A few images of a rare product cannot tell how much that varies.
    for indices in filter(None, [set(peaks) - rare, set(peaks) & rare if len(rare) > 4 else None]):
        is_suspect = are_suspect([peaks[index] for index in indices])
        suspects |= set(compress(indices, is_suspect))
    return suspects
