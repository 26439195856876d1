"""The command with which a person says which answers are right."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from sempar.cli import options
from sempar.errors import SemparError, plain
from sempar.records import CandidateList

if TYPE_CHECKING:
    from sempar.model.agreement import Answer


def mark(
    candidates: Annotated[
        Path, Argument(metavar="CANDIDATES", help="A file of lists. It is changed in place.")
    ],
    language: options.Language = None,
    database: options.Database = None,
    schema: options.Schema = None,
) -> None:
    """Show each list's answers, and record which of them are right."""
    from sempar.cli.display import show_answers
    from sempar.data.candidates import read_candidates, to_line
    from sempar.files import write_atomically
    from sempar.languages.detection import choose_language
    from sempar.model.agreement import distinct_answers
    from sempar.model.inputs import context_of, lists_of

    if (
        candidates.suffix == ".gz"
        or (candidates.exists() and not candidates.is_file())
        or str(candidates) == "-"
    ):
        raise SemparError(f"{candidates}: the marks are written into the file, so give a plain one")
    lists = list(read_candidates(candidates))
    programs = [program for listed in lists for program in listed.programs]
    context = context_of(
        choose_language(language or ("sql" if database else None), programs, schema), database
    )
    for place, listed in enumerate(list(lists_of(lists, context))):
        if listed.labelled or listed.reference is not None or not listed.candidates:
            continue
        print(f"\n--- {place + 1} of {len(lists)}: {plain(listed.utterance)}")
        show_answers(answers := distinct_answers(listed, context))
        try:
            chosen = _choice(len(answers))
        except EOFError:
            break
        if chosen is not None:
            lists[place] = _marked(lists[place], [answers[number - 1] for number in chosen if number])
            write_atomically(candidates.resolve(), "".join(to_line(each) + "\n" for each in lists).encode())
    marked = sum(listed.labelled or listed.reference is not None for listed in lists)
    print(f"\n{marked} of {len(lists)} lists are marked")


def _choice(count: int) -> list[int] | None:
    """None skips the list. Raises `EOFError` to stop."""
    while True:
        print("\nWhich are right? Their numbers, 0 for none, Enter to skip, q to stop: ", end="", flush=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() == "q":
            raise EOFError
        words = re.findall(r"[^\s,]+", line)
        if set(words) <= set(map(str, range(1, count + 1))) or words == ["0"]:
            return [*map(int, words)] or None


def _marked(listed: CandidateList, right: "Sequence[Answer]") -> CandidateList:
    """The first right program becomes the reference, so that the list is a pair to train on too."""
    places = {place for answer in right for place in answer.places}
    candidates = (replace(c, extra={**c.extra, "correct": n in places}) for n, c in enumerate(listed))
    return replace(listed, candidates=tuple(candidates), reference=right[0].program if right else None)
