"""Even samples of pixels and of items. They are always the same, and need no seed."""

import numpy as np

from ._arrays import Array, Planes


def spread(count: int, start: float = 0) -> Array:
    """Return `count` fractions that cover 0 to 1 evenly, as does any number of the first ones."""
    # A fixed step could fall on one column of an image. Steps of the golden ratio do not.
    steps = start + np.arange(count) * 0.618034
    return steps - np.floor(steps)


def shuffled(count: int) -> list[int]:
    """Return the indices below `count` in an order whose every start is a fair sample."""
    return np.argsort(spread(count)).tolist()


def sample(item: Planes, count: int) -> Array:
    """Return up to `count` pixels from all over the region, as (channels, pixels)."""
    planes, inside = item.pixels, item.inside_all
    pixels = planes.reshape(len(planes), -1) if inside is None else planes[:, inside]
    size = pixels.shape[1]
    return pixels if size <= count else pixels[:, (spread(count) * size).astype(int)]
