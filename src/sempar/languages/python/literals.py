"""Names, numbers and strings as tokens."""

import keyword
import re
import unicodedata
from collections.abc import Callable

MAX_DIGITS = 1000

_NUMBER = re.compile(
    r"0|[1-9][0-9]*|0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+"
    r"|(?=.*[.eEjJ])(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?[jJ]?"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile(
    r"""\\(?:[\n\\'"abfnrtv]|[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[\w -]+\})"""
)
_BYTES_ESCAPE = re.compile(r"""\\(?:[\n\\'"abfnrtv]|[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2})""")


def is_identifier(text: str) -> bool:
    # Python reads names in normal form, where another spelling may turn out to be a keyword.
    return text.isidentifier() and not keyword.iskeyword(text) and unicodedata.is_normalized("NFKC", text)


def is_number(text: str) -> bool:
    return len(text) <= MAX_DIGITS and _NUMBER.fullmatch(text) is not None


def is_string(text: str) -> bool:
    return text.isascii() or not _SURROGATE.search(text)


def is_bytes(text: str) -> bool:
    """Bytes are written as the Latin-1 text of the same codes."""
    return max(text, default="") <= "\xff"


PRIMITIVES: dict[str, Callable[[str], bool]] = {
    "identifier": is_identifier,
    "variable": is_identifier,  # or a slot that holds an expression
    "capture": lambda text: text != "_" and is_identifier(text),  # in a pattern, `_` is the wildcard
    "number": is_number,
    "string": is_string,
    "bytes": is_bytes,
}


def number_token(value: complex) -> str:
    """The usual spelling of a number."""
    if isinstance(value, int) and value.bit_length() > 4 * MAX_DIGITS:
        return hex(value)  # too long for `repr`, and for `is_number`
    return repr(value).replace("inf", "1e309")


def usual_spelling(number: str) -> str:
    if number.isdecimal() or number[:2].lower() in ("0x", "0o", "0b"):
        return number_token(int(number, 0))
    return number_token(complex(number) if number[-1] in "jJ" else float(number))


def string_value(content: str, prefix: str = "") -> str:
    """What stands between quotes, with its escapes read. One that means nothing, like `\\d`, is kept."""
    if "r" in prefix.lower():
        return content
    return (_BYTES_ESCAPE if "b" in prefix.lower() else _ESCAPE).sub(_character, content)


def _character(escape: re.Match[str]) -> str:
    try:
        character = escape[0].encode().decode("unicode_escape")
    except UnicodeError:
        return escape[0]
    return character if is_string(character) else escape[0]
