"""Solving a large positive definite system in blocks, on `Workers`.

One call of SciPy would block Ctrl-C for seconds, and its result would depend on BLAS's threads.
"""

import numpy as np
from scipy import linalg

from ..._io._arrays import Array
from ..._io._workers import Workers

_BLOCK = 256


def solve(system: Array, right: Array, workers: Workers) -> Array:
    """Solve ``system @ x = right``. Only the lower triangle is read, and it is overwritten."""
    for start in range(0, len(system), _BLOCK):
        _factor_columns(system, start, workers)
    right = right.astype(system.dtype)

    def substitute(part: slice) -> Array:
        return linalg.cho_solve((system.T, False), right[:, part], check_finite=False)

    return np.hstack(workers.blocks(substitute, right.shape[1], 32), dtype=float)


def _factor_columns(system: Array, start: int, workers: Workers) -> None:
    """Replace one block of columns by those of the Cholesky factor, given all to its left."""
    block = slice(start, start + _BLOCK)
    left, below = system[block, :start], system[block.stop :]
    corner = np.linalg.cholesky((system[block, block] - left @ left.T).astype(float))
    system[block, block] = corner
    inverse = np.linalg.inv(corner)

    def finish(part: slice) -> None:
        below[part, block] = (below[part, block] - below[part, :start] @ left.T) @ inverse.T

    workers.blocks(finish, len(below), 1024)
