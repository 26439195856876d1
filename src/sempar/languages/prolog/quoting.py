"""The text between quotation marks: its escapes, and its words."""

import re
import sys

from sempar.errors import ProgramError

ESCAPE = r"\\(?:x[0-9a-fA-F]+\\|[0-7]+\\|[\s\S])"

_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_MEANINGS = _CONTROLS | {"e": "\x1b", "s": " ", "\n": ""} | {mark: mark for mark in "\\'\"`"}
_LETTERS = {character: letter for letter, character in _CONTROLS.items()}
_SEPARATOR = re.compile(r"(?<=[^ ]) (?=[^ ])")
_FRAGILE = re.compile("^_| ")
_PROTECTED = {"\\x20\\": " ", "\\x5f\\": "_"}


def unescape(source: str, mark: str = "") -> str:
    """The text that `source` stands for between two such marks."""

    def meaning(match: re.Match[str]) -> str:
        body = match[0][1:]
        if not match[0].startswith("\\"):
            return mark
        if body in _MEANINGS:
            return _MEANINGS[body]
        if len(body) > 1:
            code = int(body[1:-1], 16) if body[0] == "x" else int(body[:-1], 8)
            if code <= sys.maxunicode:
                return chr(code)
        raise ProgramError(f"{match[0][:20]} is not an escape")

    return re.sub(ESCAPE + r"|\\" + (f"|{mark}{mark}" if mark else ""), meaning, source)


def to_words(text: str, mark: str = "") -> list[str]:
    """Escaped words, which a parser can copy one by one.

    Spare spaces and leading underscores are escaped too, since the spaced spelling would drop them.
    """
    escaped = "".join(_escape(character, mark) for character in text)
    return [_FRAGILE.sub(lambda match: _code(match[0]), word) for word in _SEPARATOR.split(escaped) if word]


def quote(words: list[str], mark: str) -> str:
    """The ordinary spelling of escaped words."""
    return mark + re.sub(ESCAPE, lambda match: _PROTECTED.get(match[0], match[0]), " ".join(words)) + mark


def _escape(character: str, mark: str) -> str:
    if character in _LETTERS or character in ("\\", mark):
        return "\\" + _LETTERS.get(character, character)
    return character if character.isprintable() else _code(character)


def _code(character: str) -> str:
    return f"\\x{ord(character):x}\\"
