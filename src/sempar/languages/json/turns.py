"""A call as what one turn changes in the call before it, which is all that a parser has to write.

    before   {"name": "book", "arguments": {"city": "Oslo", "seats": 4, "time": "19:00"}}
    said     make it 8, at any time
    written  {"name": "book", "arguments": {"as before": true, "seats": 8, "without time": true}}

Without "as before", the call starts afresh, unless it brings only what the call before was missing. With it,
another tool keeps the arguments that it also takes.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from sempar.errors import ProgramError
from sempar.languages.json.values import is_call, key_of, read
from sempar.values.conversation import Turn

AS_BEFORE, WITHOUT = "as before", "without "

Call = dict[str, Any]


def calls_in(value: Any) -> list[Call]:
    return [each for each in (value if isinstance(value, list) else [value]) if is_call(each)]


def list_calls(program: str) -> tuple[str, ...]:
    """The calls in a program, as a `Message` holds them."""
    with suppress(ProgramError):
        return tuple(json.dumps(call, ensure_ascii=False) for call in calls_in(read(program)))
    return ()


def name_tools(program: str | None) -> list[str]:
    with suppress(ProgramError):
        return [call["name"] for call in calls_in(read(program or ""))]
    return []


def as_change(call: Call, turn: Turn, taken: Collection[str]) -> Call:
    """`taken` are the arguments of the call's tool. A call whose values are all said starts afresh.

    One that replaces every value may be either. It is a change if the turn is known to continue, so that
    "make it 8" is written in one way, however few arguments the call before had.
    """
    new, old = call["arguments"], {key: x for key, x in turn.previous["arguments"].items() if key in taken}
    kept = [
        key for key in new if key in old and key_of(new[key]) == key_of(old[key]) and not turn.says(new[key])
    ]
    replaces = call["name"] == turn.previous["name"] and old.keys() <= new.keys()
    if not kept and not (replaces and turn.continues):
        return call
    dropped = {WITHOUT + key: True for key in old if key not in new}
    return {
        **call,
        "arguments": {AS_BEFORE: True, **dropped, **{k: x for k, x in new.items() if k not in kept}},
    }


def as_whole(change: Call, turn: Turn | None, taken: Collection[str]) -> Call:
    """The inverse of `as_change`. Raises `ProgramError` if there is nothing for the change to apply to."""
    new = {key: x for key, x in change["arguments"].items() if key in taken or not _is_mark(key)}
    marks = change["arguments"].keys() - new.keys()
    previous, missing = ({}, ()) if turn is None else (turn.previous, turn.missing)
    old = {key: x for key, x in previous.get("arguments", {}).items() if key in taken}
    if not marks:
        is_answer = new and new.keys() <= {*missing} and change["name"] == previous["name"]
        return {**change, "arguments": old | new} if is_answer else change
    dropped = {key.removeprefix(WITHOUT) for key in marks - {AS_BEFORE}}
    has_before = old or change["name"] == previous.get("name")
    if AS_BEFORE not in marks or not has_before or not dropped <= old.keys() - new.keys():
        raise ProgramError("it changes what no earlier call has")
    return {**change, "arguments": {key: x for key, x in old.items() if key not in dropped} | new}


def _is_mark(key: str) -> bool:
    return key == AS_BEFORE or key.startswith(WITHOUT)
