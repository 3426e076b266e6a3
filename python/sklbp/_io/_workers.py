"""The estimators' threads, which also do the linear algebra in place of BLAS's own.

BLAS's threads ignore `n_jobs`, and they spin while they wait for each other, which makes them very
slow on a busy machine. So BLAS is held to one thread, and blocks of a fixed size go to a pool. The
result is the same for any number of threads. The calling thread only waits, so Ctrl-C is prompt.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from .. import _checks, _core

T = TypeVar("T")
U = TypeVar("U")

# BLAS has one limit for the whole process. The first user sets it, and the last restores it.
_lock, _users = threading.Lock(), 0
_limit: Any = None


def thread_count(n_jobs: Any) -> int:
    """Return the number of threads: -1 is all cores, -2 all but one, and so on.

    As in scikit-learn, None is one unless `joblib.parallel_config` says otherwise.
    """
    if n_jobs is None:
        n_jobs = get_active_backend()[1]
    jobs = 1 if n_jobs is None else _checks.whole("n_jobs", n_jobs, -1024)
    if jobs == 0:
        raise ValueError("n_jobs must be a positive number, or -1 for all cores, got 0")
    return _core.thread_count(jobs) if jobs > 0 else max(1, _core.thread_count(None) + 1 + jobs)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _release_blas() -> None:
    """Let another thread undo the limit that this one has set, or set a new one.

    From version 3.8, threadpoolctl ignores all threads but the one that last set a limit, until
    that one leaves a ``with`` block. So this enters and leaves a block that limits nothing.
    """
    with _blas().select(user_api=[]).limit():
        pass


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread."""
    global _limit, _users
    with _lock:
        if _users == 0:
            _limit = _blas().limit(limits=1)
            _release_blas()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.restore_original_limits()
                _release_blas()


class Workers:
    """A pool of threads, for a ``with`` block. A task must not give the pool further tasks."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads, "sklbp-worker")

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def imap(self, task: Callable[[T], U], inputs: Iterable[T]) -> Iterator[U]:
        """Yield the results in order, computing only a few ahead."""
        pending: deque[Future[U]] = deque()
        for each in inputs:
            pending.append(self._pool.submit(task, each))
            if len(pending) > 2 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def run(self, task: Callable[..., U], *arguments: Any) -> U:
        """Return the result of one long task."""
        return self._pool.submit(task, *arguments).result()

    def blocks(self, task: Callable[[slice], U], count: int, size: int = 512) -> list[U]:
        """Return the result for each slice of ``range(count)``."""
        parts = [slice(start, min(start + size, count)) for start in range(0, count, size)]
        return [task(parts[0])] if len(parts) == 1 else list(self.imap(task, parts))
