"""The one way from data to a model, for `train` and `tune` alike."""

from collections import ChainMap
from collections.abc import Sequence

from sempar.training.jobs import Job
from sempar.training.plan import Plan, Split
from sempar.training.steps import (
    Trained,
    assemble,
    calibrate,
    collect_lists,
    cross_validate,
    fit_feature,
    fit_generator,
    judge,
    measure_lists,
    tune,
)

Learners = tuple[dict[str, Job], dict[str, Job]]
"""The jobs that train a split's generators and features."""


def learners(split: Split) -> Learners:
    generators: dict[str, Job] = {name: Job(fit_generator, split, name) for name in split.generators}
    return generators, {
        name: Job(fit_feature, split, name, generators if kind.contrasts else {})
        for name, kind in split.features.items()
    }


def pipeline(plan: Plan, parts: Sequence[Learners] = ()) -> Job[Trained]:
    """A split's lists are made and measured by generators and features that never saw them.

    A caller that has other uses for the splits' `parts` brings its own.
    """
    generators, features = zip(*(parts or map(learners, plan.splits)), strict=True)
    measured, new_kinds = {}, None
    for number, split in enumerate(plan.splits):
        lists = Job(measure_lists, split, Job(collect_lists, split, generators[number]), features[number])
        if split.new_kinds:
            new_kinds = lists
        elif split.held_out:
            measured[number] = lists
    held_out = Job(judge, plan.setup, measured, plan.pairs, new_kinds)
    weights = Job(tune, plan.setup, held_out)
    ranking = Job(calibrate, plan.setup, held_out, weights)
    figures = Job(cross_validate, plan.setup, held_out)
    return Job(assemble, plan.setup, generators[0], dict(ChainMap(*features)), held_out, ranking, figures)
