"""Models stored by earlier releases still open, and give what they gave then.

Each file in `stored/` is a pickle of (fitted estimator, method, input, output) tuples.
`store_models.py` writes one for each new format version. Never change an old one.
"""

import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from sklbp import learn
from sklbp.datasets import load_textures

RELEASED = (1, 2)


def stored(version, kind="format"):
    path = Path(__file__).parent / "stored" / f"{kind}-{version}.pickle"
    return pickle.loads(path.read_bytes())


def test_every_estimator_is_stored_in_the_last_released_format():
    cases = stored(RELEASED[-1]) + stored(RELEASED[-1], "maps")
    assert {type(model).__name__ for model, *_ in cases} == set(learn.__all__)


@pytest.mark.parametrize("version", RELEASED)
def test_stored_models_give_the_same_results(version):
    for model, method, X, expected in stored(version):
        assert_allclose(getattr(model, method)(X), expected, rtol=1e-6, atol=1e-12)


def test_a_model_without_familiarity_says_to_refit_and_then_has_it():
    cases = [(model, X) for model, _, X, _ in stored(1) if hasattr(model, "familiarity")]
    assert cases
    for model, X in cases:
        with pytest.raises(ValueError, match="refit"):
            model.familiarity(X)
        if isinstance(model, learn.TextureClassifier):
            images, labels = load_textures(n_per_class=2, size=48)
            assert clone(model).fit(images, labels).familiarity(images).shape == (8,)


@pytest.mark.parametrize("version", RELEASED[1:])
def test_stored_models_give_the_same_maps(version):
    for model, method, X, expected in stored(version, "maps"):
        assert_allclose(getattr(model, method)(X), expected, rtol=1e-3, atol=1e-3)
