"""python -m benchmarks.ask accuracy | fit | time | real"""

import argparse
import json
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import tomlkit

from benchmarks.ask import real, spider, timing
from benchmarks.ask.fitting import WEIGHED, Samples
from sempar import CandidateList, recipes, tune
from sempar.answering import built_in
from sempar.answering.context import choose_metric, open_context
from sempar.answering.results import group_answers
from sempar.languages import get_language
from sempar.metrics.evaluation import reliability
from sempar.rerank.ranking import Ranking

MARKED, LARGE = 50, 70
GOAL = 90  # percent right from the threshold up. Even the surest samples for Spider are hardly 95% right.
RECIPE = Path(recipes.__file__).with_name("default.toml")


class Spider:
    def __init__(self) -> None:
        self.context = open_context(get_language("sql"), spider.DATABASES)
        self.metric = choose_metric(self.context)
        self.lists = {system: spider.lists_of(system) for system in spider.SYSTEMS}

    def held_out(self, samples: Samples) -> dict[str, dict]:
        """Each database is asked about with weights and a confidence that were fitted on the others.

        Then 50 answers of each large database are tuned on, and its others are scored again.
        """
        ranked: dict[str, list[CandidateList]] = defaultdict(list)
        for database in sorted({listed.database for lists in self.lists.values() for listed in lists}):
            fitted = samples.select(samples.groups != database).fit()
            for system, lists in self.lists.items():
                asked = list(spider.replayed([each for each in lists if each.database == database], fitted))
                ranked[system] += asked
                if len(asked) >= LARGE:
                    random.Random(0).shuffle(asked)
                    ranked["before_marking"] += asked[MARKED:]
                    ranked["after_marking"] += rank_after_marking(asked, fitted)
        return {name: self.figures(lists) for name, lists in ranked.items()}

    def figures(self, lists: Sequence[CandidateList]) -> dict:
        right = np.array([self.metric.statistics(listed)[0, 0] > 0 for listed in lists])
        return figures(np.array([listed.confidence for listed in lists]), right)

    def baselines(self, system: str) -> dict[str, float]:
        """The vote takes the commonest answer of those that run; of equals, the first."""
        totals = Counter[str]()
        for listed in self.lists[system]:
            answers, right = group_answers(listed, self.context), self.metric.statistics(listed)[:, 0]
            voted = max(answers, key=lambda answer: len(answer.places) * (not answer.fails))
            totals.update(first=right[0], vote=right[voted.places[0]], oracle=right.max())
        return {name: 100 * total / len(self.lists[system]) for name, total in totals.items()}


def rank_after_marking(asked: Sequence[CandidateList], fitted: Ranking) -> list[CandidateList]:
    """Tunes on the first lists, starting from a ranking that never saw their database, and ranks the rest."""
    settings = {"tuning.prior": {name: fitted.weights.get(name, 0.0) for name in WEIGHED}}
    with patch("sempar.training.plan.read_built_in", return_value=fitted):
        tuned = tune(asked[:MARKED], language="sql", database=spider.DATABASES, settings=settings)
    rest = (replace(x, candidates=tuple(sorted(x, key=lambda each: each.index))) for x in asked[MARKED:])
    return list(tuned.rank_all(rest))


def figures(confidences: np.ndarray, right: np.ndarray) -> dict:
    return {"examples": len(right), "ask": 100 * right.mean(), **reliability(confidences, right).model_dump()}


def accuracy() -> dict:
    data = Spider()
    baselines = {system: data.baselines(system) for system in spider.SYSTEMS}
    return {"baselines": baselines, **data.held_out(Samples.measure())}


def fit() -> dict:
    """Writes what is built in, and gives the cross-validated figures that its threshold comes from."""
    samples = Samples.measure()
    confidences, right = samples.cross_validate()
    parts = {
        f"{mode}, {kind}": (samples.modes == mode) & (samples.kinds == kind)
        for mode, kind in sorted(set(zip(samples.modes, samples.kinds, strict=True)))
    }
    parts["sandbox, whole and short"] = parts["sandbox, whole"] | parts["sandbox, short"]
    held_out = {name: figures(confidences[own], right[own]) for name, own in parts.items()}
    threshold = round(held_out["database, whole"]["goals"][GOAL][0], 2)
    for name, own in parts.items():
        answered = right[own & (confidences >= threshold)]
        held_out[name]["at_threshold"] = {"answered": len(answered), "right": int(answered.sum())}
    fitted, recipe = samples.fit(), tomlkit.parse(RECIPE.read_text("utf-8"))
    weights = {name: fitted.weights.get(name, 0.0) for name in WEIGHED}
    recipe["when"]["sql_samples"]["tuning"]["prior"].update(weights)
    RECIPE.write_text(tomlkit.dumps(recipe), "utf-8")
    kept = Ranking(weights={}, calibration=fitted.calibration, threshold=threshold)
    built_in.FILE.write_text(kept.model_dump_json(indent=1, exclude_unset=True) + "\n")
    return {"weights": weights, "threshold": threshold, "held_out": held_out}


if __name__ == "__main__":
    jobs = {"accuracy": accuracy, "fit": fit, "time": timing.measure, "real": real.check}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    logging.getLogger("sempar").setLevel(logging.ERROR)
    print(json.dumps(jobs[parser.parse_args().job]()))
