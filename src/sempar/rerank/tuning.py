"""Choosing the weights, and estimating honestly what they will gain."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from sempar.metrics import Metric
from sempar.metrics.evaluation import Evaluation, reliability, summarise
from sempar.progress import progress_bar
from sempar.rerank.columns import numbered
from sempar.rerank.confidence import Calibration, with_errors
from sempar.rerank.likelihood import Likelihood, log_likelihood, maximum_likelihood
from sempar.rerank.margins import fit_pruning
from sempar.rerank.minimum_risk import Risk, minimum_risk
from sempar.rerank.ranking import FATAL, Ranking
from sempar.rerank.table import Table, rows_of
from sempar.settings import Settings

_LEAVE_ONE_OUT_UP_TO = 20


class TuningOptions(Settings):
    """`prior` is the ranking before any tuning, and the L2 `penalties` pull the weights back to it.

    `method` is minimum `risk`, or the `likelihood` of the right candidates. A metric with partial credit,
    such as BLEU, always takes the first.
    With `prunes`, it also finds which candidates cannot win, so that an answer spends no time on them.
    Without `--pairs`, `tune` trains the learned features only on `cross_fit_from` lists or more.
    """

    method: Literal["risk", "likelihood"] = "risk"
    prior: Mapping[str, float] = {"score": 1.0}
    penalties: tuple[Annotated[float, Field(gt=0)], ...] = Field(
        default=(10.0, 3.0, 1.0, 0.3, 0.1), min_length=1
    )
    folds: int = Field(default=5, ge=2, le=100)
    restarts: int = Field(default=0, ge=0, le=100)
    cross_fit_from: int = Field(default=1000, ge=2)
    prunes: bool = False


def splits(groups: np.ndarray, count: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Indices of (rest, held out) for up to `count` folds. A group is never divided."""
    distinct = np.unique(groups).tolist()
    random.Random(seed).shuffle(distinct)
    for fold in range(min(count, len(distinct))):
        held = np.isin(groups, distinct[fold::count])
        yield np.flatnonzero(~held), np.flatnonzero(held)


class Kind(IntEnum):
    """What a held-out list is. Only the ordinary ones give a model's figures."""

    ORDINARY = 0
    NEW_VALUES = 1  # its names are made up
    TURNS = 2  # it is a made-up follow-up, or lacks a value
    NEW_KINDS = 3  # its parser never saw such a program
    SPOILT = 4  # its request was changed so that its program no longer answers it


_ANSWERABLE = (Kind.ORDINARY, Kind.NEW_VALUES, Kind.TURNS)
_SHARES = np.array([1, 0.3, 0.3, 0.2, 0.2])  # what each kind counts for in the confidence, at most
_GOAL = 0.95  # the share of answers that are right from the stored threshold up
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 0.5, 0.9


@dataclass(frozen=True)
class Judged:
    """Lists whose candidates have been compared with their references."""

    table: Table
    statistics: np.ndarray  # (rows, statistics)
    right: np.ndarray  # (rows,)
    groups: np.ndarray  # (lists,) numbered from 0
    kinds: np.ndarray  # (lists,)

    @property
    def counts(self) -> np.ndarray:
        """(lists,) how much each counts, so that no kind outweighs its share of the ordinary lists."""
        sizes = np.bincount(self.kinds, minlength=len(Kind))
        return np.minimum(1, _SHARES * sizes[Kind.ORDINARY] / np.maximum(sizes, 1))[self.kinds]

    def select(self, lists: np.ndarray) -> Self:
        rows = rows_of(self.table.sizes, lists)
        return type(self)(
            self.table.select(lists),
            self.statistics[rows],
            self.right[rows],
            self.groups[lists],
            self.kinds[lists],
        )

    def only(self, *kinds: Kind) -> Self:
        return self.select(np.flatnonzero(np.isin(self.kinds, kinds)))

    def with_names(self, names: Sequence[str]) -> Self:
        return replace(self, table=self.table.with_names(names))

    def picked(self, ranking: Ranking) -> np.ndarray:
        """(lists, statistics) of the candidates that the ranking puts first."""
        return self.statistics[ranking.picks(self.table)]


