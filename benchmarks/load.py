"""Serves a model on loopback, and counts its answers a second. Prints one JSON object.

It tries one client and then many, with one worker and then two. With --release, an earlier release takes
turns with today's code. That has no workers, so it runs as many servers, which share the clients evenly.

Each client sends its next request as soon as it has an answer. Among the many, one request in ten is bad.
Only right answers to good requests count towards throughput. The client is written on bare streams because
it shares the machine with the server, and answers are checked after the clock has stopped.
"""

import argparse
import asyncio
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice, product
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import psutil

from benchmarks.answers.sides import TODAY, Side
from sempar.data.dataset import load_dataset
from sempar.web.bodies import MAX_BODY_BYTES

BAD_SHARE = 0.1
PATIENCE_SECONDS = 30
TOLERANCE = 1e-3  # a network's single-precision sums depend on the shape of its batch
BAD_REQUESTS = [
    ("/parse", b'{"utterance": ', 422),
    ("/parse", b'{"utterance": ""}', 422),
    ("/parse", b'{"utterance": 7}', 422),
    ("/parse", b'{"utterance": "\\ud800"}', 422),
    ("/parse", json.dumps({"utterance": "word " * 1001}).encode(), 422),
    ("/parse", b"[" * 5000, 422),
    ("/parse?k=0", b'{"utterance": "a"}', 422),
    ("/rerank", b'{"utterance": "a", "candidates": [{"program": "a", "score": NaN}]}', 422),
    ("/parse", b" " * (MAX_BODY_BYTES + 1), 413),
]


class Case(NamedTuple):
    """A request, and the status and record that it should get."""

    path: str
    body: bytes
    status: int
    record: dict[str, Any] | None = None


class Exchange(NamedTuple):
    """`status` is None if the answer was lost."""

    case: Case
    status: int | None
    body: bytes
    seconds: float

    @property
    def right(self) -> bool:
        if self.status != self.case.status:
            return False
        answer = json.loads(self.body)
        return "detail" in answer if self.case.record is None else alike(answer, self.case.record)


def alike(given: Any, expected: Any) -> bool:
    match given, expected:
        case dict(), dict():
            return given.keys() == expected.keys() and all(alike(given[key], expected[key]) for key in given)
        case list(), list():
            return len(given) == len(expected) and all(map(alike, given, expected))
        case float(), float():
            return abs(given - expected) <= TOLERANCE
    return given == expected


def start(side: Side, command: str, *arguments: Any) -> subprocess.Popen[str]:
    """Runs a command on the side's model."""
    environment = {name: value for name, value in os.environ.items() if name != "SEMPAR_TOKEN"}
    environment["PYTHONPATH"] = str(side.source)
    line = [sys.executable, "-m", "sempar", command, *map(str, (*side.arguments, *arguments))]
    return subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=environment)


def read_utterances(source: str) -> list[str]:
    dataset = load_dataset(source)
    return [" ".join(each.utterance.split()) for each in dataset.dev or dataset.train]


