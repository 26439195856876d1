"""Choosing the weights, and estimating honestly what they will gain."""

import random
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from sempar.metrics import Metric
from sempar.metrics.evaluation import Evaluation, reliability, summarise
from sempar.progress import progress_bar
from sempar.rerank.confidence import Calibration
from sempar.rerank.minimum_risk import Risk, minimum_risk
from sempar.rerank.reranker import Ranking
from sempar.rerank.table import Table, rows_of
from sempar.settings import Settings

_LEAVE_ONE_OUT_UP_TO = 20


class TuningOptions(Settings):
    """`prior` is the ranking before any tuning, and the L2 `penalties` pull the weights back to it."""

    prior: Mapping[str, float] = {"score": 1.0}
    penalties: tuple[Annotated[float, Field(gt=0)], ...] = Field(
        default=(10.0, 3.0, 1.0, 0.3, 0.1), min_length=1
    )
    folds: int = Field(default=5, ge=2, le=100)
    restarts: int = Field(default=0, ge=0, le=100)
    cross_fit_from: int = Field(default=1000, ge=2)


def numbered(groups: Sequence[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups])


def splits(groups: np.ndarray, count: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Indices of (rest, held out) for up to `count` folds. A group is never divided."""
    distinct = np.unique(groups).tolist()
    random.Random(seed).shuffle(distinct)
    for fold in range(min(count, len(distinct))):
        held = np.isin(groups, distinct[fold::count])
        yield np.flatnonzero(~held), np.flatnonzero(held)


@dataclass(frozen=True)
class Judged:
    """Lists whose candidates have been compared with their references."""

    table: Table
    statistics: np.ndarray  # (rows, statistics)
    right: np.ndarray  # (rows,)
    groups: np.ndarray  # (lists,) numbered from 0

    def select(self, lists: np.ndarray) -> Self:
        rows = rows_of(self.table.sizes, lists)
        return type(self)(
            self.table.select(lists), self.statistics[rows], self.right[rows], self.groups[lists]
        )

    def picked(self, ranking: Ranking) -> np.ndarray:
        """(lists, statistics) of the candidates that the ranking puts first."""
        return self.statistics[self.table.best(ranking.scores(self.table))]


@dataclass(frozen=True)
class Tuner:
    metric: Metric
    options: TuningOptions
    seed: int = 0

    def fit(self, data: Judged, penalty: float | None = None) -> Ranking:
        """Weights and calibration. Unless it is given, the penalty is chosen by cross-validation."""
        ranking = self._weigh(data, penalty or self._penalty(data))
        calibration = Calibration.fit(data.table, ranking.scores(data.table), data.right)
        return ranking.model_copy(update={"calibration": calibration})

    def cross_validate(
        self, data: Judged, columns: Mapping[str, Sequence[str]], factors: np.ndarray
    ) -> Evaluation:
        """What `fit` achieves on lists that it has not seen, its choice of penalty included.

        `columns` names each feature's columns. `factors` (lists,) scales each list's confidence.
        """
        table = data.table
        group_count = len(np.unique(data.groups))
        folds = list(splits(data.groups, self._fold_count(group_count), self.seed))
        chosen, confidences = np.zeros(len(table.sizes), dtype=int), np.zeros(len(table.sizes))
        ablated = {feature: np.zeros(data.statistics.shape[1]) for feature in columns}
        with progress_bar("cross-validation", len(folds)) as advance:
            for rest, held in folds:
                known, unseen = data.select(rest), data.select(held)
                penalty = self._penalty(known)
                ranking = self.fit(known, penalty)
                scores = ranking.scores(unseen.table)
                chosen[held] = rows_of(table.sizes, held)[unseen.table.best(scores)]
                if ranking.calibration:
                    confidences[held] = (
                        ranking.calibration.probabilities(unseen.table, scores) * factors[held]
                    )
                for feature, own in columns.items():
                    others = known.table.with_names([name for name in table.names if name not in own])
                    ablated[feature] += unseen.picked(self._weigh(replace(known, table=others), penalty)).sum(
                        0
                    )
                advance(1)
        rows = {
            "first": table.starts,
            "reranked": chosen,
            "oracle": table.best(self.metric.merit(data.statistics)),
        }
        picks = {name: data.statistics[picked] for name, picked in rows.items()}
        reranked = self.metric.score(picks["reranked"].sum(0))
        worth = {feature: reranked - self.metric.score(total) for feature, total in ablated.items()}
        update = {"worth": worth, "confidence": reliability(confidences, data.right[chosen])}
        return summarise(self.metric, picks, data.groups.tolist()).model_copy(update=update)

    def _fold_count(self, groups: int) -> int:
        return groups if groups <= _LEAVE_ONE_OUT_UP_TO else self.options.folds

    def _weigh(self, data: Judged, penalty: float) -> Ranking:
        risk = Risk(data.table, data.statistics, self.metric, self.options.prior, penalty)
        return Ranking(weights=minimum_risk(risk, self.options.restarts))

    def _penalty(self, data: Judged) -> float:
        """The one whose held-out choices score best; of equals, the strongest."""
        penalties = sorted(self.options.penalties, reverse=True)
        if len(penalties) == 1 or len(np.unique(data.groups)) < 2:
            return penalties[0]
        parts = [
            tuple(map(data.select, split)) for split in splits(data.groups, self.options.folds, self.seed)
        ]

        def held_out_score(penalty: float) -> float:
            picks = [held.picked(self._weigh(rest, penalty)) for rest, held in parts]
            return self.metric.score(np.concatenate(picks).sum(0))

        return max(penalties, key=held_out_score)
