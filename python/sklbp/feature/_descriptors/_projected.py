"""CBFD and CA-LBFL, with the projections and words that their transformers have learnt."""

import numpy as np

from ... import _core
from .._engine._descriptor import Descriptor


def projected(name: str, R: int, projections: bytes, words: bytes) -> Descriptor:
    """Return the descriptor whose features' names start with `name`.

    The projections and the words are little-endian float64, with a row for each.
    """
    learnt = (np.frombuffer(each, "<f8").tolist() for each in (projections, words))
    return Descriptor(_core.Plan.projected(name, R, *learnt))
