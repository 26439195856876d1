"""Networks answer on one thread.

Their products are too small to gain much from more, and on a busy machine BLAS's threads wait for each other
so long that an answer takes ten times as long.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import LibController, ThreadpoolController

_lock, _users = Lock(), 0
_counts: dict[LibController, int] = {}  # of the libraries that had more threads


@contextmanager
def one_thread() -> Iterator[None]:
    """The setting is the whole process's, so the last thread to leave gives it back."""
    global _users
    with _lock:
        for library in () if _users else _find_blas():
            if (count := library.get_num_threads() or 1) > 1:
                _counts[library] = count
                library.set_num_threads(1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            while _counts and not _users:
                library, count = _counts.popitem()
                library.set_num_threads(count)


@cache
def _find_blas() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers
