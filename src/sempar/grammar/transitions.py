"""Trees as sequences of actions: depth first, left to right.

The system is a pushdown automaton held in tables, so that beam search need build no trees.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from sempar.errors import ProgramError
from sempar.grammar.asdl import Field, Grammar
from sempar.grammar.tree import Tree, Value

DONE = -1
"""In place of a state: the constructor has no field left to fill."""


class Kind(IntEnum):
    APPLY = 0
    REDUCE = 1
    TOKEN = 2


class Action(NamedTuple):
    """Apply a constructor, close an optional field or a list, or generate a token."""

    kind: Kind
    value: str = ""


REDUCE = Action(Kind.REDUCE)


class State(NamedTuple):
    """A place in a constructor that awaits an action."""

    field: int
    type: str
    may_reduce: bool
    after_value: int
    after_reduce: int


class Step(NamedTuple):
    """An action, the state it is taken in, and the step that applied its parent (-1 at the root)."""

    action: Action
    state: int
    parent: int


class TransitionSystem:
    """`first[name]` is the state that applying a constructor pushes; `start` awaits the root."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.states: list[State] = []
        self.fields: list[Field] = []
        self.start = self._add_states([Field(grammar.root, "", "root")])
        self.first = {name: self._add_states(rule.fields) for name, rule in grammar.constructors.items()}
        self.field_count = len(self.fields)
        self._admitted = {name: frozenset(members) for name, members in grammar.types.items()}

    def _add_states(self, fields: Iterable[Field]) -> int:
        following = DONE
        for field in reversed(list(fields)):
            here = len(self.states)
            after_value = here if field.cardinality in ("*", "+") else following
            state = State(len(self.fields), field.type, field.cardinality != "", after_value, following)
            self.states.append(state)
            if field.cardinality == "+":
                self.states.append(state._replace(may_reduce=False))
            self.fields.append(field)
            following = len(self.states) - 1
        return following

    def allows(self, state: int, action: Action) -> bool:
        """Whether the grammar admits the action. Which tokens fit a type is the language's affair."""
        awaited = self.states[state]
        if action.kind is Kind.REDUCE:
            return awaited.may_reduce
        if action.kind is Kind.TOKEN:
            return awaited.type not in self._admitted
        return action.value in self._admitted.get(awaited.type, ())

    def steps(self, tree: Tree) -> list[Step]:
        """The steps that build `tree`. Raises `ProgramError` if it is not a tree of the grammar."""
        steps: list[Step] = []
        stack = [(self.start, -1)]
        for action in self._actions(tree):
            state, parent = stack.pop()
            awaited = self.states[state]
            if not self.allows(state, action):
                found = action.value or "an empty list"
                raise ProgramError(f"the grammar does not allow {found} as {awaited.type}")
            following = awaited.after_reduce if action.kind is Kind.REDUCE else awaited.after_value
            if following != DONE:
                stack.append((following, parent))
            if action.kind is Kind.APPLY and self.first[action.value] != DONE:
                stack.append((self.first[action.value], len(steps)))
            steps.append(Step(action, state, parent))
        return steps

    def _actions(self, tree: Tree) -> Iterator[Action]:
        pending: list[Value | None] = [tree]
        while pending:
            value = pending.pop()
            if value is None:
                yield REDUCE
            elif isinstance(value, str):
                yield Action(Kind.TOKEN, value)
            else:
                rule = self.grammar.constructors.get(value.constructor)
                if rule is None or len(rule.fields) != len(value.fields):
                    raise ProgramError(f"the grammar has no constructor like {value.constructor}")
                yield Action(Kind.APPLY, rule.name)
                for field, values in zip(reversed(rule.fields), reversed(value.fields), strict=True):
                    if field.cardinality in ("*", "+") or not values:
                        pending.append(None)
                    elif len(values) > 1:
                        raise ProgramError(f"{rule.name} takes one {field.name}, not {len(values)}")
                    pending.extend(reversed(values))

    def tree(self, actions: Iterable[Action]) -> Tree:
        """The tree that a finished sequence of allowed actions builds."""
        remaining = iter(actions)
        return self._build(next(remaining).value, remaining)

    def _build(self, name: str, actions: Iterator[Action]) -> Tree:
        fields = []
        for field in self.grammar.constructors[name].fields:
            values: list[Value] = []
            for action in actions:
                if action.kind is Kind.REDUCE:
                    break
                values.append(
                    action.value if action.kind is Kind.TOKEN else self._build(action.value, actions)
                )
                if field.cardinality in ("", "?"):
                    break
            fields.append(tuple(values))
        return Tree(name, tuple(fields))
