"""Many lists' candidates as the rows of arrays, which is what tuning works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np


def rows_of(sizes: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """The rows of the chosen lists, in the order chosen."""
    ends = sizes[lists].cumsum()
    return np.repeat(sizes.cumsum()[lists] - ends, sizes[lists]) + np.arange(ends[-1] if len(ends) else 0)


@dataclass(frozen=True)
class Table:
    """An empty list has one blank row, so that it stays in every denominator.

    `twins` numbers the rows so that those with the same program in the same list have the same number.
    """

    names: tuple[str, ...]
    values: np.ndarray  # (rows, names), NaN where a feature gave nothing
    twins: np.ndarray  # (rows,)
    sizes: np.ndarray  # (lists,)

    @classmethod
    def of(cls, columns: Sequence[Mapping[str, Sequence[float]]], keys: Sequence[Sequence[str]]) -> Self:
        """From each list's feature columns and its programs' keys."""
        names = tuple(dict.fromkeys(name for listed in columns for name in listed))
        sizes = np.array([max(len(listed), 1) for listed in keys], dtype=int)
        values, twins = np.full((sizes.sum(), len(names)), np.nan), np.arange(sizes.sum())
        for start, listed, programs in zip(sizes.cumsum() - sizes, columns, keys, strict=True):
            rows = slice(start, start + len(programs))
            firsts: dict[str, int] = {}
            twins[rows] = [firsts.setdefault(key, row) for row, key in enumerate(programs, start)]
            for index, name in enumerate(names):
                values[rows, index] = listed.get(name, np.nan)
        return cls(names, values, twins, sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def owner(self) -> np.ndarray:
        """(rows,) the list of each row."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def copies(self) -> np.ndarray:
        """(rows,) how often the row's program stands in its list."""
        return np.bincount(self.twins)[self.twins]

    def select(self, lists: np.ndarray) -> Self:
        rows = rows_of(self.sizes, lists)
        return replace(self, values=self.values[rows], twins=self.twins[rows], sizes=self.sizes[lists])

    def with_names(self, names: Sequence[str]) -> Self:
        values = np.full((len(self.values), len(names)), np.nan)
        for index, name in enumerate(names):
            if name in self.names:
                values[:, index] = self.values[:, self.names.index(name)]
        return replace(self, names=tuple(names), values=values)

    def total(self, rows: np.ndarray) -> np.ndarray:
        """(rows, ...) -> (lists, ...)"""
        return np.add.reduceat(rows, self.starts)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """(rows,) -> (lists,) the first row with its list's highest score."""
        return np.lexsort((-scores, self.owner))[self.starts]

    def reach(self) -> dict[str, float]:
        """For each column, a distance from its list's median that only an outlier goes beyond."""
        distances = np.abs(self.values - self._medians).T
        return {
            name: 10 * float(np.quantile(column[column > 0], 0.9, method="lower"))
            for name, column in zip(self.names, distances, strict=True)
            if (column > 0).any()
        }

    def within(self, reach: Mapping[str, float]) -> Self:
        """With outliers drawn in, since one value such as -9999 would otherwise set its column's scale."""
        limits = np.array([reach.get(name, np.inf) for name in self.names])
        return replace(self, values=self.values.clip(self._medians - limits, self._medians + limits))

    @cached_property
    def _medians(self) -> np.ndarray:
        """(rows, names) the upper median of each row's list."""
        medians = np.empty_like(self.values)
        middle = (self.starts + self.sizes // 2)[self.owner]
        for index, column in enumerate(self.values.T):
            medians[:, index] = column[np.lexsort((column, self.owner))[middle]]
        return medians

    def log_posterior(self, scores: np.ndarray) -> np.ndarray:
        """(rows,) a softmax within each list. Copies share a program's mass: `frequency` speaks for them."""
        scores = scores - np.log(self.copies)
        scores = scores - np.maximum.reduceat(scores, self.starts)[self.owner]
        return scores - np.log(self.total(np.exp(scores)))[self.owner]
