"""Scale-selective LBP, with the codes that `sklbp.learn.SSLBP` has learnt."""

import numpy as np

from ... import _core
from .._engine import _rings
from .._engine._descriptor import Descriptor


def scale_selective(
    P: tuple[int, ...], R: tuple[float, ...], smoothing: tuple[int, float, int], codes: bytes
) -> Descriptor:
    """Return the descriptor that counts these codes.

    They are little-endian uint32, with a row for S/C and a row for M/C at each ring. `smoothing` is
    the number of levels, and the sigma and the width of the Gaussian between them.
    """
    rings = _rings.rings(P, R)
    kept = np.frombuffer(codes, "<u4").reshape(2 * len(rings), -1)
    return Descriptor(_core.Plan.scale_selective(rings, smoothing, kept.tolist()))
