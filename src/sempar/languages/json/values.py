"""JSON text as values and back, and when two values are the same."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from sempar.errors import ProgramError
from sempar.languages.base import MAX_NESTING, check_length
from sempar.languages.learned import mostly

_SURROGATE = re.compile("[\ud800-\udfff]")
_write_sorted = json.JSONEncoder(sort_keys=True).encode


def read(program: str) -> Any:
    """Stricter than Python's reader: NaN is no number, and an object has each key once."""
    check_length(program)
    try:
        value = _decode(program)
    except json.JSONDecodeError as error:
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        raise ProgramError(f"{cause} at character {error.pos + 1}") from None
    except RecursionError:
        raise ProgramError(f"it nests more than {MAX_NESTING} deep") from None
    except ValueError:
        raise ProgramError("a number is too long") from None
    if program.count("[") + program.count("{") <= MAX_NESTING:
        return value
    level = [value]
    for _ in range(MAX_NESTING + 1):
        held = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        if not (level := [child for children in held for child in children]):
            return value
    raise ProgramError(f"it nests more than {MAX_NESTING} deep")


def object_of(members: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in members:
        if key in found:
            raise ProgramError(f"an object has the key {key!r} twice")
        found[key] = value
    return found


def _float(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ProgramError(f"{text[:20]} is not a number that JSON can hold")
    return number


_decode = json.JSONDecoder(object_pairs_hook=object_of, parse_constant=_float, parse_float=_float).decode


def key_of(value: Any) -> str:
    """Keys have no order, and 1.0 is 1, which is neither true nor "1"."""
    return _write_sorted(without_needless_points(value))


def without_needless_points(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_needless_points(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(without_needless_points, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def is_call(value: Any) -> bool:
    is_pair = isinstance(value, dict) and len(value) == 2
    return is_pair and isinstance(value.get("name"), str) and isinstance(value.get("arguments"), dict)


def lone_call(value: Any) -> dict[str, Any] | None:
    """The call, if the value is one call of a tool, bare or in a list."""
    call = value[0] if isinstance(value, list) and len(value) == 1 else value
    return call if is_call(call) else None


@dataclass(frozen=True)
class Style:
    """`lists_one_call` says whether a lone call is written in a list. With None, it stays as it is given."""

    comma: str = ", "
    colon: str = ": "
    indent: int | None = None
    lists_one_call: bool | None = None

    def respell(self, value: Any) -> Any:
        if self.lists_one_call is None or not (call := lone_call(value)):
            return value
        return [call] if self.lists_one_call else call

    def write(self, value: Any) -> str:
        text = _make_writer(self.comma, self.colon, self.indent)(self.respell(value))
        return _SURROGATE.sub(lambda half: f"\\u{ord(half[0]):x}", text)  # UTF-8 has no way to write one


@lru_cache
def _make_writer(comma: str, colon: str, indent: int | None) -> Callable[[Any], str]:
    return json.JSONEncoder(ensure_ascii=False, separators=(comma, colon), indent=indent).encode


def learn_style(programs: Sequence[str], may_respell: bool) -> Style:
    """The one that most of the valid programs are written in."""
    styles = (Style(), Style(",", ":"), Style(", ", ":"), Style(",", indent=2), Style(",", indent=4))
    values = [(program.strip(), read(program)) for program in programs]
    best = max(styles, key=lambda style: sum(style.write(value) == program for program, value in values))
    listed = [isinstance(value, list) for _, value in values if lone_call(value)]
    return replace(best, lists_one_call=mostly(listed)) if listed and may_respell else best
