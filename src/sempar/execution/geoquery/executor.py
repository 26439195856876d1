"""From a query's text to its answer as it is written and compared."""

import math
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any

from sempar.errors import ProgramError
from sempar.execution.base import Executor, Result
from sempar.execution.geoquery.facts import read_facts
from sempar.execution.geoquery.solver import Solver
from sempar.execution.geoquery.world import World
from sempar.languages.base import MAX_PROGRAM_CHARACTERS
from sempar.languages.prolog.reader import read_program

WORK_BUDGET = 1_000_000
CACHE_SIZE = 4096

_DIGITS = 12
_TOLERANCE = 1e-9


class GeoqueryExecutor(Executor):
    """`database` is a file of facts like geobase.pl. `budget` is the table cells that a query may touch."""

    def __init__(self, database: Path, budget: int = WORK_BUDGET) -> None:
        self._world = World(read_facts(database))
        self._budget = budget
        self._cached_run = lru_cache(CACHE_SIZE)(self._run)

    def run(self, program: str, database: str | None = None) -> Result:
        # The cache keeps its keys, so a text of any length must stay out of it.
        return self._cached_run(program) if len(program) <= MAX_PROGRAM_CHARACTERS else self._run(program)

    def _run(self, program: str) -> Result:
        try:
            values = Solver(self._world, self._budget).answer(read_program(program))
        except ProgramError as error:
            return Result(error=str(error))
        written = set(map(_written, values))
        return Result(tuple(sorted(written, key=lambda value: (isinstance(value, str), value))))

    def matches(
        self, result: Result, reference: Result, reference_program: str, database: str | None = None
    ) -> bool:
        if result.failed or reference.failed or len(result.answer) != len(reference.answer):
            return False
        return all(map(_same, result.answer, reference.answer))

    def signature(self, result: Result) -> Hashable:
        return result.answer


def _written(value: Any) -> str | float:
    if isinstance(value, tuple):
        return f"{value[0]}({','.join(value[1:])})"
    if isinstance(value, str):
        return value
    rounded = float(f"{value:.{_DIGITS}g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 10**_DIGITS else rounded


def _same(one: str | float, other: str | float) -> bool:
    if isinstance(one, str) or isinstance(other, str):
        return one == other
    return math.isclose(one, other, rel_tol=_TOLERANCE)
