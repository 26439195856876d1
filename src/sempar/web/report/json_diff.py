"""Compares JSON as values, so that neither the order of keys nor the spacing counts as a difference."""

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

from sempar.languages.json.values import is_call, key_of

_Pieces = Iterator[tuple[str, bool]]
_ABSENT = object()


def mark_value(value: Any, other: Any, with_gaps: bool = False) -> list[str]:
    """Writes the value in its own order, in pieces that are unmarked and marked by turns.

    The marks are on what the other lacks. `with_gaps` adds an empty one where only the other has something.
    """
    if isinstance(value, list) and is_call(other):
        other = [other]
    elif is_call(value) and isinstance(other, list) and other:
        other = next((each for each in other if is_call(each) and each["name"] == value["name"]), other[0])
    pieces = [""]
    for text, is_marked in _mark(value, other):
        if not is_marked:
            pieces[-1] += text
        elif text or with_gaps:
            pieces += [text, ""]
    return pieces


def _mark(value: Any, other: Any, label: str = "") -> _Pieces:
    if other is _ABSENT:
        yield label + _write(value), True
        return
    yield label, False
    if isinstance(value, dict) and isinstance(other, dict):
        members = [_mark(each, other.get(key, _ABSENT), f"{_write(key)}: ") for key, each in value.items()]
        yield from _enclose("{}", members, is_lacking=bool(other.keys() - value.keys()))
    elif isinstance(value, list) and isinstance(other, list):
        items = list(map(_mark, value, _pair_items(value, other)))
        yield from _enclose("[]", items, is_lacking=len(other) > len(value))
    else:
        yield _write(value), key_of(value) != key_of(other)


def _pair_items(items: list[Any], others: list[Any]) -> Iterator[Any]:
    """The item of the other list that stands in the place of each. A list's order counts."""
    matcher = SequenceMatcher(None, [*map(key_of, items)], [*map(key_of, others)], autojunk=False)
    for _, start, stop, first, last in matcher.get_opcodes():
        yield from [*others[first:last], *[_ABSENT] * (stop - start)][: stop - start]


def _enclose(brackets: str, parts: Sequence[_Pieces], is_lacking: bool) -> _Pieces:
    yield brackets[0], False
    for place, part in enumerate(parts):
        yield ", " if place else "", False
        yield from part
    yield "", is_lacking
    yield brackets[1], False


def _write(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
