"""JSON and JSON Lines: objects under a header made of their keys, or arrays as they are."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import Any

from sempar.data.json_text import json_records
from sempar.data.tables.rows import Row, collect
from sempar.errors import SemparError


def read_json(text: str, name: str) -> list[Row]:
    records = json_records(text, name)
    first = list(islice(records, 2))
    header: dict[str, None] = {}
    found = _unwrapped(*first[0]) if len(first) == 1 else chain(first, records)
    rows = collect(Row(origin, _cells(record, origin, header)) for origin, record in found)
    return [Row(rows[0].origin, list(header)), *rows] if header and rows else rows


def _cells(record: Any, origin: str, header: dict[str, None]) -> list[str]:
    """Adds new keys to `header`. Nested values, such as Spider's parsed `sql`, make no column."""
    if isinstance(record, list):
        return [_text(value) for value in record]
    if not isinstance(record, dict):
        raise SemparError(f"{origin}: a record must be an object with an utterance and a program")
    header.update((key, None) for key, value in record.items() if not isinstance(value, list | dict))
    cells = [_text(record.get(key)) for key in header]
    if record and not cells:
        raise SemparError(f"{origin}: the record holds no text, only lists and objects")
    return cells


def _text(value: Any) -> str:
    return "" if value is None or value != value or isinstance(value, list | dict) else str(value)


def _unwrapped(origin: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The records of a file that is one object: `{"data": [...]}`, a list for each column, or one record."""
    records: Iterable[Any] | None = None
    if isinstance(value, dict) and value:
        nested = {key: each for key, each in value.items() if each and isinstance(each, list | dict)}
        lists = [key for key, each in nested.items() if isinstance(each, list) and isinstance(each[0], dict)]
        if len(lists) > 1:
            raise SemparError(
                f"{origin}: several lists of records ({', '.join(lists)}); give each its own file"
            )
        if lists:
            records = nested[lists[0]]
        elif len(nested) == len(value):
            columns = [each.values() if isinstance(each, dict) else each for each in nested.values()]
            records = (dict(zip(value, cells, strict=True)) for cells in zip_longest(*columns))
    if records is None:
        return iter([(origin, value)])
    return ((f"{origin} (record {number})", record) for number, record in enumerate(records, 1))
