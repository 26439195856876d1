"""The strings and numbers in programs that a parser has nowhere to take from.

Programs are read as plain text, so this works for any language that quotes its strings in the usual way.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from sempar.execution.base import Executor
from sempar.languages import Language
from sempar.languages.analysis import analyse
from sempar.languages.base import MAX_PROGRAM_CHARACTERS
from sempar.records import Example
from sempar.text.words import split_words

_LITERAL = re.compile(
    r"""(?<!\w) (?:[bfru]{1,2})? (?P<mark>'''(?!')|\"\"\"|'|")
            (?P<string> (?> \\. | (?P=mark){2} | (?!(?P=mark)) [^\\] )*+ ) (?P=mark)
      | (?<![\w$?.]) (?P<number> [0-9]++(?:\.[0-9]++)? | \.[0-9]++ ) (?!\w)""",
    re.VERBOSE | re.DOTALL,
)
_NUMBER = re.compile(r"[0-9]*\.?[0-9]+")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_ESCAPED_MARK = re.compile(r"""\\(['"\\])""")


class Literal(NamedTuple):
    """`text` is without its quotes and their escapes."""

    text: str
    is_number: bool

    def __str__(self) -> str:
        return self.text if self.is_number else repr(self.text)


class Suppliers:
    """The utterance, its slots and readings, and a database if there is one."""

    def __init__(self, language: Language, executor: Executor | None) -> None:
        self._language = language
        self._executor = executor
        self._in_database = cache(self._look_up)

    def lack(self, example: Example) -> list[Literal]:
        """The program's literals that none of the sources supplies, each once."""
        if not (literals := dict.fromkeys(_literals(example.program[:MAX_PROGRAM_CHARACTERS]))):
            return []
        analysis = analyse(self._language, example)
        slots = analysis.text.slots
        texts = [example.utterance, _THOUSANDS.sub("", example.utterance), *slots.values()]
        texts += [literal.text for value in slots.values() for literal in _literals(value)]
        texts += [form for reading in analysis.readings for form in reading.forms.values()]
        phrases = "\n".join(map(_phrase, texts))
        # Programs need 0 and 1 unasked, as in `LIMIT 1` and `x[0]`.
        numbers = {0, 1, *map(Decimal, _NUMBER.findall(phrases + example.utterance))}

        def is_said(literal: Literal) -> bool:
            if literal.is_number:
                return Decimal(literal.text) in numbers
            return not (text := literal.text.strip("% ")) or _phrase(text) in phrases

        return [
            each for each in literals if not is_said(each) and not self._in_database(each, example.database)
        ]

    def _look_up(self, literal: Literal, database: str | None) -> bool:
        if self._executor is None:
            return False
        # In SQL, "price" may be a column's name.
        names = map(str.lower, self._executor.names(database))
        return literal.text.lower() in names or self._executor.contains(literal.text, database)


def _literals(program: str) -> Iterator[Literal]:
    for found in _LITERAL.finditer(program):
        if found["number"]:
            yield Literal(found["number"], is_number=True)
        else:
            text = found["string"].replace(2 * found["mark"], found["mark"])
            yield Literal(_ESCAPED_MARK.sub(r"\1", text), is_number=False)


def _phrase(text: str) -> str:
    """A form in which one text is within another only as whole words."""
    return f" {' '.join(split_words(text)).casefold()} "
