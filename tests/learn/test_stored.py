"""Models stored by earlier releases still open, and give what they gave then.

Each file in `stored/` is a pickle of (fitted estimator, method, input, output) tuples.
`store_models.py` writes one for each new format version. Never change an old one.
"""

import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from sklbp import learn
from sklbp.learn._base import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_models_give_the_same_results(version):
    cases = pickle.loads(
        (Path(__file__).parent / "stored" / f"format-{version}.pickle").read_bytes()
    )
    assert {type(model).__name__ for model, *_ in cases} <= set(learn.__all__)
    for model, method, X, expected in cases:
        assert_allclose(getattr(model, method)(X), expected, rtol=1e-6, atol=1e-12)
