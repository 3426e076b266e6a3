"""Scale-selective LBP, with the codes that `sklbp.learn.SSLBP` has learnt."""

from dataclasses import dataclass

import numpy as np

from ... import _core
from .._engine import _rings
from .._engine._descriptor import Descriptor


@dataclass(frozen=True)
class ScaleSelective(Descriptor):
    """The checked parameters of `SSLBP`, and its kept codes."""

    P: tuple[int, ...]
    R: tuple[float, ...]
    #: The number of levels, and the sigma and the width of the Gaussian between them.
    smoothing: tuple[int, float, int]
    #: Little-endian uint32, with a row for S/C and a row for M/C at each ring.
    codes: bytes

    def make_plan(self) -> _core.Plan:
        rings = _rings.rings(self.P, self.R)
        codes = np.frombuffer(self.codes, "<u4").reshape(2 * len(rings), -1)
        return _core.Plan.scale_selective(rings, self.smoothing, codes.tolist())
