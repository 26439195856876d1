"""Running SQL on SQLite databases: read-only, and within limits."""

# ruff: noqa: PTH112, PTH113 (pathlib's tests raise on an overlong name)
import os
import re
from functools import lru_cache, partial
from pathlib import Path

from sempar.errors import ProgramError, SemparError
from sempar.execution.base import Column, Result, Schema
from sempar.execution.sql.contents import Contents
from sempar.execution.sql.executor import SqlExecutor
from sempar.execution.sqlite.process import Limits, SqliteProcess
from sempar.execution.sqlite.values import read_values
from sempar.languages.base import Columns, check_length
from sempar.languages.sql.tokens import QUERY_WORDS, fold, lexemes, quote

_TABLES = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
_NUMBER = re.compile(r"[0-9]*\.?[0-9]+")
_IS_NUMBER = "typeof(v) != 'text' OR v NOT GLOB '*[^0-9.+-]*'"


class SqliteExecutor(SqlExecutor):
    """Results are cached, so a database should not change while its executor is in use."""

    def __init__(self, database: Path, limits: Limits | None = None) -> None:
        self.path = Path(os.path.realpath(database))
        self._is_folder = os.path.isdir(self.path)
        if not self._is_folder and not os.path.isfile(self.path):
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

    def schema(self, database: str | None = None) -> Schema:
        return self._open(database if self._is_folder else None)[1]

    def contents(self, database: str | None = None) -> Contents:
        return Contents(self.schema(database), partial(self.run, database=database), _IS_NUMBER)

    def contains(self, value: str, database: str | None = None) -> bool:
        # `IN` converts nothing, and columns hold numbers as text and the other way round.
        spellings = [quote(value, "'"), *([value] if _NUMBER.fullmatch(value) else [])]
        for table, columns in self.schema(database).items():
            names = ", ".join(quote(column.name) for column in columns.values())
            test = " OR ".join(f"{each} IN ({names})" for each in spellings)
            if self.run(f"SELECT 1 FROM {quote(table)} WHERE {test} LIMIT 1", database).answer:
                return True
        return False

    def values(self) -> Columns:
        """A folder gives none: an utterance is read before it is known which database it is about."""
        return {} if self._is_folder else read_values(partial(self._process.ask, self.path, trusted=True))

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
            if os.path.isfile(path):
                return Path(os.path.realpath(path))
        raise SemparError(f"{self.path} has no database {name!r}: no {name}/{name}.sqlite or {name}.sqlite")
