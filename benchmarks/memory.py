"""A server's memory while it answers many different requests. Prints one JSON object.

The requests are a file's utterances, each with one word replaced by a made-up one, so that none repeats.
"""

import argparse
import json
import random
import string
from pathlib import Path

import httpx

import sempar
from benchmarks.answers.sides import Side
from benchmarks.load import serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("pairs")
    parser.add_argument("--requests", type=int, default=10_000)
    options = parser.parse_args()
    rng, pairs, megabytes = random.Random(0), sempar.load_dataset(options.pairs).train, {}
    with serving(Side([options.model]), 1) as servers, httpx.Client(trust_env=False, timeout=60) as client:
        [(port, server)] = servers.items()
        for number in range(1, options.requests + 1):
            words = rng.choice(pairs).utterance.split()
            words[rng.randrange(len(words))] = "".join(rng.choices(string.ascii_lowercase, k=7))
            client.post(
                f"http://127.0.0.1:{port}/parse", json={"utterance": " ".join(words)}
            ).raise_for_status()
            if number == 100 or number % (options.requests // 10) == 0:
                held = sum(each.memory_info().rss for each in [server, *server.children()])
                megabytes[number] = round(held / 1e6, 1)
    print(json.dumps({"megabytes_after_requests": megabytes}))


if __name__ == "__main__":
    main()
