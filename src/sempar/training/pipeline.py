"""The one way from data to a model, for `train` and `tune` alike."""

from collections import ChainMap

from sempar.training.jobs import Job
from sempar.training.plan import Plan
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


class Pipeline(Job[Trained]):
    """`parts` has the jobs of each split's generators and features."""

    parts: list[tuple[dict[str, Job], dict[str, Job]]]


def pipeline(plan: Plan) -> Pipeline:
    """A split's lists are made and measured by generators and features that never saw them."""
    generators, features, measured = [], [], {}
    for number, split in enumerate(plan.splits):
        generators.append({name: Job(fit_generator, split, name) for name in split.generators})
        lists = Job(collect_lists, split, generators[-1])
        features.append(
            {
                name: Job(fit_feature, split, name, generators[-1] if kind.contrasts else {})
                for name, kind in split.features.items()
            }
        )
        if split.held_out:
            measured[number] = Job(measure_lists, split, lists, features[-1])
    held_out = Job(judge, plan.setup, measured, plan.pairs)
    weights = Job(tune, plan.setup, held_out)
    ranking = Job(calibrate, plan.setup, held_out, weights)
    figures = Job(cross_validate, plan.setup, held_out)
    last = Pipeline(
        assemble, plan.setup, generators[0], dict(ChainMap(*features)), held_out, ranking, figures
    )
    last.parts = list(zip(generators, features, strict=True))
    return last
