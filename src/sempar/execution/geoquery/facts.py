"""Reading the fact file."""

import math
from pathlib import Path
from typing import Any

from sempar.errors import ProgramError, SemparError
from sempar.languages.prolog.lexer import Lexeme, scan
from sempar.languages.prolog.reader import read_term
from sempar.languages.prolog.terms import Sort, Term

Facts = dict[str, list[tuple[Any, ...]]]

# Facts of any other name, such as road, are read and ignored.
_SCHEMA = {
    "state": "name, name, name, number, number, number, name, name, name, name",
    "city": "name, name, name, number",
    "river": "name, number, [names]",
    "lake": "name, number, [names]",
    "border": "name, name, [names]",
    "highlow": "name, name, name, number, name, number",
    "mountain": "name, name, name, number",
    "country": "name, number, number",
}


def read_facts(path: Path) -> Facts:
    """The arguments of each fact, by its name."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SemparError(f"{path}: cannot read the Geoquery facts: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SemparError(f"{path}: Geoquery facts are Prolog text, and this is not UTF-8") from error

    facts: Facts = {name: [] for name in _SCHEMA}
    clause: list[Lexeme] = []
    try:
        for lexeme in scan(text):
            if lexeme.text != "." or not clause:
                clause.append(lexeme)
                continue
            fact = read_term(clause)
            if fact.name in facts:
                facts[fact.name].append(_arguments(fact))
            clause = []
        if clause:
            raise ProgramError("the last fact has no full stop")
    except ProgramError as error:
        line = text.count("\n", 0, clause[0].start) + 1
        raise SemparError(f"{path}:{line}: {error}") from error
    if not any(facts.values()):
        raise SemparError(f"{path}: it holds no Geoquery facts, such as state(...) or city(...)")
    return facts


def _arguments(fact: Term) -> tuple[Any, ...]:
    if ", ".join(map(_describe, fact.args)) != _SCHEMA[fact.name]:
        raise ProgramError(f"expected {fact.name}({_SCHEMA[fact.name]})")
    return tuple(map(_value, fact.args))


def _describe(term: Term) -> str:
    if term.sort is Sort.LIST and all(item.sort is Sort.ATOM for item in term.args):
        return "[names]"
    return {Sort.ATOM: "name", Sort.NUMBER: "number"}.get(term.sort, "something else")


def _value(term: Term) -> str | float | list[str]:
    if term.sort is Sort.LIST:
        return [item.name for item in term.args]
    return number(term) if term.sort is Sort.NUMBER else term.name


def number(term: Term) -> float:
    if not math.isfinite(value := float(term.name)):
        raise ProgramError(f"the number {term.name[:20]} is too large")
    return value
