"""The words that negate or exclude."""

import re
from itertools import pairwise

from sempar.languages import Utterance
from sempar.rerank.outline import Outline, words_of

_NEGATION = re.compile(
    r"not|no|never|none|nobody|nothing|neither|nor|without|except|exclud\w+|besides|outside|cannot|\w*n['’]t"
    r"|(do|does|did|is|are|was|were|has|have|ca|wo)nt|nicht|kein\w{0,2}|ohne|pas|sans|sauf|nunca|não|non|senza|не|без"
)
_TWO_WORDS = re.compile(r"['’] t|(other|rather) than|(apart|aside) from|instead of|(all|(every|any)\w+) but")


def is_negated(text: Utterance) -> bool:
    return any(map(_NEGATION.fullmatch, _joined(text)))


def negations(text: Utterance, outline: Outline) -> set[str]:
    """Each that is not copied, with the next word, since "not forget" may be idle where "not live" is not."""
    words = [*_joined(text), ""]
    return {
        f"not {words[i + 1]}"
        for i, role in enumerate(outline.roles)
        if not role and _NEGATION.fullmatch(words[i])
    }


def _joined(text: Utterance) -> list[str]:
    """The words, with "not" for the last of a negation that takes two, as "other than" or a split "don't"."""
    return ["not" if _TWO_WORDS.fullmatch(f"{a} {b}") else b for a, b in pairwise(["", *words_of(text)])]
