"""Starting the worker process, and talking to it."""

import marshal
import os
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

_WORKER = Path(__file__).with_name("worker.py")


@dataclass(frozen=True)
class Limits:
    """What one query may spend. It waits for a lock for as long again."""

    seconds: float = 5.0
    rows: int = 100_000
    result_bytes: int = 8 * 2**20
    memory_bytes: int = 256 * 2**20


class Process:
    """A worker that starts on demand, and again after a query has ended it. Threads may share it."""

    def __init__(self, engine: Path, limits: Limits) -> None:
        self._settings = str(engine), list(map(str, sys.path)), asdict(limits)
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[bytes] | None = None
        self._owner = os.getpid()

    def ask(self, *request: str) -> tuple[Any, str | None]:
        """The worker's reply. Raises `EOFError` if it ended instead."""
        with self._lock:
            messages: list[tuple] = [request]
            if self._worker is None or self._owner != os.getpid() or self._worker.poll() is not None:
                self.close()
                self._worker = self._start()
                messages.insert(0, self._settings)
            assert self._worker.stdin and self._worker.stdout
            try:
                self._worker.stdin.write(b"".join(map(marshal.dumps, messages)))
                self._worker.stdin.flush()
                return marshal.loads(marshal.load(self._worker.stdout))
            except BaseException as error:  # After Ctrl-C, the unread reply would be taken for the next one.
                self.close()
                if isinstance(error, OSError):
                    raise EOFError from error
                raise

    def close(self) -> None:
        if self._worker is not None:
            self._worker = None
            self._stop()

    def _start(self) -> subprocess.Popen[bytes]:
        worker = subprocess.Popen(
            [sys.executable, "-I", "-S", "-B", str(_WORKER)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread would count against its memory.
            start_new_session=True,  # Ctrl-C is for the parent, which may want to finish the query in hand.
        )
        self._owner = os.getpid()
        self._stop = weakref.finalize(self, _stop, worker, self._owner)
        return worker


def _stop(worker: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():  # A forked child leaves its parent's worker alone.
        with suppress(BrokenPipeError), worker:
            worker.kill()
