"""A read-only connection to a DuckDB file, for the worker process.

DuckDB lets nobody write while anybody reads, so the file is let go whenever queries pause.
"""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import duckdb

_IDLE_SECONDS = 0.2
_CONFIGURATION: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "threads": 2,
}
_SEAL = "SET enable_external_access = false; SET lock_configuration = true"
# The others read files, run text as a query, or change settings.
_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree"}
_COLUMNS = """
    SELECT c.table_name, c.column_name, c.data_type, c.schema_name, t.table_name IS NOT NULL
    FROM duckdb_columns() AS c LEFT JOIN duckdb_tables() AS t USING (table_oid)
    WHERE c.database_name = current_database() AND NOT c.internal ORDER BY 4, 1, c.column_index"""
_KEYS = """
    SELECT schema_name, table_name, unnest(constraint_column_names), referenced_table,
        unnest(referenced_column_names)
    FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')"""


class Connection:
    repeatable = False

    def __init__(self, place: str, limits: SimpleNamespace) -> None:
        self._place, self._limits = place, limits
        self._open: duckdb.DuckDBPyConnection | None = None
        self._timer = threading.Timer(0, self.close)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._stop_timer()
        self._open = self._open or self._connect()
        try:
            yield
        except duckdb.Error as error:
            raise ConnectionError(str(error)) from None
        self._start_timer(_IDLE_SECONDS, self.close)

    def version(self) -> Any:
        """The worker watches the file itself, so this is of its log."""
        with suppress(FileNotFoundError):
            status = Path(f"{Path(self._place).resolve()}.wal").stat()
            return status.st_size, status.st_mtime_ns
        return None

    def columns(self) -> list[tuple]:
        assert self._open
        keys: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        for *column, table, name in self._open.execute(_KEYS).fetchall():
            keys.setdefault(tuple(column), []).append((table, name))
        found = []
        for table, name, kind, schema, is_stored in self._open.execute(_COLUMNS).fetchall():
            own, namespace = keys.get((schema, table, name), []), "" if schema == "main" else schema
            references = tuple((f"{namespace}.{target}".lstrip("."), to) for target, to in own if target)
            is_text = kind == "VARCHAR" or (kind.startswith("ENUM(") and kind.endswith(")"))
            found.append(
                (table, name, kind, len(own) > len(references), references, namespace, is_stored and is_text)
            )
        return found

    def execute(self, query: str) -> tuple[list[str], Iterator[tuple]]:
        assert self._open
        self._start_timer(self._limits.seconds, self._open.interrupt)
        with _blame():
            query.encode()  # DuckDB would take a lone surrogate for an argument of the wrong type.
            self._check(query)
            description = self._open.execute(query).description
        in_json = [str(kind) == "JSON" for _, kind, *_ in description]
        return [name for name, *_ in description], self._rows(in_json)

    def close(self) -> None:
        if self._open:
            self._open.close()
            self._open = None

    def _connect(self) -> duckdb.DuckDBPyConnection:
        deadline = time.monotonic() + self._limits.seconds
        limits = {"temp_directory": "", "memory_limit": f"{self._limits.memory_bytes}B"}
        while True:
            try:
                connection = duckdb.connect(self._place, read_only=True, config=limits | _CONFIGURATION)
                return connection.execute(_SEAL)
            except duckdb.Error as error:
                if "lock" not in str(error).replace(self._place, "").split() or time.monotonic() > deadline:
                    raise ConnectionError(str(error)) from None
                time.sleep(0.05)

    def _check(self, query: str) -> None:
        """DuckDB's own parser says what the text is. It writes out nothing but queries."""
        assert self._open
        ((text,),) = self._open.execute("SELECT system.main.json_serialize_sql(?)", [query]).fetchall()
        called: list[str] = []

        def note(node: dict[str, Any]) -> dict[str, Any]:
            if node.get("type") == "TABLE_FUNCTION":
                called.append(node["function"]["function_name"])
            return node

        parsed = json.loads(text, object_hook=note)
        if parsed["error"]:
            raise ValueError(
                parsed["error_message"] if parsed["error_type"] == "parser" else "it is not a query"
            )
        if len(parsed["statements"]) != 1 or "\0" in query:
            raise ValueError("it is not one statement")
        if refused := sorted({name.lower() for name in called} - _TABLE_FUNCTIONS):
            raise ValueError(f"a query may not use {refused[0]}")

    def _rows(self, in_json: list[bool]) -> Iterator[tuple]:
        assert self._open
        with _blame():
            while rows := self._open.fetchmany(1000):
                for row in rows:
                    yield tuple(
                        _tidy(cell) if cell and flag else cell
                        for cell, flag in zip(row, in_json, strict=True)
                    )

    def _start_timer(self, seconds: float, action: Any) -> None:
        self._stop_timer()
        self._timer = threading.Timer(seconds, action)
        self._timer.daemon = True
        self._timer.start()

    def _stop_timer(self) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()


def _tidy(text: str) -> str:
    return json.dumps(json.loads(text), sort_keys=True, ensure_ascii=False)


@contextmanager
def _blame() -> Iterator[None]:
    """Tells the query's faults from the database's."""
    try:
        yield
    except duckdb.InterruptException:
        raise TimeoutError from None
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except (duckdb.IOException, duckdb.FatalException) as error:
        raise ConnectionError(str(error)) from None
    except duckdb.Error as error:
        raise ValueError(str(error).partition("\n")[0]) from None
