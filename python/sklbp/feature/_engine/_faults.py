"""Deciding which of the faults that the core reports are raised as errors."""

from typing import TypeAlias

#: For each plane that could not be described: its index, the message, and whether the only fault is
#: that its region is too small.
Faults: TypeAlias = list[tuple[int, str, bool]]


def check(faults: Faults, planes: range, total: int | None) -> None:
    """Raise the first fault in these planes of a stack of `total` (None for a single image).

    A plane whose region is too small gets NaN features, as an empty cell of a grid does. That is an
    error only if `faults` covers every plane of the stack.
    """
    for index, message, too_small in faults:
        if total is None:
            raise ValueError(message)
        if not too_small or len(faults) == total:
            raise ValueError(f"plane {planes[index]}: {message}")
