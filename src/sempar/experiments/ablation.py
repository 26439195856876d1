"""One seed's column of the table: what each way of choosing picks on the examples that are scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sempar.model.assembly import Measured, columns_of, measure_all
from sempar.model.inputs import requests_for
from sempar.model.jobs import Made
from sempar.model.plan import Plan
from sempar.nn.hardware import repeatable
from sempar.records import Example

Picks = dict[str, np.ndarray]
"""By row of the table, the (examples, statistics) of the candidates that it picks."""

_BASELINE = ("score", "token_count")


@dataclass(frozen=True)
class Ablation:
    """Each row tunes weights of its own, on the held-out lists that the model was tuned on."""

    plan: Plan
    outcomes: Sequence[Made]
    examples: Sequence[Example]

    def __call__(self) -> Picks:
        model, assembly, held_out, measured = self.plan.finish(self.outcomes)
        scored: Measured = {}
        with repeatable(assembly.seed):
            lists = list(model.parse_all(requests_for(self.examples), rerank=False))
            measure_all(model.reranker.features, lists, scored)
        reach = model.card.ranking.reach
        tuning = assembly.judged(held_out, assembly.table(held_out, measured).within(reach))
        test = assembly.judged(lists, assembly.table(lists, scored).within(reach))

        picks = {"first": test.statistics[test.table.starts], "reranked": test.picked(model.card.ranking)}
        for row, names in _subsets(columns_of(measured)).items():
            picks[row] = test.picked(
                assembly.tuner.fit(replace(tuning, table=tuning.table.with_names(names)))
            )
        return picks | {"oracle": test.statistics[test.table.best(assembly.metric.merit(test.statistics))]}


def _subsets(columns: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The columns of each row that has only some of the features."""
    kept = {
        f"without {removed}": [name for name in columns if name != removed]
        for removed in columns
        if removed != "score" and len(columns) > 1
    }
    if set(_BASELINE) < set(columns):
        kept["score and token_count"] = list(_BASELINE)
    return {row: [column for name in names for column in columns[name]] for row, names in kept.items()}
