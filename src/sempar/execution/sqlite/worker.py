"""The process that runs queries. It is started as a script, and imports only the standard library.

It is a process of its own because SQLite's heap limit binds a whole process, and because nothing
interrupts one slow call of a function such as `LIKE`.

A request is `(path, query, trusted)`. A reply is the marshalled bytes of `(rows, error)`.
"""

import faulthandler
import marshal
import sqlite3
import sys
import time
from contextlib import closing
from functools import lru_cache
from pathlib import Path

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
_GRACE_SECONDS = 0.5


def authorise(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    allowed = (
        action in _READING
        or (action == sqlite3.SQLITE_FUNCTION and second not in ("load_extension", "fts3_tokenizer"))
        # Opening a virtual table, such as json_each or a full-text index, asks for these and writes nothing.
        or (action, first)
        in ((sqlite3.SQLITE_UPDATE, "sqlite_master"), (sqlite3.SQLITE_PRAGMA, "data_version"))
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


class Worker:
    def __init__(self, seconds: float, rows: int, result_bytes: int, memory_bytes: int) -> None:
        self.seconds = seconds
        self.rows = rows
        self.result_bytes = result_bytes
        self.memory_bytes = memory_bytes
        self.connect = lru_cache(maxsize=4)(self._connect)

    def serve(self) -> None:
        while True:
            try:
                request = marshal.load(sys.stdin.buffer)
            except EOFError:
                return
            faulthandler.dump_traceback_later(self.seconds + _GRACE_SECONDS, exit=True)
            reply = self.answer(*request)
            faulthandler.cancel_dump_traceback_later()
            marshal.dump(marshal.dumps(reply), sys.stdout.buffer)
            sys.stdout.buffer.flush()

    def answer(self, path: str, query: str, trusted: bool) -> tuple[tuple, str | None]:
        deadline = time.monotonic() + self.seconds
        try:
            connection = self.connect(path, trusted)
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
            with closing(connection.execute(query)) as cursor:
                return self._fetch(cursor)
        except MemoryError:
            return (), f"it needs more than {self.memory_bytes:,} bytes of memory"
        except (sqlite3.Error, OSError, ValueError) as error:
            late = str(error) == "interrupted"
            return (), f"it ran for more than {self.seconds:g} s" if late else str(error)

    def _fetch(self, cursor: sqlite3.Cursor) -> tuple[tuple, str | None]:
        rows, size = [], 0
        for row in cursor:
            rows.append(row)
            size += len(marshal.dumps(row))
            if len(rows) > self.rows:
                return (), f"it returns more than {self.rows:,} rows"
            if size > self.result_bytes:
                return (), f"it returns more than {self.result_bytes:,} bytes"
        return tuple(rows), None

    def _connect(self, path: str, trusted: bool) -> sqlite3.Connection:
        with Path(path).open("rb") as file:
            logs_ahead = file.read(19)[18:] == b"\2"
        # Even a reader creates the side files of a write-ahead log, unless told that nobody writes.
        at_rest = logs_ahead and not Path(path + "-wal").exists()
        uri = f"{Path(path).as_uri()}?mode=ro&immutable={int(at_rest)}"
        connection = sqlite3.connect(
            uri, uri=True, isolation_level=None, timeout=self.seconds, cached_statements=0
        )
        connection.text_factory = lambda data: data.decode(errors="replace")
        for setting in ("query_only = ON", "temp_store = MEMORY", f"hard_heap_limit = {self.memory_bytes}"):
            connection.execute(f"PRAGMA {setting}")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, self.result_bytes)
        if not trusted:
            connection.set_authorizer(authorise)
        return connection


if __name__ == "__main__":
    Worker(*marshal.load(sys.stdin.buffer)).serve()
