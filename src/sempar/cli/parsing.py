"""The commands that use a model or a database."""

import json
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sempar
from sempar.cli import options
from sempar.errors import SemparError
from sempar.progress import log

Input = Annotated[
    str | None, Option("--input", metavar="FILE", help="Lines, records or a table; - is standard input.")
]
DatabaseName = Annotated[str | None, Option(metavar="NAME", help="Which, in a folder of databases.")]


def parse(
    model: options.ModelFolder,
    text: Annotated[str | None, Argument(help="The utterance.")] = None,
    input_file: Input = None,
    k: Annotated[int | None, Option("-k", help="How many candidates to give.")] = None,
    no_rerank: Annotated[bool, Option("--no-rerank", help="Keep the parser's order.")] = False,
    threshold: options.Threshold = None,
    database: options.Database = None,
    database_name: DatabaseName = None,
    today: options.Today = None,
    values: options.Values = None,
    as_json: options.Json = False,
    encoding: options.Encoding = None,
) -> None:
    """Parse text, and show the ranked candidates. With no text, on a terminal, hold a conversation."""
    from sempar.answering.results import add_result
    from sempar.cli.conversing import converse, show_turn
    from sempar.cli.display import show_list, show_result
    from sempar.data.candidates import to_line
    from sempar.data.dataset import BENCHMARKS
    from sempar.data.requests import read_values, stream_requests

    converses = text is None and input_file is None and sys.stdin.isatty()
    source = None if converses else choose_input(text, input_file, "TEXT")
    names = read_values(values, encoding) if values else None
    loaded = sempar.load(model, database=database)
    if (benchmark := BENCHMARKS.get(loaded.metadata.benchmark or "")) and benchmark.note:
        log.info("note: %s", benchmark.note)
    how: dict[str, Any] = {"k": k, "rerank": not no_rerank, "threshold": threshold, "today": today}
    how["values"] = names
    if converses:
        lists = converse(partial(loaded.parse, database=database_name, **how))
    elif source:
        given = (asked.to_list() for asked in stream_requests(source, encoding))
        lists = loaded.parse_all((replace(x, database=x.database or database_name) for x in given), **how)
    else:
        lists = iter([loaded.parse(text or "", database=database_name, **how)])
    for number, listed in enumerate(lists):
        if as_json:
            print(to_line(add_result(listed, loaded.context.executor)))
            continue
        if converses:
            show_turn(listed)
        else:
            print("\n" if number else "", end="")
            show_list(listed, loaded.metadata.ranking)
        if loaded.context.executor and listed.candidates and not listed.abstain:
            print("answer:")
            show_result(loaded.execute(listed[0].program, database=listed.database))


def rerank(
    model: options.ModelFolder,
    candidates: options.Candidates = "-",
    threshold: options.Threshold = None,
    database: options.Database = None,
    schema: options.Schema = None,
    encoding: options.Encoding = None,
    run_python: options.RunPython = False,
    today: options.Today = None,
) -> None:
    """Order each list's candidates best first, and write the lists as JSON Lines."""
    from sempar.data.candidates import CandidateFile, to_line

    loaded = sempar.load(model, database=database, schema=schema, run_python=run_python)
    if candidates == "-" and sys.stdin.isatty():
        raise SemparError("give a file of CANDIDATES after the model, or pipe them in")
    for listed in loaded.rank_all(CandidateFile(candidates, encoding), threshold=threshold, today=today):
        print(to_line(listed))


def label(
    candidates: options.Candidates,
    tests: Annotated[
        Path, Option(metavar="FILE", help="JSON Lines, with an `id` and a `test` for each list.")
    ],
    run_python: options.RunPython = False,
    encoding: options.Encoding = None,
) -> None:
    """Mark each candidate in Python `correct` or not, by hidden tests, and write the lists as JSON Lines."""
    from sempar.data.candidates import CandidateFile, to_line

    for listed in sempar.label(CandidateFile(candidates, encoding), tests, run_python=run_python):
        print(to_line(listed))


def evaluate(
    data: Annotated[str, Argument(metavar="DATA|CANDIDATES", help="Pairs, a benchmark, or candidate lists.")],
    model: Annotated[Path | None, Option(metavar="MODEL", help="Parse or rerank with this model.")] = None,
    language: options.Language = None,
    unordered: options.Unordered = False,
    split: Annotated[str | None, Option(help="A benchmark's train, dev or test (the default).")] = None,
    metric: options.Metric = None,
    database: options.Database = None,
    as_json: options.Json = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page with plots and every example.")
    ] = None,
    utterance_column: options.UtteranceColumn = None,
    program_column: options.ProgramColumn = None,
    encoding: options.Encoding = None,
    run_python: options.RunPython = False,
    today: options.Today = None,
) -> None:
    """Score the first, the reranked and the best candidates against the references."""
    from sempar.cli.display import show_evaluation
    from sempar.data.candidates import CandidateFile, holds_candidates
    from sempar.data.dataset import load_dataset

    columns: dict[str, Any] = {"utterance_column": utterance_column, "program_column": program_column}
    source: Any = data
    if (encoding or any(columns.values())) and Path(data).is_file() and holds_candidates(data, encoding):
        if any(columns.values()):
            raise SemparError(f"{data}: it holds candidate lists, and the column flags are for pairs")
        source = CandidateFile(data, encoding)
    elif encoding or any(columns.values()):
        source = load_dataset(data, encoding=encoding, **columns)
    run = partial(sempar.write_report, report) if report else sempar.evaluate
    judging: dict[str, Any] = {"language": language, "unordered": unordered, "split": split, "metric": metric}
    figures = run(source, model, database=database, run_python=run_python, today=today, **judging)
    if as_json:
        print(figures.model_dump_json(exclude_none=True))
    else:
        show_evaluation(figures, data)


def execute(
    language: options.RequiredLanguage,
    database: Annotated[str, Option(metavar="PATH|URL", help="A SQL database, or Geoquery's facts.")],
    program: Annotated[str | None, Argument(help="The program to run.")] = None,
    input_file: Input = None,
    as_json: options.Json = False,
    encoding: options.Encoding = None,
) -> None:
    """Run programs on a database, read-only and within limits."""
    from sempar.answering.results import describe_result
    from sempar.cli.display import show_result
    from sempar.data.tables.items import read_items
    from sempar.execution import get_executor

    source = choose_input(program, input_file, "PROGRAM")
    executor = get_executor(language.lower(), database)
    items = read_items(source, "program", encoding) if source else [("PROGRAM", {"program": program})]
    for number, (origin, record) in enumerate(items):
        try:
            result = executor.run(record.get("program") or "", record.get("database"))
        except SemparError as error:
            raise type(error)(f"{origin}: {error}") from None
        if as_json:
            print(json.dumps(describe_result(result)))
        else:
            print("\n" if number else "", end="")
            show_result(result, limit=None)


def choose_input(text: str | None, input_file: str | None, name: str) -> str | None:
    """Chooses the file to read: none if there is an argument, and else `--input` or a pipe."""
    if text is not None and input_file is not None:
        raise SemparError(f"give {name} or --input, not both")
    if text is None and input_file is None and sys.stdin.isatty():
        raise SemparError(f"give {name}, or --input FILE")
    if text and Path(text).suffix and os.path.isfile(text):  # noqa: PTH113 (pathlib's raises on a long text)
        log.warning("%s is taken as the %s itself. To read that file, give --input", text, name.lower())
    return (input_file or "-") if text is None else None
