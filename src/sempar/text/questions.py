"""Tells a question from a command by the words that open it. A polite "could you..." is a command."""

from collections.abc import Sequence
from functools import cache

import regex

from sempar.text.languages import load_words
from sempar.text.locales import get_locale

_OPENING = 10  # words


def find_question(words: Sequence[str], locale: str) -> tuple[int, int] | None:
    """The span of the words that make it a question, if only fillers come before them."""
    language = get_locale(locale).language
    pattern, fillers = _load_openings(language if load_words("questions", language) else "en")
    folded = [word.casefold() for word in words[:_OPENING]]
    for start, word in enumerate(folded):
        if found := pattern.match(" ".join(folded[start:])):
            return start, start + len(found[0].split())
        if word.isalnum() and word not in fillers:
            break
    return None


@cache
def _load_openings(language: str) -> tuple[regex.Pattern[str], set[str]]:
    own = load_words("questions", language)
    fillers = {*load_words("turns", language).get("fillers", ()), *own["lead_ins"]}
    return regex.compile(rf"(?:{'|'.join(own['openings'])})(?!\S)"), fillers
