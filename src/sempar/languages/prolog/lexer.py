"""Any text as Prolog lexemes. What is wrong with it is left for the reader to say."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sempar.languages.prolog.quoting import ESCAPE, unescape
from sempar.languages.prolog.terms import OPERATORS

NUMBER = r"[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
PLAIN_NAME = re.compile(r"[a-z]\w*")

_LEXEME = re.compile(
    rf"""(?P<layout>\s+|%.*|/\*[\s\S]*?\*/)
    |(?P<number>{NUMBER})
    |(?P<word>[^\W\d]\w*)
    |(?P<quoted>'(?>[^'\\]|''|{ESCAPE})*+'|"(?>[^"\\]|""|{ESCAPE})*+")
    |(?P<unclosed>(?:['"]|/\*)[\s\S]*)
    |(?P<symbol>[-+*/\\^<>=~:.?@\#&$]+|[!;])
    |(?P<punctuation>\S)""",
    re.VERBOSE,
)


class Lexeme(NamedTuple):
    kind: str  # the name of a group of the pattern above
    text: str
    start: int


def scan(text: str) -> list[Lexeme]:
    lexemes: list[Lexeme] = []
    for match in _LEXEME.finditer(text):
        lexeme = Lexeme(match.lastgroup or "", match[0], match.start())
        if lexeme.kind == "number" and _ends_with_sign(lexemes):
            lexeme = Lexeme("number", f"-{lexeme.text}", lexemes.pop().start)
        if lexeme.kind != "layout":
            lexemes.append(lexeme)
    return lexemes


def scan_program(text: str) -> list[Lexeme]:
    """The lexemes of one term, less its optional full stop."""
    lexemes = scan(text)
    return lexemes[:-1] if lexemes and lexemes[-1].text == "." else lexemes


def _ends_with_sign(lexemes: list[Lexeme]) -> bool:
    """Whether the last lexeme is a minus with nothing before it to subtract from."""
    if not lexemes or lexemes[-1].text != "-":
        return False
    return len(lexemes) == 1 or lexemes[-2].text in OPERATORS or lexemes[-2].text in set("([{,|")


def is_marked(token: str) -> bool:
    """Whether it is a predicate's name as the spaced spelling writes it: `_river`."""
    return token.startswith("_") and PLAIN_NAME.fullmatch(token, 1) is not None


def is_spaced(tokens: Sequence[str]) -> bool:
    """In ordinary Prolog `_river` is a variable, which no parenthesis can follow."""
    return any(following == "(" and is_marked(token) for token, following in pairwise(tokens))


def unquote(source: str, spaced: bool) -> str:
    """The text that a quoted lexeme stands for."""
    inside = source[1:-1]
    if spaced:
        inside = " ".join(filter(None, (word.lstrip("_") for word in inside.split())))
    return unescape(inside, source[0])
