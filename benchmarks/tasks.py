"""What the default recipe is trained on in each experiment with a few hundred pairs, and nothing else."""

import json
import random
import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import sempar
from sempar import Example
from sempar.answering.pairs import to_empty_lists
from sempar.benchmarks.datasets import BENCHMARKS, data_folder
from sempar.metrics.evaluation import name_turn

APPS, FEWSHOT, CASES = data_folder() / "apps", data_folder() / "fewshot", data_folder().parent / "cases"
RUNS, SHOP = (Path(__file__).parents[1] / name for name in ("runs", "examples/shop"))
WRITTEN = Path(__file__).with_name("written")
GEOGRAPHY = BENCHMARKS["geo-sql"].folder / "geography.sqlite"
# Two tools of Snips, and two of the errands.
UNTAUGHT = ("AddToPlaylist", "SearchScreeningEvent", "BuyEventTickets", "ReserveRestaurant")

_SQL_LITERAL = re.compile(r"""'[^']*'|"[^"]*"|\b\d[\d.]*""")

Arguments = dict[str, Any]
"""What `sempar.train` is given."""


def read(path: Path) -> list[Example]:
    return list(sempar.load_dataset(path).train)


def keep_turns(pairs: Sequence[Example], kind: str) -> list[Example]:
    return [pair for pair, x in zip(pairs, to_empty_lists(pairs), strict=True) if name_turn(x) == kind]


def mask_literals(query: str) -> str:
    return _SQL_LITERAL.sub("?", query)


def is_untaught(pair: Example) -> bool:
    programs = [pair.program, *(call for message in pair.request.history for call in message.calls)]
    return any(tool in program for tool in UNTAUGHT for program in programs)


def split_by_shape() -> dict[str, list[Example]]:
    """Splits geo-sql so that training lacks a third of the queries' shapes.

    Dev has the questions that training thereby loses. Test has those of the usual test whose shape it lacks.
    """
    usual = BENCHMARKS["geo-sql"].read()
    pairs = [*usual.train, *usual.dev]
    shapes = sorted({mask_literals(pair.program) for pair in pairs})
    kept = set(random.Random(0).sample(shapes, 2 * len(shapes) // 3))
    return {
        "train": [pair for pair in pairs if mask_literals(pair.program) in kept],
        "dev": [pair for pair in pairs if mask_literals(pair.program) not in kept],
        "test": [pair for pair in usual.test if mask_literals(pair.program) not in kept],
    }


def _give_fewshot(name: str) -> Arguments:
    return {"pairs": read(FEWSHOT / name / "train.jsonl"), "unordered": name == "pizza"}


def _give_tools(folder: Path, file: str) -> Arguments:
    return {"pairs": read(folder / file), "schema": folder / "tools.json"}


def _give_openings() -> Arguments:
    whole = TASKS["apps-errands"]()
    return whole | {"pairs": keep_turns(whole["pairs"], "openings")}


def _give_fewer_errands() -> Arguments:
    whole = TASKS["apps-errands"]()
    tools = json.loads(whole["schema"].read_text("utf-8"))
    return {
        "pairs": [pair for pair in whole["pairs"] if not is_untaught(pair)],
        "schema": [tool for tool in tools if tool["function"]["name"] not in UNTAUGHT],
    }


def _give_shop() -> Arguments:
    if not (path := RUNS / "shop.sqlite").exists():
        RUNS.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript((SHOP / "shop.sql").read_text("utf-8"))
    return {"pairs": read(SHOP / "pairs.csv"), "database": path, "lexicon": SHOP / "lexicon.csv"}


TASKS: dict[str, Callable[[], Arguments]] = {
    **{
        name: partial(_give_fewshot, name)
        for name in ("weather", "reminder", "snips", "pizza", "calendar", "recipes")
    },
    "snips-new-kinds": lambda: {"pairs": [x for x in TASKS["snips"]()["pairs"] if not is_untaught(x)]},
    "errands-new-kinds": _give_fewer_errands,
    "geo-sql-new-shapes": lambda: {"pairs": split_by_shape()["train"], "database": GEOGRAPHY},
    "apps-home": partial(_give_tools, APPS / "home", "train.jsonl"),
    "apps-errands": partial(_give_tools, APPS / "errands", "chats.train.jsonl"),
    "apps-openings": _give_openings,
    "apps-written-snips": partial(_give_tools, APPS / "snips", "written.jsonl"),
    "apps-written-errands": partial(_give_tools, APPS / "errands", "written.jsonl"),
    "llm-snips": lambda: {"pairs": read(WRITTEN / "snips.jsonl"), "schema": APPS / "snips/tools.json"},
    "llm-weak": lambda: {"pairs": read(WRITTEN / "weak-snips.jsonl"), "schema": APPS / "snips/tools.json"},
    "llm-errands": lambda: {"pairs": read(WRITTEN / "errands.jsonl"), "schema": APPS / "errands/tools.json"},
    "llm-geo-sql": lambda: {"pairs": read(WRITTEN / "geo-sql.jsonl"), "database": GEOGRAPHY},
    "gadgets": partial(_give_tools, CASES / "gadgets", "pairs.jsonl"),
    "organiser": partial(_give_tools, CASES / "organiser", "pairs.jsonl"),
    "shop": _give_shop,
}


def locate_checkpoints(task: str, seed: int) -> Path:
    """Where `sempar train` looks, so that the experiment and the fit of the prior share their parsers."""
    return RUNS / f"{task}-{seed}.checkpoints"
