"""The log-probability that utterance and program match, from a classifier that aligns their words."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from sempar.component import Context, TrainingData
from sempar.nn.layers import log_sigmoid, softmax
from sempar.nn.matcher import Matcher, Numbered
from sempar.nn.options import MatchingOptions
from sempar.nn.stored import Stored
from sempar.nn.vocabulary import frequent
from sempar.nn.weights import Curve, Weights, untimed
from sempar.records import Alignment, CandidateList, Example
from sempar.rerank.columns import scored_once
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.sides import Sides, sides_of

_SLOTS = 32


class Matching(Feature):
    Options = MatchingOptions
    learns = contrasts = is_costly = True

    def __init__(self, context: Context, options: MatchingOptions, words: Sequence[str]) -> None:
        super().__init__(context, options)
        self.ids = {word: index for index, word in enumerate(words, 1 + _SLOTS)}
        self.word_count = 1 + _SLOTS + len(words)

    @classmethod
    def train(cls, context: Context, options: MatchingOptions, data: TrainingData) -> Self:
        from sempar.nn.training.matcher import train_matcher

        def contrasts(examples: Sequence[Example]) -> list[list[Sides]]:
            """For each example, its own pair and then the wrong ones."""
            return [
                sides_of(context.analyse(example), [example.program, *wrong])
                for example, wrong in zip(examples, data.wrong(examples), strict=True)
            ]

        pairs, dev = contrasts(data.pairs), contrasts(data.dev)
        # A name on both sides of one pair counts once, or every name would be frequent.
        seen = (word for gold, *_ in pairs for word in dict.fromkeys(gold.utterance + gold.program))
        self = cls(context, options, frequent(seen, options.min_count))
        groups, dev_groups = ([[*map(self.numbered, group)] for group in part] for part in (pairs, dev))
        return self._having(*train_matcher(self.word_count, options, groups, dev_groups, data.run))

    def store(self) -> Stored:
        return Stored({"words": list(self.ids), "curve": untimed(self.curve)}, self.arrays)

    @classmethod
    def restore(cls, context: Context, options: MatchingOptions, stored: Stored) -> Self:
        self = cls(context, options, stored.description["words"])
        return self._having(stored.arrays, stored.description["curve"])

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        def columns(pairs: list[Sides]) -> Columns:
            return {"matching": log_sigmoid(self.matcher.logits([*map(self.numbered, pairs)])).tolist()}

        sides = [sides_of(self.context.analyse(each), each.programs) for each in lists]
        return scored_once(sides, columns)

    def alignment(self, utterance: str, program: str) -> Alignment:
        (sides,) = sides_of(self.context.analyse(utterance), [program])
        weights = softmax(self.matcher.align(*self.numbered(sides)).T)
        return Alignment(list(sides.program), list(sides.utterance), weights.tolist())

    def numbered(self, sides: Sides) -> Numbered:
        """Unknown words become numbered slots that both sides share, so that they can still be aligned."""
        slots: dict[str, int] = {}

        def number(word: str) -> int:
            return self.ids.get(word) or slots.setdefault(word, min(len(slots) + 1, _SLOTS))

        return np.array([*map(number, sides.utterance)]), np.array([*map(number, sides.program)])

    def _having(self, arrays: dict[str, np.ndarray], curve: Curve) -> Self:
        self.arrays, self.curve = arrays, curve
        self.matcher = Matcher(self.word_count, self.options.embedding, self.options.hidden, Weights(arrays))
        return self
