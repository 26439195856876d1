"""The command that puts a model behind HTTP."""

import gc
import os
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sempar
from sempar.cli import asking, options
from sempar.errors import SemparError


def serve(
    model: Annotated[
        Path | None,
        Argument(metavar="MODEL", help="A folder made by `train` or `tune`. With --endpoint it is optional."),
    ] = None,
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
    write_tests: asking.WriteTests = False,
    endpoint: asking.Endpoint = None,
    llm: asking.Llm = None,
    language: options.Language = None,
    schema: options.Schema = None,
    pairs: asking.Pairs = None,
    n: asking.Samples = None,
    sure: asking.Sure = None,
    no_values: asking.NoValues = False,
    temperature: asking.Temperature = None,
    max_tokens: asking.MaxTokens = None,
    retries: asking.Retries = None,
    concurrency: asking.Concurrency = None,
    cache: asking.Cache = None,
    model_flag: Annotated[Path | None, Option("--model", metavar="MODEL", help="The same as MODEL.")] = None,
) -> None:
    """Serve an HTTP API and a playground. With --endpoint, they answer as `ask` does."""
    if model and model_flag:
        raise SemparError("give MODEL or --model, not both")
    model = model or model_flag
    for_llm = {
        "endpoint": endpoint,
        "llm": llm,
        "language": language,
        "pairs": pairs,
        "n": n,
        "sure": sure,
        "temperature": temperature,
        "max_tokens": max_tokens,
        "retries": retries,
        "concurrency": concurrency,
        "cache": cache,
        "write_tests": write_tests or None,
    }
    asks = no_values or any(value is not None for value in for_llm.values())
    if not (model or asks):
        raise SemparError("give a MODEL, or an LLM as --endpoint URL --llm NAME, or both")
    if allow_corrections and not model:
        raise SemparError("--allow-corrections needs a MODEL to keep them in")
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
        asker, name = None, model.resolve().name if model else "sempar"
        if model and not asks:
            loaded = sempar.load(model, database=database, schema=schema, run_python=run_python)
        else:
            shared = {
                "database": database,
                "schema": schema,
                "threshold": threshold,
                "run_python": run_python,
            }
            asker = asking.asker_of(no_values, model=model, timeout=min(timeout, 3600), **shared, **for_llm)
            log.info("note: callers' questions may go to %s, at your cost", asker.llm.connected().address)
            loaded = asker.model
        server = server_for(
            loaded, listener, token, Policy(name, threshold, allow_corrections, timeout, asker)
        )
        if not (loaded.pool.parses or asker):
            log.info("note: this model has no parser, so it answers /rerank and not /parse")
        if loaded.context.executor:
            log.info("note: callers can read %s", public_address(database or loaded.metadata.database or ""))
        if run_python:
            log.info("note: callers can run Python here, in a sandbox")
        gc.freeze()  # or each full collection pauses to walk through all of torch
        with suppress(KeyboardInterrupt):
            print(f"Serving at {address_of(listener)} (Ctrl-C stops it)", flush=True)
            server.run([listener])
        if asker:
            asking.report(asker)
