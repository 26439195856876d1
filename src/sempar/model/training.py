"""From pairs to a model: the parser, the features, and their weights."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from loky import cpu_count

from sempar.model.inputs import Pairs, dataset_of
from sempar.model.model import Model
from sempar.model.plan import Plan, blueprint_for
from sempar.model.workers import run_all
from sempar.nn.hardware import best_device
from sempar.nn.run import Run

_WORTH_A_PROCESS = 100  # pairs
_MAX_WORKERS = 4


def train(
    pairs: Pairs,
    *,
    language: str | None = None,
    dev: Pairs | None = None,
    database: str | Path | None = None,
    lexicon: str | Path | None = None,
    metric: str | None = None,
    recipe: str | Path = "default",
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    checkpoints: str | Path | None = None,
    workers: int | None = None,
) -> Model:
    """Trains a parser and its reranker. A benchmark implies its language, dev set, database and metric.

    `settings` overrides the recipe by dotted keys. With a folder for `checkpoints`, the same call resumes.
    Independent parts train in up to `workers` processes, which changes nothing in the model.
    """
    dataset = dataset_of(pairs)
    if dev is not None:
        dataset = replace(dataset, dev=dataset_of(dev, "dev").train)
    blueprint = blueprint_for(
        dataset,
        language=language,
        database=database,
        lexicon=lexicon,
        metric=metric,
        recipe=recipe,
        settings=settings,
        seed=seed,
    )
    plan = Plan.of(dataset, blueprint, Run(seed, Path(checkpoints) if checkpoints else None))
    return plan.finish(
        run_all(plan.jobs, usual_workers(len(set(plan.examples))) if workers is None else workers)
    ).model


def usual_workers(pairs: int) -> int:
    alone = pairs < _WORTH_A_PROCESS or best_device().type != "cpu"
    return 1 if alone else min(cpu_count(), _MAX_WORKERS)
