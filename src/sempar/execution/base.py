"""Running a program against a database. A failure is a result, never an exception."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sempar.languages.base import Columns


@dataclass(frozen=True, slots=True)
class Result:
    """The rows or values that a program gives, or why it gave none."""

    answer: tuple[Any, ...] = ()
    error: str | None = None

    @property
    def failed(self) -> bool:
        return self.error is not None


class Column(NamedTuple):
    """A column and its table, spelt as they were declared, and the tables that it is a foreign key to."""

    table: str
    name: str
    refers_to: frozenset[str] = frozenset()


Schema = Mapping[str, Mapping[str, Column]]
"""The columns of each table and view, by their names in lower case."""


class Executor(ABC):
    """Runs programs, bounded in time and memory, on the database or databases at one path."""

    @abstractmethod
    def run(self, program: str, database: str | None = None) -> Result:
        """Raises `SemparError` only if the database itself is missing or unreadable."""

    def schema(self, database: str | None = None) -> Schema:
        """Raises as `run` does."""
        return {}

    def names(self, database: str | None = None) -> tuple[str, ...]:
        """The names of the database's tables and columns."""
        columns = (column for table in self.schema(database).values() for column in table.values())
        return tuple(dict.fromkeys(name for column in columns for name in (column.table, column.name)))

    def contains(self, value: str, database: str | None = None) -> bool:
        """Whether any column holds the value, as a text or a number."""
        return False

    def values(self) -> Columns:
        """The texts that an utterance might name."""
        return {}

    @abstractmethod
    def matches(self, result: Result, reference: Result, reference_program: str) -> bool:
        """Whether `result` counts as the reference's answer. Never true if either failed."""

    @abstractmethod
    def signature(self, result: Result) -> Hashable:
        """Equal for two successful results that agree, for voting among candidates."""
