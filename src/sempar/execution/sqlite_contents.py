"""What the columns of a SQLite database hold, found by queries under the executor's own limits."""

from typing import NamedTuple

from sempar.execution.sqlite import Column, SqliteExecutor
from sempar.languages.sql.tokens import quote

_SAMPLE = 10_000


class Profile(NamedTuple):
    """Judged by the values, since SQLite does not enforce types and many schemas declare no keys."""

    unique: bool
    numeric: bool | None


class Contents:
    """One database. Where a look-up breaks a limit or has no rows to go by, it finds no fault."""

    def __init__(self, executor: SqliteExecutor, database: str | None = None) -> None:
        self.schema = executor.schema(database)
        self._executor = executor
        self._database = database

    def holds(self, column: Column, value: str, like: bool = False) -> bool:
        """Whether some row has the value in that column or, with `like`, matches it as a pattern."""
        test = quote(column.name) + (" LIKE " if like else " = ") + quote(value, "'")
        rows = f"SELECT 1 FROM {quote(column.table)}"
        return self._value(f"EXISTS ({rows} WHERE {test}) OR NOT EXISTS ({rows})") != 0

    def profile(self, column: Column) -> Profile:
        sample = f"({_values(column)} LIMIT {_SAMPLE})"
        unique = self._value(f"count(DISTINCT v) = count(v) FROM {sample}")
        numeric = self._value(f"avg(typeof(v) != 'text' OR v NOT GLOB '*[^0-9.+-]*') FROM {sample}")
        return Profile(unique != 0, None if numeric is None else numeric > 0.5)

    def overlap(self, first: Column, second: Column) -> float:
        """The share of one column's values that the other has too, whichever way round is greater."""
        shares = [
            self._value(f"avg(v IN ({_values(b)})) FROM ({_values(a)} GROUP BY 1 LIMIT {_SAMPLE})")
            for a, b in ((first, second), (second, first))
        ]
        return max(1.0 if share is None else share for share in shares)

    def _value(self, selection: str) -> float | None:
        answer = self._executor.run(f"SELECT {selection}", self._database).answer
        return answer[0][0] if answer else None


def _values(column: Column) -> str:
    name = f"t.{quote(column.name)}"
    return f"SELECT {name} AS v FROM {quote(column.table)} AS t WHERE {name} NOT NULL"
