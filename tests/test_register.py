import pickle
import warnings

import joblib
import numpy as np
import pytest
import skimage.feature
from numpy.testing import assert_array_equal

import sklbp
from samples import METHODS, page, texture
from sklbp import _register, feature
from sklbp.feature import _drop_in

ORIGINAL = skimage.feature.local_binary_pattern


@pytest.fixture
def calls(monkeypatch):
    """Register, and list the calls that reach our function."""
    sklbp.register()
    if not _register._same_arithmetic():
        sklbp.unregister()
        pytest.skip("this build of scikit-image fuses multiplies, so nothing is routed")
    seen, ours = [], _drop_in.compute
    monkeypatch.setattr(
        _drop_in, "compute", lambda *args, **kw: seen.append(args) or ours(*args, **kw)
    )
    yield seen
    sklbp.unregister()


@pytest.mark.parametrize(
    ("image", "P", "R", "method", "routed"),
    [
        (page(), 8, 1, "uniform", True),
        (page() > 99, 8.0, 1.5, "Default", True),
        (texture(), 31, 3, "ror", True),
        (texture(), 128, 3, "nri_uniform", True),
        (page() / 255, 8, 1, "default", True),
        (page(), 32, 2, "default", False),
        (page(), 140, 2, "nri_uniform", False),
        (page(), 8, 0, "uniform", False),
        (page(), 8, -1, "default", False),
    ],
)
def test_results_are_as_before(calls, image, P, R, method, routed):
    with warnings.catch_warnings(action="ignore"):
        actual = skimage.feature.local_binary_pattern(image, P=P, R=R, method=method)
        assert_array_equal(actual, ORIGINAL(image, P, R, method), strict=True)
    assert len(calls) == routed


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("method", [*METHODS, "var"])
def test_floats_keep_their_noise_and_their_warning(calls, dtype, method):
    image = (np.hstack([page(), texture()]) / 255).astype(dtype)
    image[5:9, 5:9], image[20:24, 5:9], image[40, 7] = np.inf, -np.inf, np.nan
    image[50:60, :30] *= np.finfo(dtype).smallest_subnormal * 9
    for P, R in (8, 1), (13, 2.5):
        with pytest.warns(UserWarning, match="floating-point images") as caught:
            actual = skimage.feature.local_binary_pattern(image, P, R, method)
        assert len(caught) == 1
        with warnings.catch_warnings(action="ignore"):
            assert_array_equal(actual, ORIGINAL(image, P, R, method), strict=True)
    assert len(calls) == 2


def test_errors_are_as_before(calls):
    with pytest.raises(KeyError):
        skimage.feature.local_binary_pattern(np.ones((3, 3), int), 8, 1, "riu2")


def test_a_function_imported_earlier_can_still_be_pickled(calls):
    assert pickle.loads(pickle.dumps(ORIGINAL)) is ORIGINAL


def test_a_worker_process_that_is_sent_the_function_runs_ours(calls):
    def count_calls(function):
        from unittest import mock

        ours = sklbp.feature._drop_in.compute
        with mock.patch("sklbp.feature._drop_in.compute", wraps=ours) as spy:
            function(np.eye(9, dtype=int), 8, 1)
        return spy.call_count

    functions = [skimage.feature.local_binary_pattern, ORIGINAL]
    routed, plain = joblib.Parallel(2)(map(joblib.delayed(count_calls), functions))
    assert routed > plain == 0


def test_registering_twice_and_undoing_it():
    assert not hasattr(skimage.feature, "sorted_lbp")
    sklbp.register()
    sklbp.register()
    assert skimage.feature.sorted_lbp is feature.sorted_lbp
    assert {"sorted_lbp", "canny"} <= set(dir(skimage.feature))
    sklbp.unregister()
    assert "sorted_lbp" not in dir(skimage.feature)
    assert not hasattr(skimage.feature, "sorted_lbp")
    assert (
        skimage.feature.local_binary_pattern
        is skimage.feature.texture.local_binary_pattern
        is ORIGINAL
    )
