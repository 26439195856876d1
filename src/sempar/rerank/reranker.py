"""Features and their weights, put to work on candidate lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sempar.collector import uncollected
from sempar.languages import Language
from sempar.progress import log
from sempar.records import Candidate, CandidateList
from sempar.rerank.confidence import Calibration
from sempar.rerank.familiarity import Familiarity, Wording
from sempar.rerank.feature import Columns, Context, Feature
from sempar.rerank.table import Table
from sempar.settings import Settings


class Ranking(Settings):
    """A weight for each column. A ranking that was never tuned has no `calibration`."""

    weights: Mapping[str, float]
    reach: Mapping[str, float] = {}
    calibration: Calibration | None = None
    familiarity: Familiarity | None = None

    def scores(self, table: Table) -> np.ndarray:
        """(rows,) summed without BLAS, which may round equal rows differently and so break their tie."""
        weights = np.array([self.weights.get(name, 0.0) for name in table.names])
        return (np.nan_to_num(table.values) * weights).sum(1)


def measure(feature: Feature, lists: Sequence[CandidateList]) -> list[Columns]:
    """Shows the feature no reference, nor any other key that might give the answer away."""
    blind = [
        CandidateList(
            listed.utterance,
            tuple(Candidate(c.program, c.score, c.features) for c in listed.candidates),
            database=listed.database,
        )
        for listed in lists
        if listed.candidates
    ]
    scored = iter(feature.score(blind))
    return [next(scored) if listed.candidates else {} for listed in lists]


def merged(measured: Sequence[Sequence[Columns]], count: int) -> list[Columns]:
    """Each feature's columns for `count` lists -> all the columns of each list."""
    return [{name: values for each in measured for name, values in each[i].items()} for i in range(count)]


def table_of(language: Language, lists: Sequence[CandidateList], columns: Sequence[Columns]) -> Table:
    return Table.of(columns, [[language.key(program) for program in listed.programs] for listed in lists])


@dataclass(frozen=True)
class Reranker:
    context: Context
    features: Mapping[str, Feature]
    ranking: Ranking
    _warned: set[str] = field(default_factory=set)

    @uncollected()
    def rerank(self, lists: Sequence[CandidateList]) -> list[CandidateList]:
        """Keeps every list and candidate. Ties keep their order."""
        if not lists:
            return []
        columns = merged([measure(feature, lists) for feature in self.features.values()], len(lists))
        table = table_of(self.context.language, lists, columns).within(self.ranking.reach)
        self._warn_of_missing(table)
        scores = self.ranking.scores(table)
        confidences = self._confidences(lists, table, scores)
        parts = zip(lists, columns, np.split(scores, table.starts[1:]), confidences, strict=True)
        return [_reordered(*part) for part in parts]

    def _warn_of_missing(self, table: Table) -> None:
        for name in sorted(set(self.ranking.reach) - set(table.names) - self._warned) if table.names else ():
            self._warned.add(name)
            log.warning(
                "the model was tuned with %r, which these lists lack: its confidence may be wrong", name
            )

    def _confidences(
        self, lists: Sequence[CandidateList], table: Table, scores: np.ndarray
    ) -> list[float | None]:
        calibration, familiarity = self.ranking.calibration, self.ranking.familiarity
        if calibration is None or familiarity is None:
            return [None] * len(lists)
        return [
            probability * familiarity.factor(Wording.of(self.context, listed)) * bool(listed.candidates)
            for listed, probability in zip(
                lists, calibration.probabilities(table, scores).tolist(), strict=True
            )
        ]


def _reordered(
    listed: CandidateList, columns: Columns, scores: np.ndarray, confidence: float | None
) -> CandidateList:
    candidates = [
        replace(
            candidate,
            index=index,
            features={**candidate.features, **{name: values[index] for name, values in columns.items()}},
            rerank_score=float(scores[index]),
        )
        for index, candidate in enumerate(listed.candidates)
    ]
    candidates.sort(key=lambda candidate: -(candidate.rerank_score or 0.0))
    return replace(listed, candidates=tuple(candidates), confidence=confidence, abstain=None)
