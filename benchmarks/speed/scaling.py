"""Time and memory at the usual size and at ten times it. Each case is a process of its own."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path

from sempar.data.dataset import load_dataset

_PAIRS, _UTTERANCES, _WORDS, _LISTS, _CANDIDATES, _RECORDS = 800, 100, 12, 100, 15, 10_000
_ONE_EPOCH = [
    f"--set={part}.{setting}"
    for part in ("parser", "features.reconstruction", "features.matching")
    for setting in ("epochs=1", "min_updates=0")
]


def _cost(*arguments: object) -> dict[str, float]:
    started = time.perf_counter()
    command = [sys.executable, "-m", "sempar", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {shlex.join(command)}")
    return {"seconds": time.perf_counter() - started, "megabytes": usage.ru_maxrss / 1000}  # Linux counts kB


def _growth(case: Callable[[float], dict[str, float]]) -> dict:
    """A tenth shows what starting costs, which would otherwise hide the growth."""
    return {"tenth": case(0.1), "usual": case(1), "tenfold": case(10)}


def tenfold(parser: str, reranker: str, candidates: str) -> dict:
    """With a Django model from `train`, a Python model from `tune`, and candidate lists for the latter."""
    data = load_dataset("django")
    pairs = [{"utterance": each.utterance, "program": each.program} for each in data.train]
    words = [word for each in data.test for word in each.utterance.split()]
    lists = [json.loads(line) for line in Path(candidates).read_text().splitlines()]
    pool = [candidate for each in lists for candidate in each["candidates"]]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def file(name: str, lines: Iterable[str]) -> Path:
            (folder / name).write_text("\n".join(lines))
            return folder / name

        def records(name: str, items: Iterable[dict]) -> Path:
            return file(f"{name}.jsonl", map(json.dumps, items))

        def training_pairs(times: float) -> dict:
            train, dev = (
                records("train", pairs[: round(_PAIRS * times)]),
                records("dev", pairs[-_UTTERANCES:]),
            )
            recipe = ["--recipe=paper", "--set=parser.max_actions=40", "--workers=1", *_ONE_EPOCH]
            return _cost("train", train, "--dev", dev, "--language=python", *recipe, "--out", folder / "m")

        def utterance_length(times: float) -> dict:
            length = round(_WORDS * times)
            lines = (" ".join(words[n * length : (n + 1) * length]) for n in range(_UTTERANCES))
            return _cost("parse", parser, "--input", file("asked.txt", lines), "--json")

        def list_length(times: float) -> dict:
            drawn = cycle(pool)
            longer = (
                each | {"candidates": [*islice(drawn, round(_CANDIDATES * times))]} for each in lists[:_LISTS]
            )
            return _cost("rerank", reranker, records("lists", longer))

        def record_count(times: float) -> dict:
            """Every candidate is new, so that no cache can stop growing by chance."""
            many = (
                {"utterance": f"add {n} to `x`", "candidates": [f"x + {n}", f"x.add({n})"]}
                for n in range(round(_RECORDS * times))
            )
            return _cost("rerank", folder / "plain", records("many", many))

        few = records("few", [{"utterance": "x", "candidates": ["x"]}])
        _cost("tune", few, "--language=python", "--out", folder / "plain")
        cases = training_pairs, utterance_length, list_length, record_count
        return {case.__name__: _growth(case) for case in cases}
