"""Writing forms, with spaces where the pairs have them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from sempar.languages.brackets.forms import CLOSERS, Item, Program, Text, lexemes, notation_of, quoted
from sempar.languages.learned import mostly

Spacing = Mapping[str, bool]
"""Whether a space stands between two kinds of piece, as in {"( word": False}."""

_BRACKETS = dict.fromkeys(CLOSERS, "(") | dict.fromkeys(CLOSERS.values(), ")")
_PREFIXES = {"#", "^", "'", "`", "@", "$"}  # Some stand right before a bracket, as in #(1 2).
_WORDS = {"word", *_PREFIXES}


def _kind(text: str) -> str:
    return text if text in _PREFIXES else "word"


def learn_spacing(programs: Iterable[str]) -> Spacing:
    gaps = defaultdict(list)
    for program in programs:
        pieces = []
        for found in lexemes(program, notation_of(program)):
            if found.lastgroup == "key" and found[0][-1] in "=:":
                pieces += [
                    ("word", found.start(), found.start() + len(found[0][:-1].rstrip())),
                    (found[0][-1], found.end() - 1, found.end()),
                ]
            else:
                kind = _BRACKETS.get(found[0], ",") if found.lastgroup == "mark" else _kind(found[0])
                pieces.append((kind, *found.span()))
        for (left, _, end), (right, start, _) in pairwise(pieces):
            gaps[f"{left} {right}"].append(start > end)
    return {kinds: mostly(spaced) for kinds, spaced in gaps.items()}


def write(program: Program, spacing: Spacing) -> str:
    calls = program.notation == "call"
    pieces = list(_pieces(program.form, calls))
    text = [pieces[0][1]] if pieces else []
    for (left, _), (right, piece) in pairwise(pieces):
        usual = left not in "(=" and right not in "),=:" and not (calls and left in _WORDS and right == "(")
        spaced = {left, right} <= _WORDS or left == ":" or spacing.get(f"{left} {right}", usual)
        text += [" " * spaced, piece]
    return "".join(text)


def _pieces(item: Item, calls: bool) -> Iterator[tuple[str, str]]:
    """The kind and the text of each."""
    if isinstance(item, Text):
        yield _kind(quoted(item)), quoted(item)
        return
    head = [(_kind(word), word) for word in item.head.split(" ")] if item.head else []
    if item.bracket not in CLOSERS:
        yield from [("word", item.head[:-1]), (item.head[-1],) * 2] if head and calls else head
    else:
        yield from [*head, ("(", item.bracket)] if calls else [("(", item.bracket), *head]
    for index, child in enumerate(item.items):
        if index and calls and item.bracket:
            yield ",", ","
        yield from _pieces(child, calls)
    if item.bracket in CLOSERS:
        yield ")", CLOSERS[item.bracket]
