"""What `ask` adds to an endpoint's time, on the shop. The endpoint replies at once, and its time counts."""

import csv
import random
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from benchmarks.ask.endpoint import completion, serving
from sempar import Asker

SHOP = Path(__file__).parents[2] / "examples" / "shop"
SAMPLES = 5


@contextmanager
def shop() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        with closing(sqlite3.connect(database := Path(folder, "shop.sqlite"))) as connection:
            connection.executescript((SHOP / "shop.sql").read_text(encoding="utf-8"))
        yield database


def measure() -> dict:
    """Every sample is spelt in a way of its own, so that no cache of programs or results helps."""
    with (SHOP / "pairs.csv").open(encoding="utf-8") as file:
        pairs = list(csv.reader(file))[1:]
    rng, spellings = random.Random(0), iter(range(10**6))

    def respond(_: dict) -> object:
        drawn = (query for _, query in rng.sample(pairs, SAMPLES))
        return completion([f"```sql\n{query} /* {next(spellings)} */\n```" for query in drawn])

    with shop() as database, serving(respond) as url:
        asker = Asker(endpoint=url, llm="instant", database=database, pairs=SHOP / "pairs.csv", n=SAMPLES)
        asker.ask("How many products are there?")
        waits, spent = [], _processor_seconds()
        for question, _ in pairs:
            start = time.perf_counter()
            asker.ask(question)
            waits.append(1000 * (time.perf_counter() - start))
        spent = _processor_seconds() - spent
    return {
        "questions": len(waits),
        "processor_ms": 1000 * spent / len(waits),
        "median_ms": statistics.median(waits),
        "p95_ms": statistics.quantiles(waits, n=20)[-1],
        "most_ms": max(waits),
    }


def _processor_seconds() -> float:
    """With those of the process that runs the queries."""
    return sum(sum(each.cpu_times()[:2]) for each in [psutil.Process(), *psutil.Process().children()])
