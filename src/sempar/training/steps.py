"""The pipeline's steps. Each takes and gives plain values, so that it can run in any process."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np

from sempar.answering.context import choose_judge
from sempar.answering.lists import split_into_chunks
from sempar.answering.pairs import to_empty_lists
from sempar.component import Component, Context, TrainingData
from sempar.data.splits import groups_of
from sempar.errors import SemparError
from sempar.generators import GENERATORS
from sempar.generators.pool import Pool, keep_contenders
from sempar.languages.review import review
from sempar.metrics.evaluation import Evaluation
from sempar.nn.hardware import repeatable
from sempar.nn.stored import Stored
from sempar.progress import log, progress_bar
from sempar.records import CandidateList, Example
from sempar.rerank.columns import numbered
from sempar.rerank.familiarity import Familiarity, Wording
from sempar.rerank.feature import Columns
from sempar.rerank.features import FEATURES
from sempar.rerank.margins import fit_search_margin
from sempar.rerank.ranking import Ranking
from sempar.rerank.reranker import measure, merged, table_of
from sempar.rerank.tuning import Judged, Kind
from sempar.storage.folder import Metadata
from sempar.storage.parts import name_part, restore_features, restore_pool
from sempar.training.drills import Drills
from sempar.training.plan import Setup, Split

Parts = Mapping[str, Stored]

_NEGATIVES_BEAM = 5
_SEARCHED_AT_ONCE = 1000
_FEW_GROUPS = 10
_NO_DRILLS = Drills()


class Measured(NamedTuple):
    """Lists, and by feature the columns of each. `statistics` and `right` are each list's, by the metric."""

    lists: list[CandidateList]
    columns: dict[str, list[Columns]]
    statistics: list[np.ndarray]
    right: list[np.ndarray]
    kinds: list[Kind]


class HeldOut(NamedTuple):
    """All the splits' lists, the ordinary ones first. `columns` names each feature's, if it gave any.

    With a `search_margin`, the lists were narrowed to it.
    """

    lists: list[CandidateList]
    judged: Judged
    columns: dict[str, list[str]]
    search_margin: float | None = None


class Trained(NamedTuple):
    metadata: Metadata
    parts: Parts
    held_out: HeldOut


def fit_generator(split: Split, name: str) -> Stored:
    options = split.setup.recipe.generators[name]
    return _fit(
        GENERATORS[options.kind],
        options,
        split,
        TrainingData([*split.pairs, *split.picked], run=split.run.stage(name)),
    )


def collect_lists(split: Split, generators: Parts, drills: Drills = _NO_DRILLS) -> list[CandidateList]:
    asked = [*split.held_out, *(listed for _, listed in drills.lists)]
    lists = _search(_pool(split, generators), asked, split.run.stage("held-out lists").name)
    return list(map(_with_labels, lists, asked))


def fit_feature(split: Split, name: str, generators: Parts, drills: Drills) -> Stored:
    """Its wrong programs are the first generator's."""
    kind = FEATURES[name]

    def wrong(examples: Sequence[Example]) -> list[list[str]]:
        if not kind.contrasts:
            raise SemparError(f"the feature {name} calls `wrong`, so it must set `contrasts`")
        pool = _pool(split, generators)
        first = replace(pool, members=dict([*pool.members.items()][:1]))
        title = split.run.stage(
            "wrong candidates" if examples is split.pairs else "wrong dev candidates"
        ).name
        lists = _search(
            first, to_empty_lists(examples), title, at_least=_NEGATIVES_BEAM, at_most=_NEGATIVES_BEAM
        )
        return wrong_programs(split.setup, lists)

    pairs = split.pairs if kind.validates or kind.contrasts else [*split.pairs, *drills.pairs]
    data = TrainingData(pairs, split.dev, split.wrong or wrong, split.run.stage(name))
    return _fit(kind, split.setup.recipe.options(name), split, data)


def measure_lists(
    split: Split, lists: list[CandidateList], parts: Parts, drills: Drills = _NO_DRILLS
) -> Measured:
    context, metric = split.setup.context, split.setup.metric
    features = restore_features(context, split.setup.recipe, parts, split.setup.sandbox)
    judge = choose_judge(metric, context)
    columns: dict[str, list[Columns]] = {name: [] for name in features}
    with progress_bar(split.run.stage("features").name, len(lists)) as advance:
        for chunk in split_into_chunks(lists):
            for name, own in measure(features, chunk).items():
                columns[name] += own
            advance(len(chunk))
    reviewed = [_review(context, listed) for listed in lists]
    statistics = [metric.statistics(listed) for listed in reviewed]
    right = [rows[:, 0] > 0 for rows in (statistics if judge is metric else map(judge.statistics, reviewed))]
    kinds = [Kind.NEW_KINDS if split.new_kinds else Kind.ORDINARY] * (len(lists) - len(drills.lists))
    return Measured(lists, columns, statistics, right, kinds + [kind for kind, _ in drills.lists])


