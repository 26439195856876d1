"""A program as what the small learned features count: its symbols, and the role that it gives each word."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from sempar.grammar import Tree
from sempar.languages import Language, Utterance
from sempar.languages.analysis import Analysis, analyse
from sempar.nn.run import digest
from sempar.records import Example
from sempar.text.stems import stems
from sempar.values.mentions import squeezed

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


def stem_words(utterance: Utterance) -> list[str]:
    """As `words_of`, without their endings."""
    return list(map(_stem, words_of(utterance)))


@lru_cache(2048)
def _stem(word: str) -> str:
    return "".join(stems(word)) or word


def outline_of(analysis: Analysis, program: str, as_typed: bool = False) -> Outline:
    """A program that has no tree counts as a list of tokens.

    With `as_typed`, which older models learned by, a value is no copy if it is respelt or converted.
    """
    return analysis.derive(_outline, program, as_typed)


def list_parts(analysis: Analysis, program: str, as_typed: bool = False) -> list[str]:
    """The program's symbols, and the fields that it copies into."""
    outline = outline_of(analysis, program, as_typed)
    return list(dict.fromkeys([*outline.symbols, *filter(None, outline.roles)]))


def outline_pairs(
    language: Language, pairs: Sequence[Example], most: int, as_typed: bool = False
) -> tuple[list[Analysis], list[Outline]]:
    """The analyses and outlines of at most so many pairs, evenly spaced."""
    pairs = pairs[:: 1 + len(pairs) // most]
    analyses = [analyse(language, pair) for pair in pairs]
    return analyses, [
        outline_of(each, pair.program, as_typed) for each, pair in zip(analyses, pairs, strict=True)
    ]


def _outline(analysis: Analysis, program: str, as_typed: bool) -> Outline:
    text = analysis.text
    tree = analysis.program(program).tree or Tree("", (tuple(analysis.language.tokens(program, text.slots)),))
    roles = [UNUSED] * min(len(text.words), MAX_WORDS)
    symbols, links = [], []
    for parent, place, value in _walk(tree, "", ""):
        if isinstance(value, str) and (
            spans := analysis.derive(_find_as_typed if as_typed else _find, value)
        ):
            span = min(spans, key=lambda span: any(roles[span]))  # a free place comes first
            roles[span] = [place] * len(roles[span])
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


def _find(analysis: Analysis, token: str) -> list[slice]:
    """The spans that give the token in any way. One in the conversation lies past the utterance's words."""
    scene, size = analysis.scene, len(analysis.text.words)
    spans = [span for span, forms in scene.readings.items() if token in forms.values()]
    spans = sorted(spans, key=lambda span: span[0] - span[1])
    spans += scene.find(token) if any(map(str.isalnum, token)) else ()
    spans += [span for span, own in scene.listed.items() if any(scene.resolve(x, span) == token for x in own)]
    own = [slice(*span) for span in spans if span[1] <= size]
    return own or [slice(size, size)] * bool(spans)


def _find_as_typed(analysis: Analysis, token: str) -> list[slice]:
    """Where the token stands among the words, whatever its case and spacing."""
    spans = starmap(slice, analysis.mentions.find(token) if any(map(str.isalnum, token)) else ())
    wanted, words = squeezed([token]).casefold(), analysis.text.words
    return [span for span in spans if span.stop <= MAX_WORDS and squeezed(words[span]).casefold() == wanted]
