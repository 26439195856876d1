"""Answers the request on each line of standard input, and prints the seconds that it took and the program.

It runs with the source of any release, and gives a model only what its `parse` takes.
"""

import inspect
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path


def open_sempar(folder: str, database: str | None = None) -> Callable[..., list[str]]:
    import sempar

    parse = sempar.load(folder, database=database).parse
    taken = inspect.signature(parse).parameters
    return lambda **request: parse(**{key: x for key, x in request.items() if key in taken}).programs[:1]


def open_encoder(folder: str) -> Callable[..., list[str]]:
    """Only a model's pretrained encoder, which is the least that its answer can cost."""
    from sempar.nn.pretrained.encoder import PretrainedEncoder
    from sempar.nn.stored import Stored
    from sempar.storage.disk_arrays import open_arrays

    (path,) = Path(folder).glob("pretrained_encoder-*")
    part = json.loads(Path(folder, "manifest.json").read_bytes())["parts"]["pretrained_encoder"]
    encoder = PretrainedEncoder.restore(Stored(part["description"], open_arrays(path)))

    def encode(utterance: str) -> list[str]:
        encoder.sentences([utterance])
        return []

    return encode


def open_hassil(home: str) -> Callable[..., list[str]]:
    from templates import load_matcher

    match = load_matcher(Path(home))
    return lambda utterance, values: [json.dumps(call)] if (call := match(utterance, values)) else []


def main() -> None:
    openers = {"sempar": open_sempar, "encoder": open_encoder, "hassil": open_hassil}
    answer = openers[sys.argv[1]](*sys.argv[2:])
    for request in map(json.loads, sys.stdin):
        started = time.perf_counter()
        programs = answer(**request)
        print(json.dumps([time.perf_counter() - started, programs]), flush=True)


if __name__ == "__main__":
    main()
