"""Features and their weights, put to work on candidate lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import numpy as np

from sempar.component import Context
from sempar.garbage import gc_paused
from sempar.languages import Language
from sempar.languages.analysis import analyse
from sempar.nn.threads import one_thread
from sempar.progress import log
from sempar.records import UNDECIDED, CandidateList
from sempar.rerank.familiarity import Wording
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.ranking import PRUNED, Ranking
from sempar.rerank.table import Table


def measure(features: Mapping[str, Feature], lists: Sequence[CandidateList]) -> dict[str, list[Columns]]:
    """By feature, the columns of each list. No feature sees a reference or a label.

    The features that take one list at a time take turns on it, while its language still remembers it.
    """
    blind = [listed.without_answers() for listed in lists if listed.candidates]
    found = {name: list[Columns]() for name, own in features.items() if type(own).score is Feature.score}
    for listed, name in product(blind, found):
        found[name].append(features[name].score_list(listed))
    scored = {name: iter(found[name] if name in found else x.score(blind)) for name, x in features.items()}
    return {name: [next(own) if x.candidates else {} for x in lists] for name, own in scored.items()}


def merged(measured: Mapping[str, Sequence[Columns]], count: int) -> list[Columns]:
    """Each feature's columns for `count` lists -> all the columns of each list."""
    return [
        {name: values for each in measured.values() for name, values in each[i].items()} for i in range(count)
    ]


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
        columns = self._measure(lists)
        table = table_of(self.context.language, lists, columns)
        self._warn_of_missing(table)
        scores = self.ranking.scores(table)
        wordings = (Wording.of(self.context, listed) for listed in lists)
        chances = self.ranking.confidences(table, wordings, scores)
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

    def _measure(self, lists: Sequence[CandidateList]) -> list[Columns]:
        """The costly features come last, and skip the candidates that are too far behind by then."""
        late = self.ranking.pruning.columns if self.ranking.pruning else {}
        measured = measure({name: x for name, x in self.features.items() if name not in late}, lists)
        if costly := {name: x for name, x in self.features.items() if name in late}:
            table = table_of(self.context.language, lists, merged(measured, len(lists)))
            rows = (self.ranking.choose_stand_ins(table) - table.starts[table.owner]).tolist()
            stand_ins = [rows[start : start + len(x)] for start, x in zip(table.starts, lists, strict=True)]
            contenders = [
                replace(listed, candidates=tuple(listed[row] for row in sorted({*own})))
                for listed, own in zip(lists, stand_ins, strict=True)
            ]
            for name, columns in measure(costly, contenders).items():
                measured[name] = list(map(partial(_spread, name), columns, stand_ins))
        return merged({name: measured[name] for name in self.features}, len(lists))

    def _warn_of_missing(self, table: Table) -> None:
        for name in (
            sorted(set(self.ranking.clip_limits) - set(table.names) - self._warned) if table.names else ()
        ):
            self._warned.add(name)
            log.warning(
                "the model was tuned with %r, which these lists lack: its confidence may be wrong", name
            )


def _spread(feature: str, columns: Columns, stand_ins: Sequence[int]) -> Columns:
    """The contenders' columns -> those of all candidates, and one more that says which were pruned."""
    places = {row: place for place, row in enumerate(sorted({*stand_ins}))}
    spread = {name: [values[places[row]] for row in stand_ins] for name, values in columns.items()}
    marks = [float(each != row) for row, each in enumerate(stand_ins)]
    return spread and spread | {PRUNED.format(feature): marks}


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
