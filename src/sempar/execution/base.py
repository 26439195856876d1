"""Running a program against a database. A failure is a result, never an exception."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from sempar.languages.base import Columns


@dataclass(frozen=True, slots=True)
class Result:
    """The rows or values that a program gives, or why it gave none."""

    answer: tuple[Any, ...] = ()
    error: str | None = None

    @property
    def failed(self) -> bool:
        return self.error is not None


class Executor(ABC):
    """Runs programs, bounded in time and memory, on the database or databases at one path."""

    @abstractmethod
    def run(self, program: str, database: str | None = None) -> Result:
        """Raises `SemparError` only if the database itself is missing or unreadable."""

    def names(self, database: str | None = None) -> tuple[str, ...]:
        """The names of the database's tables and columns. Raises as `run` does."""
        return ()

    def values(self) -> Columns:
        """The texts that an utterance might name."""
        return {}

    @abstractmethod
    def matches(self, result: Result, reference: Result, reference_program: str) -> bool:
        """Whether `result` counts as the reference's answer. Never true if either failed."""

    @abstractmethod
    def signature(self, result: Result) -> Hashable:
        """Equal for two successful results that agree, for voting among candidates."""
