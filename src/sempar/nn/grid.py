"""Rows that belong to different utterances meet their own in a table, so that none is copied for each row."""

import numpy as np


class Grid:
    """A table has a line for each of the `live` utterances, with as many places as any of them has rows."""

    def __init__(self, owner: np.ndarray) -> None:
        """`owner` (rows,) has each row's utterance."""
        self.owner, counts = owner, np.bincount(owner)
        (live,) = counts.nonzero()
        self.lines, self._cells = len(live), None
        if self.lines == 1:
            self.live: slice | np.ndarray = slice(len(counts) - 1, len(counts))
            return
        self.live = slice(self.lines) if self.lines == len(counts) else live
        self._places, order = counts.max(), owner.argsort(kind="stable")
        cells = np.empty_like(owner)
        cells[order] = np.flatnonzero(np.arange(self._places) < counts[live, None])
        if len(owner) < self.lines * self._places or (cells != np.arange(len(owner))).any():
            self._cells = cells

    def table(self, rows: np.ndarray, fill: float = 0) -> np.ndarray:
        """(rows, size) -> (lines, places, size)"""
        if self._cells is not None:
            cells = np.full((self.lines * self._places, rows.shape[1]), fill, rows.dtype)
            cells[self._cells] = rows
            rows = cells
        return rows.reshape(self.lines, -1, rows.shape[1])

    def product(self, rows: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        """Each of (rows, inputs) times its own of the (utterances, inputs, outputs) matrices."""
        cells = (self.table(rows) @ matrices[self.live]).reshape(-1, matrices.shape[2])
        return cells if self._cells is None else cells.take(self._cells, 0)
