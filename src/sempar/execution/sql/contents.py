"""What the columns of a database hold, found by queries under the executor's own limits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from sempar.execution.base import Column, Result, Schema
from sempar.languages.sql.tokens import quote

_SAMPLE = 10_000


class Profile(NamedTuple):
    """Judged by the values, since types may not be enforced and many schemas declare no keys."""

    unique: bool
    numeric: bool | None


@dataclass(frozen=True)
class Contents:
    """One database. Where a look-up breaks a limit or has no rows to go by, it finds no fault."""

    schema: Schema
    run: Callable[[str], Result]
    is_number: str  # the dialect's test of whether the value `v` spells a number

    def holds(self, column: Column, value: str, like: bool = False) -> bool:
        """Whether some row has the value in that column or, with `like`, matches it as a pattern."""
        test = quote(column.name) + (" LIKE " if like else " = ") + quote(value, "'")
        rows = f"SELECT 1 FROM {quote(column.table)}"
        return self._value(f"EXISTS ({rows} WHERE {test}) OR NOT EXISTS ({rows})") != 0

    def profile(self, column: Column) -> Profile:
        sample = _sample(column)
        unique = self._value(f"count(DISTINCT v) = count(v) FROM {sample}")
        numeric = self._value(f"avg(CAST(({self.is_number}) AS INTEGER)) FROM {sample}")
        return Profile(unique != 0, None if numeric is None else numeric > 0.5)

    def overlap(self, first: Column, second: Column) -> float:
        """The share of one column's values that the other has too, whichever way round is greater."""
        shares = [
            self._value(f"avg(CAST(v IN ({_values(b)}) AS INTEGER)) FROM {_sample(a, 'GROUP BY 1')}")
            for a, b in ((first, second), (second, first))
        ]
        return max(1.0 if share is None else share for share in shares)

    def _value(self, selection: str) -> float | None:
        answer = self.run(f"SELECT {selection}").answer
        return answer[0][0] if answer else None


def _values(column: Column) -> str:
    name = f"t.{quote(column.name)}"
    return f"SELECT {name} AS v FROM {quote(column.table)} AS t WHERE {name} IS NOT NULL"


def _sample(column: Column, grouping: str = "") -> str:
    return f"({_values(column)} {grouping} LIMIT {_SAMPLE}) AS sample"
