"""Prolog terms, whatever their spelling, and the standard operators."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from string import ascii_uppercase
from typing import NamedTuple


class Sort(Enum):
    VARIABLE = auto()
    ATOM = auto()
    NUMBER = auto()
    STRING = auto()
    COMPOUND = auto()
    CONJUNCTION = auto()
    LIST = auto()
    OPEN_LIST = auto()  # its last argument is the tail


class Term(NamedTuple):
    """Conjunctions and lists are flat, so that a long one is not a deep one."""

    sort: Sort
    name: str = ""
    args: tuple[Term, ...] = ()

    def is_call(self, name: str, arity: int) -> bool:
        return self.sort is Sort.COMPOUND and self.name == name and len(self.args) == arity

    @property
    def is_variable(self) -> bool:
        """Whether it is a variable with a name, which `_` is not."""
        return self.sort is Sort.VARIABLE and self.name != "_"


ANYTHING = Term(Sort.VARIABLE, "_")
NEGATION = "\\+"


class Operator(NamedTuple):
    """Its priority, and the highest that each operand may have without parentheses."""

    priority: int
    left: int
    right: int


def _operators(*rows: tuple[int, str, str]) -> dict[str, Operator]:
    return {
        name: Operator(priority, priority - (shape[0] == "x"), priority - (shape[-1] == "x"))
        for priority, shape, names in rows
        for name in names.split()
    }


INFIX = _operators(
    (1200, "xfx", ":- -->"),
    (1100, "xfy", ";"),
    (1050, "xfy", "-> *->"),
    (700, "xfx", r"= \= == \== @< @> @=< @>= =.. is =:= =\= < > =< >="),
    (500, "yfx", r"+ - /\ \/ xor"),
    (400, "yfx", "* / // mod rem div << >>"),
    (200, "xfx", "**"),
    (200, "xfy", "^ :"),
)
PREFIX = _operators((1200, "fx", ":- ?-"), (900, "fy", NEGATION), (200, "fy", "- + \\"))
OPERATORS = frozenset(INFIX | PREFIX)
SIGNS = frozenset("-+\\")
CLAUSE_PRIORITY = 1200
COMMA_PRIORITY = 1000


def subterms(term: Term) -> Iterator[Term]:
    """The term and all that is in it, in the order of writing."""
    pending = [term]
    while pending:
        yield (term := pending.pop())
        pending.extend(reversed(term.args))


def variables(term: Term) -> list[str]:
    """The named variables, by first appearance."""
    return list(dict.fromkeys(part.name for part in subterms(term) if part.is_variable))


def conjuncts(goal: Term) -> list[Term]:
    if goal.sort is not Sort.CONJUNCTION:
        return [goal]
    return [conjunct for part in goal.args for conjunct in conjuncts(part)]


def conjoin(goals: Iterable[Term]) -> Term:
    *first, last = goals
    rest = last.args if last.sort is Sort.CONJUNCTION else (last,)  # the comma binds to the right
    return Term(Sort.CONJUNCTION, args=(*first, *rest)) if first else last


def renamed(term: Term, new_name: Callable[[str], str]) -> Term:
    if term.is_variable:
        return Term(Sort.VARIABLE, new_name(term.name))
    return Term(term.sort, term.name, tuple([renamed(arg, new_name) for arg in term.args]))


def with_canonical_variables(term: Term) -> Term:
    """A to Z by first appearance, then A1 to Z1, and so on."""
    names = {name: f"{ascii_uppercase[i % 26]}{i // 26 or ''}" for i, name in enumerate(variables(term))}
    return renamed(term, names.__getitem__)
