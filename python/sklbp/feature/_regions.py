"""Features for each region of a label image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, _core
from . import _arrays
from ._arrays import Array
from ._describe import Descriptor, Recipe, recipe_of
from ._histogram import lbp_histogram
from ._names import default_channel_names, names_of


def describe_regions(
    label_image: ArrayLike,
    image: ArrayLike,
    descriptor: Descriptor = lbp_histogram,
    *,
    channel_axis: int | None = None,
    channel_names: Sequence[str] | None = None,
    workers: int | None = None,
    **params: Any,
) -> dict[str, Array]:
    """Describe each labelled region, as a table like ``skimage.measure.regionprops_table``'s.

    A label's features are those of ``descriptor(image, mask=label_image == label)``.

    Parameters
    ----------
    label_image : (H, W) array_like of int
        Positive labels mark regions, which need not be connected. The rest is background.
    image : (H, W) array_like
        A grey image, or one with channels. A masked array's mask is honoured.
    descriptor : callable, optional
        A descriptor of this module.
    channel_axis : int, optional
        The image's axis of channels.
    channel_names : sequence of str, optional
        A prefix for each channel's columns: ``ch0``, ``ch1`` and so on by default.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.
    **params
        The descriptor's parameters, `mask` and `grid` included.

    Returns
    -------
    dict of ndarray
        A row for each label, in ascending order. The columns are ``label``; ``n_coded``, the number
        of pixels with a code at the largest radius; and one for each of `feature_names`. A region
        too small to describe has ``n_coded`` 0 and NaN for features, or 0 for counts.

    Examples
    --------
    >>> import numpy as np
    >>> from sklbp.feature import describe_regions
    >>> labels = np.zeros((20, 20), int)
    >>> labels[:10, :10], labels[15:17, 15:17] = 3, 8
    >>> table = describe_regions(labels, np.ones((20, 20)))
    >>> table["label"], table["n_coded"], table["lbp_P8_R1_uniform_8"]
    (array([3, 8]), array([64,  0]), array([ 1., nan]))
    """
    planes, inside = _arrays.as_stack(image, params.pop("mask", None), channel_axis)
    recipe, threads = recipe_of(descriptor, params), _checks.threads(workers)
    labels = _as_labels(label_image, planes.shape[-2:])
    if channel_axis is not None and channel_names is None:
        channel_names = default_channel_names(len(planes))
    planes = planes[None] if planes.ndim == 2 else planes
    if channel_names is not None and len(channel_names) != len(planes):
        raise ValueError(f"channel_names must have {len(planes)} names, got {channel_names!r}")
    names = names_of(recipe, channel_names)

    if inside is None:
        found, coded, features = _describe(recipe, planes, labels, threads)
    else:
        # Each plane loses its own pixels. A label that loses them all still gets its row.
        found = np.unique(labels[labels > 0])
        coded = np.zeros((len(found), len(planes)), np.int64)
        features = np.full((*coded.shape, len(names) // len(planes)), np.nan)
        for index, visible in enumerate(np.broadcast_to(inside, planes.shape)):
            left, *parts = _describe(recipe, planes[index, None], labels * visible, threads)
            rows = np.searchsorted(found, left.astype(found.dtype))
            coded[rows, index], features[rows, index] = (part[:, 0] for part in parts)
    columns = np.ascontiguousarray(recipe.as_result(features).reshape(len(found), len(names)).T)
    label = found.astype(np.uint64 if labels.dtype.type is np.uint64 else np.int64)
    return {"label": label, "n_coded": coded.min(axis=1), **dict(zip(names, columns, strict=True))}


def _as_labels(label_image: Any, shape: tuple[int, ...]) -> Array:
    if np.ma.isMaskedArray(label_image):
        label_image = np.ma.filled(label_image, 0)
    labels = _arrays.real_array("label_image", label_image)
    if labels.dtype.kind == "f":
        raise TypeError(
            f"label_image must hold integers, got dtype {labels.dtype}; "
            "it is the first argument, and the image the second"
        )
    if labels.shape != shape:
        raise ValueError(f"label_image must have the image's shape, {shape}, got {labels.shape}")
    return labels


def _describe(
    recipe: Recipe, planes: Array, labels: Array, threads: int | None
) -> tuple[Array, Array, Array]:
    """Return the labels, and each one's counts of coded pixels and features, plane by plane."""
    found, coded, features, faults = _core.describe_labels(
        recipe.plan, planes, labels, recipe.grid or (1, 1), threads
    )
    for index, message, too_small in faults:
        if not too_small:
            raise ValueError(f"label {found[index // len(planes)]}: {message}")
    shape = (len(found), len(planes))
    return found, coded.reshape(shape), features.reshape(*shape, int(np.prod(recipe.shape)))
