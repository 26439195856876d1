"""The meaning of a query: joins, negation, superlatives and aggregates, a set of solutions at a time."""

import math
from collections import Counter
from collections.abc import Sequence, Set
from itertools import groupby
from typing import Any

from sempar.errors import ProgramError
from sempar.execution.geoquery.patterns import check_pattern, has_entity, is_ground, match, value_of
from sempar.execution.geoquery.tables import TRUE, Algebra, Table
from sempar.execution.geoquery.world import MEASURES, Row, World
from sempar.languages.prolog.terms import NEGATION, Sort, Term, conjuncts, variables

_SUPERLATIVES = {
    "largest": (max, "size"),
    "smallest": (min, "size"),
    "highest": (max, "elevation"),
    "lowest": (min, "elevation"),
    "longest": (max, "len"),
    "shortest": (min, "len"),
}
_MATCHING_COST = 4  # matching a cell against a pattern is about this much slower than joining on it


class Solver:
    """Answers one query. Raises `ProgramError` if it is malformed or outruns the budget."""

    def __init__(self, world: World, budget: int) -> None:
        self.world = world
        self.algebra = Algebra(budget)

    def answer(self, query: Term) -> set[Any]:
        if not query.is_call("answer", 2):
            raise ProgramError("a query has the form answer(Variable, Goal)")
        return self._values(query.args[1], query.args[0])

    def _values(self, goal: Term, *subjects: Term) -> set[Any]:
        """The distinct values of one variable, or tuples of the values of several."""
        names = [_variable(subject) for subject in subjects]
        table = self._solve(conjuncts(goal), set(names))
        return set(map(table.getter(names), table.rows))

    def _solve(self, goals: Sequence[Term], wanted: Set[str], table: Table = TRUE) -> Table:
        """The solutions that extend `table`, less the variables that are not wanted.

        Dropping each variable after its last use keeps a long chain of goals as small as one link.
        """
        uses = Counter([*wanted, *(name for goal in goals for name in variables(goal))])
        for negated, run in groupby(goals, key=lambda goal: goal.is_call(NEGATION, 1)):
            if not negated:
                table = self._join_all(table, list(run), uses)
                continue
            for goal in run:
                bound = self.algebra.project(table, variables(goal))
                excluded = self._solve(conjuncts(goal.args[0]), set(bound.variables), bound)
                table = self.algebra.without(table, excluded)
                uses -= Counter(variables(goal))
        return self.algebra.project(table, wanted)

    def _join_all(self, table: Table, goals: list[Term], uses: Counter[str]) -> Table:
        """Joins small tables first, and those that share no variable with the rest last."""
        pending = []
        for goal in goals:
            mentioned = variables(goal)
            needed = {name for name in mentioned if uses[name] > 1 or name in table.variables}
            pending.append((self.algebra.project(self._table(goal, needed), needed), mentioned))
        while pending:
            self.algebra.spend(len(pending), _MATCHING_COST)
            bound = set(table.variables)
            costs = [(bound.isdisjoint(other.variables), len(other.rows)) for other, _ in pending]
            other, mentioned = pending.pop(costs.index(min(costs)))
            uses -= Counter(mentioned)
            table = self.algebra.project(self.algebra.join(table, other), uses)
        return table

    def _table(self, goal: Term, wanted: Set[str]) -> Table:
        """The solutions of one positive goal, which never depend on the goals around it."""
        if goal.sort is not Sort.COMPOUND:
            raise ProgramError(f"{goal.name or 'a list'} is not a goal")
        match goal.name, goal.args:
            case name, (subject, body) if name in _SUPERLATIVES:
                return self._superlative(name, _variable(subject), body, wanted)
            case "most" | "fewest", (subject, counted, body):
                return self._ranking(goal.name, subject, counted, body)
            case "count", (subject, body, result):
                return self._matching([result], {(float(len(self._values(body, subject))),)})
            case "sum", (subject, body, measure, result):
                return self._matching([result], {(self._sum(subject, body, measure),)})
            case "const", (left, right):
                return self._equality(left, right)
            case "elevation", (_, height) if height.sort is Sort.NUMBER:
                return self._matching(goal.args, set())  # as in the benchmark's own evaluator
        if (rows := self.world.relations.get((goal.name, len(goal.args)))) is None:
            raise ProgramError(f"there is no predicate {goal.name}/{len(goal.args)}")
        return self._matching(goal.args, rows)

    def _matching(self, patterns: Sequence[Term], rows: Set[Row]) -> Table:
        names = tuple(dict.fromkeys(name for pattern in patterns for name in variables(pattern)))
        if len(names) == len(patterns) and all(pattern.is_variable for pattern in patterns):
            return Table(names, rows)
        for pattern in patterns:
            check_pattern(pattern)
        self.algebra.spend(len(rows), len(patterns) * _MATCHING_COST)
        matched = set()
        for row in rows:
            bindings: dict[str, Any] = {}
            if all(map(match, patterns, row, [bindings] * len(row))):
                matched.add(tuple(bindings.values()))
        return Table(names, matched)

    def _equality(self, left: Term, right: Term) -> Table:
        if left.sort is right.sort is Sort.VARIABLE:
            raise ProgramError("const needs an entity, a name or a number")
        values = {value_of(side) for side in (left, right) if is_ground(side)} or self.world.entities
        return self._matching([right, left], {(value, value) for value in values})

    def _superlative(self, name: str, subject: str, body: Term, wanted: Set[str]) -> Table:
        pick, measure = _SUPERLATIVES[name]
        table = self._solve(conjuncts(body), {subject, *wanted})
        value_in = table.getter([subject])
        measured = self._measure(measure)
        self.algebra.spend(len(table.rows), _MATCHING_COST)
        scored = []
        for row in table.rows:
            value = value_in(row)
            scores = [value] if isinstance(value, float) else measured.get(value, [])
            scored += [(score, row) for score in scores]
        best = pick((score for score, _ in scored), default=None)
        return Table(table.variables, {row for score, row in scored if score == best})

    def _ranking(self, name: str, subject: Term, counted: Term, body: Term) -> Table:
        counts = Counter(value for value, _ in self._values(body, subject, counted))
        if body.sort is Sort.CONJUNCTION:
            # What fits the goals about the subject alone competes too, with a count of 0.
            own = [goal for goal in conjuncts(body) if variables(goal) == [subject.name]]
            others = self._solve([goal for goal in own if not has_entity(goal)], {subject.name})
            counts.update({value: 0 for row in others.rows for value in row})
        best = (max if name == "most" else min)(counts.values(), default=0)
        return Table((subject.name,), {(value,) for value, count in counts.items() if count == best})

    def _sum(self, subject: Term, body: Term, measure: Term) -> float:
        if measure.name not in MEASURES or measure.args != (subject,):
            raise ProgramError(f"sum takes a measure of its variable, such as area({_variable(subject)})")
        measured = self._measure(measure.name)
        terms = [amount for value in self._values(body, subject) for amount in measured.get(value, [])]
        if not terms:
            raise ProgramError("there is nothing to sum")
        return math.fsum(terms)  # exact, so the order of a set does not show

    def _measure(self, name: str) -> dict[Any, list[float]]:
        self.algebra.spend(len(self.world.relations[name, 2]), 2)
        return self.world.measure(name)


def _variable(term: Term) -> str:
    if not term.is_variable:
        raise ProgramError(f"expected a variable but found {term.name or 'a list of terms'}")
    return term.name
