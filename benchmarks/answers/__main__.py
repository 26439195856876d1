"""Times stored models of today and of a release, with hassil beside the home's. Prints one JSON object.

    python -m benchmarks.answers --release runs/release/src --task snips runs/snips-0 runs/release/snips

Each side is a process with one thread. They get the same requests and take turns, so that a machine's drift
falls on them alike. The start is the time from launching Python to the first answer. The peak memory includes
the process that runs queries. The shop has no test pairs, so it is asked what it was trained on.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
import psutil

import sempar
from benchmarks.answers.sides import Side
from benchmarks.tasks import APPS, FEWSHOT, GEOGRAPHY, SHOP, TASKS, read
from sempar import Candidate, CandidateList, Example
from sempar.answering.context import choose_metric
from sempar.benchmarks.datasets import BENCHMARKS

_PROBE = Path(__file__).with_name("probe.py")
_TURN = 10  # requests

PAIRS: dict[str, Callable[[], Sequence[Example]]] = {
    "snips": partial(read, FEWSHOT / "snips/test.jsonl"),
    "weather": partial(read, FEWSHOT / "weather/test.jsonl"),
    "home": partial(read, APPS / "home/test.jsonl"),
    "errands": partial(read, APPS / "errands/chats.test.jsonl"),
    "geo-sql": lambda: BENCHMARKS["geo-sql"].read().test,
    "shop": partial(read, SHOP / "pairs.csv"),
}
DATABASES: dict[str, Callable[[], Path]] = {
    "geo-sql": lambda: GEOGRAPHY,
    "shop": lambda: TASKS["shop"]()["database"],
}


@contextmanager
def launch(side: Side, bytecode: str) -> Iterator[psutil.Popen]:
    command, pipes = [sys.executable, _PROBE, *side.arguments], subprocess.PIPE
    with psutil.Popen(
        command, stdin=pipes, stdout=pipes, text=True, env=side.make_environment(bytecode)
    ) as probe:
        yield probe


def ask(probe: psutil.Popen, pair: Example) -> tuple[float, list[str]]:
    print(json.dumps(pair.request.to_record()), file=probe.stdin, flush=True)
    if not (line := probe.stdout.readline()):
        sys.exit(f"failed: {' '.join(map(str, probe.args))}")
    return tuple(json.loads(line))


def time_start(side: Side, pair: Example, bytecode: str) -> float:
    started = time.perf_counter()
    with launch(side, bytecode) as probe:
        ask(probe, pair)
        return time.perf_counter() - started


def read_peak_bytes(process: psutil.Process) -> int:
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def measure(sides: Mapping[str, Side], pairs: Sequence[Example], starts: int, bytecode: str) -> dict:
    """Gives each side's figures, with its `programs`. The last pair warms it up, and is not counted."""
    *pairs, warm_up = pairs
    replies: dict[str, list] = {name: [] for name in sides}
    for side in sides.values():
        time_start(side, warm_up, bytecode)  # This compiles its modules, which takes time and memory.
    rounds = [{name: time_start(x, warm_up, bytecode) for name, x in sides.items()} for _ in range(starts)]
    with ExitStack() as stack:
        probes = {name: stack.enter_context(launch(side, bytecode)) for name, side in sides.items()}
        for probe in probes.values():
            ask(probe, warm_up)
        for first in range(0, len(pairs), _TURN):
            for name, probe in probes.items():
                replies[name] += [ask(probe, pair) for pair in pairs[first : first + _TURN]]
        peaks = {name: sum(map(read_peak_bytes, [x, *x.children(True)])) for name, x in probes.items()}
    return {
        name: {
            "median_ms": round(1000 * median(seconds for seconds, _ in own), 2),
            "p99_ms": round(1000 * np.percentile([seconds for seconds, _ in own], 99), 2),
            "start_seconds": round(median(each[name] for each in rounds), 3),
            "peak_megabytes": round(peaks[name] / 1e6, 1),
            "programs": [programs for _, programs in own],
        }
        for name, own in replies.items()
    }


def measure_task(task: str, models: Mapping[str, Path], options: argparse.Namespace, bytecode: str) -> dict:
    """Today's model judges every side's programs: by running them on a database, or else by their text."""
    distinct = list({json.dumps(pair.request.to_record()): pair for pair in PAIRS[task]()}.values())
    pairs = random.Random(0).sample(distinct, min(options.requests + 1, len(distinct)))
    database = [DATABASES[task]()] if task in DATABASES else []
    sides = {name: Side(["sempar", folder, *database]) for name, folder in models.items()}
    if "release" in sides:
        sides["release"] = sides["release"]._replace(source=options.release)
    if task == "snips":
        sides["encoder_alone"] = Side(["encoder", models["today"]])
    if task == "home":
        sides["hassil"] = Side(["hassil", APPS / "home"])
    figures = measure(sides, pairs, options.starts, bytecode)
    metric = choose_metric(sempar.load(models["today"], database=next(iter(database), None)).context)
    for own in figures.values():
        lists = (
            CandidateList.of(pair.request, [*map(Candidate, programs)], reference=pair.program, origin=task)
            for programs, pair in zip(own.pop("programs"), pairs, strict=False)
        )
        own["right"] = round(100 * fmean(metric.statistics(listed)[0, 0] for listed in lists), 1)
    figures.get("encoder_alone", {}).pop("right", None)
    for name, folder in models.items():
        figures[name]["folder_megabytes"] = round(sum(x.stat().st_size for x in folder.iterdir()) / 1e6, 1)
    return {"requests": len(pairs) - 1, **figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--task",
        nargs="+",
        action="append",
        required=True,
        metavar=("NAME", "MODEL"),
        help=f"one of {', '.join(PAIRS)}, then today's model, and then the release's if it has one",
    )
    parser.add_argument("--release", type=Path, metavar="SRC", help="the release's folder src")
    parser.add_argument("--requests", type=int, default=300, help="how many at most, for each task")
    parser.add_argument("--starts", type=int, default=5, help="how often each side starts")
    options, tasks = parser.parse_args(), {}
    for name, *folders in options.task:
        if name not in PAIRS or len(folders) not in (1, 2):
            parser.error(f"--task takes one of {', '.join(PAIRS)}, and one or two models")
        if folders[1:] and not (options.release and (options.release / "sempar").is_dir()):
            parser.error("a model of the release needs --release, with the folder that holds its sempar/")
        if lacking := [each for each in folders if not Path(each, "manifest.json").exists()]:
            parser.error(f"{lacking[0]} is not a model's folder")
        tasks[name] = dict(zip(("today", "release"), map(Path, folders), strict=False))
    with tempfile.TemporaryDirectory() as bytecode:
        print(json.dumps({name: measure_task(name, own, options, bytecode) for name, own in tasks.items()}))


if __name__ == "__main__":
    main()