def judge(setup: Setup, splits: Mapping[int, Measured], search_margin: float | None = None) -> HeldOut:
    """Puts the splits' lists in one table.

    A spoilt request has no known right program. It is kept only if the parser still gives the old one.
    """
    parts = splits.values()
    found = (
        (kind, listed, row, statistics, right & (kind != Kind.SPOILT))
        for part in parts
        for kind, listed, row, statistics, right in zip(
            part.kinds,
            part.lists,
            merged(part.columns, len(part.lists)),
            part.statistics,
            part.right,
            strict=True,
        )
        if kind != Kind.SPOILT or right[0]
    )
    kinds, lists, rows, statistics, right = map(
        list, zip(*sorted(found, key=lambda each: each[0]), strict=True)
    )
    keys = groups_of(lists)
    # A drill stays with the held-out pair that it was made from.
    sources = {listed.origin: key for listed, key, kind in zip(lists, keys, kinds, strict=True) if not kind}
    groups = numbered(
        sources.get(x.origin, key) if kind else key for x, key, kind in zip(lists, keys, kinds, strict=True)
    )
    table = table_of(setup.context.language, lists, rows)
    judged = Judged(table, np.concatenate(statistics), np.concatenate(right), groups, np.array(kinds))
    columns = {
        name: sorted({key for part in parts for each in part.columns[name] for key in each})
        for name in setup.recipe.features
    }
    return HeldOut(lists, judged, {name: own for name, own in columns.items() if own}, search_margin)


def fit_margin(setup: Setup, held_out: HeldOut) -> float:
    """How far the search must look. The recipe's margin, at which the lists were made, is the most."""
    data, ranking = held_out.judged, tune(setup, held_out)
    return min(
        fit_search_margin(ranking, data.table, data.right, data.counts), setup.recipe.search_margin or inf
    )


def narrow_lists(lists: Sequence[CandidateList], margin: float | None) -> list[CandidateList]:
    return [keep_contenders(listed, margin) for listed in lists]


def tune(setup: Setup, held_out: HeldOut) -> Ranking:
    if len(np.unique(held_out.judged.groups)) < 2:
        raise SemparError("tuning needs references or labels for at least two different utterances")
    return setup.tuner.weigh(held_out.judged).model_copy(update={"search_margin": held_out.search_margin})


def calibrate(setup: Setup, held_out: HeldOut, ranking: Ranking, pairs: Sequence[Example]) -> Ranking:
    """`pairs` are those that the model trained on."""
    ranking = setup.tuner.calibrate(held_out.judged, ranking, held_out.columns)
    if "account" in setup.recipe.features:
        return ranking
    seen: list[CandidateList | Example] = [*held_out.lists, *pairs]
    wordings = (Wording.of(setup.context, each) for each in seen)
    familiarity = Familiarity.of(list(zip(wordings, groups_of(seen), strict=True)))
    return ranking.model_copy(update={"familiarity": familiarity})


def cross_validate(setup: Setup, held_out: HeldOut) -> Evaluation:
    if (groups := len(np.unique(held_out.judged.groups))) < _FEW_GROUPS:
        log.warning("with only %d databases or utterances held out, the intervals are too narrow", groups)
    return setup.tuner.cross_validate(held_out.judged, held_out.columns)


def assemble(
    setup: Setup, generators: Parts, features: Parts, held_out: HeldOut, ranking: Ranking, figures: Evaluation
) -> Trained:
    parts = {name_part(name): stored for name, stored in generators.items()} | dict(features)
    ranking = ranking.model_copy(update={"threshold": figures.threshold})
    return Trained(setup.having(ranking=ranking, held_out=figures).metadata, parts, held_out)


def wrong_programs(setup: Setup, lists: Sequence[CandidateList]) -> list[list[str]]:
    judge = choose_judge(setup.metric, setup.context)
    verdicts = (zip(listed.programs, judge.statistics(listed)[:, 0], strict=False) for listed in lists)
    return [list(dict.fromkeys(program for program, right in each if not right)) for each in verdicts]


def _review(context: Context, listed: CandidateList) -> CandidateList:
    """The candidates as an answer gives them, with their names as the request's lists spell them."""
    if not (analysis := context.analyse(listed)).offers:
        return listed
    return replace(
        listed, candidates=tuple(replace(x, program=review(analysis, x.program).program) for x in listed)
    )


def _with_labels(listed: CandidateList, given: CandidateList) -> CandidateList:
    """No generator sees a label, so those that came with the candidates are put back, in their order."""
    if not given.labelled:
        return listed
    extras = defaultdict(list)
    for candidate in reversed(given.candidates):
        extras[candidate.program].append(candidate.extra)
    candidates = (replace(c, extra=extras[c.program].pop()) if extras[c.program] else c for c in listed)
    return replace(listed, candidates=tuple(candidates))


def _fit(kind: type[Component], options: object, split: Split, data: TrainingData) -> Stored:
    with repeatable(split.run.seed):
        return kind.train(split.setup.context, options, data).store() or Stored({}, {})


def _pool(split: Split, generators: Parts) -> Pool:
    parts = {name_part(name): stored for name, stored in generators.items()}
    return restore_pool(split.setup.context, split.setup.recipe, parts)


def _search(pool: Pool, requests: Sequence[CandidateList], title: str, **bounds: int) -> list[CandidateList]:
    lists: list[CandidateList] = []
    with progress_bar(title, len(requests)) as advance:
        for start in range(0, len(requests), _SEARCHED_AT_ONCE):
            lists += (found := pool.propose(requests[start : start + _SEARCHED_AT_ONCE], **bounds))
            advance(len(found))
    return lists
