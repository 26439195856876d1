"""Features and their weights, put to work on candidate lists."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from sempar.component import Context
from sempar.garbage import gc_paused
from sempar.languages import Language
from sempar.languages.analysis import analyse
from sempar.nn.threads import one_thread
from sempar.progress import log
from sempar.records import UNDECIDED, CandidateList
from sempar.rerank.confidence import Calibration, gather_evidence
from sempar.rerank.familiarity import Familiarity, Wording
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.table import Table
from sempar.settings import Settings

# A candidate with one of these values never beats one without, unless tuning saw such a candidate be right.
FATAL = {"parses": 0.0, "execution_fails": 1.0, "schema_misread": 1.0, "loads": 0.0}


class Ranking(Settings):
    """A weight for each column. One that was never tuned has no `calibration` and no `threshold`.

    A confidence that was fitted without the feature `account` has a `familiarity`. It is lowered afterwards
    by that, and by each `doubt_` column, which only a model of format 2 or earlier has.
    """

    weights: Mapping[str, float]
    clip_limits: Mapping[str, float] = {}
    fatal: Mapping[str, float] = FATAL
    calibration: Calibration | None = None
    threshold: float | None = None
    familiarity: Familiarity | None = None

    def terms(self, table: Table) -> np.ndarray:
        """(rows, names) each value times its weight, once outliers are clipped."""
        weights = np.array([self.weights.get(name, 0.0) for name in table.names])
        return np.nan_to_num(table.clipped(self.clip_limits).values) * weights

    def scores(self, table: Table) -> np.ndarray:
        """(rows,) summed without BLAS, which may round equal rows differently and so break their tie."""
        scores, fails = self.terms(table).sum(1), self._fails(table)
        lowest = np.minimum.reduceat(np.where(fails, np.inf, scores), table.starts)[table.owner]
        excess = np.maximum.reduceat(np.where(fails, scores - lowest, -np.inf), table.starts)[table.owner]
        return np.where(fails & (excess >= 0), scores - excess.clip(0) - 1, scores)

    def picks(self, table: Table) -> np.ndarray:
        """(lists,) the row that each list puts first."""
        return table.best(self.scores(table))

    def confidences(self, table: Table, wordings: Iterable[Wording] = ()) -> np.ndarray | None:
        """(lists,)"""
        if self.calibration is None:
            return None
        scores = self.scores(table)
        picks, evidence = table.best(scores), gather_evidence(table.clipped(self.clip_limits), scores)
        probabilities = self.calibration.probabilities(evidence) * ~self._fails(table)[picks]
        if self.familiarity is None:
            return probabilities
        doubts = table.with_names([name for name in table.names if name.startswith("doubt_")]).values
        trust = (1 - np.nan_to_num(doubts[picks]).clip(0, 1)).prod(1)
        return probabilities * trust * [*map(self.familiarity.factor, wordings)]

    def _fails(self, table: Table) -> np.ndarray:
        """(rows,)"""
        return (table.with_names([*self.fatal]).values == [*self.fatal.values()]).any(1)


def measure(feature: Feature, lists: Sequence[CandidateList]) -> list[Columns]:
    return _measure(feature, [listed.without_answers() for listed in lists])


def _measure(feature: Feature, lists: Sequence[CandidateList]) -> list[Columns]:
    scored = iter(feature.score([listed for listed in lists if listed.candidates]))
    return [next(scored) if listed.candidates else {} for listed in lists]


def _measure_all(features: Sequence[Feature], lists: Sequence[CandidateList]) -> list[list[Columns]]:
    """The features that take one list at a time take turns on it, while its language still remembers it."""
    plain = [feature for feature in features if type(feature).score is Feature.score]
    found: dict[int, list[Columns]] = {id(feature): [] for feature in plain}
    for listed, feature in product(lists, plain):
        found[id(feature)] += _measure(feature, [listed])
    return [found.get(id(feature)) or _measure(feature, lists) for feature in features]


def merged(measured: Sequence[Sequence[Columns]], count: int) -> list[Columns]:
    """Each feature's columns for `count` lists -> all the columns of each list."""
    return [{name: values for each in measured for name, values in each[i].items()} for i in range(count)]


def table_of(language: Language, lists: Sequence[CandidateList], columns: Sequence[Columns]) -> Table:
    return Table.of(
        columns, [[analyse(language, each).program(text).key for text in each.programs] for each in lists]
    )


@dataclass(frozen=True)
class Reranker:
    context: Context
    features: Mapping[str, Feature]
    ranking: Ranking
    _warned: set[str] = field(default_factory=set)

    @gc_paused()
    @one_thread()
    def rerank(self, lists: Sequence[CandidateList]) -> list[CandidateList]:
        """Keeps every list and candidate. Ties keep their order."""
        if not lists:
            return []
        blind = [listed.without_answers() for listed in lists]
        columns = merged(_measure_all([*self.features.values()], blind), len(lists))
        table = table_of(self.context.language, lists, columns)
        self._warn_of_missing(table)
        scores = self.ranking.scores(table)
        chances = self.ranking.confidences(table, (Wording.of(self.context, listed) for listed in lists))
        confidences = [None] * len(lists) if chances is None else (chances * [*map(bool, lists)]).tolist()
        parts = zip(lists, columns, np.split(scores, table.starts[1:]), confidences, strict=True)
        return [_reordered(*part) for part in parts]

    def find_unexplained(self, listed: CandidateList) -> list[str]:
        """The stretches of the utterance that some feature finds the first candidate not to account for.

        None is only a part of another, or only marks.
        """
        features = self.features.values() if listed.candidates else ()
        found = dict.fromkeys(x for each in features for x in each.find_unexplained(listed))
        words = {x: {*x.split()} for x in found if any(map(str.isalnum, x))}
        return [x for x, own in words.items() if not any(own < other for other in words.values())]

    def _warn_of_missing(self, table: Table) -> None:
        for name in (
            sorted(set(self.ranking.clip_limits) - set(table.names) - self._warned) if table.names else ()
        ):
            self._warned.add(name)
            log.warning(
                "the model was tuned with %r, which these lists lack: its confidence may be wrong", name
            )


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
    return replace(listed, candidates=tuple(candidates), confidence=confidence, **UNDECIDED)
