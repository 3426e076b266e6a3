"""Working through a Dask stack of images a chunk at a time."""

from collections.abc import Callable
from typing import Any

import dask
import numpy as np

from ..._io._reader import Handed, Reader


def each_chunk(function: Callable[[Handed], Any], reader: Reader) -> list[tuple[Any, int]]:
    """Return the delayed result, and the number of images, of each chunk of whole images."""
    stack = reader.X.rechunk(dict.fromkeys(range(1, reader.X.ndim), -1))
    options, counts = reader.options | {"n_jobs": 1, "verbose": False}, stack.chunks[0]
    numbers = np.split(reader.numbers, np.cumsum(counts))
    call = dask.delayed(lambda images, own: function(Handed(images, options, own)))
    chunks = zip(stack.to_delayed().ravel(), numbers, strict=False)
    return [(call(images, own), len(own)) for images, own in chunks if len(own)]
