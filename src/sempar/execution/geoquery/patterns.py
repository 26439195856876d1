"""A goal's arguments as patterns that values may match."""

from typing import Any

from sempar.errors import ProgramError
from sempar.execution.geoquery.facts import number
from sempar.execution.geoquery.world import ENTITY_ARITIES
from sempar.languages.prolog.terms import Sort, Term, subterms


def check_pattern(term: Term) -> None:
    if term.sort is Sort.COMPOUND:
        parts_fit = all(arg.sort in (Sort.ATOM, Sort.VARIABLE) for arg in term.args)
        if ENTITY_ARITIES.get(term.name) != len(term.args) or not parts_fit:
            raise ProgramError(f"{term.name}/{len(term.args)} with these arguments is not an entity")
    elif term.sort not in (Sort.VARIABLE, Sort.ATOM, Sort.NUMBER):
        raise ProgramError("an argument must be a variable, an entity, a name or a number")


def is_ground(term: Term) -> bool:
    return all(part.sort is not Sort.VARIABLE for part in subterms(term))


def has_entity(term: Term) -> bool:
    return any(part.sort is Sort.COMPOUND and part.name in ENTITY_ARITIES for part in subterms(term))


def value_of(term: Term) -> Any:
    """The one value that a ground pattern matches."""
    if term.sort is Sort.COMPOUND:
        return (term.name, *(arg.name for arg in term.args))
    return number(term) if term.sort is Sort.NUMBER else term.name


def match(pattern: Term, value: Any, bindings: dict[str, Any]) -> bool:
    """Whether the value fits, given and adding to `bindings`."""
    if pattern.sort is Sort.VARIABLE:
        return not pattern.is_variable or bindings.setdefault(pattern.name, value) == value
    if pattern.sort is not Sort.COMPOUND:
        return value_of(pattern) == value
    if not isinstance(value, tuple) or value[0] != pattern.name:
        return False
    return all(match(arg, part, bindings) for arg, part in zip(pattern.args, value[1:], strict=True))
