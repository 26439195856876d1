"""What tuning learns: how the features' columns order a list, and how sure its first candidate is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from sempar.rerank.confidence import Calibration, gather_evidence
from sempar.rerank.familiarity import Familiarity, Wording
from sempar.rerank.table import Table, fill_blanks
from sempar.settings import Settings

# A candidate with one of these values never beats one without, unless tuning saw such a candidate be right.
FATAL = {"parses": 0.0, "execution_fails": 1.0, "schema_misread": 1.0, "loads": 0.0}
PRUNED = "{}_pruned"  # the column that marks the candidates which a costly feature skipped


class Pruning(Settings):
    """The costly features measure only the candidates that the others put within `margin` of the leader.

    `columns` names each costly feature's.
    """

    columns: Mapping[str, Sequence[str]]
    margin: float = Field(ge=0)

    def mark_columns(self, table: Table) -> np.ndarray:
        """(names,) whether each column is a costly feature's."""
        return np.array([any(name in own for own in self.columns.values()) for name in table.names], bool)

    def blank_costly(self, table: Table) -> Table:
        """The table as it is before the costly features have measured anything."""
        return replace(table, values=np.where(self.mark_columns(table), np.nan, table.values))


class Ranking(Settings):
    """A weight for each column. One that was never tuned has no `calibration` and no `threshold`.

    With a `search_margin`, it was tuned on only the proposals that score within that much of their best.

    A confidence that was fitted without the feature `account` has a `familiarity`. It is lowered afterwards
    by that, and by each `doubt_` column, which only a model of format 2 or earlier has.
    """

    weights: Mapping[str, float]
    clip_limits: Mapping[str, float] = {}
    fatal: Mapping[str, float] = FATAL
    calibration: Calibration | None = None
    threshold: float | None = None
    familiarity: Familiarity | None = None
    search_margin: float | None = Field(default=None, gt=0)
    pruning: Pruning | None = None

    def terms(self, table: Table) -> np.ndarray:
        """(rows, names) each value times its weight, once outliers are clipped."""
        weights = [self.weights.get(name, 0.0) for name in table.names]
        return fill_blanks(table.clipped(self.clip_limits).values) * weights

    def scores(self, table: Table) -> np.ndarray:
        """(rows,) summed without BLAS, which may round equal rows differently and so break their tie."""
        scores, fails = self.terms(table).sum(1), self._fails(table)
        if not fails.any():
            return scores
        lowest = np.minimum.reduceat(np.where(fails, np.inf, scores), table.starts)[table.owner]
        excess = np.maximum.reduceat(np.where(fails, scores - lowest, -np.inf), table.starts)[table.owner]
        return np.where(fails & (excess >= 0), scores - excess.clip(0) - 1, scores)

    def picks(self, table: Table) -> np.ndarray:
        """(lists,) the row that each list puts first, as an answer would, and so after pruning."""
        return table.best(self.scores(self.prune(table)))

    def confidences(
        self, table: Table, wordings: Iterable[Wording] = (), scores: np.ndarray | None = None
    ) -> np.ndarray | None:
        """(lists,) A caller that has the table's `scores` may give them."""
        if self.calibration is None:
            return None
        scores = self.scores(table) if scores is None else scores
        picks, evidence = table.best(scores), gather_evidence(table.clipped(self.clip_limits), scores)
        probabilities = self.calibration.probabilities(evidence) * ~self._fails(table)[picks]
        if self.familiarity is None:
            return probabilities
        doubts = table.values[picks][:, [name.startswith("doubt_") for name in table.names]]
        trust = (1 - fill_blanks(doubts).clip(0, 1)).prod(1)
        return probabilities * trust * [*map(self.familiarity.factor, wordings)]

    def choose_stand_ins(self, table: Table) -> np.ndarray:
        """(rows,) the row whose costly columns each takes: its own, or its leader's if it is pruned.

        So a pruned row stays as far behind its leader as the other columns put it.
        """
        rows = np.arange(len(table.values))
        if self.pruning is None:
            return rows
        scores = self.scores(self.pruning.blank_costly(table))
        leaders = table.best(scores)[table.owner]
        return np.where(scores < scores[leaders] - self.pruning.margin, leaders, rows)

    def prune(self, table: Table) -> Table:
        """A table that was measured in full, as it would be had the reranker measured it."""
        if self.pruning is None:
            return table
        taken = table.values[self.choose_stand_ins(table)]
        return table.with_values(np.where(self.pruning.mark_columns(table), taken, table.values))

    def drop_borrowed(self, features: Mapping[str, float]) -> dict[str, float]:
        """A reranked candidate's own numbers, without those that it took from its leader."""
        costly = self.pruning.columns.items() if self.pruning else ()
        borrowed = {x for name, own in costly if features.get(PRUNED.format(name)) for x in own}
        return {name: x for name, x in features.items() if name not in borrowed}

    def _fails(self, table: Table) -> np.ndarray:
        """(rows,)"""
        fails = np.zeros(len(table.values), bool)
        for name in self.fatal.keys() & table.names:
            fails |= table.values[:, table.names.index(name)] == self.fatal[name]
        return fails