@dataclass(frozen=True)
class Tuner:
    metric: Metric
    options: TuningOptions
    seed: int = 0
    confidence_prior: Calibration | None = None
    costly: tuple[str, ...] = ()  # features

    def weigh(self, data: Judged, penalty: float | None = None) -> Ranking:
        """Unless it is given, the penalty is chosen by cross-validation."""
        data = data.only(*_ANSWERABLE)
        limits, prior = data.table.clip_limits(), self.options.prior
        penalty = penalty or self._penalty(data)
        table = data.table.clipped(limits)
        if self._by_likelihood(data):
            weights = maximum_likelihood(
                Likelihood(table, self.metric.merit(data.statistics), prior, penalty)
            )
        else:
            risk = Risk(table, data.statistics, self.metric, prior, penalty)
            weights = minimum_risk(risk, self.options.restarts)
        fatal = {
            name: x
            for name, x in FATAL.items()
            if not (table.with_names([name]).values[data.right] == x).any()
        }
        return Ranking(weights=weights, clip_limits=limits, fatal=fatal)

    def calibrate(self, data: Judged, ranking: Ranking, columns: Mapping[str, Sequence[str]]) -> Ranking:
        """Fits the pruning and the confidence, which rest on the weights. `columns` names each feature's."""
        if self.options.prunes and (costly := {x: own for x, own in columns.items() if x in self.costly}):
            ranking = ranking.model_copy(update={"pruning": fit_pruning(ranking, data.table, costly)})
        table = ranking.prune(data.table)
        examples = with_errors(
            table.clipped(ranking.clip_limits), ranking.scores(table), data.right, data.counts
        )
        return ranking.model_copy(update={"calibration": Calibration.fit(*examples, self.confidence_prior)})

    def predict(
        self, data: Judged, columns: Mapping[str, Sequence[str]]
    ) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """Each list's pick and its confidence, from a tuning that has not seen it.

        `columns` names each feature's. For each feature, it also sums the statistics of picks without it.
        """
        table, ordinary = data.table, data.kinds == Kind.ORDINARY
        folds = list(splits(data.groups, self._fold_count(len(np.unique(data.groups))), self.seed))
        chosen, confidences = np.zeros(len(table.sizes), dtype=int), np.zeros(len(table.sizes))
        ablated = {feature: np.zeros(data.statistics.shape[1]) for feature in columns}
        with progress_bar("cross-validation", len(folds)) as advance:
            for rest, held in folds:
                known, unseen = data.select(rest), data.select(held)
                penalty = self._penalty(known.only(*_ANSWERABLE))
                ranking = self.calibrate(known, self.weigh(known, penalty), columns)
                chosen[held] = rows_of(table.sizes, held)[ranking.picks(unseen.table)]
                confidences[held] = ranking.confidences(ranking.prune(unseen.table))
                for feature, own in columns.items() if ordinary[held].any() else ():
                    others = known.with_names([name for name in table.names if name not in own])
                    ablated[feature] += unseen.only(Kind.ORDINARY).picked(self.weigh(others, penalty)).sum(0)
                advance(1)
        return chosen, confidences, ablated

    def cross_validate(self, data: Judged, columns: Mapping[str, Sequence[str]]) -> Evaluation:
        """What tuning achieves on lists that no part of it has seen. `columns` names each feature's."""
        table, ordinary = data.table, data.kinds == Kind.ORDINARY
        chosen, confidences, ablated = self.predict(data, columns)
        rows = {
            "first": table.starts,
            "reranked": chosen,
            "oracle": table.best(self.metric.merit(data.statistics)),
        }
        picks = {name: data.statistics[picked[ordinary]] for name, picked in rows.items()}
        reranked, right = self.metric.score(picks["reranked"].sum(0)), data.right[chosen]
        renamed = data.statistics[chosen[data.kinds == Kind.NEW_VALUES]]
        update = {
            "worth": {feature: reranked - self.metric.score(total) for feature, total in ablated.items()},
            "confidence": reliability(confidences[ordinary], right[ordinary]),
            "new_values": self.metric.score(renamed.sum(0)) if len(renamed) else None,
            "threshold": _choose_threshold(confidences, right, data.counts),
        }
        return summarise(self.metric, picks, numbered(data.groups[ordinary]).tolist()).model_copy(
            update=update
        )

    def _by_likelihood(self, data: Judged) -> bool:
        return self.options.method == "likelihood" and bool(
            np.all(self.metric.merit(data.statistics) % 1 == 0)
        )

    def _fold_count(self, groups: int) -> int:
        return groups if groups <= _LEAVE_ONE_OUT_UP_TO else self.options.folds

    def _penalty(self, data: Judged) -> float:
        """The one that does best on held-out lists; of equals, the strongest."""
        penalties = sorted(self.options.penalties, reverse=True)
        if len(penalties) == 1 or len(np.unique(data.groups)) < 2:
            return penalties[0]
        parts = [
            tuple(map(data.select, split)) for split in splits(data.groups, self.options.folds, self.seed)
        ]

        def held_out_score(penalty: float) -> float:
            picks = [held.picked(self.weigh(rest, penalty)) for rest, held in parts]
            return self.metric.score(np.concatenate(picks).sum(0))

        def held_out_likelihood(penalty: float) -> float:
            scored = [(held, self.weigh(rest, penalty).scores(held.table)) for rest, held in parts]
            return sum(
                log_likelihood(held.table, scores, self.metric.merit(held.statistics))[0]
                for held, scores in scored
            )

        return max(penalties, key=held_out_likelihood if self._by_likelihood(data) else held_out_score)


def _choose_threshold(confidences: np.ndarray, right: np.ndarray, counts: np.ndarray) -> float:
    """The lowest from which the answers to all the lists, the hard ones too, are right often enough."""
    for threshold in np.arange(_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD, 0.01).round(2).tolist():
        answered = counts * (confidences >= threshold)
        if answered @ right >= _GOAL * answered.sum():
            return threshold
    return _HIGHEST_THRESHOLD
