"""An utterance as words, with slots for what it quotes."""

import re
from collections.abc import Callable

from sempar.languages.base import Utterance
from sempar.languages.python.literals import is_identifier, string_value
from sempar.languages.python.names import Literals, escape

# A quote opens after a space or a mark and closes before one, which rules out apostrophes.
# The bound keeps a text full of unclosed quotes from taking quadratic time.
_PIECE = re.compile(
    r"""
      (?P<ticks>`{1,3}) (?P<code>[^`]{1,1000}) `{1,3}
    | (?<![\w`]) (?!(?<=[])}'"])'s\b) (?P<prefix>(?i:br|rb|[bru])?)
      (?: (?P<triple>'''|\"\"\") (?P<long>.{1,1000}?) (?P=triple)
        | (?P<quote>['"]) (?P<escaped>(?:\\.|[^\\]){0,1000}?) (?P=quote) (?!\w|(?P=quote))
        | (?P<mark>['"]) (?P<plain>.{1,1000}?) (?P=mark) (?!\w)
        | [‘“] (?P<curly>.{0,1000}?) [’”] (?!\w) )
    | (?P<word> [0-9]+ (?:\.[0-9]+)? [eE][-+][0-9]+\b | (?<![\w.]) [0-9]*\.[0-9]+\w* | \w+ | \S )
    """,
    re.VERBOSE | re.DOTALL,
)
_STRING = re.compile(r"""(?i:(br|rb|[bru]?))(['"])((?:\\.|(?!\2)[^\\])*)\2""", re.DOTALL)


def read_utterance(utterance: str, is_expression: Callable[[str], bool]) -> Utterance:
    words: list[str] = []
    names: dict[str, str] = {}
    counts = {"str": 0, "var": 0}
    for piece in _PIECE.finditer(utterance):
        if piece["word"]:
            words.append(escape(piece["word"]))
            continue
        kind, text = _literal(piece, "raw" in words[-2:], is_expression)
        if text not in names:
            names[text] = f"{kind}_{counts[kind]}"
            counts[kind] += 1
        words.append(names[text])
    slots = Literals({name: text for text, name in names.items()})
    plain = set(words) - slots.keys()
    slots.spoken = {name for name, text in slots.items() if name.startswith("str") and text in plain}
    return Utterance(tuple(words), slots)


def _literal(piece: re.Match[str], is_raw: bool, is_expression: Callable[[str], bool]) -> tuple[str, str]:
    """The kind of slot for a quoted span, and its text."""
    code = piece["code"]
    if code is None:
        content = next(text for text in piece.group("long", "escaped", "plain", "curly") if text is not None)
        return "str", string_value(content, "r" if is_raw else piece["prefix"])
    if string := _STRING.fullmatch(code):
        return "str", string_value(string[3], string[1])
    if is_identifier(code.strip()):
        return "var", code.strip()
    return ("var", code) if is_expression(code) else ("str", string_value(code))
