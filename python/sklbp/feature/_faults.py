"""Which of the core's faults are errors."""

from typing import TypeAlias

#: For each plane at fault: its index, the message, and whether its region was only too small.
Faults: TypeAlias = list[tuple[int, str, bool]]


def check(faults: Faults, planes: range, total: int | None) -> None:
    """Raise the first fault in these planes of a stack. `total` is None for a single image.

    A plane whose region is too small is like an empty cell of a grid: its features are NaN. That is
    an error only if it is so for the whole stack.
    """
    for index, message, too_small in faults:
        if total is None:
            raise ValueError(message)
        if not too_small or len(faults) == total:
            raise ValueError(f"plane {planes[index]}: {message}")
