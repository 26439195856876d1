"""Reading nested forms: `(a b)`, `[A words [B words]]` and `f(a, key="b")`.

A program's first bracket shows which of the three notations it is in.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sempar.errors import ProgramError
from sempar.languages.base import MAX_NESTING, check_length

Notation = Literal["round", "square", "call"]
CLOSERS = {"(": ")", "[": "]", "{": "}"}

# A quote opens a string only at the start of a word and closes it only at the end of one. "'s" opens none.
_STRING = r"""(?<![\w'"])(?:
    "(?>[^"\\]|\\.)*+" | '(?!(?i:s|re|m|ll|ve|d|t|em|n)\s|[\s(])(?>[^'\\]|\\.|(?<=\w)'(?=\w))*+(?<!\s)'
)(?![^\s,;:()\[\]}])"""
_NAME = r"[^\W\d][\w.-]*+"
_MARKS = {"round": r"()\[\]", "square": r"\[\]", "call": r"()\[\]{},"}
_KEYS = {
    "round": rf"(?<![^\s()]):{_NAME}(?=[\s(])",
    "square": "(?!)",
    "call": rf"""{_NAME}\s*+(?:=(?![=>~])|:(?=[\s"'\[{{]))|["']{_NAME}["']\s*+:""",
}
_SUBSCRIPT = r"(?:\[(?>[\w,]|\[[\w,]++\])++\])?"  # as in the type List[Event]
_LEXEMES = {
    notation: re.compile(
        rf"(?P<key>{_KEYS[notation]}) | (?P<string>{_STRING}) | (?P<mark>[{marks}])"
        rf"| (?P<word>[^\s{marks}]++{_SUBSCRIPT if notation == 'round' else ''})",
        re.VERBOSE | re.DOTALL,
    )
    for notation, marks in _MARKS.items()
}
_CALL = re.compile(
    r"""\s*+(?: [^\s()\[\]{] [^()\[\]{]*+ (?: [({] | (?<=[A-Za-z0-9_])\[ )  # f(a), f { a } or f[a]
              | \[ \s*+ [^\s()\[\]]++ \s*+ \(                               # [f(a), g(b)]
              | [(\[] \s*+ [^\s()\[\],]++ ,                                 # (a, b)
              | \{ )""",
    re.VERBOSE,
)
_NUMERAL = re.compile(r"[-+]?[\d.]*\d")
_SQUARE = re.compile(r"[^(]*?\[")


class Text(NamedTuple):
    """Words side by side as they were typed, or what stands between two quotes."""

    text: str
    quote: str = ""


class Form(NamedTuple):
    """With no `bracket` it is a key and its value, or with no `head` either, items side by side.

    A program is a form with no head, whose `bracket` is a comma if commas part its items.
    """

    head: str
    bracket: str
    items: tuple["Form | Text", ...]


Item = Form | Text


class Program(NamedTuple):
    notation: Notation
    form: Form


def notation_of(program: str) -> Notation:
    return "call" if _CALL.match(program) else "square" if _SQUARE.match(program) else "round"


def lexemes(program: str, notation: Notation) -> Iterator[re.Match[str]]:
    """The `lastgroup` of each is string, mark, key or word."""
    return _LEXEMES[notation].finditer(program)


def read(program: str, notation: Notation | None = None) -> Program:
    check_length(program)
    notation = notation or notation_of(program)
    reader = _FormParser(program, notation)
    if not (items := reader.inside("", 0)):
        raise ProgramError("it is empty")
    return Program(notation, Form("", "," if reader.listed else "", items))


def quoted(text: Text) -> str:
    if not text.quote:
        return text.text
    return text.quote + re.sub(rf"""{text.quote}|\\(?=["'\\]|\Z)""", r"\\\g<0>", text.text) + text.quote


class _FormParser:
    def __init__(self, program: str, notation: Notation) -> None:
        self.program, self.calls = program, notation == "call"
        self.listed = False  # whether commas part the outermost items
        self.rest = list(lexemes(program, notation))[::-1]

    def inside(self, bracket: str, depth: int) -> tuple[Item, ...]:
        """The items up to the bracket's closer, or up to the end."""
        if depth > MAX_NESTING:
            raise ProgramError(f"it nests more than {MAX_NESTING} deep")
        items = self._run(depth)
        if self.calls and (self._next() == "," or (items and bracket)):
            self.listed |= not bracket
            items = [_one(items)]
            while self._next() == ",":
                self.rest.pop()
                items.append(_one(self._run(depth)))
        closer = self.rest.pop()[0] if self.rest else None
        if closer != CLOSERS.get(bracket):
            if closer is None:
                raise ProgramError(f"a `{bracket}` is never closed")
            raise ProgramError(f"a `{closer}` closes " + (f"a `{bracket}`" if bracket else "nothing"))
        return tuple(items)

    def _next(self, kind: str = "mark") -> str:
        return self.rest[-1][0] if self.rest and self.rest[-1].lastgroup == kind else ""

    def _ended(self) -> bool:
        return not self.rest or self._next() in (",", *CLOSERS.values())

    def _run(self, depth: int) -> list[Item]:
        items: list[Item] = []
        while not self._ended():
            if key := self._next("key"):
                self.rest.pop()
                value = () if self._ended() or self._next("key") else self._items(depth + 1)
                items.append(Form("".join(key.split()), "", value))
            else:
                items += self._items(depth)
        return items

    def _items(self, depth: int) -> tuple[Item, ...]:
        """A string, a form, or words and the call that the last of them names."""
        if string := self._next("string"):
            self.rest.pop()
            return (Text(re.sub(r"""\\(["'\\])""", r"\1", string[1:-1]), string[0]),)
        words = []
        while self._next("word"):
            words.append(self.rest.pop())
        head = words.pop()[0] if words and self.calls and self._next() in CLOSERS else ""
        text = (Text(self.program[words[0].start() : words[-1].end()]),) if words else ()
        if text and not head:
            return text
        bracket = self.rest.pop()[0]
        if not self.calls and (word := self._next("word")) and not _NUMERAL.fullmatch(word):
            head = self.rest.pop()[0]
            if bracket == "[" and self._next("word") == ":":
                head += " " + self.rest.pop()[0]
        return (*text, Form(head, bracket, self.inside(bracket, depth + 1)))


def _one(items: list[Item]) -> Item:
    if not items:
        raise ProgramError("a comma has nothing on one side")
    return items[0] if len(items) == 1 else Form("", "", tuple(items))
