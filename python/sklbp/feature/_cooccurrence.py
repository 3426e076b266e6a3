"""Co-occurrence matrices."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks, _core
from .._io import _arrays
from .._io._arrays import Array


def cooccurrence_matrix(
    codes: ArrayLike,
    offsets: ArrayLike,
    levels: int | None = None,
    *,
    symmetric: bool = False,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> NDArray[np.int64]:
    """Count pairs of values in an image of small integers.

    Parameters
    ----------
    codes : (H, W) array_like of int
        LBP codes, grey levels or labels, from 0 to ``levels - 1``. A masked array's mask is
        honoured.
    offsets : (n_offsets, 2) array_like of int
        The (row, col) displacements from the first pixel of a pair to the second.
    levels : int, optional
        The number of values, at most 4096. By default it is one more than the largest, and so
        depends on the image.
    symmetric : bool, optional
        Whether to count each pair in both orders.
    mask : (H, W) array_like of bool, optional
        A pair counts only if both its pixels are True here.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.

    Returns
    -------
    (levels, levels, 1, n_offsets) ndarray of int64
        The counts, in the shape that ``skimage.feature.graycoprops`` reads.

    Examples
    --------
    >>> from sklbp.feature import cooccurrence_matrix
    >>> cooccurrence_matrix([[0, 0, 1], [1, 2, 2]], [(0, 1)])[:, :, 0, 0]
    array([[1, 1, 0],
           [0, 0, 1],
           [0, 0, 1]])
    """
    plane, inside = _arrays.as_region(codes, mask, None, "codes")
    if plane.dtype.kind == "f":
        raise TypeError(f"codes must hold integers, got dtype {plane.dtype}; {_hint(plane)}")
    steps = np.atleast_2d(_arrays.real_array("offsets", offsets))
    if steps.ndim != 2 or steps.shape[1] != 2 or len(steps) == 0:
        raise ValueError(f"offsets must be (row, col) pairs, such as [(0, 1)], got {offsets!r}")
    pairs = [
        [_checks.whole("offsets", step, 1 - 2**31) for step in pair] for pair in steps.tolist()
    ]
    levels = None if levels is None else _checks.whole("levels", levels, 1, 4096)
    symmetric = _checks.flag("symmetric", symmetric)
    counts, levels = _core.cooccurrence_matrix(
        plane, inside, pairs, levels, _checks.threads(workers)
    )
    matrices = counts.view(np.int64).reshape(len(pairs), 1, levels, levels).transpose(2, 3, 1, 0)
    return matrices + matrices.swapaxes(0, 1) if symmetric else matrices


def _hint(codes: Array) -> str:
    """Return advice, for an error message, on converting these floats to integer levels."""
    if np.isfinite(codes).all() and (codes == codes.round()).all():
        return "pass codes.astype(int)"
    if ((codes >= 0) & (codes <= 1)).all():
        return "pass skimage.util.img_as_ubyte(codes), which has 256 levels"
    return "divide their range into levels first, with np.digitize"
