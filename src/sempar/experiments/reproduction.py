"""Training with several seeds, and scoring each with every feature left out in turn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import platformdirs

from sempar.data.dataset import Dataset
from sempar.errors import SemparError
from sempar.experiments.ablation import Ablation, Picks
from sempar.experiments.cache import Cache
from sempar.experiments.cluster import run_on
from sempar.experiments.table import Reproduction, published_rows, tabulate
from sempar.model.inputs import Pairs, check_databases, dataset_of
from sempar.model.plan import Plan, benchmark_of, blueprint_for
from sempar.model.training import usual_workers
from sempar.model.workers import run_all
from sempar.progress import headed
from sempar.records import Example

MAX_SEEDS = 100

Runner = Callable[[Sequence[Callable[[], Any]]], list[Any]]


def reproduce(
    pairs: Pairs,
    *,
    seeds: int = 5,
    recipe: str | Path = "paper",
    settings: Mapping[str, Any] | None = None,
    dev: Pairs | None = None,
    test: Pairs | None = None,
    language: str | None = None,
    database: str | Path | None = None,
    lexicon: str | Path | None = None,
    metric: str | None = None,
    cache: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Reproduction:
    """The table of Yin & Neubig 2019, from the models that `train` gives for the seeds from 0 up.

    Jobs run in `workers` local processes, or on the Dask cluster whose `scheduler` has that address.
    The same call resumes from the folder `cache`, which is in the user's cache unless one is named.
    """
    if not 1 <= seeds <= MAX_SEEDS:
        raise SemparError(f"the number of seeds must be from 1 to {MAX_SEEDS}, not {seeds}")
    if scheduler is not None and workers is not None:
        raise SemparError("--workers is for local processes: a cluster has its own")
    given = dataset_of(pairs)
    dataset = _with_splits(given, dev=dev, test=test)
    if not dataset.test:
        raise SemparError(f"{dataset.name or 'pairs'}: there is nothing to score on: give --test")
    blueprint = blueprint_for(
        dataset,
        language=language,
        database=database,
        lexicon=lexicon,
        metric=metric,
        recipe=recipe,
        settings=settings,
    )
    assembly = blueprint.assembly()
    check_databases(assembly.context, dataset.test)

    local = partial(run_all, workers=usual_workers(len(dataset.train)) if workers is None else workers)
    root = Path(cache or platformdirs.user_cache_path("sempar") / "reproduce")
    splits = [
        [replace(example, origin="") for example in split]
        for split in (dataset.train, dataset.dev, dataset.test)
    ]
    with Cache.open(root, blueprint.database, blueprint, splits) as kept:
        found = {seed: picks for seed in range(seeds) if (picks := kept.read(seed))}
        plans = {
            seed: Plan.of(dataset, blueprint._replace(seed=seed), kept.run(seed))
            for seed in range(seeds)
            if seed not in found
        }
        scored = (
            _scored(plans, dataset.test, local if scheduler is None else partial(run_on, scheduler))
            if plans
            else []
        )
        for seed, picks in zip(plans, scored, strict=True):
            kept.write(seed, picks)
            found[seed] = picks
    comparable = dataset.test == given.test and assembly.metric.name == given.metric
    published = published_rows(benchmark_of(dataset)) if comparable else {}
    return tabulate(assembly.metric, [found[seed] for seed in range(seeds)], published)


def _with_splits(dataset: Dataset, **splits: Pairs | None) -> Dataset:
    given: dict[str, Any] = {
        name: dataset_of(each, name).train for name, each in splits.items() if each is not None
    }
    return replace(dataset, **given)


def _scored(plans: Mapping[int, Plan], test: Sequence[Example], run: Runner) -> list[Picks]:
    """Every seed's networks train in one pool, so that no worker waits for a seed to end."""
    jobs = [partial(headed, f"seed {seed}", job) for seed, plan in plans.items() for job in plan.jobs]
    made = iter(run(jobs))
    ablations = {
        seed: Ablation(plan, list(islice(made, len(plan.jobs))), test) for seed, plan in plans.items()
    }
    return run([partial(headed, f"seed {seed}", ablation) for seed, ablation in ablations.items()])
