"""What several features need to fill their columns."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, count
from typing import TypeVar

import numpy as np

from sempar.rerank.feature import Columns
from sempar.rerank.table import ranges

Pair = TypeVar("Pair", bound=Hashable)

_DENSE_CELLS = 50_000  # Below this, one matrix product is quicker than an index.


def tabulate(
    names: Sequence[str], programs: Sequence[str], measure: Callable[[str], Sequence[float]]
) -> Columns:
    """The columns, from one row for each distinct program."""
    rows = {program: measure(program) for program in dict.fromkeys(programs)}
    return {name: [float(rows[program][index]) for program in programs] for index, name in enumerate(names)}


def scored_once(lists: Sequence[Sequence[Pair]], score: Callable[[list[Pair]], Columns]) -> list[Columns]:
    """Each list's columns, from one call of `score` on the distinct pairs of them all."""
    places: dict[Pair, int] = {}
    rows = [[places.setdefault(pair, len(places)) for pair in pairs] for pairs in lists]
    columns = score(list(places))
    return [{name: [values[place] for place in row] for name, values in columns.items()} for row in rows]


def numbered(keys: Iterable[Hashable]) -> np.ndarray:
    """Numbers the keys from 0, in the order that they first appear. Equal keys share a number."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def rank_weights(count: int) -> np.ndarray:
    """A distribution over a list's places, by Zipf's law, for votes in which the first count most."""
    weights = 1 / np.arange(1, count + 1)
    return weights / weights.sum()


def logistic(values: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -values))


def intersections(bags: Iterable[Iterable[Hashable]]) -> np.ndarray:
    """The size of the intersection of each pair of multisets.

    With a column for an item's first occurrence, another for its second and so on, that is a dot product.
    """
    ids: dict[Hashable, int] = defaultdict(count().__next__)
    listed = [sorted(map(ids.__getitem__, bag)) for bag in bags]
    rows = np.repeat(np.arange(len(listed)), [*map(len, listed)])
    items = np.fromiter(chain.from_iterable(listed), int, len(rows))
    cells = rows * len(ids) + items
    occurrences = np.arange(len(cells)) - cells.searchsorted(cells)
    distinct, columns = np.unique(occurrences * len(ids) + items, return_inverse=True)
    shape = len(listed), len(distinct)
    if shape[0] * shape[1] <= _DENSE_CELLS:
        matrix = np.zeros(shape)
        matrix[rows, columns] = 1
        return matrix @ matrix.T
    return _sparse_products(rows, columns, len(listed))


def _sparse_products(rows: np.ndarray, columns: np.ndarray, size: int) -> np.ndarray:
    """(size, size) `matrix @ matrix.T`, for a matrix with ones in those places. The rows are in order."""
    holders, heights = rows[columns.argsort()], np.bincount(columns)
    starts, products = heights.cumsum() - heights, np.zeros((size, size))
    for row, own in enumerate(np.split(columns, rows.searchsorted(np.arange(1, size)))):
        products[row] = np.bincount(holders[ranges(starts[own], heights[own])], minlength=size)
    return products
