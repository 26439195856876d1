"""A DataFrame of pandas or polars as plain records, without importing either."""

from collections.abc import Iterable
from typing import Any


def records_of(table: Any) -> Iterable[Any]:
    """A DataFrame's rows as dicts of JSON's types. Anything else is already its own records."""
    if not hasattr(table, "columns"):
        return table
    if hasattr(table, "to_dicts"):
        return ({key: _unpadded(each) for key, each in row.items()} for row in map(_plain, table.to_dicts()))
    rows = map(_plain, table.to_dict("records"))
    has_names = not all(isinstance(name, int) for name in table.columns)
    return rows if has_names else (list(row.values()) for row in rows)


def _plain(value: Any) -> Any:
    """pandas has NaN for what is missing, and NumPy's arrays for lists."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if value != value else value


def _unpadded(value: Any) -> Any:
    """polars gives each object the keys of all the others in its column, with null for those it lacks."""
    if isinstance(value, dict):
        return {key: _unpadded(each) for key, each in value.items() if each is not None}
    return [_unpadded(each) for each in value] if isinstance(value, list) else value
