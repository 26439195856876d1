"""Fits the built-in weights for SQL, and the one built-in confidence, on samples for Spider and HumanEval."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from benchmarks.ask import drills, spider
from sempar import CandidateList, Model
from sempar.answering.built_in import describe_untuned
from sempar.answering.context import choose_metric, open_context, open_sandbox
from sempar.component import Context
from sempar.data.candidates import read_candidates
from sempar.languages import get_language
from sempar.recipes.recipe import read_prior
from sempar.rerank.confidence import Calibration, Term, gather_evidence
from sempar.rerank.likelihood import Likelihood, maximum_likelihood
from sempar.rerank.ranking import Ranking
from sempar.rerank.reranker import measure, merged
from sempar.rerank.table import Table, rows_of

HUMANEVAL = Path("runs/humaneval")
PENALTY = 1.0
WEIGHED = (
    *("literals_invented", "grounding_dropped"),
    *(f"execution_{x}" for x in ("empty", "repeats", "votes", "overlap", "evades")),
    *(f"schema_{x}" for x in ("unknown_names", "unknown_values", "missed", "unasked")),
    *("schema_join_faults", "schema_other_faults"),
)
# `schema_unasked` is left out: it doubts the extra columns that people welcome and Spider counts as wrong.
COUNTED = (
    *(f"{x}_{side}" for x in ("execution", "votes", "outputs") for side in ("for", "against", "failing")),
    *(f"grounding_{x}" for x in ("dropped", "unsaid", "swapped", "contradicted")),
    *("execution_empty", "execution_repeats", "schema_unknown_values", "schema_missed"),
    *("schema_join_faults", "schema_other_faults", "loads", "outputs_answered"),
)
PASSED = ("examples_passed", "examples_all", "tests_passed")
# A column that a list lacks adds nothing. So having no tests stands between failing them and passing them.
START = Calibration(
    intercept=0,
    terms={x: Term(mean=np.log(2) / 2 * (x in PASSED), deviation=0.5) for x in (*COUNTED, *PASSED)},
)
SHARES = {"whole": 1.0, "short": 0.3, "none right": 0.1, "changed": 0.2, "empty": 0.1}
_TRUST = 10  # what a list counts for against the pull towards `START`, which knows nothing
_EMPTIES_WEIGHED = 10  # one in so many of the lists with an empty answer


class Case(NamedTuple):
    """A labelled list. By its `mode`, it is ranked with a `database`, a `sandbox` or its `text` alone."""

    listed: CandidateList
    mode: str
    kind: str
    group: str


@dataclass(frozen=True)
class Samples:
    table: Table
    right: np.ndarray  # (rows,)
    modes: np.ndarray  # (lists,)
    kinds: np.ndarray  # (lists,)
    groups: np.ndarray  # (lists,) the database or the task

    @classmethod
    def measure(cls) -> Self:
        sql, python = get_language("sql"), get_language("python")
        contexts = {
            "database": open_context(sql, spider.DATABASES),
            "text": open_context(sql, None),
            "sandbox": open_context(python, None),
        }
        every = Ranking(weights={k: x for k, x in read_prior(["samples"]).items() if x}, calibration=START)
        features = {}
        for mode, context in contexts.items():
            sandbox = open_sandbox(context.language, mode == "sandbox")
            model = Model.restore(describe_untuned(context, sandbox, every), context, {}, sandbox)
            features[mode] = model.reranker.features
        columns, keys, right, tags = [], [], [], []
        for listed, *own in (*_drill_spider(contexts["database"]), *_drill_humaneval()):
            fresh = replace(listed, request=replace(listed.request))
            columns += merged(measure(features[own[0]], [fresh]), 1)
            keys.append(listed.programs)
            right += [each.extra["correct"] for each in listed]
            tags.append(own)
        return cls(Table.of(columns, keys), np.array(right), *map(np.array, zip(*tags, strict=True)))

    def select(self, chosen: np.ndarray) -> Self:
        """Keeps the lists that are true in (lists,)."""
        lists = np.flatnonzero(chosen)
        right, tags = self.right[rows_of(self.table.sizes, lists)], (self.modes, self.kinds, self.groups)
        return type(self)(self.table.select(lists), right, *(each[lists] for each in tags))

    def fit(self) -> Ranking:
        """Gives the ranking for a database, whose confidence is also that of the other modes."""
        own = self.select(self.modes == "database")
        is_empty = own.kinds == "empty"
        own = own.select((own.kinds == "whole") | (is_empty & (is_empty.cumsum() % _EMPTIES_WEIGHED == 0)))
        fitted = maximum_likelihood(Likelihood(own.table.with_names(WEIGHED), own.right, {}, PENALTY))
        weights = read_prior(["samples", "sql_samples"]) | {x: round(fitted[x], 3) for x in WEIGHED}
        ranking = Ranking(weights={name: x for name, x in weights.items() if x}, calibration=START)
        scores = self._score(ranking)
        counts = np.array([SHARES[kind] for kind in self.kinds]) * (self.judge(ranking)[0] > 0)
        evidence = {x: y for x, y in gather_evidence(self.table, scores).items() if x in START.terms}
        evidence[" share"] = np.zeros(len(counts))
        calibration = Calibration.fit(evidence, self.right[self.table.best(scores)], counts * _TRUST, START)
        return ranking.model_copy(update={"calibration": calibration})

    def judge(self, ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
        """Gives (lists,) the confidence in each list's pick, and whether it is right."""
        general = ranking.model_copy(update={"weights": read_prior(["samples"])})
        has_database = self.modes == "database"
        confidences = np.where(has_database, ranking.confidences(self.table), general.confidences(self.table))
        return confidences, self.right[self.table.best(self._score(ranking))]

    def cross_validate(self) -> tuple[np.ndarray, np.ndarray]:
        """Judges each database's lists, and as large a part of the tasks, with a fit on the others."""
        databases = sorted(set(self.groups[self.modes == "database"]))
        folds = np.unique(self.groups, return_inverse=True)[1] % len(databases)
        for fold, database in enumerate(databases):
            folds[self.groups == database] = fold
        confidences, right = np.zeros(len(folds)), np.zeros(len(folds), bool)
        for held in (folds == fold for fold in range(len(databases))):
            confidences[held], right[held] = self.select(held).judge(self.select(~held).fit())
        return confidences, right

    def _score(self, ranking: Ranking) -> np.ndarray:
        general = Ranking(weights=read_prior(["samples"])).scores(self.table)
        return np.where((self.modes == "database")[self.table.owner], ranking.scores(self.table), general)


