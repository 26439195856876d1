"""An utterance and a program as two lists of words, which is how the learned features see them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from sempar.errors import ProgramError
from sempar.languages import Language
from sempar.records import CandidateList
from sempar.rerank.feature import Columns

_MAX_WORDS = 300


class Sides(NamedTuple):
    """In lower case, with slots for literals, cut at a length that real pairs seldom reach, never empty."""

    utterance: tuple[str, ...]
    program: tuple[str, ...]


def sides_of(language: Language, utterance: str, programs: Sequence[str]) -> list[Sides]:
    text = language.read(utterance)
    words = _folded(text.words)
    return [Sides(words, _folded(language.tokens(_spelt(language, p), text.slots))) for p in programs]


def _spelt(language: Language, program: str) -> str:
    # References and candidates must look alike, whoever wrote them.
    with suppress(ProgramError):
        return language.canonical(program)
    return program


def _folded(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.lower() for word in words[:_MAX_WORDS]) or ("",)


def column_of(
    name: str, language: Language, lists: Sequence[CandidateList], score: Callable[[list[Sides]], list[float]]
) -> list[Columns]:
    """Calls `score` once, on the distinct pairs of all the lists."""
    sides = [sides_of(language, candidates.utterance, candidates.programs) for candidates in lists]
    distinct = list(dict.fromkeys(pair for pairs in sides for pair in pairs))
    scores = dict(zip(distinct, score(distinct), strict=True))
    return [{name: [scores[pair] for pair in pairs]} for pairs in sides]
