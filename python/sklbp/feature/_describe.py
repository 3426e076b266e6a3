"""What every descriptor shares: running its plan on an image, and handing the plan to batches."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from .. import _checks, _core, _docstrings
from . import _arrays
from ._arrays import Array

Grid: TypeAlias = int | tuple[int, int] | None
Descriptor: TypeAlias = Callable[..., Array]
F = TypeVar("F", bound=Descriptor)

#: The functions that end in `describe`, and so can be probed.
DESCRIPTORS: list[Descriptor] = []

_SHARED_DOCS = {
    "{image}": """image : (H, W) array_like
        A grey image of any real type, or one with channels. A masked array's mask is honoured.""",
    "{rings}": """P : int or sequence of int, optional
        The number of samples on each ring: ``8 * ceil(R)`` by default.
    R : float or sequence of float, optional
        The radii. They are broadcast with `P`, and each ring gives a block of features.""",
    "{region}": """mask : (H, W) array_like of bool, optional
        True inside the region; it may also have the image's full shape. Nothing outside the region
        changes its features.
    grid : (int, int), optional
        Rows and columns of cells, each with features of its own: NaN if it has no codes.
    channel_axis : int, optional
        The axis of channels, or of a stack of images. Each plane is described alone.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.""",
    "{shape}": "Channels and the grid's rows and columns, if asked for, are leading axes.",
}


def descriptor_function(descriptor: F) -> F:
    """List a descriptor, and fill in the parts of its docstring that all of them share."""
    DESCRIPTORS.append(descriptor)
    return _docstrings.filled(descriptor, _SHARED_DOCS)


class Recipe(NamedTuple):
    """A descriptor with checked parameters, for any number of images."""

    plan: _core.Plan
    grid: tuple[int, int] | None
    #: The shape of one cell's features.
    cell_shape: tuple[int, ...]
    #: Whether the features are whole counts.
    counts: bool

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one plane's features."""
        return (self.grid or ()) + self.cell_shape

    def as_result(self, features: Array) -> Array:
        """Return the core's floats in the descriptor's own type."""
        return np.nan_to_num(features, copy=False).astype(np.int64) if self.counts else features


class Probe:
    """Passed to a descriptor in place of an image, it receives the descriptor's recipe."""

    recipe: Recipe | None = None


def recipe_of(descriptor: Descriptor, params: Mapping[str, Any]) -> Recipe:
    """Return the recipe of one of our descriptors, or of a partial application of one."""
    probe = Probe()
    function = getattr(descriptor, "func", descriptor)
    if fixed := {"mask", "channel_axis"} & set(getattr(descriptor, "keywords", ())):
        raise ValueError(f"descriptor must leave {fixed.pop()} open: it belongs to one image")
    if function in DESCRIPTORS:
        descriptor(probe, **params)
    if probe.recipe is None:
        raise TypeError(
            "descriptor must be a descriptor function of sklbp.feature, such as lbp_histogram, "
            f"got {descriptor!r}"
        )
    if (bins := math.prod(probe.recipe.shape)) > 2**24:
        raise ValueError(f"grid gives {bins} bins, above the limit of 2**24; use fewer cells")
    return probe.recipe


def describe(
    plan: _core.Plan,
    image: Any,
    mask: Any,
    grid: Any,
    channel_axis: Any,
    workers: Any,
    *,
    rows: int | None = None,
    counts: bool = False,
) -> Array:
    """Run `plan` on each plane of an image. A cell's features may have several `rows`."""
    cell_shape = (plan.bins,) if rows is None else (rows, plan.bins // rows)
    recipe = Recipe(plan, _checks.cells(grid), cell_shape, counts)
    if type(image) is Probe:
        image.recipe = recipe
        return np.empty(0)
    stack = _arrays.as_stack(image, mask, channel_axis)
    features, faults = _core.describe(
        plan, [stack], recipe.grid or (1, 1), _checks.threads(workers)
    )
    if faults:
        plane, message, _ = faults[0]
        raise ValueError(message if channel_axis is None else f"plane {plane}: {message}")
    return recipe.as_result(features).reshape(stack[0].shape[:-2] + recipe.shape)
