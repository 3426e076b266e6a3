"""Rare products: training images that differ all over from most, but resemble one another.

A model knows such a product from a few images, so even good ones score high. They are therefore
not suspects, and new images that look like them are judged against their own scores.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ...._io._arrays import Array
from ._samples import ImageSample, look_of
from ._scoring import Model
from ._threshold import USUAL_RATE, known_of, raised, threshold_of

#: A rare image lies this many times as far from the median look as images typically do. It also
#: lies at least this far, where 1 is the typical distance of a window from its own image.
_FACTOR, _LEAST = 2, 0.5
#: Two such images are alike if they are less than this share of that distance apart.
_ALIKE = 0.8
#: A product has this many images, or this share of all. Fewer may be cuts of one faulty batch.
_LEAST_COUNT, _LEAST_SHARE = 4, 0.08


def rare_images(samples: dict[int, ImageSample], groups: dict[int, int], model: Model) -> set[int]:
    """Return the unusual images that lie nearer to another one than to the median."""
    indices = np.array([index for index, each in samples.items() if not np.isnan(each.look[0])])
    looks = np.array([samples[index].look for index in indices])
    points = (looks - np.median(looks, axis=0)) @ model["fine"]["projections"][-1]
    norms = np.linalg.norm(points, axis=1)
    far = np.flatnonzero(norms > max(_FACTOR * np.median(norms), _LEAST))
    scenes = np.array([groups[index] for index in indices[far]])
    is_alike = cdist(points[far], points[far]) < _ALIKE * np.maximum.outer(norms[far], norms[far])
    is_alike &= scenes[:, None] != scenes
    rare = set(indices[far][is_alike.any(axis=0)].tolist())
    return rare if len(rare) >= min(_LEAST_COUNT, _LEAST_SHARE * len(samples)) else set()


def leniency_of(rare: Sequence[Array], usual: Sequence[Array]) -> float:
    """Return how many times higher the rare images' threshold is, given each image's peaks."""
    if not rare:
        return 1.0
    known = known_of(rare)
    own = raised(threshold_of(known, USUAL_RATE), known["worst"], USUAL_RATE)
    return max(own / threshold_of(known_of(usual), USUAL_RATE), 1.0)


def looks_of(samples: dict[int, ImageSample], rare: set[int], leniency: float) -> Model:
    """Return the look of each image and copy, and what divides the scores of images like it."""
    pairs = [
        (look_of(windows["fine"]), leniency if index in rare else 1.0)
        for index, each in samples.items()
        for windows in each.windows
        if leniency > 1 and len(windows["fine"].features)
    ]
    return {
        "looks": np.array([look for look, _ in pairs], np.float32),
        "leniencies": np.array([own for _, own in pairs], np.float32),
    }
