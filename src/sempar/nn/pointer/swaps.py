"""New pairs, in which copied values give way to others that have stood in the same kind of place."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle, islice
from typing import NamedTuple

from sempar.errors import ProgramError
from sempar.grammar import Tree
from sempar.languages import Utterance
from sempar.nn.pointer.anchors import Anchored, Anchoring, plain
from sempar.nn.pointer.spelling import Leaf, leaves, with_field

Sample = tuple[Utterance, Tree]

_CHANCE = 0.7  # that one value is swapped
_ATTEMPTS = 3  # for each pair that is wanted


class _Place(NamedTuple):
    leaf: Leaf
    position: int
    value: Anchored

    @property
    def kind(self) -> tuple[str, str]:
        """In a field of many tokens, the one before says what a value is."""
        return self.leaf.role, str(self.leaf.tokens[self.position - 1]) if self.position else ""


def swapped(anchoring: Anchoring, samples: Sequence[Sample], count: int, rng: random.Random) -> list[Sample]:
    """Up to `count` pairs, all different."""
    language = anchoring.language
    hosts = []
    pools: dict[tuple[str, str], dict[str, Anchored]] = defaultdict(dict)
    for text, tree in samples:
        tree = anchoring.anchor(anchoring.mentions(text), tree)
        hosts.append((text, tree, places := list(_places(list(leaves(language.grammar, tree)), text))))
        for place in places:
            pools[place.kind][text.typed(*place.value.span)] = place.value
    choices = {kind: list(pool.items()) for kind, pool in pools.items()}
    hosts = [host for host in hosts if any(len(pools[place.kind]) > 1 for place in host[2])]
    rng.shuffle(hosts)
    made: list[Sample] = []
    seen = {text.text for text, _ in samples}
    for text, tree, places in islice(cycle(hosts), _ATTEMPTS * count):
        typed, taken = text.text, {place.value.tokens for place in places}
        fields = {place.leaf.path: list(place.leaf.tokens) for place in places}
        for place in sorted(places, key=lambda place: -place.value.span[0]):
            words, value = rng.choice(choices[place.kind])
            if rng.random() < _CHANCE and value.tokens not in taken:
                taken.add(value.tokens)
                start, end = place.value.span
                typed = typed[: text.places[start][0]] + words + typed[text.places[end - 1][1] :]
                fields[place.leaf.path][place.position] = value
        if typed not in seen:
            seen.add(typed)
            for path, tokens in fields.items():
                tree = with_field(tree, path, tuple(tokens))
            with suppress(ProgramError):
                read = language.read(typed)
                made.append((read, language.parse(language.unparse(plain(tree), text.slots), read.slots)))
        if len(made) == count:
            break
    return made


def _places(found: Sequence[Leaf], text: Utterance) -> Iterator[_Place]:
    """Not those of a slot, of a value that stands twice, or of words that two values share.

    Nor those of a closed set, which may bring other tokens with it, as a table does its columns.
    """
    values = [(leaf, i, value) for leaf in found for i, value in enumerate(leaf.tokens)]
    counts = Counter(getattr(value, "tokens", (value,)) for _, _, value in values)
    places = [_Place(leaf, i, value) for leaf, i, value in values if isinstance(value, Anchored)]
    uses = Counter(word for place in places for word in range(*place.value.span))
    for place in places:
        words = range(*place.value.span)
        if (
            not place.value.is_named
            and counts[place.value.tokens] == 1
            and all(uses[i] == 1 and text.words[i] not in text.slots for i in words)
        ):
            yield place
