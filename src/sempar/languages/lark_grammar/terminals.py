"""What a terminal matches: one fixed text, white space, or values that a parser must supply."""

import string
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import regex
from lark.lexer import PatternStr, TerminalDef

from sempar.errors import ProgramError

MATCH_SECONDS = 1.0

_SAMPLES = ("a", "A", "0", "aaaa", "Aaaa", "AAAA", "0000")
_PHRASES = ("a a", "A A", "Aa Aa", "Aa aa")
_QUOTES = "\"'`"

# Lark matches with `re`, whose word characters take in `²` and leave out combining marks. Not so `regex`.
_WORD = r"\p{L}_\p{N}"
_OTHER = r"\p{M}\p{Z}\p{C}\p{S}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}"
_OTHER += r"\u203f\u2040\u2054\ufe33\ufe34\ufe4d-\ufe4f\uff3f"  # the connectors other than `_`
_EDGE = f"(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}])"
_IN_A_SET = {r"\w": _WORD, r"\W": _OTHER}
_ALONE = {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]", r"\b": f"(?:{_EDGE})", r"\B": f"(?!{_EDGE})"}
_ESCAPE = regex.compile(r"\\.", regex.DOTALL)
_ESCAPE_OR_SET = regex.compile(r"\\.|\[\^?+\]?+(?>\\.|[^\]\\])*+\]", regex.DOTALL)


def _as_in_re(pattern: str) -> str:
    def spelt(found: regex.Match[str]) -> str:
        if found[0].startswith("["):
            return _ESCAPE.sub(lambda escape: _IN_A_SET.get(escape[0], escape[0]), found[0])
        return _ALONE.get(found[0], found[0])

    return pattern if "(?a" in pattern else _ESCAPE_OR_SET.sub(spelt, pattern)


class Terminal:
    """`fixed` is the text to print, if the choice among its matches means nothing."""

    def __init__(self, definition: TerminalDef, literals: Sequence[str]) -> None:
        """`literals` are the grammar's own strings, which a look-ahead or look-behind may ask for."""
        pattern = definition.pattern
        self.name = definition.name
        is_literal = isinstance(pattern, PatternStr)
        self.shown = (pattern.raw if is_literal or self.name.startswith("__") else None) or self.name
        # `regex` and not `re`, because it can be stopped.
        self._pattern = regex.compile(_as_in_re(pattern.to_regexp()))
        neighbours = ["", " ", "\n", *_SAMPLES, *literals]
        self._before = neighbours if "(?<=" in pattern.value else [""]
        self.looks_ahead = "(?=" in pattern.value
        self._after = neighbours if self.looks_ahead else [""]
        self.fixed = pattern.value if is_literal else self._blank()

    def match(self, text: str, start: int = 0) -> regex.Match[str] | None:
        try:
            return self._pattern.match(text, start, timeout=MATCH_SECONDS)
        except (TimeoutError, MemoryError):
            cause = f"takes over {MATCH_SECONDS:g} s to match {text[start:][:40]!r}"
            raise ProgramError(f"the grammar's terminal {self.shown} {cause}") from None

    def takes(self, text: str) -> bool:
        """Whether Lark would read the whole text as one token, which `fullmatch` does not say."""
        for before, after in product(self._before, self._after):
            found = self.match(before + text + after, len(before))
            if found and found.end() == len(before + text):
                return True
        return False

    def _blank(self) -> str | None:
        """White space, or a separator that Lark's trees leave out, such as `_END: ";" | NEWLINE`."""
        is_left_out = self.name.startswith("_") and not self.name.startswith("__")
        others = string.ascii_letters + string.digits + ("" if is_left_out else string.punctuation)
        if any(map(self.takes, others)):
            return None
        return next(filter(self.takes, (" ", "\n", "\t", "\r\n")), None)

    def spellings(self) -> list["Spelling"]:
        """The ways to write a value: in each kind of quotes that the terminal takes, and then as it is."""
        quotes = [mark for mark in _QUOTES if any(self.takes(mark + text + mark) for text in _SAMPLES)]
        return [
            Spelling(self, mark, any(self.takes(mark + text + mark) for text in _PHRASES))
            for mark in [*quotes, ""]
        ]


class Spelling(NamedTuple):
    """One way to write a terminal, and a primitive type. Its tokens are what stands between the quotes.

    A phrase is a list of words, so that a parser can copy them one by one.
    """

    terminal: Terminal
    quote: str
    is_phrase: bool

    def takes(self, body: str) -> bool:
        return self.terminal.takes(self.quote + body + self.quote)

    def spell(self, word: str) -> str | None:
        """The word as it is, or else in the case that the terminal asks for."""
        return next(filter(self.takes, dict.fromkeys([word, word.lower(), word.upper()])), None)

    def escape(self, value: str) -> str | None:
        """A literal's value as the terminal writes it, if it can."""
        quote = self.quote
        if quote and self.takes(f"\\{quote}") and not self.takes(quote):
            value = value.replace("\\", "\\\\").replace(quote, f"\\{quote}").replace("\n", "\\n")
        elif quote and not self.takes(quote):
            value = value.replace(quote, 2 * quote)
        return self.spell(value)
