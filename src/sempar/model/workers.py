"""Independent jobs in processes of their own, with their progress and warnings shown by the caller's.

The pool is loky's since, unlike the standard library's, it does not run the caller's script again.
"""

import logging
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from logging.handlers import QueueHandler
from queue import Empty
from typing import Any, TypeVar

import loky
from loky.backend import get_context

from sempar.errors import SemparError
from sempar.nn.hardware import best_device, has_fast_bfloat16, kernel_cache_limits
from sempar.progress import bars, log, relay

Outcome = TypeVar("Outcome")

_PATIENCE = 0.2  # seconds
_events: Any = None  # in a worker, the queue to its parent


def run_all(jobs: Sequence[Callable[[], Outcome]], workers: int) -> list[Outcome]:
    """The jobs' outcomes. They start in order, and the first to fail stops the rest."""
    if min(workers, len(jobs)) < 2:
        return [job() for job in jobs]
    events = get_context().Queue()
    # Training in float32 seldom needs a kernel again, while bfloat16 needs those of a whole batch.
    kernels = 128 if has_fast_bfloat16(best_device()) else 8
    environment = {"OMP_NUM_THREADS": "1"} | kernel_cache_limits(kernels)
    # Jobs differ in size, so a worker that grows is no sign of a leak.
    warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
    pool = loky.ProcessPoolExecutor(
        min(workers, len(jobs)),
        initializer=_start_worker,
        initargs=(events, log.getEffectiveLevel(), os.getpid()),
        env=environment,
    )
    try:
        futures = [pool.submit(_reported, job) for job in jobs]
        _follow(events, futures)
        return [future.result() for future in futures]
    except loky.BrokenProcessPool as error:
        raise SemparError("a worker was killed, perhaps for want of memory: try --workers 1") from error
    finally:
        pool.shutdown(kill_workers=True)


def _follow(events: Any, futures: Sequence[Future[Outcome]]) -> None:
    """Each job's last event is None."""
    running = len(futures)
    with bars() as show:
        while running:
            for future in futures:
                if future.done():
                    future.result()
            with suppress(Empty):
                match events.get(timeout=_PATIENCE):
                    case None:
                        running -= 1
                    case logging.LogRecord() as record:
                        log.handle(record)
                    case tick:
                        show(*tick)


def _start_worker(events: Any, level: int, parent: int) -> None:
    global _events
    _events = events
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and ends its workers
    log.addHandler(QueueHandler(events))
    log.setLevel(level)
    log.propagate = False
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_PATIENCE)
    os._exit(1)


def _reported(job: Callable[[], Outcome]) -> Outcome:
    relay.set(lambda *tick: _events.put(tick))
    outcome = job()
    _events.put(None)
    return outcome
