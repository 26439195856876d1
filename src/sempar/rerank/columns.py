"""What several features need to fill their columns."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np

from sempar.rerank.feature import Columns
from sempar.rerank.table import ranges

Pair = TypeVar("Pair", bound=Hashable)

_REPEAT = object()
_FEW = 8  # sets, which are quicker to compare pair by pair than as a matrix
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


def intersections(bags: Sequence[Iterable[Hashable]]) -> np.ndarray:
    """The size of the intersection of each pair of multisets."""
    sets = list(map(_number_repeats, bags))
    if len(sets) <= _FEW:
        return np.array([len(a & b) for a in sets for b in sets], float).reshape(len(sets), len(sets))
    rows = np.repeat(np.arange(len(sets)), [*map(len, sets)])
    columns = numbered(chain.from_iterable(sets))
    shape = len(sets), columns.max(initial=-1) + 1
    if shape[0] * shape[1] <= _DENSE_CELLS:
        matrix = np.zeros(shape)
        matrix[rows, columns] = 1
        return matrix @ matrix.T
    return _sparse_products(rows, columns, len(sets))


def _number_repeats(bag: Iterable[Hashable]) -> set[Hashable]:
    """A multiset as a set, in which an item's second occurrence is another item, and so on."""
    if len(distinct := set(items := list(bag))) < len(items):
        counts = Counter(items).items()
        distinct.update((_REPEAT, item, n) for item, count in counts for n in range(1, count))
    return distinct


def _sparse_products(rows: np.ndarray, columns: np.ndarray, size: int) -> np.ndarray:
    """(size, size) `matrix @ matrix.T`, for a matrix with ones in those places. The rows are in order."""
    holders, heights = rows[columns.argsort()], np.bincount(columns)
    starts, products = heights.cumsum() - heights, np.zeros((size, size))
    for row, own in enumerate(np.split(columns, rows.searchsorted(np.arange(1, size)))):
        products[row] = np.bincount(holders[ranges(starts[own], heights[own])], minlength=size)
    return products
