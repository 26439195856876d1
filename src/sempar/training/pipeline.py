"""The one way from data to a model, for `train` and `tune` alike."""

from collections import ChainMap
from collections.abc import Sequence
from typing import NamedTuple

from sempar.training.drills import make_drills
from sempar.training.jobs import Job
from sempar.training.plan import Plan, Split
from sempar.training.steps import (
    HeldOut,
    Trained,
    assemble,
    calibrate,
    collect_lists,
    cross_validate,
    fit_feature,
    fit_generator,
    fit_margin,
    judge,
    measure_lists,
    narrow_lists,
    tune,
)


class Learners(NamedTuple):
    """The jobs that train a split's generators and features, and that make its harder lists."""

    generators: dict[str, Job]
    features: dict[str, Job]
    drills: Job


def learners(split: Split) -> Learners:
    generators: dict[str, Job] = {name: Job(fit_generator, split, name) for name in split.generators}
    drills = Job(make_drills, split)
    features: dict[str, Job] = {
        name: Job(fit_feature, split, name, generators if kind.contrasts else {}, drills)
        for name, kind in split.features.items()
    }
    return Learners(generators, features, drills)


def gather_held_out(plan: Plan, parts: Sequence[Learners] = ()) -> Job[HeldOut]:
    """A split's lists are made and measured by generators and features that never saw them.

    If they show how far the search must look, they are narrowed to that and measured again, since some
    features and the confidence depend on a candidate's rivals. That one whole number is all that
    cross-validation does not fit anew for each fold.
    """
    splits = zip(plan.splits, parts or map(learners, plan.splits), strict=True)
    held = [(x, own, Job(collect_lists, x, own.generators, own.drills)) for x, own in splits if x.held_out]

    def measure_within(margin: Job | None) -> Job[HeldOut]:
        measured = (
            Job(measure_lists, split, Job(narrow_lists, lists, margin), own.features, own.drills)
            for split, own, lists in held
        )
        return Job(judge, plan.setup, dict(enumerate(measured)), margin)

    whole, recipe = measure_within(None), plan.setup.recipe
    fits_margin = recipe.tuning.prunes and recipe.search_margin and "score" in recipe.features
    return measure_within(Job(fit_margin, plan.setup, whole)) if fits_margin else whole


def pipeline(plan: Plan, parts: Sequence[Learners] = ()) -> Job[Trained]:
    """A caller that has other uses for the splits' `parts` brings its own."""
    parts = parts or list(map(learners, plan.splits))
    held_out = gather_held_out(plan, parts)
    weights = Job(tune, plan.setup, held_out)
    ranking = Job(calibrate, plan.setup, held_out, weights, plan.pairs)
    figures = Job(cross_validate, plan.setup, held_out)
    features = dict(ChainMap(*(own.features for own in parts)))
    return Job(assemble, plan.setup, parts[0].generators, features, held_out, ranking, figures)