def good_cases(side: Side, utterances: list[str]) -> list[Case]:
    """The expected records come from the side's own `sempar parse`."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "utterances.txt")).write_text("\n".join(utterances) + "\n", "utf-8")
        with start(side, "parse", "--input", path, "--json") as parsing:
            records = [json.loads(line) | {"id": number} for number, line in enumerate(parsing.stdout)]
    if len(records) != len(utterances):
        sys.exit(f"{side.arguments[0]} parsed {len(records)} of {len(utterances)} utterances")
    bodies = (json.dumps({key: each[key] for key in ("id", "utterance")}).encode() for each in records)
    return [Case("/parse", body, 200, record) for body, record in zip(bodies, records, strict=True)]


@contextmanager
def serving(side: Side, workers: int) -> Iterator[dict[int, psutil.Process]]:
    """Gives the servers by their ports."""
    servers = {}
    with ExitStack() as stack:
        for flags in [()] * workers if side.source != TODAY else [("--workers", workers)]:
            server = stack.enter_context(start(side, "serve", "--port", 0, *flags))
            stack.callback(server.send_signal, signal.SIGINT)
            if not (found := re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())):
                sys.exit("the server did not start")
            servers[int(found[1])] = psutil.Process(server.pid)
        yield servers


async def post(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, case: Case) -> tuple[int, bytes]:
    head = f"POST {case.path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(case.body)}\r\n\r\n"
    writer.write(head.encode() + case.body)
    reply = await reader.readuntil(b"\r\n\r\n")
    length = int(reply.lower().partition(b"content-length:")[2].split()[0])
    return int(reply.split()[1]), await reader.readexactly(length)


async def client(port: int, cases: Iterator[Case], deadline: float) -> list[Exchange]:
    exchanges = []
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while (started := time.perf_counter()) < deadline:
        case = next(cases)
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                status, body = await post(reader, writer, case)
        except (OSError, EOFError):
            status, body = None, b""
            writer.close()
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
        exchanges.append(Exchange(case, status, body, time.perf_counter() - started))
    writer.close()
    return exchanges


def drawn(good: list[Case], bad_share: float) -> Iterator[Case]:
    rng, bad = random.Random(0), [Case(*each) for each in BAD_REQUESTS]
    while True:
        yield rng.choice(bad if rng.random() < bad_share else good)


async def measure(
    servers: dict[int, psutil.Process], cases: Iterator[Case], clients: int, seconds: float
) -> dict[str, Any]:
    def add_up(figure: Callable[[psutil.Process], float]) -> float:
        return sum(
            figure(x) for server in servers.values() for x in [server, *server.children(recursive=True)]
        )

    started, spent, memory = time.perf_counter(), add_up(lambda x: sum(x.cpu_times()[:2])), []
    ports = islice(cycle(servers), clients)
    running = asyncio.gather(*(client(port, cases, started + seconds) for port in ports))
    while not running.done():
        memory.append(add_up(lambda x: x.memory_info().rss) / 2**20)
        await asyncio.wait([running], timeout=seconds / 40)
    elapsed, spent = time.perf_counter() - started, add_up(lambda x: sum(x.cpu_times()[:2])) - spent
    exchanges = [exchange for own in running.result() for exchange in own]
    verdicts = ["lost" if each.status is None else "right" if each.right else "wrong" for each in exchanges]
    pairs = zip(exchanges, verdicts, strict=True)
    latencies = [1000 * each.seconds for each, verdict in pairs if verdict == "right" and each.status == 200]
    return {
        "clients": clients,
        "requests": len(exchanges),
        "statuses": Counter(str(each.status) for each in exchanges),
        "wrong": verdicts.count("wrong"),
        "lost": verdicts.count("lost"),
        "per_second": round(len(latencies) / elapsed, 1),
        "server_cpu_ms_per_answer": round(1000 * spent / max(len(latencies), 1), 1),
        "latency_ms": {f"p{q}": round(np.percentile(latencies, q), 1) for q in (50, 95, 99) if latencies},
        "memory_mb_by_quarter": [round(np.median(part), 1) for part in np.array_split(memory, 4)],
    }


def run(side: Side, workers: int, good: list[Case], clients: int, seconds: float) -> dict[str, Any]:
    with serving(side, workers) as servers:
        warm_up, one, many = [
            asyncio.run(measure(servers, drawn(good, bad_share), count, share * seconds))
            for count, bad_share, share in [
                (clients, BAD_SHARE, 1 / 6),  # so that the one client finds the caches full too
                (1, 0, 1 / 3),
                (clients, BAD_SHARE, 1),
            ]
        ]
    faults = {key: warm_up[key] + one[key] + many[key] for key in ("wrong", "lost")}
    return faults | {"one": one, "many": many}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("source", help="a file of pairs, or a benchmark's name")
    parser.add_argument(
        "--release", nargs=2, type=Path, metavar=("MODEL", "SRC"), help="its own model, and its folder src"
    )
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3, help="how often each takes its turn")
    parser.add_argument("--seconds", type=float, default=12, help="a turn of the many; the one gets a third")
    parser.add_argument("--utterances", type=int, default=300, help="how many different ones at most")
    options = parser.parse_args()
    if options.release and not (options.release[1] / "sempar").is_dir():
        parser.error(f"{options.release[1]} has no folder named sempar")
    sides = {"today": Side([options.model])}
    if options.release:
        sides["release"] = Side(options.release[:1], options.release[1])
    utterances = read_utterances(options.source)[: options.utterances]
    good = {name: good_cases(side, utterances) for name, side in sides.items()}
    runs = defaultdict(list)
    for _, workers, name in product(range(options.rounds), options.workers, sides):
        runs[name, workers].append(run(sides[name], workers, good[name], options.clients, options.seconds))
    medians = [
        {"code": name, "workers": workers, "clients": own[0][crowd]["clients"]}
        | {"per_second": median(each[crowd]["per_second"] for each in own)}
        for (name, workers), own in runs.items()
        for crowd in ("one", "many")
    ]
    faults = {key: sum(each[key] for own in runs.values() for each in own) for key in ("wrong", "lost")}
    details = [{"code": name, "workers": workers, "rounds": own} for (name, workers), own in runs.items()]
    print(json.dumps({"utterances": len(utterances), **faults, "medians": medians, "runs": details}))


if __name__ == "__main__":
    main()
