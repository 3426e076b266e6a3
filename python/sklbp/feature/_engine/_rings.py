"""P, R and the method: which samples make a code, and how codes are numbered."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from ... import _checks, _core

Points: TypeAlias = int | Sequence[int] | None
Radii: TypeAlias = float | Sequence[float]

METHODS = ("default", "ror", "uniform", "nri_uniform")
MOST_POINTS = 1024
LARGEST_RADIUS = 1024
MOST_RINGS = 64


def check_radius(R: Any) -> float:
    """Return a radius within the limit."""
    return _checks.positive("R", R, LARGEST_RADIUS)


def check_points(P: Any) -> int:
    """Return a number of samples within the limit."""
    return _checks.whole("P", P, 1, MOST_POINTS)


def check_bits(points: int, method: str, most: int) -> None:
    """Refuse more than `most` samples for 'default' and 'ror', whose codes have a bit for each."""
    if points > most and method in ("default", "ror"):
        raise ValueError(
            f"P must be at most {most} for method {method!r}, got {points}; "
            "use method='uniform' for more samples"
        )


def points_for(P: Any, radius: float) -> int:
    """Return the number of samples for a radius in pixels: ``8 * ceil(radius)`` by default."""
    if P is None and 8 * radius > MOST_POINTS:
        raise ValueError(
            f"R={radius:g} needs an explicit P: the default, 8 * ceil(R), is above 1024"
        )
    return 8 * math.ceil(radius) if P is None else check_points(P)


@lru_cache(maxsize=256)
def code_dtype(points: int, method: str) -> np.dtype[Any]:
    """Return the smallest unsigned type that holds the codes."""
    check_bits(points, method, 64)
    largest = {"uniform": points + 1, "nri_uniform": points * (points - 1) + 2}
    return np.min_scalar_type(largest.get(method, 2**points - 1))


_ring = lru_cache(maxsize=256)(_core.Ring)


def ring(P: Any, R: Any, neighborhood: Any = "circle") -> _core.Ring:
    """Return the samples for one P and one R."""
    radius = check_radius(R)
    points = points_for(P, radius)
    square = _checks.option("neighborhood", neighborhood, ("circle", "square")) == "square"
    if square and (radius % 1 or 8 * radius % points):
        raise ValueError(
            "neighborhood='square' needs a whole R, and a P that divides the 8 * R pixels of its "
            f"ring, got P={P!r} and R={R!r}"
        )
    return _ring(points, radius, square)


def rings(P: Any, R: Any, neighborhood: Any = "circle") -> tuple[_core.Ring, ...]:
    """Return the samples for P and R, each a number or a sequence, broadcast together."""
    return tuple([ring(p, r, neighborhood) for p, r in broadcast(P=P, R=R)])


def short_rings(P: Any, R: Any, most: int) -> tuple[_core.Ring, ...]:
    """Return what `rings` does, for a descriptor that allows at most `most` samples on a ring."""
    found = rings(P, R)
    if (points := max(each.points for each in found)) > most:
        source = "" if P is not None else f" from R={R!r}; pass P"
        raise ValueError(f"P must be at most {most} for this descriptor, got {points}{source}")
    return found


def broadcast(**arguments: Any) -> list[tuple[Any, ...]]:
    """Return the values for each ring, from arguments that are each a number or a sequence."""
    lists = [_as_list(value) for value in arguments.values()]
    count = max(map(len, lists))
    if not 1 <= count <= MOST_RINGS or not set(map(len, lists)) <= {1, count}:
        given = " and ".join(f"{name}={value!r:.200}" for name, value in arguments.items())
        raise ValueError(
            f"{' and '.join(arguments)} must be numbers, or sequences of one length from 1 to "
            f"{MOST_RINGS}, got {given}"
        )
    return list(zip(*(values * (count // len(values)) for values in lists), strict=True))


def _as_list(value: Any) -> list[Any]:
    single = value is None or isinstance(value, int | float | str) or not np.iterable(value)
    return [value] if single else list(islice(value, MOST_RINGS + 1))
