"""Jobs on a Dask cluster, which runs a job again if its worker dies."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from sempar.errors import SemparError
from sempar.progress import log, progress_bar

Outcome = TypeVar("Outcome")

_ONE_AT_A_TIME = threading.Lock()


def run_on(scheduler: str, jobs: Sequence[Callable[[], Outcome]]) -> list[Outcome]:
    """The jobs' outcomes. The first to fail ends the run."""
    try:
        import distributed
    except ImportError:
        raise SemparError('--scheduler needs Dask: pip install ".[cluster]"') from None
    try:
        with distributed.Client(scheduler, set_as_default=False) as client:
            if not client.nthreads():
                log.warning("%s has no workers yet: waiting for one", scheduler)
            futures = [client.submit(_alone, job, pure=False, priority=-n) for n, job in enumerate(jobs)]
            outcomes = {}
            with progress_bar("jobs", len(jobs)) as advance:
                for future, outcome in distributed.as_completed(futures, loop=client.loop, with_results=True):
                    outcomes[future] = outcome
                    advance(1)
            return [outcomes[future] for future in futures]
    except distributed.KilledWorker:
        raise SemparError(f"{scheduler}: workers keep dying on one job, perhaps for want of memory") from None
    except (OSError, ValueError, distributed.CancelledError) as error:
        raise SemparError(f"{scheduler}: {error}") from error


def _alone(job: Callable[[], Outcome]) -> Outcome:
    """A worker's threads share torch's random numbers, so jobs side by side would not be repeatable."""
    with _ONE_AT_A_TIME:
        return job()
