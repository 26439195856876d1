"""The steps that `train` and `tune` share: training features, and weighing them on held-out lists."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sempar.data.splits import utterance_key
from sempar.errors import SemparError
from sempar.metrics import Metric, get_metric
from sempar.metrics.evaluation import Evaluation
from sempar.model.folder import Card
from sempar.model.inputs import chunks
from sempar.model.recipe import Recipe
from sempar.nn.run import digest
from sempar.progress import log, progress_bar
from sempar.records import CandidateList, Example
from sempar.rerank.familiarity import Familiarity, Wording
from sempar.rerank.feature import Columns, Context, Feature, Lesson
from sempar.rerank.features import get_feature
from sempar.rerank.reranker import Ranking, measure, merged, table_of
from sempar.rerank.table import Table
from sempar.rerank.tuning import Judged, Tuner, numbered

_FEW_GROUPS = 10

Measured = dict[str, list[Columns]]
"""By feature, the columns of each list."""


def judge_for(metric: Metric, context: Context) -> Metric:
    """What says whether one candidate is right. BLEU and token accuracy do not."""
    return metric if metric.name in ("exact", "execution") else get_metric("exact", context.language)


def default_metric(context: Context) -> str:
    return "execution" if context.executor else "exact"


def hash_of(examples: Iterable[Example]) -> str:
    return digest([(example.utterance, example.program) for example in examples])


def measure_all(features: Mapping[str, Feature], lists: Sequence[CandidateList], into: Measured) -> None:
    with progress_bar("features of held-out lists", len(lists)) as advance:
        for chunk in chunks(lists):
            for name, feature in features.items():
                into.setdefault(name, []).extend(measure(feature, chunk))
            advance(len(chunk))


def columns_of(measured: Measured) -> dict[str, list[str]]:
    """The names of each feature's columns, if it gave any."""
    columns = {name: sorted({key for each in listed for key in each}) for name, listed in measured.items()}
    return {name: own for name, own in columns.items() if own}


def groups_of(items: Sequence[Example | CandidateList]) -> list[Hashable]:
    """What is held out together: a whole database where there are several, or else an utterance's repeats."""
    if len({item.database for item in items}) > 1:
        return [item.database for item in items]
    return [utterance_key(item.utterance) or position for position, item in enumerate(items)]


@dataclass(frozen=True)
class Assembly:
    context: Context
    recipe: Recipe
    metric: Metric
    seed: int

    def features(self, lesson: Lesson | None) -> dict[str, Feature]:
        """The learned features, trained on `lesson`, or without one the plain features."""
        features = {}
        for name in self.recipe.features:
            kind, options = get_feature(name), self.recipe.options(name)
            if lesson is None and not kind.learns:
                features[name] = kind(self.context, options)
            elif lesson is not None and kind.learns:
                features[name] = kind.train(self.context, options, lesson.stage(name))
        return features

    def wrong(self, lists: Sequence[CandidateList]) -> list[list[str]]:
        judge = judge_for(self.metric, self.context)
        return [
            list(
                dict.fromkeys(
                    c.program for c, row in zip(each, judge.statistics(each), strict=False) if not row[0]
                )
            )
            for each in lists
        ]

    @property
    def tuner(self) -> Tuner:
        return Tuner(self.metric, self.recipe.tuning, self.seed)

    def table(self, lists: Sequence[CandidateList], measured: Measured) -> Table:
        return table_of(self.context.language, lists, merged(list(measured.values()), len(lists)))

    def judged(self, lists: Sequence[CandidateList], table: Table) -> Judged:
        judge = judge_for(self.metric, self.context)
        statistics = np.concatenate([self.metric.statistics(listed) for listed in lists])
        judged = (
            statistics if judge is self.metric else np.concatenate([judge.statistics(each) for each in lists])
        )
        return Judged(table, statistics, judged[:, 0] > 0, numbered(groups_of(lists)))

    def tune(
        self, lists: Sequence[CandidateList], measured: Measured, also_seen: Sequence[Example] = ()
    ) -> tuple[Ranking, Evaluation]:
        """The ranking, and its cross-validated figures. `also_seen` adds to what counts as familiar."""
        groups = len(set(groups_of(lists)))
        if groups < 2:
            raise SemparError("tuning needs references for at least two different utterances")
        if groups < _FEW_GROUPS:
            log.warning("with only %d databases or utterances held out, the intervals are too narrow", groups)
        table = self.table(lists, measured)
        reach = table.reach()
        data = self.judged(lists, table.within(reach))
        seen: list[Example | CandidateList] = [*lists, *also_seen]
        familiarity, factors = Familiarity.of(
            [Wording.of(self.context, each) for each in seen], groups_of(seen)
        )
        figures = self.tuner.cross_validate(data, columns_of(measured), factors[: len(lists)])
        return self.tuner.fit(data).model_copy(update={"familiarity": familiarity, "reach": reach}), figures

    def mistaken(
        self, lists: Sequence[CandidateList], measured: Measured, ranking: Ranking
    ) -> list[CandidateList]:
        """The lists whose best candidate is wrong, each with that candidate alone."""
        table = self.table(lists, measured)
        places = table.best(ranking.scores(table.within(ranking.reach))) - table.starts
        picked = (replace(each, candidates=each[i : i + 1]) for each, i in zip(lists, places, strict=True))
        judge = judge_for(self.metric, self.context)
        return [listed for listed in picked if not judge.statistics(listed)[0, 0]]

    def untuned(self) -> Ranking:
        log.warning(
            "there is nothing to tune on, so the recipe's built-in weights are used, with no confidence"
        )
        return Ranking(weights=self.recipe.tuning.prior)

    def card(
        self,
        ranking: Ranking,
        held_out: Evaluation | None,
        data: Mapping[str, str],
        database: str | Path | None,
        benchmark: str | None = None,
    ) -> Card:
        return Card(
            language=self.context.language.name,
            grammar=self.context.language.grammar.text,
            language_data=self.context.language.store(),
            metric=self.metric.name,
            database=str(Path(database).resolve()) if database else None,
            benchmark=benchmark,
            seed=self.seed,
            recipe=self.recipe,
            data=data,
            held_out=held_out,
            ranking=ranking,
        )
