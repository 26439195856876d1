"""An utterance and a program as two plain texts, which is how pretrained models see them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from sempar.errors import ProgramError
from sempar.languages import Language
from sempar.languages.base import MAX_PROGRAM_CHARACTERS
from sempar.records import CandidateList
from sempar.rerank.feature import Columns


class Texts(NamedTuple):
    """The utterance on one line, and the program in its language's own spelling."""

    utterance: str
    program: str


def texts_of(language: Language, utterance: str, program: str) -> Texts:
    # References and candidates must look alike, whoever wrote them.
    with suppress(ProgramError):
        program = language.canonical(program)
    return Texts(_encodable(" ".join(utterance.split())), _encodable(program.strip()))


def _encodable(text: str) -> str:
    """Tokenizers refuse lone surrogates, and read all of a text before they cut it."""
    return text[:MAX_PROGRAM_CHARACTERS].encode(errors="replace").decode()


def columns_of(
    language: Language, lists: Sequence[CandidateList], score: Callable[[list[Texts]], Columns]
) -> list[Columns]:
    """Calls `score` once, on the distinct pairs of all the lists."""
    places: dict[Texts, int] = {}
    rows = [
        [places.setdefault(texts_of(language, each.utterance, text), len(places)) for text in each.programs]
        for each in lists
    ]
    columns = score(list(places))
    return [{name: [values[place] for place in row] for name, values in columns.items()} for row in rows]
