"""A program as what the small learned features count: its symbols, and the role that it gives each word."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sempar.errors import ProgramError
from sempar.grammar import Tree
from sempar.languages import Language, Utterance
from sempar.nn.run import digest
from sempar.reading.words import split_words
from sempar.records import Example

UNUSED = ""
MAX_WORDS = 300


class Outline(NamedTuple):
    """`symbols` are its constructors, and those of its tokens that are not copied from the utterance.

    `links` join each symbol to its parent. A word's role is the field that copies it, or else `UNUSED`.
    """

    symbols: tuple[str, ...]
    links: tuple[str, ...]
    roles: tuple[str, ...]

    @property
    def shape(self) -> str:
        """The same for programs that differ only in what they copy."""
        return digest(sorted(set(self.links)))[:12]


def words_of(utterance: Utterance) -> list[str]:
    """In lower case. A slot's name loses its number, so that all values of a kind look alike."""
    return [
        word.rstrip("0123456789>") if word in utterance.slots else word.casefold()
        for word in utterance.words[:MAX_WORDS]
    ]


def outline_of(language: Language, utterance: Utterance, program: str) -> Outline:
    """A program that has no tree counts as a list of tokens."""
    try:
        tree = language.parse(language.canonical(program), utterance.slots)
    except ProgramError:
        tree = Tree("", (tuple(language.tokens(program, utterance.slots)),))
    return _outline(tree, tuple(map(str.casefold, utterance.words[:MAX_WORDS])))


def outlined(
    language: Language, pairs: Sequence[Example], most: int
) -> tuple[list[Utterance], list[Outline]]:
    """The utterances and outlines of at most so many pairs, evenly spaced."""
    pairs = pairs[:: 1 + len(pairs) // most]
    texts = [language.read(pair.utterance) for pair in pairs]
    return texts, [outline_of(language, text, pair.program) for text, pair in zip(texts, pairs, strict=True)]


@lru_cache(maxsize=256)  # several features ask
def _outline(tree: Tree, words: tuple[str, ...]) -> Outline:
    roles = [UNUSED] * len(words)
    symbols, links = [], []
    for parent, place, value in _walk(tree, "", ""):
        if isinstance(value, str) and (span := _span(words, roles, value)):
            roles[span.start : span.stop] = [place] * len(span)
            links.append(f"{parent} {place}")
        else:
            symbols.append(symbol := value.casefold() if isinstance(value, str) else value.constructor)
            links.append(f"{place} {symbol}")
    return Outline(tuple(symbols), tuple(links), tuple(roles))


def _walk(tree: Tree, parent: str, place: str) -> Iterator[tuple[str, str, Tree | str]]:
    """Each node and token, with the field that holds it and the constructor above that field's."""
    yield parent, place, tree
    above = place.rpartition(".")[0]
    for index, values in enumerate(tree.fields):
        for value in values:
            own = f"{tree.constructor}.{index}"
            yield from _walk(value, above, own) if isinstance(value, Tree) else [(above, own, value)]


def _span(words: tuple[str, ...], roles: Sequence[str], token: str) -> range | None:
    """Where the token stands among the words, whatever its spacing. A free place comes first."""
    return min(_spans(words, token), key=lambda span: any(roles[span.start : span.stop]), default=None)


@lru_cache(maxsize=256)
def _spans(words: tuple[str, ...], token: str) -> list[range]:
    wanted = "".join(split_words(token)).casefold()
    spans = []
    for start in range(len(words)) if any(map(str.isalnum, wanted)) else ():
        end, rest = start, wanted
        while end < len(words) and rest and rest.startswith(words[end]):
            end, rest = end + 1, rest[len(words[end]) :]
        spans += [] if rest else [range(start, end)]
    return spans
