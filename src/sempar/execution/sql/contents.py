"""What the columns of a database hold, found by queries under the executor's own limits."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from sempar.execution.base import Column, Result, Schema
from sempar.languages.sql.tokens import SQLITE, quote, quote_name

_SAMPLE = 10_000
_NUMBER = re.compile(r"[0-9]*\.?[0-9]+")


class Profile(NamedTuple):
    """Judged by the values, since types may not be enforced and many schemas declare no keys."""

    unique: bool
    numeric: bool | None


@dataclass(frozen=True)
class Contents:
    """One database. Where a look-up breaks a limit or has no rows to go by, it finds no fault."""

    schema: Schema
    run: Callable[[str], Result]
    dialect: str

    def holds(self, column: Column, value: str, operator: str = "=") -> bool:
        """Whether some row has the value in that column or, with `LIKE` or `ILIKE`, matches it."""
        test = " ".join([quote_name(column.name, self.dialect), operator, quote(value, "'")])
        rows = f"SELECT 1 FROM {table_of(column, self.dialect)}"
        return self._value(f"EXISTS ({rows} WHERE {test}) OR NOT EXISTS ({rows})") != 0

    def contains(self, value: str) -> bool:
        """Whether any column holds the value, as a text or a number."""
        spellings, form = [quote(value, "'")], "CAST({} AS TEXT)"
        if self.dialect == SQLITE:  # Its `IN` converts nothing, and any column may hold either.
            spellings, form = spellings + [value] * bool(_NUMBER.fullmatch(value)), "{}"
        for columns in map(list, (table.values() for table in self.schema.values())):
            names = ", ".join(form.format(quote_name(column.name, self.dialect)) for column in columns)
            test = " OR ".join(f"{each} IN ({names})" for each in spellings)
            if self._value(f"1 FROM {table_of(columns[0], self.dialect)} WHERE {test} LIMIT 1"):
                return True
        return False

    def profile(self, column: Column) -> Profile:
        sample, is_number = self._sample(column), "CAST(v AS TEXT) ~ '^[0-9.+-]*$'"
        if self.dialect == SQLITE:
            is_number = "typeof(v) != 'text' OR v NOT GLOB '*[^0-9.+-]*'"
        unique = self._value(f"count(DISTINCT v) = count(v) FROM {sample}")
        numeric = self._value(f"avg(CAST(({is_number}) AS INTEGER)) FROM {sample}")
        return Profile(unique != 0, None if numeric is None else numeric > 0.5)

    def overlap(self, first: Column, second: Column) -> float:
        """The share of one column's values that the other has too, whichever way round is greater."""
        shares = [
            self._value(
                f"avg(CAST(v IN ({self._values(b)}) AS INTEGER)) FROM {self._sample(a, 'GROUP BY 1')}"
            )
            for a, b in ((first, second), (second, first))
        ]
        return max(1.0 if share is None else share for share in shares)

    def _value(self, selection: str) -> float | None:
        answer = self.run(f"SELECT {selection}").answer
        return answer[0][0] if answer else None

    def _values(self, column: Column) -> str:
        name = f"t.{quote_name(column.name, self.dialect)}"
        return f"SELECT {name} AS v FROM {table_of(column, self.dialect)} AS t WHERE {name} IS NOT NULL"

    def _sample(self, column: Column, grouping: str = "") -> str:
        return f"({self._values(column)} {grouping} LIMIT {_SAMPLE}) AS sampled"


def table_of(column: Column, dialect: str) -> str:
    """The column's table, as a query names it."""
    return ".".join(quote_name(name, dialect) for name in (column.namespace, column.table) if name)
