"""Timing several environments and models by turns, so that a machine's drift falls on them alike."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import psutil

_PROBE = Path(__file__).with_name("probe.py")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "RAYON")}
_PIPED = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | _ONE_THREAD}


class Side(NamedTuple):
    python: Path
    model: Path
    database: Path | None = None


def commands(sides: Mapping[str, Side], name: str, arguments: list[str], turns: int, lines: int) -> dict:
    """The median time from a command's start to its last line, and the processor time of all of it."""
    runs = [
        {key: _command(side, name, arguments, lines) for key, side in sides.items()} for _ in range(turns)
    ]
    return {
        key: {figure: statistics.median(run[key][figure] for run in runs) for figure in runs[0][key]}
        for key in sides
    }


def _command(side: Side, name: str, arguments: list[str], lines: int) -> dict[str, float]:
    database = ["--database", side.database] if side.database else []
    command = [side.python, "-I", "-u", "-m", "sempar", name, side.model, *arguments, *database]
    started, spent = time.perf_counter(), sum(os.times()[2:4])
    with subprocess.Popen(command, **_PIPED) as process:
        for _ in range(lines):
            json.loads(process.stdout.readline())
        seconds = time.perf_counter() - started
    return {"seconds": seconds, "processor_seconds": sum(os.times()[2:4]) - spent}


def loaded(sides: Mapping[str, Side], work: str, batches: Sequence[list], turn: int = 1) -> dict:
    """Each side does `turn` batches at a time. The first batch warms up, and is not counted.

    Processor time and memory include those of the process that runs queries.
    """
    replies: dict[str, list] = {key: [] for key in sides}
    with ExitStack() as stack:
        probes = {key: stack.enter_context(_probe(side, work)) for key, side in sides.items()}
        for probe in probes.values():
            _ask(probe, batches[0])
        spent = {key: _processor_seconds(probe) for key, probe in probes.items()}
        for start in range(1, len(batches), turn):
            for key, probe in probes.items():
                replies[key] += [_ask(probe, batch) for batch in batches[start : start + turn]]
        picks = {key: [pick for _, own in replies[key] for pick in own] for key in sides}
        return {
            key: {
                "inputs": len(picks[key]),
                "same_pick_as_old": sum(a == b for a, b in zip(picks[key], picks["old"], strict=True)),
                "seconds": sum(seconds for seconds, _ in replies[key]),
                "median_seconds": statistics.median(seconds for seconds, _ in replies[key]),
                "processor_seconds": _processor_seconds(probe) - spent[key],
                "peak_megabytes": sum(map(_peak_megabytes, [probe, *probe.children()])),
            }
            for key, probe in probes.items()
        }


def _probe(side: Side, work: str) -> psutil.Popen:
    command = [side.python, "-I", _PROBE, work, side.model, *filter(None, [side.database])]
    return psutil.Popen(command, stdin=subprocess.PIPE, **_PIPED)


def _ask(probe: psutil.Popen, batch: list) -> list:
    print(json.dumps(batch), file=probe.stdin, flush=True)
    return json.loads(probe.stdout.readline())


def _processor_seconds(probe: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in [probe, *probe.children()])


def _peak_megabytes(process: psutil.Process) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6
