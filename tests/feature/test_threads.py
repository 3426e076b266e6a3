"""The quickest calls need a large image before a second thread is worth waking."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from samples import DESCRIPTORS, blob, name_of, texture
from sklbp import _core, feature

SHAPE = (1100, 1200)
CALLS = {
    "lbp_histogram": (),
    "lbp_codes": (),
    "cooccurrence_matrix": ([(0, 1), (2, -1)], 256),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("masked", [False, True])
def test_the_number_of_threads_changes_nothing(name, masked):
    arguments, mask = (texture(SHAPE), *CALLS[name]), blob(SHAPE) if masked else None
    one, *several = (getattr(feature, name)(*arguments, mask=mask, workers=n) for n in (1, 2, 7))
    for result in several:
        assert_array_equal(result, one)


@pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)
def test_two_threads_share_one_tile_and_change_nothing(descriptor):
    image = texture((255, 256)) / 255
    for mask in None, blob(image.shape):
        assert_array_equal(*(descriptor(image, mask=mask, workers=n) for n in (1, 2)))


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="counts threads through /proc")
@pytest.mark.parametrize("name", CALLS)
def test_those_calls_do_start_threads(name):
    script = f"""
import os, numpy, sklbp.feature
before = len(os.listdir("/proc/self/task"))
sklbp.feature.{name}(numpy.zeros({SHAPE}, "u1"), *{CALLS[name]}, workers=3)
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"2"]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_a_later_change_of_affinity_is_honoured():
    allowed, before = os.sched_getaffinity(0), _core.thread_count(None)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert _core.thread_count(None) == 1
    finally:
        os.sched_setaffinity(0, allowed)
    assert _core.thread_count(None) == before
