"""Checks of scalar arguments. Each error names the argument and shows its value."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def _number(name: str, value: Any, expected: str) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be {expected}, got {value!r}")
    return int(value) if isinstance(value, Integral) else float(value)


def whole(name: str, value: Any, least: int = 1, most: int = 2**31 - 1) -> int:
    """Check and return a whole number from `least` to `most`. A float such as 8.0 is accepted."""
    if type(value) is int and least <= value <= most:
        return value
    expected = f"a whole number from {least} to {most}"
    number = _number(name, value, expected)
    if not least <= number <= most or number != int(number):
        raise ValueError(f"{name} must be {expected}, got {value!r}")
    return int(number)


def odd(name: str, value: Any, most: int) -> int:
    """Check and return the side of a window, which must be odd so that the window has a centre."""
    side = whole(name, value, 1, most)
    if side % 2 == 0:
        raise ValueError(f"{name} must be odd, so that it has a centre, got {value!r}")
    return side


def real(name: str, value: Any, least: float, most: float) -> float:
    """Check and return a number from `least` to `most`."""
    if type(value) is float and least <= value <= most:
        return value
    expected = f"a number from {least:g} to {most:g}"
    number = _number(name, value, expected)
    if not least <= number <= most:
        raise ValueError(f"{name} must be {expected}, got {value!r}")
    return float(number)


def positive(name: str, value: Any, most: float) -> float:
    """Check and return a number above 0 and at most `most`."""
    if type(value) not in (int, float) or not math.ulp(0) <= value <= most:
        expected = f"a number above 0 and at most {most:g}"
        if not 0 < _number(name, value, expected) <= most:
            raise ValueError(f"{name} must be {expected}, got {value!r}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    """Check and return a boolean. The integers 0 and 1 are accepted."""
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def option(name: str, value: Any, options: Sequence[T]) -> T:
    """Return one of `options`. Letter case does not matter."""
    if value is None or isinstance(value, str):
        for key in (value,) if value is None else (value, value.lower(), value.upper()):
            if key in options:
                return options[options.index(key)]
    raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}")


def threads(workers: Any, name: str = "workers") -> int | None:
    """Return a number of threads, or None for as many as the machine allows."""
    if workers is None:
        return None
    count = whole(name, workers, -1)
    if count == 0:
        raise ValueError(f"{name} must be a positive number, or -1 for all cores, got 0")
    return None if count == -1 else count


def cells(grid: Any, ndim: int = 2) -> tuple[int, ...] | None:
    """Return the number of a grid's cells along each axis. One number stands for all."""
    if grid is None:
        return None
    sides = tuple(grid) if np.iterable(grid) else (grid,) * ndim
    if len(sides) != ndim:
        axes = "(rows, cols)" if ndim == 2 else "(slices, rows, cols)"
        raise ValueError(f"grid must be {axes}, such as {(2,) * ndim}, got {grid!r}")
    return tuple([whole(f"grid[{axis}]", side) for axis, side in enumerate(sides)])
