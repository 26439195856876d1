"""Sets of solutions, and the relational algebra on them within a budget of work."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Sequence, Set
from operator import itemgetter
from typing import Any, NamedTuple

from sempar.errors import ProgramError
from sempar.execution.geoquery.world import Row


class Table(NamedTuple):
    """A row for each solution, and a column for each variable."""

    variables: tuple[str, ...]
    rows: Set[Row]

    def getter(self, variables: Sequence[str]) -> Callable[[Row], Any]:
        """Picks the value of one variable from a row, or a tuple of the values of several."""
        for variable in variables:
            if variable not in self.variables:
                raise ProgramError(f"no goal gives {variable} a value")
        return itemgetter(*map(self.variables.index, variables)) if variables else lambda row: ()


TRUE = Table((), frozenset([()]))


class Algebra:
    """Work is counted in cells and paid before it is done, which bounds both time and memory."""

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def spend(self, rows: int, columns: int) -> None:
        self.budget -= rows * max(columns, 1)
        if self.budget < 0:
            raise ProgramError("the query takes too much work")

    def project(self, table: Table, wanted: Container[str]) -> Table:
        kept = tuple(variable for variable in table.variables if variable in wanted)
        if kept == table.variables:
            return table
        self.spend(len(table.rows), len(kept))
        values = map(table.getter(kept), table.rows)
        return Table(kept, set(zip(values) if len(kept) == 1 else values))

    def join(self, left: Table, right: Table) -> Table:
        small, large = (left, right) if len(left.rows) <= len(right.rows) else (right, left)
        shared = [variable for variable in small.variables if variable in large.variables]
        added = [column for column, variable in enumerate(small.variables) if variable not in shared]
        variables = (*large.variables, *(small.variables[column] for column in added))
        self.spend(len(small.rows), len(small.variables))
        self.spend(len(large.rows), len(shared))

        index: dict[Hashable, list[Row]] = defaultdict(list)
        key = small.getter(shared)
        for row in small.rows:
            index[key(row)].append(tuple([row[column] for column in added]))
        key = large.getter(shared)
        matches = [(row, extensions) for row in large.rows if (extensions := index.get(key(row)))]
        self.spend(sum(len(extensions) for _, extensions in matches), len(variables))
        return Table(variables, {row + extension for row, extensions in matches for extension in extensions})

    def without(self, table: Table, excluded: Table) -> Table:
        """The rows that agree with none of `excluded`, whose variables are all among the table's."""
        self.spend(len(table.rows), len(excluded.variables))
        banned = set(map(excluded.getter(excluded.variables), excluded.rows))
        key = table.getter(excluded.variables)
        return Table(table.variables, {row for row in table.rows if key(row) not in banned})
