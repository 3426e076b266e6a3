"""CBFD and CA-LBFL, with the projections and words that their transformers have learnt."""

from dataclasses import dataclass

import numpy as np

from ... import _core
from .._engine._descriptor import Descriptor


@dataclass(frozen=True)
class Projected(Descriptor):
    """The checked parameters of `CBFD` or `CALBFL`, and what it has learnt."""

    #: What the features' names start with.
    name: str
    R: int
    #: Little-endian float64, with a row for each bit.
    projections: bytes
    #: Little-endian float64, with a row for each word.
    words: bytes

    def make_plan(self) -> _core.Plan:
        projections, words = (np.frombuffer(each, "<f8") for each in (self.projections, self.words))
        return _core.Plan.projected(self.name, self.R, projections.tolist(), words.tolist())
