"""Token diffs that keep each program's own spelling and spacing."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from sempar.languages import Language

Marked = list[str]
"""A text in pieces, unmarked and marked by turns. An empty mark is a gap, where tokens are lacking."""

MAX_CHARACTERS = 2_000

# A language's own tokens do not say where in the text they stand, so it only says which of these are alike.
_TOKEN = re.compile(r"""'[^'\n]*'|"[^"\n]*"|\w+|\S""")


def clipped(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    return f"{text[:MAX_CHARACTERS]} … ({len(text):,} characters in all)"


class Differ:
    def __init__(self, language: Language) -> None:
        self._key = lru_cache(maxsize=2**16)(lambda token: tuple(language.tokens(token)))

    def compare(self, program: str, reference: str) -> tuple[Marked, Marked]:
        """Both texts, each with a mark on what the other lacks."""
        program, reference = clipped(program), clipped(reference)
        if program == reference:
            return [program], [reference]
        ours, theirs = list(_TOKEN.finditer(program)), list(_TOKEN.finditer(reference))
        matcher = SequenceMatcher(None, [self._key(t[0]) for t in ours], [self._key(t[0]) for t in theirs])
        changes = [ranges for kind, *ranges in matcher.get_opcodes() if kind != "equal"]
        return (
            _marked(program, ours, [(start, stop) for start, stop, _, _ in changes]),
            _marked(reference, theirs, [(start, stop) for _, _, start, stop in changes if start < stop]),
        )


def _marked(text: str, tokens: Sequence[re.Match[str]], ranges: Sequence[tuple[int, int]]) -> Marked:
    cuts = [0]
    for start, stop in ranges:
        end = tokens[stop - 1].end() if stop else 0
        cuts += [tokens[start].start() if start < stop else end, end]
    return [text[start:stop] for start, stop in zip(cuts, [*cuts[1:], len(text)], strict=True)]
