"""Features for each region of a label image."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, _core
from .._io import _arrays
from .._io._arrays import Array
from ._descriptors import lbp_histogram
from ._engine._descriptor import local_features
from ._names import default_channel_names, names_of


def describe_regions(
    label_image: ArrayLike,
    image: ArrayLike,
    descriptor: Any = lbp_histogram,
    *,
    context: bool = False,
    channel_axis: int | None = None,
    channel_names: Sequence[str] | None = None,
    workers: int | None = None,
    **params: Any,
) -> dict[str, Array]:
    """Describe each labelled region, as a table like ``skimage.measure.regionprops_table``'s.

    By default each label is described alone: its features are those of
    ``descriptor(image, mask=label_image == label)``. A pixel then has a code only if all its
    neighbours have the same label, so small objects, such as nuclei and superpixels, have few codes
    or none. Describe those with ``context=True``.

    Parameters
    ----------
    label_image : (H, W) array_like of whole numbers
        Positive labels mark regions, which need not be connected. The rest is background.
    image : (H, W) array_like
        A grey image, or one with channels. For `lbp_top`, it and the labels are (Z, H, W) volumes.
        A masked array's mask is honoured.
    descriptor : callable or transformer, optional
        A descriptor of this module, or a fitted `sklbp.learn.LCoLBP`, SSLBP, CBFD or CALBFL. A
        transformer converts the image and gives the features as it does in ``transform``.
    context : bool, optional
        Whether codes may look beyond a label's edge. Codes and statistics then come from the whole
        image, or its `mask`, as ``codes[label_image == label]`` would give them. A pair counts if
        both of its pixels have the label.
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
        of pixels with a code at the largest radius; and one for each of `feature_names`. A label
        without codes at some radius has ``n_coded`` 0, and NaN (or 0, for counts) for that radius's
        features. With `context`, that happens only within the radius of the image's or mask's edge.

    Warns
    -----
    UserWarning
        Without `context`, if any label is too small for some of its features.

    Examples
    --------
    >>> import numpy as np
    >>> from sklbp.feature import describe_regions
    >>> labels = np.zeros((20, 20), int)
    >>> labels[:10, :10], labels[15:17, 15:17] = 3, 8
    >>> table = describe_regions(labels, np.ones((20, 20)), context=True)
    >>> table["label"], table["n_coded"], table["lbp_P8_R1_uniform_8"]
    (array([3, 8]), array([81,  4]), array([1., 1.]))
    """
    mask, context = params.pop("mask", None), _checks.flag("context", context)
    recipe, image, mask, axis, finish = local_features(
        descriptor, params, image, mask, channel_axis
    )
    threads = _checks.threads(workers)
    if context and recipe.grid is not None:
        raise ValueError("grid cannot be combined with context=True, whose cells are the labels")
    ndim = recipe.descriptor.ndim
    if ndim == 2 and getattr(label_image, "ndim", 2) == 3:
        raise ValueError(
            f"label_image must have 2 dimensions, got shape {np.shape(label_image)}; for the "
            "labels of a volume, pass lbp_top as the descriptor"
        )
    stack = _arrays.as_region(image, mask, axis, ndim=ndim)
    labels = _as_labels(label_image, stack[0].shape[-ndim:])
    planes = math.prod(stack[0].shape[:-ndim])
    if axis is not None and channel_names is None:
        channel_names = default_channel_names(planes)
    names = names_of(recipe, channel_names)
    if channel_names is not None and len(channel_names) != planes:
        raise ValueError(f"channel_names must have {planes} names, got {channel_names!r}")

    found, coded, features, faults = _core.describe_labels(
        recipe.plan, stack, labels, recipe.grid or (), context, threads
    )
    for index, message, too_small in faults:
        if not too_small:
            raise ValueError(f"label {found[index % len(found)]}: {message}")
    if faults and not context:
        lost = len({index % len(found) for index, _, _ in faults})
        warnings.warn(
            f"{lost} of {len(found)} labels are too small for some or all of their features; "
            "pass context=True to let codes look beyond a label's edge",
            stacklevel=2,
        )
    rows = recipe.as_result(features).reshape(planes, len(found), len(names) // planes)
    columns = finish(rows.swapaxes(0, 1).reshape(len(found), len(names))).T
    return {
        "label": found.astype(np.uint64 if labels.dtype.type is np.uint64 else np.int64),
        "n_coded": coded.reshape(planes, len(found)).min(axis=0),
        **dict(zip(names, columns, strict=True)),
    }


def _as_labels(label_image: Any, shape: tuple[int, ...]) -> Array:
    if _arrays.is_pil(label_image):
        from .._io.formats import read

        label_image = read(label_image).labels()
    label_image = _arrays.in_memory(label_image)
    if np.ma.isMaskedArray(label_image):
        label_image = np.ma.filled(label_image, 0)
    labels = _arrays.real_array("label_image", label_image)
    if labels.dtype.kind == "f":
        if not ((labels == labels.round()) & (abs(labels) < np.float64(2**63))).all():
            raise TypeError(
                f"label_image must hold whole numbers, got {labels.dtype} with other values; "
                "it is the first argument, and the image the second"
            )
        labels = labels.astype(np.int64)
    if labels.shape != shape:
        raise ValueError(f"label_image must have the image's shape, {shape}, got {labels.shape}")
    return labels
