"""An utterance and a program as two plain texts, which is how pretrained models see them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sempar.errors import ProgramError
from sempar.languages import Language
from sempar.languages.base import MAX_PROGRAM_CHARACTERS

_COMMENT_MARKS = {"sql": "--", "prolog": "%", "geoquery": "%"}


class Texts(NamedTuple):
    """The utterance on one line, and the program in its language's own spelling."""

    utterance: str
    program: str


def comment_mark(language: Language) -> str:
    return _COMMENT_MARKS.get(language.name, "#")


def spelt(language: Language, program: str) -> str:
    """References and candidates must look alike, whoever wrote them."""
    with suppress(ProgramError):
        return language.canonical(program)
    return program


def texts_of(language: Language, utterance: str, programs: Sequence[str]) -> list[Texts]:
    line = _encodable(" ".join(utterance.split()))
    return [Texts(line, _encodable(spelt(language, program).strip())) for program in programs]


def _encodable(text: str) -> str:
    """Tokenizers refuse lone surrogates, and read all of a text before they cut it."""
    return text[:MAX_PROGRAM_CHARACTERS].encode(errors="replace").decode()
