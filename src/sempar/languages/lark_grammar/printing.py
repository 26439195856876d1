"""Tree to text, spaced as people write it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sempar.grammar import Tree, Value
from sempar.languages.lark_grammar.forms import Fixed, Form, Forms, Hole
from sempar.languages.lark_grammar.terminals import Spelling

_NO_SPACE_BEFORE = {",", ";", ":", ")", "]", "}", "."}
_NO_SPACE_AFTER = {"(", "[", "{"}
_PREFIXES = {"-", "+", "!", "~", "@", "$", "#", "&", "*", "\\"}
_SUFFIXES = {"%", "?", "!", "*", "+", "++", "--", "°"}
_JOINERS = {".", "..", "::"}
_NOT_CALLS = {
    "and",
    "elif",
    "for",
    "from",
    "if",
    "in",
    "not",
    "on",
    "or",
    "return",
    "values",
    "when",
    "while",
}


class Piece(NamedTuple):
    """A token, and the white space that would look right before it. A value also has its `spelling`."""

    text: str
    gap: str = " "
    optional: bool = False
    spelling: Spelling | None = None


class Printer:
    def __init__(self, forms: Forms, ignored: Sequence[str]) -> None:
        """`ignored` is the white space that may go between any two tokens."""
        self.forms, self.ignored = forms, ignored

    def pieces(self, tree: Tree) -> list[Piece]:
        """For a tree as the reader gives it."""
        pieces = self._tree(tree, is_root=True)
        for place, (left, right) in enumerate(pairwise(pieces), 1):
            is_clock = left.text == ":" and right.text.isdigit() and pieces[max(place - 2, 0)].text.isdigit()
            is_awaited = left.spelling is not None and left.spelling.terminal.looks_ahead
            if right.text in _NO_SPACE_BEFORE or left.text in _NO_SPACE_AFTER or is_clock or is_awaited:
                pieces[place] = right._replace(gap="")
        return pieces

    def layouts(self, pieces: Sequence[Piece]) -> list[str]:
        """The most natural first. In the others, tokens cannot run together, or cannot take in a space."""
        wide = [piece._replace(gap=piece.gap or " ") for piece in pieces]
        apart = [piece._replace(gap=next(iter(self.ignored), " ")) for piece in pieces]
        tight = "".join(piece.text for piece in pieces if not piece.optional)
        return list(dict.fromkeys([self._text(pieces), self._text(wide), self._text(apart), tight]))

    def _text(self, pieces: Sequence[Piece]) -> str:
        text, offered = "", []
        for piece in pieces:
            if piece.optional:
                offered.append(piece.text)
                continue
            if text and not text[-1].isspace() and not piece.text[0].isspace():
                wanted = ["\n"] * ("\n" in offered) + [piece.gap, " " * bool(piece.gap)]
                text += next((gap for gap in wanted if gap in offered or gap in self.ignored), "")
            text, offered = text + piece.text, []
        return text

    def _tree(self, tree: Tree, is_root: bool = False) -> list[Piece]:
        form, fields = self.forms.constructors[tree.constructor], iter(tree.fields)
        pieces: list[Piece] = []
        previous: Fixed | Hole | None = None
        is_outermost = is_root and not any(isinstance(part, Fixed) and part.text.strip() for part in form)
        for part, group, is_repeated in self._groups(form, fields):
            if group and pieces:
                is_statement = is_repeated and part is previous and len(group) > 1
                if is_statement and (is_outermost or " " not in self.ignored):
                    group[0] = group[0]._replace(gap="\n")
                elif not is_repeated and _is_attached(form, previous, pieces, part, group[0]):
                    group[0] = group[0]._replace(gap="")
            pieces += group
            previous = part if group and not group[-1].optional else previous
        return pieces

    def _groups(
        self, form: Form, fields: Iterator[tuple[Value, ...]]
    ) -> Iterator[tuple[Fixed | Hole, list[Piece], bool]]:
        """Each part's pieces, and whether they are an item of a list that has nothing between its items."""
        for part in form:
            if isinstance(part, Fixed):
                yield part, [Piece(part.text, optional=part.optional)], False
                continue
            is_bare = part.cardinality in ("*", "+") and not part.before and not part.after
            for value in next(fields):
                yield from self._groups(part.before, fields)
                if isinstance(value, Tree):
                    yield part, self._tree(value), is_bare
                else:
                    spelling = self.forms.spellings[part.type]
                    yield part, [Piece(spelling.quote + value + spelling.quote, spelling=spelling)], is_bare
                yield from self._groups(part.after, fields)


def _is_attached(
    form: Form, previous: Fixed | Hole | None, before: list[Piece], part: Fixed | Hole, piece: Piece
) -> bool:
    """Whether a part follows the one before it in its constructor with no space, as in `-x` and `f(x)`."""
    left = before[-1]
    if isinstance(previous, Fixed):
        is_prefix = left.text in _PREFIXES and len(before) == 1 and piece.text[0] not in _PREFIXES
        if is_prefix or (left.text in _JOINERS and len(before) > 1 and isinstance(part, Hole)):
            return True
    if isinstance(part, Hole):
        return (
            piece.text == "(" and left.spelling is not None and left.text.isidentifier() and len(before) == 1
        )
    if piece.text in ("(", "["):
        is_word = left.text.isidentifier() and left.text.lower() not in _NOT_CALLS
        return (is_word and (piece.text == "(" or isinstance(previous, Hole))) or left.text in (")", "]")
    is_suffix = piece.text in _SUFFIXES and part is form[-1]
    return (isinstance(previous, Hole) or left.text in (")", "]")) and (is_suffix or piece.text in _JOINERS)


def spacings(tokens: Sequence[str]) -> list[str]:
    """Ways to write tokens that have no tree: all apart, with only their words apart, and all together."""

    def spaced(gap: str, is_apart: Callable[[str], bool]) -> str:
        gaps = (gap * is_apart(left[-1:] + right[:1]) for left, right in pairwise(["", *tokens]))
        return "".join(gap + token for gap, token in zip(gaps, tokens, strict=True))

    def are_visible(edge: str) -> bool:
        return len(edge.strip()) == 2

    def are_words(edge: str) -> bool:
        return len(edge) == 2 and edge.replace("_", "a").isalnum()

    texts = [spaced(" ", are_visible), spaced(" ", are_words), "".join(tokens), spaced("\n", are_words)]
    return list(dict.fromkeys(texts))
