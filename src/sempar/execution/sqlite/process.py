"""Starting the worker process, talking to it, and remembering its replies."""

import marshal
import os
import subprocess
import sys
import threading
import weakref
from collections import OrderedDict
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from sempar.execution.base import Result

_WORKER = Path(__file__).with_name("worker.py")
_CACHE_BYTES = 32 * 2**20
_ENTRY_BYTES = 1500  # Charged for each entry, which bounds their number too.

Request = tuple[str, str, bool]


@dataclass(frozen=True)
class Limits:
    """What one query may spend."""

    seconds: float = 5.0
    rows: int = 100_000
    result_bytes: int = 8 * 2**20
    memory_bytes: int = 256 * 2**20


class SqliteProcess:
    """A worker that starts on demand, and again after a query has ended it. Threads may share it."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[bytes] | None = None
        self._owner = os.getpid()
        self._replies: OrderedDict[Request, bytes] = OrderedDict()
        self._cached_bytes = 0

    def ask(self, path: Path, query: str, trusted: bool = False) -> Result:
        """Only sempar's own queries are `trusted`, which lets them read the schema's pragmas."""
        request = (str(path), query, trusted)
        with self._lock:
            if request not in self._replies:
                self._remember(request, self._exchange(request))
            self._replies.move_to_end(request)
            return Result(*marshal.loads(self._replies[request]))

    def close(self) -> None:
        if self._worker is not None:
            self._worker = None
            self._stop()

    def _remember(self, request: Request, reply: bytes) -> None:
        self._cached_bytes += _cost(request, reply)
        while self._replies and self._cached_bytes > _CACHE_BYTES:
            self._cached_bytes -= _cost(*self._replies.popitem(last=False))
        self._replies[request] = reply

    def _exchange(self, request: Request) -> bytes:
        messages: list[tuple] = [request]
        if self._worker is None or self._owner != os.getpid() or self._worker.poll() is not None:
            self.close()
            self._worker = self._start()
            messages.insert(0, astuple(self.limits))
        assert self._worker.stdin and self._worker.stdout
        try:
            self._worker.stdin.write(b"".join(map(marshal.dumps, messages)))
            self._worker.stdin.flush()
            return marshal.load(self._worker.stdout)
        except (EOFError, OSError):
            self.close()
            error = f"it ran for more than {self.limits.seconds:g} s, or brought SQLite down"
            return marshal.dumps(((), error))
        except BaseException:  # After Ctrl-C, the unread reply would be taken for the next query's.
            self.close()
            raise

    def _start(self) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-I", "-S", "-B", str(_WORKER)]
        worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._owner = os.getpid()
        self._stop = weakref.finalize(self, _stop, worker, self._owner)
        return worker


def _stop(worker: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():  # A forked child leaves its parent's worker alone.
        with suppress(BrokenPipeError), worker:
            worker.kill()


def _cost(request: Request, reply: bytes) -> int:
    return _ENTRY_BYTES + len(request[1]) + len(reply)
