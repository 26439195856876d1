"""Drawing held-out examples so that nothing held out also occurs in the rest."""

import random
from collections.abc import Iterable

from sempar.errors import SemparError
from sempar.reading.words import plain_spelling
from sempar.records import Example


def utterance_key(utterance: str) -> str:
    """Equal for utterances that differ only in case, spacing, or how accents and quotes are typed."""
    return "".join(plain_spelling(utterance).casefold().split())


def folds(examples: Iterable[Example], count: int, seed: int) -> list[tuple[list[Example], list[Example]]]:
    """`count` pairs of (rest, held out), in the examples' order. Duplicate utterances share a fold."""
    examples = list(examples)
    groups: dict[str, list[int]] = {}
    for position, example in enumerate(examples):
        groups.setdefault(utterance_key(example.utterance), []).append(position)
    if count < 2:
        raise SemparError(f"the number of folds must be at least 2, not {count}")
    if len(groups) < count:
        raise SemparError(f"{count} folds need {count} different utterances, and there are {len(groups)}")

    shuffled = list(groups.values())
    random.Random(seed).shuffle(shuffled)
    members: list[set[int]] = [set() for _ in range(count)]
    for group in sorted(shuffled, key=len, reverse=True):  # large groups first, so that the folds end even
        min(members, key=len).update(group)
    return [
        (
            [example for position, example in enumerate(examples) if position not in held],
            [examples[position] for position in sorted(held)],
        )
        for held in members
    ]
