"""Scores the default recipe on dev with `tuning.prunes` and without it. Prints one JSON object.

Both models of a task have the same parsers, so they differ only in how far the search looks.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

import sempar
from benchmarks.apps import Figures, score, score_rows
from benchmarks.tasks import APPS, FEWSHOT, TASKS, locate_checkpoints, read, split_by_shape
from sempar import Example

DEV: dict[str, Callable[[], Sequence[Example]]] = {
    **{
        name: partial(read, FEWSHOT / name / "dev.jsonl")
        for name in ("weather", "reminder", "snips", "calendar", "recipes")
    },
    "apps-errands": partial(read, APPS / "errands/chats.dev.jsonl"),
    "geo-sql-new-shapes": lambda: split_by_shape()["dev"],
}


def measure(task: str, seed: int, prunes: bool) -> Figures:
    (checkpoints := locate_checkpoints(task, seed)).mkdir(parents=True, exist_ok=True)
    settings = {"tuning.prunes": prunes}
    model = sempar.train(**TASKS[task](), seed=seed, settings=settings, checkpoints=checkpoints)
    figures = (score_rows if model.context.executor else score)(model, DEV[task]())
    return figures | {"margin": model.pool.margin}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed, figures = parser.parse_args().seed, {}
    for name, prunes in {"without": False, "with": True}.items():
        rows = {task: measure(task, seed, prunes) for task in DEV}
        means = {
            key: round(fmean(x[key] for x in rows.values()), 2) for key in ("right", "sure", "wrong_and_sure")
        }
        figures[name] = rows | {"mean": means}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
