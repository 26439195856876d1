"""Code out of the Markdown that chat models wrap it in.

A Markdown parser would not do: models open fences in mid-line, close them straight after the code, and
close fences that only their prompt opened.
"""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice

from sempar.data.replies.prose import Block, is_prose, likeliest_first
from sempar.data.replies.quotes import is_quoted

# Three backticks anywhere; tildes only at the start of a line, since they are operators in code.
_FENCE = re.compile(r"`{3,}|^ *+~{3,}+(?=[\w +#-]*+\r?$)", re.MULTILINE)
_MOST_FENCES = 100  # bounds the work on a text that is all fences
_TAG = re.compile(
    r"""[ \t]*+(?!(?:select|with|match)\s)(?P<name>[a-z][\w+#/-]*+|\{[.a-z][^\n}]{0,80}\})?
        (?>[ ]++\w++="[^"\n]*+")*+[ \t]*+\r?\n
      | [ ]*+(?P<inline>sql|sqlite|mysql|postgresql|python3?|py|prolog|bash|shell|json|text)[ \t]+
      | [ ]*+""",
    re.VERBOSE | re.IGNORECASE,
)


def fenced(text: str, language: str = "") -> list[str]:
    """The code of each fenced block, with the likeliest to be the answer in that language first."""
    if "```" not in text and "~~~" not in text:
        return []
    return likeliest_first(list(fenced_blocks(text)), language)


def all_fenced(text: str) -> list[str]:
    """The code of each fenced block, in order."""
    return [block.code for block in fenced_blocks(text)]


def fenced_blocks(text: str) -> Iterator[Block]:
    """Each fenced block in order, with the words before it."""
    marks = islice(_FENCE.finditer(text), _MOST_FENCES)
    end = 0
    for opening in marks:
        if is_quoted(text, opening.start(), end):
            continue
        before = text[end : opening.start()]
        if not end and _is_code(before, text[opening.start() :], opening[0].strip()):
            yield Block(before.lstrip("\r\n").rstrip())
            return
        tag = _TAG.match(text, opening.end())
        assert tag
        closing = next((mark for mark in marks if _closes(mark, opening, tag.end())), None)
        code = text[tag.end() : closing.start() if closing else None]
        if (before + opening[0].rstrip("`~")).rpartition("\n")[2].isspace():  # indented, as in a list
            code = textwrap.dedent(code)
        end = closing.end() if closing else len(text)
        yield Block(code.lstrip("\r\n").rstrip(), before, (tag["name"] or tag["inline"] or "").lower())


def _closes(mark: re.Match[str], opening: re.Match[str], start: int) -> bool:
    if not mark[0].strip().startswith(opening[0].strip()):
        return False
    return not is_quoted(mark.string, mark.start(), start) or not mark.string[mark.end() :].strip()


def _is_code(before: str, rest: str, mark: str) -> bool:
    """Whether what precedes the first fence is itself the code, and not prose that introduces it."""
    if not before.strip() or is_prose(before.strip()):
        return False
    could_close = rest.partition("\n")[0].strip() == mark and rest.count(mark) % 2 == 1
    continues_a_block = before.lstrip("\n").startswith(("    ", "\t"))
    return continues_a_block or (could_close and before.rstrip()[-1] not in ":.!")
