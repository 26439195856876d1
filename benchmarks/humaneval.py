"""Picking among CodeGen-16B's samples for HumanEval. Only the first run of a list is slow: see the cache."""

import json
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np
import typer

import sempar
from sempar.data.candidates import read_candidates, to_line
from sempar.files import write_atomically
from sempar.metrics.evaluation import summarise
from sempar.nn.run import Run
from sempar.recipes.recipe import load_recipe
from sempar.rerank.ranking import Ranking
from sempar.rerank.tuning import Judged, splits
from sempar.training.plan import Setup, Split
from sempar.training.steps import judge, measure_lists

VARIANTS = ("with-tests", "no-tests")

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def label(data: Path, out: Path) -> None:
    """Writes the labelled lists, with the model's own tests and without."""
    lists = list(sempar.label(data / "codegen16b.jsonl", data / "hidden-tests.jsonl", run_python=True))
    out.mkdir(parents=True, exist_ok=True)
    for name, own in zip(VARIANTS, (lists, [replace(each, extra={}) for each in lists]), strict=True):
        write_atomically(out / f"{name}.jsonl", "".join(f"{to_line(each)}\n" for each in own).encode())
    shares = [mean(candidate.extra["correct"] for candidate in each) for each in lists]
    print(json.dumps({"lists": len(lists), "samples": sum(map(len, lists)), "random": 100 * mean(shares)}))


@app.command()
def table(lists: Path, seed: int = 0) -> None:
    """The steps of `tune`, with each row's pick under the built-in weights and under cross-validated ones."""
    model = sempar.tune([], language="python", run_python=True)
    setup = Setup(model.metadata, Run(seed), sandbox=model.sandbox).having(metric="correct")
    held_out = judge(setup, {0: measure_lists(Split("", setup, ()), list(read_candidates(lists)), {})})
    data, running = held_out.judged, [name for name in setup.recipe.running if name in held_out.columns]
    removed = {"all": [], **{f"without {name}": [name] for name in held_out.columns}, "not run": running}
    folds = list(splits(data.groups, setup.recipe.tuning.folds, seed))
    penalties = [setup.tuner._penalty(data.select(rest)) for rest, _ in folds]

    def tuned(own: Judged) -> np.ndarray:
        picks = np.empty((len(own.groups), own.statistics.shape[1]))
        for (rest, held), penalty in zip(folds, penalties, strict=True):
            picks[held] = own.select(held).picked(setup.tuner.weigh(own.select(rest), penalty))
        return picks

    codet = data.picked(Ranking(weights={"tests_agreement": 1.0}))

    def scored(picks: np.ndarray) -> dict[str, object]:
        figures = summarise(setup.metric, {"first": codet, "reranked": picks, "oracle": picks})
        gain = {"over_codet": figures.intervals["gain"]} if "tests" in running else {}
        return {"score": figures.reranked, "interval": figures.intervals["reranked"], **gain}

    rows = {"CodeT's score alone": {"built_in": scored(codet)}} if "tests" in running else {}
    for row, features in removed.items():
        gone = {column for name in features for column in held_out.columns[name]}
        own = data.with_names([name for name in data.table.names if name not in gone])
        rows[row] = {"built_in": scored(own.picked(model.metadata.ranking)), "tuned": scored(tuned(own))}
    whole = setup.tuner.cross_validate(data, {}).model_dump(exclude_none=True)
    others = {
        "by_seed": [replace(setup.tuner, seed=seed + n).cross_validate(data, {}).reranked for n in range(5)],
        "usual_penalties": replace(setup.tuner, options=load_recipe("default").tuning)
        .cross_validate(data, {})
        .reranked,
    }
    print(json.dumps({"tune": whole, **others, "rows": rows}))


if __name__ == "__main__":
    app()
