"""Fits the weights and the confidence that every training starts from, and writes them into the package.

Each task is also scored on its own held-out lists, once with no prior from other tasks, and once with a prior
that was fitted on the other tasks alone. Neither dev nor test plays any part.

With `--add`, it only gives a new feature its terms in the confidence. That needs only the tasks whose
language has the feature, and it leaves every other task's models as they were.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import tomlkit

from benchmarks.tasks import TASKS, locate_checkpoints
from sempar import recipes
from sempar.answering.pairs import infer_language, to_dataset
from sempar.files import write_atomically
from sempar.nn.run import Run
from sempar.recipes.recipe import read_prior
from sempar.rerank import confidence
from sempar.rerank.confidence import PRIOR, Calibration, gather_evidence
from sempar.rerank.table import Table
from sempar.rerank.tuning import Judged, Kind, Tuner
from sempar.training.from_pairs import plan_for, setup_for
from sempar.training.pipeline import gather_held_out
from sempar.training.workers import run_all

FITTED = (
    *("weather", "reminder", "snips", "pizza", "calendar", "recipes"),
    *("geo-sql-new-shapes", "apps-openings"),
)
RECIPE = Path(recipes.__file__).with_name("default.toml")
PENALTY, SURE = 10.0, 0.8

Task = tuple[Tuner, Judged]
Figures = dict[str, dict[str, dict[str, float]]]


def hold_out(seed: int, workers: int, feature: str | None) -> dict[str, Task]:
    """Gives the tasks that have the feature, or all of them."""
    tuners, jobs = {}, []
    for name in FITTED:
        given, run = TASKS[name](), Run(seed, locate_checkpoints(name, seed))
        dataset = to_dataset(given["pairs"])
        language = infer_language(dataset, None, given.get("schema"), given.get("unordered", False))
        setup = setup_for(dataset, language, given.get("database"), None, None, "default", {}, run)
        if feature in (None, *setup.recipe.features):
            run.folder.mkdir(parents=True, exist_ok=True)
            tuners[name] = setup.tuner
            jobs.append(gather_held_out(plan_for(dataset, setup)))
    judged = (each.judged for each in run_all(jobs, workers))
    return dict(zip(tuners, zip(tuners.values(), judged, strict=True), strict=True))


def start_from(tuner: Tuner, weights: Mapping[str, float], calibration: Calibration | None) -> Tuner:
    options = tuner.options.model_copy(update={"prior": weights})
    return replace(tuner, options=options, confidence_prior=calibration)


def join(parts: Sequence[Judged]) -> Judged:
    names = sorted({name for each in parts for name in each.table.names})
    tables = [each.table.clipped(each.table.clip_limits()).with_names(names) for each in parts]
    offsets = np.cumsum([0, *(len(table.values) for table in tables)])
    table = Table(
        tuple(names),
        np.concatenate([table.values for table in tables]),
        np.concatenate([table.duplicates + offset for table, offset in zip(tables, offsets, strict=False)]),
        np.concatenate([table.sizes for table in tables]),
        np.concatenate([table.medians for table in tables]),
    )
    fields = ("statistics", "right", "groups", "kinds")
    return Judged(table, *(np.concatenate([getattr(each, name) for each in parts]) for name in fields))


def calibrate(tasks: Sequence[Task], weights: Mapping[str, float], prior: Calibration | None) -> Calibration:
    """The confidence learns from each task's lists as that task's own tuned weights order them."""
    seen, hits = [], []
    for tuner, judged in tasks:
        ranking = start_from(tuner, weights, None).weigh(judged, PENALTY)
        seen.append(gather_evidence(judged.table.clipped(ranking.clip_limits), ranking.scores(judged.table)))
        hits.append(judged.right[ranking.picks(judged.table)])
    evidence = {
        name: np.concatenate([own.get(name, own[" share"] * np.nan) for own in seen])
        for name in sorted({name for own in seen for name in own})
    }
    counts = np.concatenate([judged.counts for _, judged in tasks])
    fitted = Calibration.fit(evidence, np.concatenate(hits), counts, prior)
    terms = {name: term for name, term in fitted.terms.items() if name[0] == " " or is_shared(name, tasks)}
    return fitted.model_copy(update={"terms": terms})


def is_shared(column: str, tasks: Sequence[Task]) -> bool:
    """A column that only one task has would carry that task's quirks to all others."""
    return sum(column in judged.table.names for _, judged in tasks) > 1


