"""Forks, signals and threads. Each runs in a process of its own, so that a hang is a failure."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
from sklbp import _core
from sklbp.feature import *
# A shell starts its background jobs with this signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
image = np.random.default_rng(0).integers(0, 256, (700, 700), np.uint8)
expected = sorted_lbp(image, workers=2)
def works(_=None):
    return bool((sorted_lbp(image, workers=2) == expected).all())
def endless(*shape):
    return np.broadcast_to(np.uint8(1), shape)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def run(script, **environment):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(
        command, env=os.environ | environment, timeout=120, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@posix
def test_a_forked_child_works_even_if_the_pool_was_busy():
    script = """
    import multiprocessing
    threading.Thread(target=lambda: [works() for _ in range(50)]).start()
    for _ in range(5):
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(all(pool.map(works, range(4))))
    """
    assert run(script) == ["True"] * 5


@posix
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_a_call_that_would_take_hours_and_the_next_works(workers):
    script = f"""
    from functools import partial
    from sklbp.learn import LCoLBP
    huge = endless(10**6, 10**6)
    for call in [
        partial(local_binary_pattern, endless(20000, 20000), 1024, 3, "uniform"),
        partial(lbp_codes, endless(50000, 50000), 1024, 3),
        partial(lbp_window_histograms, huge, window=20000, step=10000),
        partial(lbp_histogram, huge, mask=huge),
        partial(local_cooccurrence_lbp, endless(10**4, 90, 90), n_scales=64, channel_axis=0),
        partial(local_cooccurrence_lbp, huge),
        partial(sorted_lbp, np.broadcast_to(0.5, huge.shape)),
        partial(describe_regions, huge, huge),
        partial(cooccurrence_matrix, huge, [(0, 1)]),
        partial(chi2_neighbors, endless(10**5, 999), endless(10**5, 999)),
        lambda workers: LCoLBP(n_jobs=workers).fit([image] * 10**6),
    ]:
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            call(workers={workers})
        except KeyboardInterrupt:
            print(works())
    """
    assert run(script) == ["True"] * 11


def test_many_python_threads_at_once():
    script = """
    from concurrent.futures import ThreadPoolExecutor
    def alone(k):
        crop = image[k:, 2 * k :]
        whole = lbp_codes(image, R=2)[k + 2 : -2, 2 * k + 2 : -2]
        return (lbp_codes(crop, R=2, mode="valid") == whole).all()
    with ThreadPoolExecutor(16) as pool:
        print(all(pool.map(lambda k: works() and alone(k), range(64))))
    """
    assert run(script) == ["True"]


def test_python_runs_and_exits_while_another_thread_is_in_a_call():
    script = """
    threading.Thread(target=lbp_histogram, args=[endless(10**7, 10**7)], daemon=True).start()
    time.sleep(0.2)
    print(works())
    """
    assert run(script) == ["True"]


@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "RAYON_NUM_THREADS"])
def test_thread_limits_are_respected(variable):
    assert run("print(_core.thread_count(None))", **{variable: "1"}) == ["1"]


def test_joblib_workers_get_their_share_of_the_cores():
    script = """
    import joblib
    def count():
        from sklbp import _core
        return _core.thread_count(None)
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        print(*joblib.Parallel(2)(joblib.delayed(count)() for _ in range(2)))
    """
    assert run(script) == ["1", "1"]


def test_importing_the_features_loads_nothing_heavy():
    script = """
    heavy = {"scipy", "skimage", "sklearn", "dask", "matplotlib", "PIL", "tifffile", "imagecodecs"}
    print(*heavy & set(sys.modules))
    """
    assert run(script) == []
