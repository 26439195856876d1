"""A program as a string inside JSON, as structured output and calls of tools give it."""

import json
import re
from collections.abc import Iterator
from typing import Any

_PROGRAM_KEY = re.compile(
    r"(?:final_?|generated_?)?(?:sql(?:_?query)?|(?:python_?)?code|python|program)", re.I
)
_LIKELY_KEY = re.compile("sql|query|code|program|answer|solution", re.IGNORECASE)
_REMARK_KEY = re.compile("expla|reason|thought|think|rationale|comment|note|confidence|language", re.I)
_JSON_START = re.compile(r'\s*(?:[-\d"[{]|true|false|null|NaN|Infinity)')
_MOST_LEVELS = 4


def plain(text: str, *, calls: bool) -> list[str]:
    """The program of an object that holds nothing else but remarks, or of a call with such arguments."""
    value = _decoded(text)
    if calls and isinstance(value, dict) and value.keys() == {"name", "arguments"}:
        value = value["arguments"]
    if not isinstance(value, dict):
        return []
    match [(key, each) for key, each in value.items() if not _REMARK_KEY.match(key)]:
        # If the string is JSON too, then JSON may be the language, and the whole object its program.
        case [(key, str(program))] if _PROGRAM_KEY.fullmatch(key) and _decoded(program) is ...:
            return [program]
    return []


def strings(text: str) -> list[str]:
    """Every string in the JSON that is not a remark, those with a likely key first."""
    if not isinstance(value := _decoded(text), dict | list | str):
        return []
    found = sorted(_strings("", value, _MOST_LEVELS), key=lambda each: not _LIKELY_KEY.search(each[0]))
    # A string such as "5" or "null" is a value in a call, and no program.
    return [string for _, string in found if not isinstance(_decoded(string), int | float | None)]


def _strings(key: str, value: Any, levels: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif levels and isinstance(value, list):
        for each in reversed(value):  # the last is the final one
            yield from _strings(key, each, levels - 1)
    elif levels and isinstance(value, dict):
        for name, each in value.items():
            if name != "name" and not _REMARK_KEY.match(name):
                yield from _strings(name, each, levels - 1)


def _decoded(text: str) -> Any:
    """The value, or `...` if the text is not JSON."""
    if not _JSON_START.match(text):  # raising an error is slow, and most programs are not JSON
        return ...
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return ...
