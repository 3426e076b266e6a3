"""Some of another descriptor's features, such as the bins that `sklbp.learn.LCoLBP` keeps."""

from dataclasses import dataclass

import numpy as np

from ... import _core
from .._engine._descriptor import Descriptor


@dataclass(frozen=True)
class Selection(Descriptor):
    """A descriptor, and which of its features to give."""

    whole: Descriptor
    #: Their indices, as little-endian uint32.
    kept: bytes

    def make_plan(self) -> _core.Plan:
        return self.whole.plan.selection(np.frombuffer(self.kept, "<u4").tolist())
