"""The comparisons that an utterance states in so many words, such as "at least 20"."""

import re
from collections.abc import Iterator
from decimal import Decimal

from sempar.reading.values import Reader, outermost

_BEFORE = {
    ">": "more than|greater than|over|above|exceeding|exceeds?",
    "<": "less than|fewer than|under|below",
    ">=": "at least|a minimum of",
    "<=": "at most|a maximum of",
}
_AFTER = {
    ">=": "or (?:more|above|over|higher)|and (?:above|over|up)",
    "<=": "or (?:less|fewer|below|under|lower)",
}
_REACH = 30  # characters
_IN_PROGRAM = re.compile(r"""(?<![<>=-])([<>]=?) *['"]?(-?\d+(?:\.\d+)?)(?![\d-])""")

Comparison = tuple[str, Decimal]


def stated(reader: Reader, utterance: str) -> Iterator[Comparison]:
    for number in outermost(reader.read(utterance)):
        if number.kind == "number":
            start, end = number.place
            before, after = utterance[max(0, start - _REACH) : start], utterance[end : end + _REACH]
            signs = [sign for sign, words in _BEFORE.items() if re.search(rf"(?i)\b({words}) +\W?$", before)]
            signs += [
                sign
                for sign, words in _AFTER.items()
                if re.match(rf"(?i)\W?( \w+)? ({words})\b(?! than)", after)
            ]
            if len(signs) == 1:
                yield from ((signs[0], Decimal(value)) for value in number.forms.values())


def contradictions(reader: Reader, utterance: str, program: str) -> set[str]:
    """Such as ">= as <", where the program compares with that number, but never as the utterance does."""
    written = {(sign, Decimal(value)) for sign, value in _IN_PROGRAM.findall(program)}
    return {
        f"{said} as {sign}"
        for said, number in (stated(reader, utterance) if written else ())
        for sign, value in written
        if value == number and (said, number) not in written
    }
