"""A descriptor as a value: the core's plan, and the parameters that it was made from."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from ... import _checks, _core, _docstrings
from ..._io._arrays import Array
from ._rings import MOST_RINGS

Grid: TypeAlias = int | tuple[int, ...] | None
#: A public function such as `lbp_histogram`, or a partial application of one.
DescriptorFunction: TypeAlias = Callable[..., Array]
F = TypeVar("F", bound=DescriptorFunction)

#: The arguments that say what to describe and how to run. All others are descriptor parameters.
REGION_ARGUMENTS = frozenset({"image", "volume", "mask", "grid", "channel_axis", "workers"})

_SHARED_DOCS = {
    "{image}": """image : (H, W) array_like
        A grey image of any real type, or one with channels. A masked array's mask is honoured. A
        Dask array gives a lazy result.""",
    "{rings}": """P : int or sequence of int, optional
        The number of samples on each ring: ``8 * ceil(R)`` by default.
    R : float or sequence of float, optional
        The radii. They are broadcast with `P`, and each ring gives a block of features.""",
    "{region}": """mask : (H, W) array_like of bool, optional
        True inside the region; it may also have the image's full shape. Nothing outside the region
        changes its features.
    grid : (int, int), optional
        The number of rows and columns of cells. Each cell has its own features, which are NaN (or
        0, for counts) if none of its pixels has a code.
    channel_axis : int, optional
        The axis of channels, or of a stack of images. Each plane is described alone.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.""",
    "{shape}": "Channels and the grid's rows and columns, if asked for, are leading axes.",
}


@dataclass(frozen=True, eq=False)
class Descriptor:
    """A descriptor with checked parameters. One that comes from `built` can be pickled."""

    #: What the core runs.
    plan: _core.Plan
    #: Whether the features are whole numbers.
    gives_counts: bool = False
    #: The shape of any axes that one cell's features have before their bins.
    leading: tuple[int, ...] = ()
    #: The arguments of `built` that give this descriptor.
    source: tuple[Any, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return built, self.source

    @cached_property
    def ndim(self) -> int:
        """The number of spatial dimensions: 2 for images, and 3 for volumes."""
        return len(self.plan.margins)

    @cached_property
    def cell_shape(self) -> tuple[int, ...]:
        """The shape of one cell's features."""
        return (*self.leading, self.plan.bins // math.prod(self.leading))


#: Checks a descriptor's parameters, which it names as its public function does.
Builder: TypeAlias = Callable[..., Descriptor]


def _frozen(value: Any) -> Any:
    """Return a parameter with its sequences as tuples, so that the caller cannot change it."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    is_single = isinstance(value, str | bytes) or not np.iterable(value)
    # No parameter takes so long a sequence, and one that is far longer must be refused quickly.
    return value if is_single else tuple(map(_frozen, islice(value, MOST_RINGS + 1)))


def _build(builder: Builder, *parameters: Any) -> Descriptor:
    frozen = tuple(map(_frozen, parameters))
    return replace(builder(*frozen), source=(builder, *frozen))


#: Recent descriptors are cached, since checking parameters is slower than describing a small image.
_remembered = lru_cache(maxsize=16, typed=True)(_build)


def built(builder: Builder, *parameters: Any) -> Descriptor:
    """Return the descriptor that a builder makes of these parameters."""
    try:
        hash(parameters)
    except TypeError:
        return _build(builder, *parameters)
    return _remembered(builder, *parameters)


class _Entry(NamedTuple):
    builder: Builder
    #: The builder's parameters, with their defaults in the public function.
    defaults: dict[str, Any]
    ndim: int


#: What lies behind each public function.
DESCRIPTORS: dict[DescriptorFunction, _Entry] = {}


def descriptor_function(builder: Builder) -> Callable[[F], F]:
    """Add a public function to `DESCRIPTORS`, and fill in the shared parts of its docstring."""

    def enrol(function: F) -> F:
        public = inspect.signature(function).parameters
        defaults = {name: public[name].default for name in inspect.signature(builder).parameters}
        DESCRIPTORS[function] = _Entry(builder, defaults, 3 if "volume" in public else 2)
        return _docstrings.filled(function, _SHARED_DOCS)

    return enrol


def _unwrapped(function: DescriptorFunction) -> tuple[_Entry, dict[str, Any]]:
    """Return a function's entry, and the keywords that a partial application has fixed."""
    plain = getattr(function, "func", function)
    entry = DESCRIPTORS.get(plain) if callable(plain) else None
    if entry is None or getattr(function, "args", None):
        raise TypeError(
            "descriptor must be a descriptor function of sklbp.feature, such as lbp_histogram, "
            f"got {function!r}"
        )
    return entry, getattr(function, "keywords", {})


def defaults_of(function: DescriptorFunction) -> dict[str, Any]:
    """Return the descriptor's parameters with their defaults, and whatever a partial has fixed."""
    entry, fixed = _unwrapped(function)
    return entry.defaults | fixed


def ndim_of(function: DescriptorFunction) -> int:
    """Return the number of spatial dimensions of what a descriptor's function takes."""
    return _unwrapped(function)[0].ndim


class Recipe(NamedTuple):
    """A descriptor and its grid, for any number of images."""

    descriptor: Descriptor
    #: The number of cells along each axis, or None for no grid.
    grid: tuple[int, ...] | None = None

    @property
    def plan(self) -> _core.Plan:
        """What the core runs."""
        return self.descriptor.plan

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one plane's features."""
        return (self.grid or ()) + self.descriptor.cell_shape

    def as_result(self, features: Array) -> Array:
        """Return the core's features, converted to integers if the descriptor gives counts."""
        if self.descriptor.gives_counts:
            return np.nan_to_num(features, copy=False).astype(np.int64)
        return features

    def checked(self) -> Self:
        """Return this recipe, or raise an error if its grid gives too many features."""
        if (bins := math.prod(self.shape)) > 2**24:
            raise ValueError(f"grid gives {bins} bins, above the limit of 2**24; use fewer cells")
        return self


def local_features(
    descriptor: Any, params: Mapping[str, Any], image: Any, mask: Any, channel_axis: Any
) -> tuple[Recipe, Any, Any, Any, Callable[[Array], Array]]:
    """Prepare for describing parts of an image, with a function or with a fitted transformer.

    Return the recipe; the image, mask and axis to describe; and the last step for the features.
    """
    if not hasattr(descriptor, "_local_features"):
        return recipe_of(descriptor, params), image, mask, channel_axis, lambda features: features
    if params:
        raise TypeError(f"a fitted transformer has its own parameters, got {next(iter(params))!r}")
    return descriptor._local_features(image, mask, channel_axis)


def recipe_of(function: DescriptorFunction, params: Mapping[str, Any]) -> Recipe:
    """Return the recipe of a descriptor's function, called with these keywords."""
    (builder, own, ndim), fixed = _unwrapped(function)
    if fixed and (bound := sorted({"mask", "channel_axis"} & set(fixed))):
        raise ValueError(f"descriptor must leave {bound[0]} open: it belongs to one image")
    given = {**own, **fixed, **params}
    if len(given) > len(own) and (unknown := sorted(given.keys() - own.keys() - REGION_ARGUMENTS)):
        raise TypeError(
            f"the descriptor has no parameter {unknown[0]!r}; its own are {', '.join(own)}"
        )
    descriptor = built(builder, *map(given.get, own))
    return Recipe(descriptor, _checks.cells(given.get("grid"), ndim)).checked()
