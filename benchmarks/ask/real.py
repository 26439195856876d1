"""The protocol, against a real server. Its model is far too small to answer well. It needs `accelerate`."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from benchmarks.ask.timing import shop
from sempar import Asker

LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "How many products are there?"
PAIRS = [("How many customers are there?", "SELECT count(*) FROM customer")]


@contextmanager
def transformers_serving() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", host, "--port", str(port)]
    with subprocess.Popen([*command, "--dtype", "float32"], stdout=sys.stderr) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionRefusedError), socket.create_connection((host, port)):
                    break
                time.sleep(1)
            yield f"http://{host}:{port}/v1"
        finally:
            server.terminate()


def check() -> dict:
    with shop() as database, transformers_serving() as url:
        asker = Asker(endpoint=url, llm=LLM, database=database, pairs=PAIRS, n=3, max_tokens=48, timeout=600)
        (asked,) = asker.ask_all([QUESTION])
    server = f"transformers {version('transformers')}"
    return {"server": server, "programs": asked.programs, "confidence": asked.confidence, **asked.extra}
