"""Times what a long list of names adds to a request, once the list has been seen.

    python -m benchmarks.names MODEL room "turn on the {} light"

The model must be one for tools. Each request is decoded afresh, as a server gets it, so reading the record,
checking the list and hashing it all count. The times are the processor's, in milliseconds, and are medians.
"""

import argparse
import json
import random
import statistics
import time
from typing import Any

import sempar
from sempar.data.candidates import read_request

_FEW = 10
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


def make_names(count: int, rng: random.Random) -> list[str]:
    def word() -> str:
        return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))).capitalize()

    return [f"{word()} {word()}" for _ in range(count)]


def with_enum(schema: Any, argument: str, names: list[str]) -> Any:
    """The tools, with the names as the enum of that argument in each one that takes it."""
    tools = json.loads(json.dumps(schema))
    taken = (tool["parameters"].get("properties", {}) for tool in tools)
    for properties in (each for each in taken if argument in each):
        properties[argument] = {"type": "string", "enum": names}
    return tools


def time_request(model: sempar.Model, record: dict[str, Any], name: str) -> tuple[float, bool]:
    """Also says whether the answer has the name."""
    record = json.loads(json.dumps(record))
    started = time.process_time()
    listed = model.parse(read_request(record, "request"))
    return 1000 * (time.process_time() - started), name in listed[0].program


def measure(model: sempar.Model, argument: str, wording: str, count: int, repeats: int) -> dict[str, Any]:
    names = make_names(count, random.Random(0))
    ways = {
        "values": lambda own: {"values": {argument: own}},
        "tools": lambda own: {"tools": with_enum(model.context.language.schema.document, argument, own)},
    }
    figures: dict[str, Any] = {"names": count, "requests": repeats}
    for way, offer in ways.items():
        few, many = list[tuple[float, bool]](), list[tuple[float, bool]]()
        offers = [(few, offer(names[:_FEW])), (many, offer(names))]
        for turn in range(1 + repeats):
            name = names[turn % _FEW]
            said = name[:-2] + name[-3:] if turn % 2 else name  # every other one is mistyped
            for runs, keys in offers:
                runs.append(time_request(model, {"utterance": wording.format(said.lower()), **keys}, name))
        small, large = (statistics.median(ms for ms, _ in runs[1:]) for runs in (few, many))
        figures[way] = {
            f"ms_with_{_FEW}": round(small, 2),
            "ms_added": round(large - small, 2),
            "ms_for_the_first": round(many[0][0]),
            "percent_found": round(100 * statistics.mean(found for _, found in many)),
        }
    return figures


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model")
    arguments.add_argument("argument", help="the one that takes the names")
    arguments.add_argument("wording", help="a request, with {} for the name")
    arguments.add_argument("--names", type=int, default=10_000)
    arguments.add_argument("--requests", type=int, default=100)
    given = arguments.parse_args()
    model = sempar.load(given.model)
    print(json.dumps(measure(model, given.argument, given.wording, given.names, given.requests)))


if __name__ == "__main__":
    main()
