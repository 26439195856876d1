"""Whether a mark in a reply is markup, or only part of a string in the code."""

import re

# An apostrophe straight after a word opens nothing.
_STRING = re.compile(r"""(?<!\w)[bfru]{0,2}(['"])(?>\\.|(?!\1)[^\\])*+\1""")
_REACH = 500  # characters of the line on each side


def is_quoted(text: str, place: int, start: int = 0) -> bool:
    """Whether that place is inside a string or a docstring of the code that begins at `start`."""
    if text.count('"""', start, place) % 2 or text.count("'''", start, place) % 2:
        return True
    before = text[max(start, place - _REACH) : place].rpartition("\n")[2]
    line = before + text[place : place + _REACH].partition("\n")[0]
    return any(found.start() < len(before) < found.end() for found in _STRING.finditer(line))
