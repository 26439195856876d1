"""The commands that fetch, check and convert data."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from sempar.cli import options
from sempar.errors import SemparError

data = Typer(help="List or download the public benchmarks.", no_args_is_help=True, rich_markup_mode=None)

_GROUPS_SHOWN = 5


@data.command("list")
def list_benchmarks() -> None:
    """Show the benchmarks, and which are on this machine."""
    from sempar.data.benchmarks import BENCHMARKS, data_folder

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
    from sempar.data.download import download

    print(download(name))


def check(
    data: options.Data,
    language: options.Language = None,
    dev: options.Dev = None,
    database: options.Database = None,
    utterance_column: options.UtteranceColumn = None,
    program_column: options.ProgramColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Find programs that do not parse, round-trip or run (exit status 1), duplicates and overlap."""
    from sempar.cli.display import plain
    from sempar.data import check as checking
    from sempar.data.dataset import load_dataset
    from sempar.execution import get_executor
    from sempar.languages import get_language

    dataset = load_dataset(
        data, dev=dev, utterance_column=utterance_column, program_column=program_column, encoding=encoding
    )
    if not (language := language or dataset.language):
        raise SemparError(f"{data}: say what language the programs are in, with --language")
    target, database = get_language(language), database or dataset.database
    report = checking.check(dataset, target, get_executor(target.name, database) if database else None)

    def show(title: str, lines: Iterable[object], count: int, limit: int | None = None) -> None:
        if count:
            print(
                f"  {title}: {count:,}" + (f", of which the first {limit}" if limit and count > limit else "")
            )
        for line in islice(lines, limit):
            print(f"    {plain(str(line))}")

    for split in report.splits:
        print(f"{split.name}: {split.examples:,} pairs" + ("" if split.faults else ", all valid"))
        show("do not parse", split.do_not_parse, len(split.do_not_parse))
        show("do not round-trip", split.do_not_round_trip, len(split.do_not_round_trip))
        show("do not run", split.do_not_run, len(split.do_not_run))
        for title, groups in {
            "return nothing": [(example,) for example in split.return_nothing],
            "pairs that repeat": split.duplicates,
            "utterances with several programs": split.contradictions,
        }.items():
            origins = (", ".join(example.origin for example in group[:_GROUPS_SHOWN]) for group in groups)
            show(title, origins, len(groups), _GROUPS_SHOWN)
    for overlap in report.overlaps:
        print(
            f"{overlap.later} shares {len(overlap.utterances):,} utterances with {overlap.earlier}, "
            f"{len(overlap.pairs):,} of them with the same program"
        )
    if report.faults:
        raise Exit(1)


def convert(
    file: Annotated[str, Argument(metavar="FILE", help="Another system's output; - is standard input.")],
    format: Annotated[str, Option(help="moses, marian, travatar, fairseq, opennmt, openai or humaneval.")],
    utterances: Annotated[
        Path | None, Option(help="The inputs: a line each, or JSON Lines with ids.")
    ] = None,
    references: Annotated[Path | None, Option(help="The right programs, likewise.")] = None,
    n: Annotated[int | None, Option("--n", "-n", help="For opennmt: the candidates for each input.")] = None,
) -> None:
    """Turn an n-best file into candidate lists, as JSON Lines."""
    from sempar.data import nbest
    from sempar.data.candidates import to_line

    for listed in nbest.convert(file, format, utterances=utterances, references=references, n=n):
        print(to_line(listed))
