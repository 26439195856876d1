"""Jobs in processes of their own, with their progress and warnings shown by the caller's.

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
from sempar.records import Example
from sempar.training.jobs import Job, in_order

Outcome = TypeVar("Outcome")

_WORTH_A_PROCESS = 100  # pairs
_MAX_WORKERS = 4
_PATIENCE = 0.05  # seconds
_events: Any = None  # in a worker, the queue to its parent


def usual_workers(pairs: Sequence[Example]) -> int:
    alone = len(set(pairs)) < _WORTH_A_PROCESS or best_device().type != "cpu"
    return 1 if alone else min(loky.cpu_count(), _MAX_WORKERS)


def run_all(jobs: Sequence[Job[Outcome]], workers: int) -> list[Outcome]:
    """The jobs' outcomes. The first to fail stops the rest."""
    ordered, outcomes = in_order(jobs), dict[Job, Any]()
    if workers < 2:
        for job in ordered:
            outcomes[job] = job.function(*job.inputs(outcomes))
        return [outcomes[job] for job in jobs]

    events = get_context().Queue()
    # Training in float32 seldom needs a kernel again, while bfloat16 needs those of a whole batch.
    kernels = 128 if has_fast_bfloat16(best_device()) else 8
    environment = {"OMP_NUM_THREADS": "1"} | kernel_cache_limits(kernels)
    # Jobs differ in size, so a worker that grows is no sign of a leak.
    warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
    pool = loky.ProcessPoolExecutor(
        workers,
        initializer=_start_worker,
        initargs=(events, log.getEffectiveLevel(), os.getpid()),
        env=environment,
    )
    try:
        _follow(pool, workers, ordered, outcomes, events)
        return [outcomes[job] for job in jobs]
    except loky.BrokenProcessPool as error:
        raise SemparError("a worker was killed, perhaps for want of memory: try --workers 1") from error
    finally:
        pool.shutdown(kill_workers=True)


def _follow(pool: Any, workers: int, waiting: list[Job], outcomes: dict[Job, Any], events: Any) -> None:
    """Starts each job once its inputs are there and a worker is free. A job's last event is None."""
    running: dict[Job, Future] = {}
    unfinished = len(waiting)
    with bars() as show:
        while waiting or running or unfinished:
            for job in [job for job, future in running.items() if future.done()]:
                outcomes[job] = running.pop(job).result()
            ready = [job for job in waiting if all(need in outcomes for need in job.needs)]
            # Those that need nothing are the long ones, and should not come last.
            for job in sorted(ready, key=lambda job: bool(job.needs))[: workers - len(running)]:
                waiting.remove(job)
                running[job] = pool.submit(_reported, job.function, *job.inputs(outcomes))
            with suppress(Empty):
                match events.get(timeout=_PATIENCE):
                    case None:
                        unfinished -= 1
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


def _reported(function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    relay.set(lambda *tick: _events.put(tick))
    outcome = function(*arguments)
    _events.put(None)
    return outcome
