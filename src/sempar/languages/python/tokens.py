"""Any text as Python tokens, and back. A string is three tokens: its quote, its value and a quote."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sempar.languages.base import Slots
from sempar.languages.python.literals import is_bytes, is_number, string_value, usual_spelling
from sempar.languages.python.names import code_slots, escape, resolve, string_slots

NEWLINE, INDENT, DEDENT = "<newline>", "<indent>", "<dedent>"
_QUOTE, _BYTES_QUOTE = "'", "b'"

_LEXEME = re.compile(
    r"""
      (?P<skipped> \#[^\r\n]* | \\\r?\n )
    | [\r\n] (?P<margin> [ \t]* )
    | (?i:f|fr|rf) (?P<f>'''|\"\"\"|'|")
    | (?P<prefix> (?i:br|rb|[bru])? ) (?P<quote>'''|\"\"\"|'|")
      (?P<content> (?> \\. | (?!(?P=quote)). )*+ ) (?P<closed> (?P=quote) )?
    | 0[xXoObB]\w+ | (?: [0-9][0-9_]* (?:\.[0-9_]*)? | \.[0-9][0-9_]* ) (?:[eE][-+]?[0-9_]+)? [jJ]?
    | [\w\x80-\U0010ffff]+ | \.\.\. | -> | (?: \*\* | // | << | >> | [-+*/%@&|^<>=!:] ) =? | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_DEPTHS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_F_STRING_MARK = re.compile(r"\\[^{}]|[{}'\"]")
_UNUSUAL_NUMBER = re.compile(r"\b[0-9]+[.a-zA-Z]|\.[0-9]")

_Names = tuple[tuple[str, str], ...]  # texts, and the slots that hide them


class _Lexeme(NamedTuple):
    text: str
    quote: str = ""  # of a string, whose value is then the text


def _scan(program: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each match of `_LEXEME` and its text, which for an f-string runs on to the closing quote."""
    end = 0
    while match := _LEXEME.search(program, end):
        start, end = match.span()
        if match["f"]:
            end = _f_string_end(program, end, match["f"])
        yield match, program[start:end]


def _f_string_end(program: str, position: int, quote: str) -> int:
    """Since Python 3.12 a field may hold any code, with the same quotes, so no pattern can find the end."""
    within = [quote]  # quotes, "{" for a field, "(" for any bracket in one, and ":" for its format
    while within:
        inner = within[-1]
        match = (_LEXEME if inner in "{(" else _F_STRING_MARK).search(program, position)
        if not match:
            return len(program)
        text, position = match[0], match.end()
        if inner in "{(":
            if match["f"] or text in ("(", "[", "{"):
                within.append(match["f"] or "(")
            elif text in (")", "]", "}"):
                within.pop()
            elif inner == "{" and text[0] == ":":
                within[-1] = ":"
        elif text == "{" and inner != ":" and program.startswith("{", position):
            position += 1
        elif text == "{":
            within.append("{")
        elif program.startswith("}" if inner == ":" else inner, match.start()):
            position = match.start() + len(within.pop())
    return position


def indent_lines(program: str) -> str:
    """The program one space further in, with strings that span lines left as they are."""
    starts = [0, *(match.start("margin") for match, _ in _scan(program) if match["margin"] is not None)]
    return "".join(" " + program[start:end] for start, end in pairwise([*starts, len(program)]))


def _lex(program: str) -> tuple[_Lexeme, ...]:
    return tuple(_walk(program))


def _walk(program: str) -> Iterator[_Lexeme]:
    margins: list[int] = []
    margin: int | None = len(program) - len(program.lstrip(" \t"))  # of a line with no token yet
    depth = 0
    for match, text in _scan(program):
        if match["margin"] is not None:
            margin = margin if depth else len(match["margin"])
        elif not match["skipped"]:
            if margin is not None:
                yield from map(_Lexeme, _layout(margins, margin))
                margin = None
            if match["closed"]:
                quote = _BYTES_QUOTE if "b" in match["prefix"].lower() else _QUOTE
                yield _Lexeme(string_value(match["content"], match["prefix"]), quote)
            else:
                depth = max(0, depth + _DEPTHS.get(text, 0))
                yield _Lexeme(text)


def _layout(margins: list[int], margin: int) -> list[str]:
    """The tokens that start a line. `margins` holds those of the open blocks, and is brought up to date."""
    tokens = [NEWLINE] if margins else []
    if not margins or margin > margins[-1]:
        tokens += [INDENT] if margins else []
        margins.append(margin)
    while len(margins) > 1 and margin < margins[-1]:
        margins.pop()
        tokens.append(DEDENT)
    margins[-1] = min(margins[-1], margin)
    return tokens


def spellings(program: str) -> dict[str, str]:
    """The program's numbers as it writes them, by their usual spelling."""
    if not _UNUSUAL_NUMBER.search(program):
        return {}
    return {usual_spelling(text): text for text, quote in _lex(program) if not quote and is_number(text)}


def split_tokens(program: str, slots: Slots) -> list[str]:
    return list(_split(program, tuple(string_slots(slots).items()), tuple(code_slots(slots).items())))


@lru_cache(4096)
def _split(program: str, strings: _Names, code: _Names) -> tuple[str, ...]:
    lexemes, names, runs = _lex(program), dict(strings), _runs(code)
    tokens: list[str] = []
    position = 0
    while position < len(lexemes):
        text, quote = lexeme = lexemes[position]
        for run, name in runs.get(lexeme, ()):
            if lexemes[position : position + len(run)] == run:
                tokens.append(name)
                position += len(run)
                break
        else:
            position += 1
            if not quote:
                tokens.append(escape(text))
            elif text or text in names:
                tokens += [quote, names.get(text) or escape(text), _QUOTE]
            else:
                tokens.append(quote + _QUOTE)
    return tuple(tokens)


@lru_cache(256)
def _runs(code: _Names) -> dict[_Lexeme, list[tuple[tuple[_Lexeme, ...], str]]]:
    """The lexemes that each slot hides, by the first of them. Longer runs come first."""
    runs: dict[_Lexeme, list] = {}
    for text, name in sorted(code, key=lambda slot: -len(_lex(slot[0]))):
        if _is_code(run := _lex(text)):
            runs.setdefault(run[0], []).append((run, name))
    return runs


def _is_code(run: Sequence[_Lexeme]) -> bool:
    """A slot such as ',' must not hide the program's punctuation."""
    has_value = any(text[:1].isalnum() or text[:1] == "_" for text, quote in run if not quote)
    return has_value or (len(run) > 2 and run[0].text in ("(", "[", "{"))


def join_tokens(tokens: Sequence[str], slots: Slots) -> str:
    lines: list[list[str]] = [[]]
    depths = [0]
    for text, quote in _lexemes(tokens, slots):
        if quote:
            is_encodable = quote == _BYTES_QUOTE and is_bytes(text)
            lines[-1].append(repr(text.encode("latin-1") if is_encodable else text))
        elif text == NEWLINE:
            lines.append([])
            depths.append(depths[-1])
        elif text in (INDENT, DEDENT):
            depths[-1] = max(0, depths[-1] + (1 if text == INDENT else -1))
        else:
            lines[-1].append(text)
    return "\n".join("    " * depth + " ".join(line) for depth, line in zip(depths, lines, strict=True))


def _lexemes(tokens: Sequence[str], slots: Slots) -> Iterator[_Lexeme]:
    position = 0
    while position < len(tokens):
        token = tokens[position]
        if token in (_QUOTE, _BYTES_QUOTE) and _QUOTE in tokens[position + 2 : position + 3]:
            yield _Lexeme(resolve(tokens[position + 1], slots), token)
            position += 2
        elif token in slots:
            yield from _lex(slots[token])
        else:
            yield _Lexeme(resolve(token, slots))
        position += 1
