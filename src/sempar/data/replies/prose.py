"""Telling a reply's sentences from its code, and its answer from its drafts and examples."""

import re
from collections.abc import Sequence
from itertools import groupby, islice, pairwise
from typing import NamedTuple

_LABELS = "Answer|SQL|Query|Code|Python|JSON|Program|Solution|Output|Response|Assistant|Command"
_LABEL = re.compile(
    rf"""^(?:\#{(2,)}+[ ])?\**+(?=[A-Z])(?i:(?:final[ ]|corrected[ ])?(?:sql[ ]?|python[ ])?(?:{_LABELS}))
         \**+:\**+\s*+""",
    re.VERBOSE | re.MULTILINE,
)
# It starts with a capitalised word, or in a script with no capitals, and ends as a sentence does.
_SENTENCE = re.compile(
    r"""(?:\#{2,}+[ ]|\*\*)?(?:[A-ZÀ-Þ][a-zß-ÿ'’]++|I(?:['’][a-z]++)?|A(?=[ ][a-z])|[^\W\x00-\xff]\w*+)
        (?:[,!，、]?[ ]?(?<![\w'’])(?![=(\[]).*)?[.:!?。：]\**+
      | [A-Z][a-z'’]++(?>[ ][a-z'’]++){2,}+""",
    re.VERBOSE,
)
_REMARK_MARK = re.compile(r"\"{3}|'{3}|/\*|\*/")  # of a docstring or a long comment
_ITEM = re.compile(r"\s*+(?:[-*•]|\d++\.) ")
_INTRODUCTION = re.compile(
    r"(?:[A-Z][a-z]|I\b)[A-Za-z ,.!'’]{0,200}?(?::\s+|\b(?:is|be|use|run) (?=[A-Z]{3}))"
)
# Backticks around the whole text, or around what a plain sentence announces with a colon.
_BACKTICKED = re.compile(
    r"\s*+(?:[A-Z][a-z][A-Za-z ,.!'’]*+:\s++)?(``?)([^`]++)\1\.?(?:\s*+|\n\n[A-Z][a-z].*)", re.DOTALL
)
_SPAN = re.compile(r"`([^`]++)`")
# Labels that start no program. A model that is shown LangChain's prompt makes up a result after its query.
_RESULT = re.compile(r"^\**+(?:(?:SQL|Query)[ ]?)?(?:Results?|Observation)\**+:", re.MULTILINE)
_REMARK = re.compile(
    r"^\**+(?:(?P<question>Question|Q)|Explanation|Note|Thought)\**+:|^###+ Explanation", re.M
)
# The words that lead up to a block say what it is to those before it.
_ALTERNATIVE = re.compile(
    r"\b(?:example|alternative(?:ly)?|equivalent(?:ly)?|optional(?:ly)?|if you)\b|^\W*(?:or|if)\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\b(?:usage|outputs?|prints?|tests?|also|another|install|to (?:see|check|verify|confirm|inspect|debug)"
    r"|(?:use|call|run) (?:it|this|the function)|like (?:this|so))\b",
    re.IGNORECASE,
)
_OFFER = re.compile(r"\byou (?:can|could|may|might)\b|\?", re.IGNORECASE)
_DRAFT = re.compile(
    r"\b(?:first|step|start|^given(?![^:]*,)|attempt|draft|maybe|perhaps|let(?:'s| me| us)|sample|original"
    r"|your (?:query|code))\b",
    re.IGNORECASE,
)
_FAULT = re.compile(
    r"\b(?:oops|sorry|hmm|mistake|wrong|incorrect|forgot|missed|I meant|better|improved|updated)\b",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    r"^\W*(?:then|now|next|so|but|finally|putting|combining)\b"
    r"|(?<=\s)the (?:\w+ )?(?:answer|query|sql|code|function|program|solution)\b",
    re.IGNORECASE,
)
_FINAL = re.compile(
    r"""^(?!\W*if\b).*\b(?: correct(?:ed|ion) | fixed | revised | wait | actually
        | final(?=\W*$|[ ](?:\w+[ ])?(?:answer|query|sql|code|program|solution|version|call)) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ANNOUNCES = re.compile(r"\b(?:final|answer|sql|query|code|program)\b.*:\W*\Z", re.IGNORECASE)
_NOT_PROGRAMS = ("bash", "sh", "shell", "console", "text", "txt", "plaintext", "output", "csv", "markdown")
_MOST_PIECES = 50


class Block(NamedTuple):
    """A piece of code, the prose since the block before it, and the language that it is marked as."""

    code: str
    introduction: str = ""
    tag: str = ""

    @property
    def lead(self) -> str:
        """The last line of the introduction."""
        return self.introduction.strip().rpartition("\n")[2]


def likeliest_first(blocks: Sequence[Block], language: str = "") -> list[str]:
    """The first block is the answer, unless it was a draft or a later one is said to go on from it."""

    def merit(place: int) -> tuple[bool, bool, bool, int, int]:
        code, _, tag = block = blocks[place]
        is_final = bool(_FINAL.search(block.lead))
        answers = is_final or not place or _replaces(block, blocks[:place])
        fit = bool(tag) + bool(tag and language in tag)
        return (
            bool(code),
            tag not in _NOT_PROGRAMS,
            answers,
            2 if is_final else fit,
            place if answers else -place,
        )

    return [blocks[place].code for place in sorted(range(len(blocks)), key=merit, reverse=True)]


def _replaces(block: Block, earlier: Sequence[Block]) -> bool:
    said, lead = block.introduction, block.lead
    if _ASIDE.search(lead) or _ALTERNATIVE.search(lead) or any(block.code in each.code for each in earlier):
        return False
    if _RESULT.search(said) or any(remark["question"] for remark in _REMARK.finditer(said)):
        return False
    goes_on = _FAULT.search(said) or (_GOES_ON.search(lead) and not _OFFER.search(lead))
    return bool(not lead or goes_on or _LABEL.fullmatch(lead) or _DRAFT.search(earlier[0].introduction))


def steps(blocks: Sequence[Block]) -> list[str]:
    """For an answer that may have parts: the blocks since the last correction, less any alternatives."""
    kept: list[str] = []
    for block in blocks:
        is_offered = _ALTERNATIVE.search(block.lead) or _OFFER.search(block.lead)
        if not kept or _FINAL.search(block.lead):
            kept = [block.code]
        elif not is_offered and _FAULT.search(block.introduction):
            kept[-1] = block.code
        elif not is_offered and "".join(block.code.split()) not in ("".join(code.split()) for code in kept):
            kept.append(block.code)
    return kept


def takes_back(text: str) -> bool:
    """Whether the words after a program find fault with it, or go on to another."""
    lines = text.splitlines()
    return any(_FINAL.search(line) or _FAULT.search(line) or _GOES_ON.match(line) for line in lines)


def is_prose(line: str) -> bool:
    return bool(_SENTENCE.fullmatch(line.rstrip()))


def backticked(text: str) -> list[str]:
    found = _BACKTICKED.fullmatch(text)
    return [found[2].strip()] if found else []


def labelled(text: str) -> list[str]:
    """What follows a label such as `SQL:` at the start, up to any result that is given for it."""
    if not (found := _LABEL.match(text.lstrip())):
        return []
    code = _RESULT.split(text.lstrip()[found.end() :], maxsplit=1)[0].rstrip()
    return [code] if code else []


def set_apart(text: str) -> list[str]:
    """The code on lines of its own among sentences. No line that might be code is ever cut from it."""
    blocks = unfenced_blocks(text)
    if blocks and not blocks[0].introduction:  # it begins as code does, so later pieces may be parts of that
        blocks[1:] = [block for block in blocks[1:] if _ANNOUNCES.search(block.introduction[-200:])]
    return likeliest_first(blocks)


def unfenced_blocks(text: str) -> list[Block]:
    """Each run of lines that are not sentences. A text with no sentences has none."""
    lines: list[tuple[bool, str]] = []
    talking, in_code, in_result, remarks = False, False, False, 0
    for line, following in pairwise([*text.split("\n"), ""]):
        if remarks % 2 or (in_code and line.endswith(":") and following.startswith((" ", "\t"))):
            talking = False
        elif label := _LABEL.match(line):
            lines.append((True, label[0]))
            line, in_result = line[label.end() :], False
            talking = is_prose(line)
        elif line.strip():
            in_result = in_result or bool(_RESULT.match(line))
            talking = (
                in_result
                or is_prose(line)
                or bool(_REMARK.match(line))
                or (talking and bool(_ITEM.match(line)))
            )
        remarks += len(_REMARK_MARK.findall(line))
        in_code = not talking and (in_code or bool(line.strip()))
        lines.append((talking, line))
    blocks, introduction = [], ""
    for talks, run in islice(groupby(lines, key=lambda line: line[0]), _MOST_PIECES):
        joined = "\n".join(line for _, line in run).lstrip("\r\n").rstrip()
        if talks:
            introduction = joined
        elif joined:
            blocks.append(Block(joined, introduction))
    return blocks if introduction else []


def within_sentences(text: str) -> list[str]:
    """What a sentence announces, and then what it has in backticks, the longest first."""
    announced, quoted = [], []
    for paragraph in text.split("\n\n", _MOST_PIECES)[:_MOST_PIECES]:
        paragraph = paragraph.strip()
        if start := _INTRODUCTION.match(paragraph):
            announced.append(paragraph[start.end() :].removesuffix("."))
        if start or is_prose(" ".join(paragraph.split())):
            quoted += _SPAN.findall(paragraph)
        else:  # it may be code, and what follows a part of that
            break
    pieces = [*reversed(announced), *sorted(quoted, key=len, reverse=True)]
    # A lone word is a program in some languages, but here it is far likelier to be a word.
    return [piece for piece in pieces if piece and not piece.isidentifier()]
