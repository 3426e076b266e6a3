"""Mapping over a Dask stack of images."""

from collections.abc import Callable, Iterator
from typing import Any

import dask
import dask.array as da
import numpy as np

from ..._io._arrays import Array


def map_images(function: Callable[[Array, int], Array], stack: Any, width: int, dtype: Any) -> Any:
    """Return ``function(images, index of the first)`` for each chunk, as rows of a Dask array."""
    chunks = each_chunk(function, stack)
    return da.concatenate([da.from_delayed(rows, (count, width), dtype) for rows, count in chunks])


def each_chunk(function: Callable[[Array, int], Any], stack: Any) -> list[tuple[Any, int]]:
    """Return the delayed result, and the number of images, of each chunk of whole images."""
    stack = stack.rechunk(dict.fromkeys(range(1, stack.ndim), -1))
    counts = stack.chunks[0]
    firsts = np.cumsum((0, *counts[:-1])).tolist()
    call = dask.delayed(function)
    chunks = zip(stack.to_delayed().ravel(), firsts, counts, strict=True)
    return [(call(images, first), count) for images, first, count in chunks if count]


def compute_chunks(function: Callable[[Array, int], Any], stack: Any) -> tuple[Any, ...]:
    """Return ``function(images, index of the first)`` for each chunk."""
    return dask.compute(*(result for result, _ in each_chunk(function, stack)))


def chunks_in_turn(stack: Any) -> Iterator[tuple[Array, int]]:
    """Compute one chunk at a time, and yield its images and the index of the first."""
    for chunk, _ in each_chunk(lambda images, first: (images, first), stack):
        yield chunk.compute()
