"""The part of an executor that is the same for every SQL database."""

from abc import abstractmethod
from collections.abc import Hashable
from itertools import pairwise

from sempar.execution.base import Executor, Result
from sempar.execution.sql.contents import Contents
from sempar.execution.sql.rows import fingerprint, same_rows
from sempar.languages.sql.tokens import lexemes


class SqlExecutor(Executor):
    @abstractmethod
    def contents(self, database: str | None = None) -> Contents:
        """Look-ups of what the database's columns hold."""

    def matches(self, result: Result, reference: Result, reference_program: str) -> bool:
        if result.failed or reference.failed or len(result.answer) != len(reference.answer):
            return False
        ordered = ("order", "by") in pairwise(lexemes(reference_program))
        return same_rows(result.answer, reference.answer, ordered)

    def signature(self, result: Result) -> Hashable:
        return object() if result.failed else fingerprint(result.answer)
