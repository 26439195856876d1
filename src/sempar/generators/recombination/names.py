"""Pairs with made-up names in the place of the database's values.

The few values that the pairs name can be learnt by heart. These cannot, so they teach it to copy.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from sempar.grammar import Tree
from sempar.languages import Language, Utterance
from sempar.records import Example

_LENGTHS = (1, 1, 1, 2, 2, 2, 3)  # in words


def other_names(
    language: Language,
    samples: Sequence[tuple[Utterance, Tree]],
    words: Sequence[str],
    count: int,
    rng: random.Random,
) -> Iterator[Example]:
    """Each has one name, of some of `words`. It has capitals if the value that it replaces has."""
    hosts = [(text, tree, slot) for text, tree in samples for slot in _values(language, text, tree)]
    for text, tree, slot in islice(cycle(rng.sample(hosts, len(hosts))), count if words else 0):
        start, end = text.places[text.words.index(slot)]
        name = " ".join(rng.choices(words, k=rng.choice(_LENGTHS)))
        name = name if text.text[start:end].islower() else name.title()
        program = language.unparse(tree, {**text.slots, slot: name})
        yield Example(text.text[:start] + name + text.text[end:], program)


def _values(language: Language, text: Utterance, tree: Tree) -> list[str]:
    """The program's slots that are said once, and would be words if the database lacked their values."""
    used = set(language.tokens(language.unparse(tree, text.slots), text.slots))
    names = {slot for slot, value in text.slots.items() if slot in used and any(map(str.isalpha, value))}
    unknown = language.read_as_unknown(text.text)
    stay = {place for word, place in zip(unknown.words, unknown.places, strict=True) if word in unknown.slots}
    return [
        word
        for word, place in zip(text.words, text.places, strict=True)
        if word in names and place not in stay and text.words.count(word) == 1
    ]
