"""A DataFrame of pandas or polars as plain records, without importing either."""

from collections.abc import Iterable
from typing import Any


def records_of(table: Any) -> Iterable[Any]:
    """A DataFrame's rows as dicts of JSON's types. Anything else is already its own records."""
    if hasattr(table, "to_dicts"):
        return map(_plain, table.to_dicts())
    if hasattr(table, "to_dict") and hasattr(table, "columns"):
        return map(_plain, table.to_dict("records"))
    return table


def _plain(value: Any) -> Any:
    """pandas has NaN for what is missing, and NumPy's arrays for lists."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if value != value else value
