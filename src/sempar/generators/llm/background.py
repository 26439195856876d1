"""Work that mostly waits for the network."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")


def in_background(job: Callable[..., Outcome], *arguments: Any) -> Future[Outcome]:
    """On a daemon thread. Those of a `ThreadPoolExecutor` would hold up Ctrl-C until they timed out."""
    future = Future[Outcome]()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(job(*arguments))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
