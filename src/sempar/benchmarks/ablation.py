"""One seed's column of the table: what each way of choosing picks on the examples that are scored."""

from collections.abc import Mapping, Sequence

import numpy as np

from sempar.answering.pairs import to_empty_lists
from sempar.records import Example
from sempar.storage.parts import restore_pool
from sempar.training.plan import Setup, Split
from sempar.training.steps import Trained, judge, measure_lists

Picks = dict[str, np.ndarray]
"""By row of the table, the (examples, statistics) of the candidates that it picks."""

_BASELINE = ("score", "token_count")


def ablate(setup: Setup, trained: Trained, examples: Sequence[Example]) -> Picks:
    """Each row tunes weights of its own, on the held-out lists that the model was tuned on."""
    pool = restore_pool(setup.context, setup.recipe, trained.parts, trained.held_out.search_margin)
    lists = pool.propose(to_empty_lists(examples))
    test = judge(setup, {0: measure_lists(Split("test", setup, ()), lists, trained.parts)}).judged
    picks = {"first": test.statistics[test.table.starts], "reranked": test.picked(trained.metadata.ranking)}
    for row, names in _subsets(trained.held_out.columns).items():
        picks[row] = test.picked(setup.tuner.weigh(trained.held_out.judged.with_names(names)))
    return picks | {"oracle": test.statistics[test.table.best(setup.metric.merit(test.statistics))]}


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
