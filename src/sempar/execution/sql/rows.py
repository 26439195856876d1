"""Comparing two tables of results whose columns may come in any order."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

Rows = Sequence[Sequence[object]]
_Column = tuple[str, ...]

_MAX_CELLS_SEARCHED = 5_000_000
_ZERO = 1e-10


def fingerprint(rows: Rows) -> bytes:
    """A digest of what each row and each column holds, whatever the order of either."""
    columns = _columns(rows)
    views = [sorted(map(sorted, view)) for view in (columns, zip(*columns, strict=True))]
    return blake2b(repr(views).encode(), digest_size=16).digest()


def same_rows(first: Rows, second: Rows, ordered: bool) -> bool:
    """Whether some order of columns makes them equal: as lists of rows if `ordered`, else as multisets."""
    left, right = _columns(first), _columns(second)
    if Counter(left) == Counter(right):
        return True
    return not ordered and fingerprint(first) == fingerprint(second) and _can_pair(left, right)


def _columns(rows: Rows) -> list[_Column]:
    return list(map(cells, zip(*rows, strict=True)))


def cells(row: Sequence[object]) -> tuple[str, ...]:
    """A form in which equal rows are the same."""
    return tuple(map(_cell, row))


def _cell(value: object) -> str:
    """2.0 is 2 and true is 1. A float's last digits, which may be all it has, depend on a sum's order."""
    if isinstance(value, tuple):
        return repr(cells(value))
    if isinstance(value, float):
        rounded = 0.0 if abs(value) < _ZERO else value if value.is_integer() else float(f"{value:.12g}")
        return repr(int(rounded) if rounded.is_integer() else rounded)
    return repr(int(value) if isinstance(value, bool) else value)


def _can_pair(left: list[_Column], right: list[_Column]) -> bool:
    """Pairs columns depth first, and backs out as soon as the rows so far differ.

    In general this is graph isomorphism, so the search has a budget, which only contrived tables reach.
    """
    alike: dict[_Column, Counter[_Column]] = {}
    for column in right:
        alike.setdefault(tuple(sorted(column)), Counter())[column] += 1
    choices = [alike[tuple(sorted(column))] for column in left]
    # Two rows have the same label while they are equal in the columns paired so far.
    start = [0] * len(left[0])
    stack: list[tuple[list[int], list[int], tuple[_Column, ...]]] = [(start, start, ())]
    budget = _MAX_CELLS_SEARCHED
    while stack and budget > 0:
        left_labels, right_labels, used = stack.pop()
        if len(used) == len(left):
            return True
        labels: dict[tuple[int, str], int] = {}
        ours = [
            labels.setdefault(pair, len(labels)) for pair in zip(left_labels, left[len(used)], strict=True)
        ]
        wanted = Counter(ours)
        for column, copies in choices[len(used)].items():
            if used.count(column) < copies:
                budget -= len(column) + len(used)
                theirs = [labels.get(pair, -1) for pair in zip(right_labels, column, strict=True)]
                if Counter(theirs) == wanted:
                    stack.append((ours, theirs, (*used, column)))
    return False
