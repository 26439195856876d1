"""Syntax trees."""

from __future__ import annotations

from typing import NamedTuple


class Tree(NamedTuple):
    """A constructor and its fields, in the grammar's order.

    Every field is a tuple of values whatever its cardinality: an absent optional field is `()`.
    """

    constructor: str
    fields: tuple[tuple[Value, ...], ...] = ()


Value = Tree | str
