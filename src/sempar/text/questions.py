"""Tells a question from a command. A polite "could you...?" is a command."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import regex

from sempar.text.languages import load_words
from sempar.text.locales import get_locale

_OPENING = 20  # words
_ADDRESS = 3  # words before a comma, as in "good morning, is it cold"
_MARKS = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")


class _Wordings(NamedTuple):
    opening: regex.Pattern[str]
    request: regex.Pattern[str]
    fillers: set[str]


def find_question(words: Sequence[str], locale: str, by_mark: bool = True) -> tuple[int, int] | None:
    """The span of the words that open a question, or else of its final mark, if it asks no favour."""
    opening, request, fillers = _load_wordings(get_locale(locale).language)
    folded = [word.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'") for word in words]
    comma = folded.index(",") if "," in folded[: _ADDRESS + 1] else -1
    start = 0
    while start < min(len(folded), _OPENING):
        rest = " ".join(folded[start : start + _OPENING])
        if found := request.match(rest):
            start += len(found[0].split())
        elif found := opening.match(rest):
            return start, start + len(found[0].split())
        elif folded[start] in fillers or not folded[start].isalnum():
            start += 1
        elif start < comma:
            start = comma
        else:
            break
    is_marked = by_mark and any(map(str.isalnum, words)) and words[-1] in _MARKS
    return (len(words) - 1, len(words)) if is_marked and not request.search(" ".join(folded)) else None


@cache
def _load_wordings(language: str) -> _Wordings:
    """A language with no file of its own has only the question mark, and whatever English its users speak."""
    own = load_words("questions", language) or load_words("questions")
    opening, request = (
        regex.compile(rf"(?<!\S)(?:{'|'.join(own[x])})(?!\S)") for x in ("openings", "requests")
    )
    return _Wordings(opening, request, {*load_words("turns", language).get("fillers", ()), *own["lead_ins"]})