def fit(tasks: Sequence[Task]) -> tuple[dict[str, float], Calibration]:
    weights = tasks[0][0].weigh(join([judged for _, judged in tasks]), PENALTY).weights
    shared = {name: weight for name, weight in weights.items() if is_shared(name, tasks)}
    return read_prior() | shared, calibrate(tasks, weights, None)


def score(tuner: Tuner, judged: Judged) -> dict[str, float]:
    chosen, confidences, _ = tuner.predict(judged, {})
    right, sure, ordinary = judged.right[chosen], confidences >= SURE, judged.kinds == Kind.ORDINARY
    shares = {
        "first": judged.right[judged.table.starts][ordinary],
        "reranked": right[ordinary],
        "sure": sure[ordinary],
        "sure_and_wrong": (sure & ~right)[ordinary],
        "sure_and_wrong_on_hard_lists": (sure & ~right)[judged.kinds >= Kind.NEW_KINDS],
        "squared_error": (confidences - right)[ordinary] ** 2,
    }
    return {name: 100 * own.mean() for name, own in shares.items()}


def write_weights(weights: Mapping[str, float]) -> None:
    recipe = tomlkit.parse(RECIPE.read_text("utf-8"))
    table = recipe["when"]["pairs"]["tuning"]["prior"]
    table.clear()
    table.update(
        {name: round(x, 3) for name, x in weights.items() if round(x, 3) != read_prior().get(name, 0)}
    )
    write_atomically(RECIPE, tomlkit.dumps(recipe).encode())


def write_confidence(calibration: Calibration) -> None:
    rounded = json.loads(calibration.model_dump_json(), parse_float=lambda text: float(f"{float(text):.4g}"))
    write_atomically(PRIOR, (json.dumps(rounded, indent=1) + "\n").encode())


def refit(given: Mapping[str, Task]) -> Figures:
    """Each tuner starts from the weights that serve anyone's lists, and has no prior for its confidence."""
    tasks = {name: (start_from(tuner, read_prior(), None), judged) for name, (tuner, judged) in given.items()}
    figures: Figures = {"without_prior": {}, "with_prior": {}}
    for name, (tuner, judged) in tasks.items():
        others = fit([task for other, task in tasks.items() if other != name])
        figures["without_prior"][name] = score(tuner, judged)
        figures["with_prior"][name] = score(start_from(tuner, *others), judged)
    for rows in figures.values():
        rows["mean"] = {key: fmean(row[key] for row in rows.values()) for key in rows[FITTED[0]]}
    weights, calibration = fit(list(tasks.values()))
    write_weights(weights)
    write_confidence(calibration)
    return figures


def add_feature(tasks: Mapping[str, Task], feature: str) -> Figures:
    """Scores each task with the feature's columns and without them, before the prior has its terms."""
    weights, built_in = read_prior(["pairs"]), confidence.read_prior()
    kept = {name: term for name, term in built_in.terms.items() if not name.startswith(feature)}
    prior = built_in.model_copy(update={"terms": kept})
    figures: Figures = {"without_feature": {}, "with_feature": {}}
    for name, (tuner, judged) in tasks.items():
        others = [column for column in judged.table.names if not column.startswith(feature)]
        figures["without_feature"][name] = score(start_from(tuner, weights, prior), judged.with_names(others))
        figures["with_feature"][name] = score(start_from(tuner, weights, prior), judged)
    terms = calibrate(list(tasks.values()), weights, prior).terms
    added = {name: term for name, term in terms.items() if name.startswith(feature)}
    write_confidence(prior.model_copy(update={"terms": kept | added}))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--add", metavar="FEATURE")
    options = parser.parse_args()
    tasks = hold_out(options.seed, options.workers, options.add)
    print(json.dumps(add_feature(tasks, options.add) if options.add else refit(tasks)))


if __name__ == "__main__":
    main()
