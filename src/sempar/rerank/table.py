"""Many lists' candidates as the rows of arrays, which is what tuning works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each `arange(start, start + size)`, one after another."""
    return np.repeat(starts + sizes - sizes.cumsum(), sizes) + np.arange(sizes.sum())


def rows_of(sizes: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """The rows of the chosen lists, in the order chosen."""
    return ranges((sizes.cumsum() - sizes)[lists], sizes[lists])


def fill_blanks(values: np.ndarray) -> np.ndarray:
    """With 0 for NaN. For a few values, this is many times as quick as `np.nan_to_num`."""
    return np.where(np.isnan(values), 0, values)


def _find_medians(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    lists = (values[end - size : end] for end, size in zip(accumulate(sizes), sizes, strict=True))
    medians = np.array([np.sort(rows, 0)[len(rows) // 2] for rows in lists])
    return medians.reshape(len(sizes), values.shape[1]).repeat(sizes, 0)


@dataclass(frozen=True)
class Table:
    """An empty list has one blank row, so that it stays in every denominator.

    `duplicates` numbers the rows so that those with the same program in the same list have the same number.
    """

    names: tuple[str, ...]
    values: np.ndarray  # (rows, names), NaN where a feature gave nothing
    duplicates: np.ndarray  # (rows,)
    sizes: np.ndarray  # (lists,)
    medians: np.ndarray  # (rows, names) the upper median of each row's list

    @classmethod
    def of(cls, columns: Sequence[Mapping[str, Sequence[float]]], keys: Sequence[Sequence[str]]) -> Self:
        """From each list's feature columns and its programs' keys."""
        names = tuple(dict.fromkeys(name for listed in columns for name in listed))
        sizes = np.array([max(len(listed), 1) for listed in keys], dtype=int)
        rows, duplicates = list[Sequence[float]](), list[int]()
        for listed, programs in zip(columns, keys, strict=True):
            firsts, blank = dict[str, int](), [np.nan] * max(len(programs), 1)
            duplicates += [firsts.setdefault(key, row) for row, key in enumerate(programs or [""], len(rows))]
            own = [listed.get(name, blank) if programs else blank for name in names]
            rows += zip(*own, strict=True) if names else [()] * len(blank)
        values = np.array(rows, float).reshape(len(rows), len(names))
        return cls(names, values, np.array(duplicates, int), sizes, _find_medians(values, sizes))

    def with_values(self, values: np.ndarray) -> Self:
        return replace(self, values=values, medians=_find_medians(values, self.sizes))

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
        return np.bincount(self.duplicates)[self.duplicates]

    def select(self, lists: np.ndarray) -> Self:
        rows = rows_of(self.sizes, lists)
        return type(self)(
            self.names, self.values[rows], self.duplicates[rows], self.sizes[lists], self.medians[rows]
        )

    def with_names(self, names: Sequence[str]) -> Self:
        """A name that it lacks gets a blank column."""
        places = [self.names.index(name) if name in self.names else -1 for name in names]
        values, medians = (
            np.column_stack([each, np.full(len(each), np.nan)])[:, places]
            for each in (self.values, self.medians)
        )
        return replace(self, names=tuple(names), values=values, medians=medians)

    def total(self, rows: np.ndarray) -> np.ndarray:
        """(rows, ...) -> (lists, ...)"""
        return np.add.reduceat(rows, self.starts)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """(rows,) -> (lists,) the first row with its list's highest score."""
        return np.lexsort((-scores, self.owner))[self.starts]

    def clip_limits(self) -> dict[str, float]:
        """For each column, a distance from its list's median that only an outlier goes beyond."""
        distances = np.abs(self.values - self.medians).T
        return {
            name: 10 * float(np.quantile(column[column > 0], 0.9, method="lower"))
            for name, column in zip(self.names, distances, strict=True)
            if (column > 0).any()
        }

    def clipped(self, clip_limits: Mapping[str, float]) -> Self:
        """With outliers drawn in, since one value such as -9999 would otherwise set its column's scale."""
        limits = np.array([clip_limits.get(name, np.inf) for name in self.names])
        return replace(self, values=self.values.clip(self.medians - limits, self.medians + limits))

    def log_posterior(self, scores: np.ndarray) -> np.ndarray:
        """(rows,) a softmax within each list. Duplicates share their probability; `frequency` counts them."""
        scores = scores - np.log(self.copies)
        scores = scores - np.maximum.reduceat(scores, self.starts)[self.owner]
        return scores - np.log(self.total(np.exp(scores)))[self.owner]
