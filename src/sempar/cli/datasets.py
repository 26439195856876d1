"""The commands that fetch, check and convert data."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

import sempar
from sempar.cli import options
from sempar.records import Example

if TYPE_CHECKING:
    from sempar.data.check import Report

data = Typer(help="List or download the public benchmarks.", no_args_is_help=True, rich_markup_mode=None)

_FINDINGS_SHOWN = 5


@data.command("list")
def list_benchmarks() -> None:
    """Show the benchmarks, and which are on this machine."""
    from sempar.benchmarks.datasets import BENCHMARKS, data_folder

    print(f"The data folder is {data_folder()} (set SEMPAR_DATA to change it).")
    for benchmark in BENCHMARKS.values():
        print(
            f"\n{benchmark.name}: {benchmark.task} ({'present' if benchmark.present else 'not downloaded'})"
        )
        for line in filter(None, [benchmark.credit, benchmark.note]):
            print(f"  {line}")


@data.command()
def get(name: Annotated[str, Argument(help="A benchmark's name.")]) -> None:
    """Download a benchmark, and check its files' hashes."""
    from sempar.benchmarks.download import download

    print(download(name))


def check(
    data: options.Data,
    language: options.Language = None,
    schema: options.Schema = None,
    unordered: options.Unordered = False,
    dev: options.Dev = None,
    database: options.Database = None,
    lexicon: options.Lexicon = None,
    utterance_column: options.UtteranceColumn = None,
    program_column: options.ProgramColumn = None,
    encoding: options.Encoding = None,
    everything: Annotated[bool, Option("--all", help="List every finding, not only the first few.")] = False,
) -> None:
    """Find programs that do not parse or run (exit status 1), duplicates, overlap and stray literals."""
    from sempar.answering.context import check_databases, open_context
    from sempar.answering.pairs import infer_language
    from sempar.data import check as checking
    from sempar.generators.pool import utterance_fault

    dataset = sempar.load_dataset(
        data, dev=dev, utterance_column=utterance_column, program_column=program_column, encoding=encoding
    )
    chosen = infer_language(dataset, language, schema, unordered)
    context = open_context(chosen, database or dataset.database, lexicon, encoding)
    check_databases(context, chain(*dataset.splits.values()))
    report = checking.check(dataset, context.language.fit(dataset.train), context.executor, utterance_fault)
    _show_report(report, None if everything else _FINDINGS_SHOWN)
    if report.faults:
        raise Exit(1)


def _show_report(report: "Report", limit: int | None) -> None:
    """Faults are always listed in full. `limit` is for what may be as it should."""

    def origins(groups: Iterable[Sequence[Example]]) -> list[str]:
        return [
            ", ".join(example.origin for example in group[:limit])
            + (", ..." if group[:limit] != group else "")
            for group in groups
        ]

    for split in report.splits:
        size = f"{split.examples:,} pair{'s' * (split.examples != 1)}"
        print(f"{split.name}: {size}" + ("" if split.faults else ", all valid"))
        _show("utterances that cannot be read", split.unreadable)
        _show("do not parse", split.do_not_parse)
        _show("do not round-trip", split.do_not_round_trip)
        _show("do not run", split.do_not_run)
        _show("return nothing", [example.origin for example in split.return_nothing], limit)
        _show("pairs that repeat", origins(split.duplicates), limit)
        _show("utterances with several programs", origins(split.contradictions), limit)
        _show("have a literal that neither the utterance nor a database supplies", split.unsupplied, limit)
        _show("are valid, but have a form that no training pair teaches", split.untaught, limit)
        if split.name == "train":
            _show("parts of the schema that no pair shows", report.unshown)
            constants = [f"{literal} in {count:,} pairs" for literal, count in report.constants.items()]
            _show("constants, which recur enough to be learnt", constants, limit)
    for overlap in report.overlaps:
        print(
            f"{overlap.later} shares {len(overlap.utterances):,} utterances with {overlap.earlier}, "
            f"{len(overlap.pairs):,} of them with the same program"
        )
        _show("shared", [example.origin for example in overlap.utterances], limit)


def _show(title: str, findings: Sequence[object], limit: int | None = None) -> None:
    from sempar.cli.display import plain

    shown = findings[:limit]
    if findings:
        more = f", of which the first {limit} (--all for the rest)" if len(shown) < len(findings) else ""
        print(f"  {title}: {len(findings):,}{more}")
    for finding in shown:
        print(f"    {plain(str(finding))}")


def convert(
    file: Annotated[str, Argument(metavar="FILE", help="Another system's output; - is standard input.")],
    format: Annotated[str, Option(help="moses, marian, travatar, fairseq, opennmt, openai or humaneval.")],
    utterances: Annotated[
        Path | None, Option(help="The inputs: a line each, or JSON Lines with ids.")
    ] = None,
    references: Annotated[Path | None, Option(help="The right programs, likewise.")] = None,
    n: Annotated[int | None, Option("--n", "-n", help="For opennmt: the candidates for each input.")] = None,
    language: Annotated[
        str | None, Option(help="The programs' language, which helps to find them in replies.")
    ] = None,
    encoding: options.Encoding = None,
) -> None:
    """Turn an n-best file into candidate lists, as JSON Lines."""
    from sempar.data import nbest
    from sempar.data.candidates import to_line
    from sempar.languages import get_language

    for listed in nbest.convert(
        file,
        format,
        utterances=utterances,
        references=references,
        n=n,
        language=get_language(language) if language else None,
        encoding=encoding,
    ):
        print(to_line(listed))
