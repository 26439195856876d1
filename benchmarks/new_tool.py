"""What adding a tool to a model costs: the old tools' score before and after, the new tool's, and the time.

One tool is taken out of the schema and the pairs, a model is trained on the rest, and the tool is then added.
The first model is kept in a folder, and one that is already there is not trained again.
"""

import argparse
import json
import time
from pathlib import Path
from statistics import fmean

import sempar
from sempar.languages.json.schema import Schema
from sempar.languages.json.turns import name_tools

SURE = 0.8


def measure(model: sempar.Model, pairs: list[sempar.Example]) -> dict[str, float | None]:
    key, answers = (
        model.context.language.key,
        list(model.parse_all([x.utterance for x in pairs], threshold=SURE)),
    )
    right = [
        bool(x) and key(x[0].program) == key(pair.program) for pair, x in zip(pairs, answers, strict=True)
    ]
    answered = [each for each, answer in zip(right, answers, strict=True) if not answer.abstain]
    return {
        "examples": len(pairs),
        "exact": round(100 * fmean(right), 2),
        "answered": round(100 * len(answered) / len(pairs), 2),
        "answered_right": round(100 * fmean(answered), 2) if answered else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("schema", "pairs", "dev", "tool"):
        parser.add_argument(name)
    parser.add_argument(
        "--model", type=Path, required=True, help="a folder for the model that lacks the tool"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    def split(path: str) -> tuple[list[sempar.Example], ...]:
        pairs = sempar.load_dataset(path).train
        return tuple(
            [x for x in pairs if (options.tool in name_tools(x.program)) == is_new]
            for is_new in (False, True)
        )

    (old_pairs, new_pairs), (old_dev, new_dev) = split(options.pairs), split(options.dev)
    if not options.model.exists():
        fewer = [
            tool._asdict() for name, tool in Schema.read(options.schema).tools.items() if name != options.tool
        ]
        sempar.train(old_pairs, schema=fewer, seed=options.seed).save(options.model)
    started, spent = time.perf_counter(), time.process_time()
    after = sempar.add_tools(options.model, old_pairs + new_pairs, schema=options.schema, seed=options.seed)
    figures = {
        "seconds": round(time.perf_counter() - started, 1),
        "processor_seconds": round(time.process_time() - spent, 1),
        "old_before": measure(sempar.load(options.model), old_dev),
        "old_after": measure(after, old_dev),
        "new": measure(after, new_dev),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
