"""The command that puts a model behind HTTP."""

import gc
import os
import re
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

from typer import Option

import sempar
from sempar.cli import options
from sempar.errors import SemparError


def serve(
    model: options.ModelFolder,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    database: options.Database = None,
    token: Annotated[
        str | None, Option(help="A bearer token that requests must carry. The default is $SEMPAR_TOKEN.")
    ] = None,
    threshold: options.Threshold = None,
    allow_corrections: Annotated[
        bool, Option("--allow-corrections", help="Let the playground store corrections in the model.")
    ] = False,
    timeout: Annotated[float, Option(min=0.1, max=86_400, help="The seconds that a request may wait.")] = 60,
    run_python: options.RunPython = False,
) -> None:
    """Serve an HTTP API and a playground."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise SemparError('serving needs FastAPI and uvicorn: pip install ".[serve]"')
    # Typer would take an empty variable for an unset one, and so leave the server open.
    token = os.environ.get("SEMPAR_TOKEN") if token is None else token
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise SemparError("the token must be printable ASCII with no spaces, and not empty")
    from sempar.execution.address import public_address
    from sempar.nn.hardware import kernel_cache_limits
    from sempar.progress import log
    from sempar.web.app import Policy
    from sempar.web.server import address_of, listen, server_for

    os.environ.update(kernel_cache_limits(64))  # enough for the usual lengths of a single utterance
    with listen(host, port) as listener:
        loaded = sempar.load(model, database=database, run_python=run_python)
        server = server_for(
            loaded, listener, token, Policy(model.resolve().name, threshold, allow_corrections, timeout)
        )
        if not loaded.pool.parses:
            log.info("note: this model has no parser, so it answers /rerank and not /parse")
        if loaded.context.executor:
            log.info("note: callers can read %s", public_address(database or loaded.metadata.database or ""))
        if run_python:
            log.info("note: callers can run Python here, in a sandbox")
        gc.freeze()  # or each full collection pauses to walk through all of torch
        with suppress(KeyboardInterrupt):
            print(f"Serving at {address_of(listener)} (Ctrl-C stops it)", flush=True)
            server.run([listener])
