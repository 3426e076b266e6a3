"""A descriptor as a value: its checked parameters, from which the core's plan is made."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar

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


@dataclass(frozen=True)
class Descriptor:
    """A descriptor with its parameters, which are the fields of a subclass.

    It is immutable and can be pickled. Its parameters are checked when it is created.
    """

    #: The number of spatial dimensions: 2 for images, and 3 for volumes.
    ndim: ClassVar[int] = 2

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _frozen(getattr(self, field.name)))
        _ = self.plan

    def __reduce__(self) -> tuple[Any, ...]:
        return _of, (type(self), *(getattr(self, field.name) for field in fields(self)))

    @classmethod
    def of(cls, *parameters: Any) -> Self:
        """Return the descriptor with these parameters, in the order of the fields."""
        return _of(cls, *parameters)

    def make_plan(self) -> _core.Plan:
        """Check the parameters, and build the plan that the Rust core runs."""
        raise NotImplementedError

    @cached_property
    def plan(self) -> _core.Plan:
        """What the core runs."""
        return self.make_plan()

    @cached_property
    def cell_shape(self) -> tuple[int, ...]:
        """The shape of one cell's features."""
        return (self.plan.bins,)

    @property
    def gives_counts(self) -> bool:
        """Whether the features are whole numbers."""
        return False


def _frozen(value: Any) -> Any:
    """Return a parameter with its sequences as tuples, so that the caller cannot change it."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    is_single = isinstance(value, str | bytes) or not np.iterable(value)
    # No parameter takes so long a sequence, and one that is far longer must be refused quickly.
    return value if is_single else tuple(map(_frozen, islice(value, MOST_RINGS + 1)))


#: Recent descriptors are cached, since checking parameters is slower than describing a small image.
_remembered = lru_cache(maxsize=16, typed=True)(lambda kind, *parameters: kind(*parameters))


def _of(kind: Any, *parameters: Any) -> Any:
    try:
        hash(parameters)
    except TypeError:
        return kind(*parameters)
    return _remembered(kind, *parameters)


#: The class behind each public function.
DESCRIPTORS: dict[DescriptorFunction, type[Descriptor]] = {}
#: Each class's parameters, with their defaults.
_DEFAULTS: dict[type[Descriptor], dict[str, Any]] = {}


def descriptor_function(kind: type[Descriptor]) -> Callable[[F], F]:
    """Add a public function to `DESCRIPTORS`, and fill in the shared parts of its docstring."""

    def enrol(function: F) -> F:
        DESCRIPTORS[function] = kind
        _DEFAULTS[kind] = {field.name: field.default for field in fields(kind)}
        return _docstrings.filled(function, _SHARED_DOCS)

    return enrol


def _unwrapped(function: DescriptorFunction) -> tuple[type[Descriptor], dict[str, Any]]:
    """Return a function's class, and the keywords that a partial application has fixed."""
    plain = getattr(function, "func", function)
    kind = DESCRIPTORS.get(plain) if callable(plain) else None
    if kind is None or getattr(function, "args", None):
        raise TypeError(
            "descriptor must be a descriptor function of sklbp.feature, such as lbp_histogram, "
            f"got {function!r}"
        )
    return kind, getattr(function, "keywords", {})


def defaults_of(function: DescriptorFunction) -> dict[str, Any]:
    """Return the descriptor's parameters with their defaults, and whatever a partial has fixed."""
    kind, fixed = _unwrapped(function)
    return _DEFAULTS[kind] | fixed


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
    kind, fixed = _unwrapped(function)
    if fixed and (bound := sorted({"mask", "channel_axis"} & set(fixed))):
        raise ValueError(f"descriptor must leave {bound[0]} open: it belongs to one image")
    own = _DEFAULTS[kind]
    given = {**own, **fixed, **params}
    if len(given) > len(own) and (unknown := sorted(given.keys() - own.keys() - REGION_ARGUMENTS)):
        raise TypeError(
            f"the descriptor has no parameter {unknown[0]!r}; its own are {', '.join(own)}"
        )
    descriptor = kind.of(*map(given.get, own))
    return Recipe(descriptor, _checks.cells(given.get("grid"), kind.ndim)).checked()
