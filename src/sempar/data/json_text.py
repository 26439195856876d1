"""JSON values together with the lines that they start on."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sempar.data.text import read_lines
from sempar.errors import SemparError

_DECODER = json.JSONDecoder(strict=False)
_ARRAY_OF_RECORDS = re.compile(r"\s*\[(?=\s*[\[{\]])")
_GAP = re.compile(r"[\s,]*")


def read_json_lines(path: str | Path) -> Iterator[tuple[str, Any]]:
    """Streams the origin and the value of each line that is not blank."""
    for origin, line in read_lines(path):
        if line.strip():
            try:
                yield origin, _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                raise SemparError(f"{origin}: not JSON Lines, one record a line: {_cause(error)}") from None


def json_records(text: str, name: str) -> Iterator[tuple[str, Any]]:
    """The origin and value of each item in an array of records, or in a run of values like JSON Lines."""
    array = _ARRAY_OF_RECORDS.match(text)
    end, counted, line = array.end() if array else 0, 0, 1
    while (start := _skip_gap(text, end)) < len(text):
        if array and text[start] == "]":
            array = _ARRAY_OF_RECORDS.match(text, start + 1)
            end = array.end() if array else start + 1
            continue
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            found = getattr(error, "lineno", line)
            within = f", in the record that starts on line {line}" if found != line else ""
            raise SemparError(f"{name}:{found}: not valid JSON: {_cause(error)}{within}") from None
        yield f"{name}:{line}", value
    if array:
        raise SemparError(f"{name}:{line}: not valid JSON: the file ends before its closing ]")


def _skip_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at column {error.colno}"
    return "it is nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
