"""The log-probability that utterance and program match, from a classifier that aligns their words."""

import random
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import torch
from pydantic import PositiveFloat
from torch.nn import functional

from sempar.component import Context, TrainingData
from sempar.nn.batch import by_length, in_parts, padded
from sempar.nn.hardware import repeatable
from sempar.nn.matcher import PADDING, Matcher
from sempar.nn.options import Count, Rate, Schedule, Size
from sempar.nn.stored import Stored
from sempar.nn.vocabulary import frequent
from sempar.nn.weights import Curve, load_weights, untimed, weights_of
from sempar.records import Alignment, CandidateList, Example
from sempar.rerank.columns import scored_once
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.sides import Sides, sides_of

Numbered = tuple[np.ndarray, np.ndarray]

_SLOTS = 32


class MatchingOptions(Schedule):
    """`negative`: train against the best-scoring wrong candidate, or one sampled anew each epoch."""

    epochs: Count = 15
    learning_rate: PositiveFloat = 0.001
    embedding: Size = 128
    hidden: Size = 128
    dropout: Rate = 0.2
    min_count: Count = 2
    negative: Literal["best", "sampled"] = "sampled"


class Matching(Feature):
    Options = MatchingOptions
    learns = contrasts = True

    def __init__(
        self, context: Context, options: MatchingOptions, words: Sequence[str], seed: int = 0
    ) -> None:
        super().__init__(context, options)
        self.ids = {word: index for index, word in enumerate(words, 1 + _SLOTS)}
        self.curve: Curve = []
        with repeatable(seed):
            self.matcher = Matcher(
                1 + _SLOTS + len(words), options.embedding, options.hidden, options.dropout
            )

    @classmethod
    def train(cls, context: Context, options: MatchingOptions, data: TrainingData) -> Self:
        from sempar.nn.training.loop import Task, fit

        def contrasts(examples: Sequence[Example]) -> list[list[Sides]]:
            """For each example, its own pair and then the wrong ones."""
            return [
                sides_of(context.language, example.utterance, [example.program, *wrong])
                for example, wrong in zip(examples, data.wrong(examples), strict=True)
            ]

        pairs, dev = contrasts(data.pairs), contrasts(data.dev)
        # A name on both sides of one pair counts once, or every name would be frequent.
        seen = (word for gold, *_ in pairs for word in dict.fromkeys(gold.utterance + gold.program))
        self = cls(context, options, frequent(seen, options.min_count), data.run.seed_for("start"))
        numbered = [[self.numbered(pair) for pair in group] for group in pairs]

        def items(rng: random.Random) -> list[list[Numbered]]:
            if options.negative == "best":
                return [group[:2] for group in numbered]
            return [[gold, *rng.sample(wrong, min(1, len(wrong)))] for gold, *wrong in numbered]

        def losses(groups: Sequence[list[Numbered]]) -> torch.Tensor:
            logits = self._logits([pair for group in groups for pair in group])
            return functional.softplus(-logits * logits.new_tensor(_signs(groups)))

        dev_groups = [[self.numbered(pair) for pair in group[:2]] for group in dev]

        def dev_error() -> float:
            scores = np.array(self._score([pair for group in dev_groups for pair in group]))
            return float(np.mean((scores - np.log(0.5)) * _signs(dev_groups) <= 0))

        task = Task(items, lambda group: _length(group[0]), losses, (pairs, dev), dev_error if dev else None)
        self.curve = fit(self.matcher, task, options, data.run)
        return self

    def store(self) -> Stored:
        return Stored({"words": list(self.ids), "curve": untimed(self.curve)}, weights_of(self.matcher))

    @classmethod
    def restore(cls, context: Context, options: MatchingOptions, stored: Stored) -> Self:
        self = cls(context, options, stored.description["words"])
        load_weights(self.matcher, stored.arrays)
        self.curve = stored.description.get("curve", [])
        return self

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        sides = [sides_of(self.context.language, each.utterance, each.programs) for each in lists]
        return scored_once(sides, lambda pairs: {"matching": self._score([*map(self.numbered, pairs)])})

    @torch.inference_mode()
    def alignment(self, utterance: str, program: str) -> Alignment:
        (sides,) = sides_of(self.context.language, utterance, [program])
        device = self.matcher.embedding.weight.device
        (logits,) = self.matcher.align(*(padded([side], device) for side in self.numbered(sides)))
        return Alignment(list(sides.program), list(sides.utterance), logits.T.softmax(1).tolist())

    def numbered(self, sides: Sides) -> Numbered:
        """Unknown words become numbered slots that both sides share, so that they can still be aligned."""
        slots: dict[str, int] = {}

        def number(word: str) -> int:
            return self.ids.get(word) or slots.setdefault(word, min(len(slots) + 1, _SLOTS))

        return np.array([*map(number, sides.utterance)]), np.array([*map(number, sides.program)])

    def _logits(self, pairs: Sequence[Numbered]) -> torch.Tensor:
        device = self.matcher.embedding.weight.device

        def logits(part: Sequence[Numbered]) -> torch.Tensor:
            return self.matcher(*(padded(side, device, PADDING) for side in zip(*part, strict=True)))

        return in_parts(logits, pairs, _length)

    @torch.inference_mode()
    def _score(self, pairs: Sequence[Numbered]) -> list[float]:
        scores = np.zeros(len(pairs))
        for batch in by_length([_length(pair) for pair in pairs], 128):
            scores[batch] = functional.logsigmoid(self._logits([pairs[i] for i in batch])).tolist()
        return scores.tolist()


def _length(pair: Numbered) -> int:
    return len(pair[0]) + len(pair[1])


def _signs(groups: Sequence[Sequence[Numbered]]) -> list[int]:
    return [-1 if place else 1 for group in groups for place in range(len(group))]
