"""Code out of the Markdown that chat models wrap it in.

A Markdown parser would not do: models open fences in mid-line, close them straight after the code, and
close fences that only their prompt opened.
"""

import re
import textwrap
from itertools import islice

# Three backticks anywhere; tildes only at the start of a line, since they are operators in code.
_FENCE = re.compile(r"`{3,}|^ *~{3,}(?=[\w +#-]*\r?$)", re.MULTILINE)
_MOST_QUOTED_FENCES = 50  # bounds the work on a text that is all fences
_LANGUAGES = "sql|sqlite|mysql|postgresql|python3?|py|prolog|bash|shell|json|text"
_TAG = re.compile(
    rf"""[ \t]*+(?:[a-z][\w+#-]*|(?i:{_LANGUAGES})|[A-Z][a-z]*(?:Script|\+\+|\#)|\{{[^\n}}]*\}})?
         (?:[ ]++\w++="[^"\n]*")*[ \t]*+\r?\n
      |  [ ]*+(?i:{_LANGUAGES})[ \t]+""",
    re.VERBOSE,
)
# A reasoning model's thoughts, and then a block that only installs what a later block needs.
_PRELUDE = re.compile(
    r"(?:\s*+<think>.*?</think>\s*+)?(?:[^`]*+```\w*+\n[$!% ]*+pip3? install [^`]*+```(?=[^`]*+```))?",
    re.DOTALL,
)
_SENTENCE = re.compile(r"\s*+[A-Z][a-z'’]++(?: [a-z'’]++){2,}+:?\s*+")
# Backticks around the whole text, or around what a plain sentence announces with a colon.
_INLINE = re.compile(
    r"\s*+(?:[A-Z][a-z][A-Za-z ,.!'’]*+:\s++)?(``?)([^`]++)\1\.?(?:\s*+|\n\n[A-Z][a-z].*)", re.DOTALL
)


def unfenced(text: str) -> str:
    """The first fenced block, or the code in backticks. Any other text comes back untouched."""
    start, end = code_span(text)
    code = text[start:end]
    if len(code) == len(text):
        return text
    indented_fence = re.search(r"^[ \t]+[`~]{3}[^\n]*\n\Z", text[:start], re.MULTILINE)
    return (textwrap.dedent(code) if indented_fence else code).lstrip("\r\n").rstrip()


def code_span(text: str) -> tuple[int, int]:
    """Where in the text the code starts and ends."""
    skipped = _PRELUDE.match(text)
    offset = skipped.end() if skipped else 0
    start, end = _span(text[offset:])
    return offset + start, offset + end


def _span(text: str) -> tuple[int, int]:
    if "`" not in text and "~~~" not in text:
        return 0, len(text)
    opening = _FENCE.search(text)
    if opening is None:
        inline = _INLINE.fullmatch(text)
        return inline.span(2) if inline else (0, len(text))
    before, mark = text[: opening.start()], opening[0].strip()
    is_prose = _SENTENCE.fullmatch(before)
    if not is_prose and _ends_inside_string(before):
        return 0, len(text)
    bare = not text[opening.end() :].partition("\n")[0].strip()
    if before.strip() and not is_prose and _is_code(before, could_close=bare and text.count(mark) % 2 == 1):
        return 0, opening.start()
    tag = _TAG.match(text, opening.end())
    start = tag.end() if tag else opening.end()
    start += 0 if tag else len(text[start:]) - len(text[start:].lstrip(" "))
    for closing in islice(re.compile(re.escape(mark)).finditer(text, start), _MOST_QUOTED_FENCES):
        if not _ends_inside_string(text[start : closing.start()]) or closing.end() >= len(text.rstrip()):
            return start, closing.start()
    return start, len(text)


def _ends_inside_string(text: str) -> bool:
    """A fence in a string or a docstring is part of the code."""
    if text.count('"""') % 2 or text.count("'''") % 2:
        return True
    line = text.rpartition("\n")[2]
    return bool(line.count('"') % 2 or re.sub(r"\b'(?=[a-z]{1,2} )", "", line).count("'") % 2)


def _is_code(before: str, could_close: bool) -> bool:
    """Whether what precedes the first fence is itself the code, and not prose that introduces it."""
    continues_a_block = before.lstrip("\n").startswith(("    ", "\t"))
    return continues_a_block or (could_close and before.rstrip()[-1] not in ":.!")
