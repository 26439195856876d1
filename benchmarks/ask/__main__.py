"""python -m benchmarks.ask accuracy | fit | time | real"""

import argparse
import json
import logging
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.ask import real, spider, timing
from benchmarks.ask.fitting import BLANK, COUNTS, FAULTS, Measured, fit_odds, fit_weights, measured
from sempar.languages import get_language
from sempar.metrics import get_metric
from sempar.metrics.evaluation import reliability
from sempar.model import built_in
from sempar.model.built_in import BuiltIn, sample_weights
from sempar.model.inputs import context_of


class Spider:
    def __init__(self) -> None:
        self.context = context_of(get_language("sql"), spider.DATABASES)
        self.metric = get_metric("execution", *self.context)
        self.lists = {system: spider.lists_of(system) for system in spider.SYSTEMS}
        self.pooled = [listed for lists in self.lists.values() for listed in lists]
        self.data = measured(self.pooled, self.context, self.metric)

    def fitted(self, data: Sequence[Measured], prior: Mapping[str, float]) -> BuiltIn:
        weights = fit_weights(data, self.metric, prior)
        return BLANK.model_copy(
            update={"weights": weights, "by_answers": fit_odds(data, weights, COUNTS + FAULTS)}
        )

    def held_out(self, prior: Mapping[str, float]) -> dict[str, dict]:
        """Each database is asked about with weights and a confidence that were fitted on the others."""
        outcomes: dict[str, list] = {system: [] for system in self.lists}
        for database in sorted({listed.database for listed in self.pooled}):
            fitted = self.fitted([each for each in self.data if each.listed.database != database], prior)
            for system, lists in self.lists.items():
                for asked in spider.replayed([each for each in lists if each.database == database], fitted):
                    outcomes[system].append((asked.confidence, self.metric.statistics(asked)[0, 0]))
        figures = {}
        for system, pairs in outcomes.items():
            confidences, right = np.array(pairs).T
            figures[system] = {
                "examples": len(right),
                "ask": 100 * right.mean(),
                **reliability(confidences, right.astype(bool)).model_dump(),
            }
        return figures

    def baselines(self, system: str) -> dict[str, float]:
        """The vote takes the commonest answer of those that run; of equals, the first."""
        own, totals = set(map(str, (each.origin for each in self.lists[system]))), Counter[str]()
        for listed, statistics, answers, is_whole in self.data:
            if is_whole and listed.origin in own:
                voted = max(answers, key=lambda answer: len(answer.places) * (not answer.fails))
                right = statistics[:, 0]
                totals.update(first=right[0], vote=right[voted.places[0]], oracle=right.max())
        return {name: 100 * total / len(own) for name, total in totals.items()}


def accuracy() -> dict:
    data, prior = Spider(), sample_weights()
    return {
        "baselines": {system: data.baselines(system) for system in spider.SYSTEMS},
        "from_the_recipe": data.held_out(prior),
        # The recipe's weights were chosen with these lists in view, so this starts from none.
        "from_zero": data.held_out(dict.fromkeys(prior, 0.0)),
    }


def fit() -> dict:
    data = Spider()
    unrun = measured(data.pooled, context_of(get_language("sql"), None), data.metric)
    by_programs = fit_odds(unrun, sample_weights(), COUNTS)
    fitted = data.fitted(data.data, sample_weights()).model_copy(update={"by_programs": by_programs})
    built_in.FILE.write_text(fitted.model_dump_json(indent=2) + "\n")
    return fitted.model_dump()


if __name__ == "__main__":
    jobs = {"accuracy": accuracy, "fit": fit, "time": timing.measure, "real": real.check}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    logging.getLogger("sempar").setLevel(logging.ERROR)
    print(json.dumps(jobs[parser.parse_args().job]()))
