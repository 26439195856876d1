"""Running SQL on SQLite databases: read-only, and within limits."""

import os
from collections.abc import Hashable, Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sempar.errors import ProgramError, SemparError
from sempar.execution.base import Executor, Result
from sempar.execution.rows import fingerprint, same_rows
from sempar.execution.sqlite_process import Limits, SqliteProcess
from sempar.execution.sqlite_values import read_values
from sempar.languages.base import Columns, check_length
from sempar.languages.sql.tokens import QUERY_WORDS, fold, lexemes, quote

__all__ = ["Column", "Limits", "Schema", "SqliteExecutor"]

_TABLES = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"


class Column(NamedTuple):
    """A column and its table, spelt as they were declared, and the tables that it is a foreign key to."""

    table: str
    name: str
    refers_to: frozenset[str] = frozenset()


Schema = Mapping[str, Mapping[str, Column]]
"""The columns of each table and view, by their names in lower case."""


class SqliteExecutor(Executor):
    """Results are cached, so a database should not change while its executor is in use."""

    def __init__(self, database: Path, limits: Limits | None = None) -> None:
        self.path = Path(os.path.realpath(database))
        self._is_folder = os.path.isdir(self.path)  # noqa: PTH112 (pathlib's raises on an overlong name)
        if not self._is_folder and not _is_file(self.path):
            raise SemparError(f"{database}: no such database file or folder")
        self._process = SqliteProcess(limits or Limits())
        self._open = lru_cache(maxsize=256)(self._read)
        if not self._is_folder:
            self._open(None)

    def run(self, program: str, database: str | None = None) -> Result:
        path, _ = self._open(database if self._is_folder else None)
        try:
            check_length(program)
        except ProgramError as error:
            return Result(error=str(error))
        if next(iter(lexemes(program)), "") not in QUERY_WORDS:
            return Result(error="it is not a query")
        return self._process.ask(path, program)

    def matches(self, result: Result, reference: Result, reference_program: str) -> bool:
        if result.failed or reference.failed or len(result.answer) != len(reference.answer):
            return False
        ordered = ("order", "by") in pairwise(lexemes(reference_program))
        return same_rows(result.answer, reference.answer, ordered)

    def signature(self, result: Result) -> Hashable:
        return object() if result.failed else fingerprint(result.answer)

    def schema(self, database: str | None = None) -> Schema:
        return self._open(database if self._is_folder else None)[1]

    def names(self, database: str | None = None) -> tuple[str, ...]:
        columns = (column for table in self.schema(database).values() for column in table.values())
        return tuple(dict.fromkeys(name for column in columns for name in (column.table, column.name)))

    def values(self) -> Columns:
        """A folder gives none: an utterance is read before it is known which database it is about."""
        return (
            {}
            if self._is_folder
            else read_values(lambda query: self._process.ask(self.path, query, trusted=True))
        )

    def close(self) -> None:
        """Ends the worker process now. It also ends with the executor, and with Python."""
        self._process.close()

    def _read(self, database: str | None) -> tuple[Path, Schema]:
        path = self._locate(database) if self._is_folder else self.path
        tables = self._process.ask(path, _TABLES, trusted=True)
        if tables.failed:
            raise SemparError(f"{path}: cannot be read as a SQLite database: {tables.error}")
        return path, {fold(table): self._columns(path, table) for (table,) in tables.answer}

    def _columns(self, path: Path, table: str) -> dict[str, Column]:
        columns, keys = (
            self._process.ask(path, f"PRAGMA {pragma}({quote(table)})", trusted=True).answer
            for pragma in ("table_xinfo", "foreign_key_list")
        )
        targets = [(fold(name), fold(target)) for _, _, target, name, *_ in keys]
        return {
            fold(name): Column(table, name, frozenset(target for key, target in targets if key == fold(name)))
            for _, name, *_ in columns
        }

    def _locate(self, name: str | None) -> Path:
        if name is None:
            raise SemparError(
                f"{self.path} is a folder: each record must name its `database` (for parse, --database-name)"
            )
        if name in ("", ".", "..") or any(sign in name for sign in "/\\:\0"):
            raise SemparError(f"{name!r} is not a database's name: it must not be a path")
        for path in (self.path / name / f"{name}.sqlite", self.path / f"{name}.sqlite"):
            if _is_file(path):
                return Path(os.path.realpath(path))
        raise SemparError(f"{self.path} has no database {name!r}: no {name}/{name}.sqlite or {name}.sqlite")


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113
