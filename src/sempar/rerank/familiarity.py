"""How much an utterance resembles those that a model has seen.

Calibration learns only from the model's own domain, so it cannot tell what lies outside. This can.
"""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Self

import numpy as np

from sempar.languages import Language
from sempar.settings import Settings

_UNUSUAL = 0.02
_LEAST_USUAL = 0.1
_MAX_WORDS = 50_000


def plain_words(language: Language, utterance: str) -> list[str]:
    text = language.read(utterance)
    return sorted({word.lower() for word in text.words if word[0].isalpha() and word not in text.slots})


class Familiarity(Settings):
    """`counts` has the number of utterances that hold each word, out of `total`.

    An utterance's coverage is the share of its words that are known, with rare words counting most.
    All but the most unusual utterances of the domain have a coverage of `usual` or more.
    """

    counts: Mapping[str, int]
    total: int
    usual: float

    @classmethod
    def of(cls, utterances: Sequence[Sequence[str]], groups: Sequence[Hashable]) -> tuple[Self, np.ndarray]:
        """From utterances' words. Also gives each one's factor, as if its group had not been seen."""
        counts = Counter(word for words in utterances for word in words)
        own = Counter(
            (group, word) for words, group in zip(utterances, groups, strict=True) for word in words
        )
        sizes = Counter(groups)
        coverages = [
            _coverage([counts[word] - own[group, word] for word in words], len(groups) - sizes[group])
            for words, group in zip(utterances, groups, strict=True)
        ]
        usual = float(np.quantile(coverages, _UNUSUAL))
        self = cls(counts=dict(counts.most_common(_MAX_WORDS)), total=len(groups), usual=usual)
        return self, np.array([self._factor(coverage) for coverage in coverages])

    def factor(self, words: Sequence[str]) -> float:
        """1 within the domain, falling to 0 as fewer words are known."""
        return self._factor(_coverage([self.counts.get(word, 0) for word in words], self.total))

    def _factor(self, coverage: float) -> float:
        return min(1.0, coverage / max(self.usual, _LEAST_USUAL)) ** 3


def _coverage(counts: Sequence[int], total: int) -> float:
    rarities = [math.log((total + 2) / (count + 1)) for count in counts]
    known = sum(rarity for rarity, count in zip(rarities, counts, strict=True) if count)
    return known / sum(rarities) if counts else 0.0
