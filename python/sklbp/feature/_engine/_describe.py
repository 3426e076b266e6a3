"""Running a descriptor on an image, in memory or in chunks."""

from typing import Any

import numpy as np

from ... import _checks, _core
from ..._io import _arrays
from ..._io._arrays import Array
from . import _faults
from ._descriptor import Descriptor, Recipe


def describe(
    descriptor: Descriptor, image: Any, mask: Any, grid: Any, channel_axis: Any, workers: Any
) -> Array:
    """Return the features of each plane of an image."""
    ndim, threads = descriptor.ndim, _checks.threads(workers)
    recipe = Recipe(descriptor, _checks.cells(grid, ndim))
    if (type(image) is not np.ndarray or mask is not None) and _arrays.is_chunked(image, mask):
        from .._dask import _chunks, _passes

        source = _chunks.Source(image, mask, channel_axis, ndim, threads)
        return source.deliver(_passes.features(recipe.checked(), source), None)
    stack = _arrays.as_region(image, mask, channel_axis, ndim=ndim)
    features, faults = _core.describe(descriptor.plan, [stack], recipe.grid or (), threads)
    planes = stack[0].shape[:-ndim]
    if faults:
        _faults.check(faults, range(*planes or [1]), planes[0] if planes else None)
    return recipe.as_result(features).reshape(planes + recipe.shape)
