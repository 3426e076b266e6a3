"""The drop-in replacement for scikit-image's function."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks, _core
from .._io import _arrays
from ._engine import _rings

_METHODS = (*_rings.METHODS, "var")


def local_binary_pattern(
    image: ArrayLike, P: int, R: float, method: str = "default", *, workers: int | None = None
) -> NDArray[np.float64]:
    """Compute each pixel's Local Binary Pattern, as scikit-image does.

    The result differs from that of ``skimage.feature.local_binary_pattern`` only where scikit-image
    is wrong. Here, flat areas of a float image give one code instead of rounding noise, and codes
    do not overflow at large `P`. On integer and boolean images the result is otherwise
    bit-identical, on x86-64. In new code prefer `lbp_codes`, which is faster and does not pad with
    zeros.

    Parameters
    ----------
    image : (H, W) array_like
        A grey image. Pixels beyond its edge count as 0. A comparison with NaN gives bit 0.
    P : int
        The number of samples on the circle: at most 53 for 'default' and 'ror', or else 1024.
    R : float
        The circle's radius.
    method : {'default', 'ror', 'uniform', 'nri_uniform', 'var'}, optional
        See `lbp_codes`. 'var' is the variance of the samples, or NaN where they are all equal.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.

    Returns
    -------
    (H, W) ndarray of float64
        The codes.

    References
    ----------
    .. [1] T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation
       invariant texture classification with local binary patterns", IEEE TPAMI 24(7), 2002.
       :doi:`10.1109/TPAMI.2002.1017623`

    Examples
    --------
    >>> from sklbp.feature import local_binary_pattern
    >>> local_binary_pattern([[1, 9, 1], [1, 5, 9], [1, 1, 1]], 4, 1)
    array([[ 9.,  0., 12.],
           [11.,  3.,  0.],
           [ 3.,  7.,  6.]])
    """
    return compute(image, P, R, method, workers, tolerant=True)


def compute(
    image: Any, P: Any, R: Any, method: Any, workers: Any, *, tolerant: bool
) -> NDArray[np.float64]:
    """Check the arguments, and compute the codes.

    With `tolerant`, a sample of a float image that is within rounding error of its centre is a tie.
    Without it, the codes keep scikit-image's rounding noise, as `sklbp.register` needs.
    """
    # As in scikit-image, a PIL image is not turned upright. A palette image is the exception: its
    # indices are not grey levels, so it is read as our other functions read it.
    if _arrays.is_pil(image) and image.mode in ("P", "PA"):
        image = _arrays.in_memory(image)
    pixels = _arrays.real_array("image", image)
    if pixels.ndim == 3:
        raise ValueError(
            f"image must have 2 dimensions, got shape {pixels.shape}; this function takes no "
            f"channel_axis, so call lbp_codes instead, and {_arrays.axis_hint(pixels.shape)}"
        )
    _arrays.check_shape(pixels.shape, None)
    points, radius = _rings.check_points(P), _rings.check_radius(R)
    method = _checks.option("method", method, _METHODS)
    _rings.check_bits(points, method, 53)
    threads = _checks.threads(workers)
    codes = np.empty(pixels.shape)
    _core.local_binary_pattern(pixels, (points, radius), method, tolerant, codes, threads)
    return codes