def _drill_spider(context: Context) -> Iterator[Case]:
    metric, executor, rng = choose_metric(context), context.executor, random.Random(0)

    def label(listed: CandidateList) -> CandidateList:
        judged = zip(listed, metric.statistics(listed)[:, 0] > 0, strict=True)
        return replace(listed, candidates=tuple(replace(x, extra={"correct": right}) for x, right in judged))

    for listed in (label(each) for system in spider.SYSTEMS for each in spider.lists_of(system)):
        made = _drill(listed, rng) | {
            "changed": map(label, drills.change_value(listed, executor, rng)),
            "empty": map(label, drills.empty_answer(listed, executor, rng)),
        }
        for kind, lists in made.items():
            yield from (Case(x, mode, kind, listed.database) for x in lists for mode in ("database", "text"))


def _drill_humaneval() -> Iterator[Case]:
    """Cuts lists as short as `ask`'s from the hundred samples, with the LLM's tests and without."""
    rng = random.Random(0)
    for name, part in ("with-tests", slice(10)), ("no-tests", slice(10, 15)):
        for task, listed in enumerate(read_candidates(HUMANEVAL / f"{name}.jsonl")):
            for kind, lists in _drill(replace(listed, candidates=listed[part]), rng).items():
                yield from (Case(each, "sandbox", kind, f"task {task}") for each in lists)


def _drill(listed: CandidateList, rng: random.Random) -> dict[str, Iterable[CandidateList]]:
    return {
        "whole": [listed],
        "short": drills.shorten(listed, rng),
        "none right": drills.remove_right(listed),
    }
