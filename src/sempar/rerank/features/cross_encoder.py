"""The log-probability that utterance and program match, from a pretrained encoder fine-tuned to tell."""

import random
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from sempar.component import Context, TrainingData
from sempar.errors import SemparError
from sempar.languages.texts import Texts, texts_of
from sempar.nn.batch import by_length
from sempar.nn.hardware import repeatable
from sempar.nn.language_models.loading import Pretrained
from sempar.nn.options import Count, PretrainedOptions, Schedule
from sempar.nn.pretrained.tokenizer import Tokenizer
from sempar.nn.stored import Stored
from sempar.records import CandidateList, Example
from sempar.rerank.columns import scored_once
from sempar.rerank.feature import Columns, Feature

_SCORED_AT_ONCE = 32


class CrossEncoderOptions(PretrainedOptions, Schedule):
    """`negatives`: how many of an example's wrong programs are sampled each epoch."""

    epochs: Count = 3
    batch_size: Count = 16
    learning_rate: float = Field(5e-5, gt=0)
    weight_decay: float = Field(0.01, ge=0)
    clip: float = Field(1.0, gt=0)
    negatives: Count = 2


class Encoded(NamedTuple):
    tokens: list[int]
    segments: list[int]


Group = list[Encoded]
"""An example's own pair, and then wrong ones."""


class CrossEncoder(Feature):
    Options = CrossEncoderOptions
    learns = contrasts = is_costly = True

    def __init__(self, context: Context, options: CrossEncoderOptions, model: Pretrained) -> None:
        super().__init__(context, options)
        if getattr(model.network.config, "pad_token_id", None) is None:
            raise SemparError(f"{options.model}: not usable as a text classifier: it has no padding token")
        self.model = model
        self.padding: int = model.network.config.pad_token_id
        self.tokenizer = Tokenizer(model.tokenizer.description, model.room(options.max_tokens))

    @classmethod
    def train(cls, context: Context, options: CrossEncoderOptions, data: TrainingData) -> Self:
        from sempar.nn.training.loop import Task, fit

        with repeatable(data.run.seed_for("start")):
            self = cls(context, options, Pretrained.load(options.model, "text classifier"))

        def groups(examples: Sequence[Example]) -> list[Group]:
            return [
                [*map(self._encoded, texts_of(context.language, pair.utterance, [pair.program, *wrong]))]
                for pair, wrong in zip(examples, data.wrong(examples), strict=True)
            ]

        pairs, dev = groups(data.pairs), [group[: 1 + options.negatives] for group in groups(data.dev)]

        def items(rng: random.Random) -> list[Group]:
            return [[gold, *rng.sample(wrong, min(options.negatives, len(wrong)))] for gold, *wrong in pairs]

        @torch.inference_mode()
        def dev_error() -> float:
            batches = by_length([_length(group) for group in dev], options.batch_size)
            return sum(self._losses([dev[i] for i in batch]).sum().item() for batch in batches) / len(dev)

        task = Task(items, _length, self._losses, (pairs, dev), dev_error if dev else None)
        fit(self.model.network, task, options, data.run)
        return self

    def store(self) -> Stored:
        return self.model.store()

    @classmethod
    def restore(cls, context: Context, options: CrossEncoderOptions, stored: Stored) -> Self:
        return cls(context, options, Pretrained.restore(options.model, "text classifier", stored))

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        texts = [texts_of(self.context.language, each.utterance, each.programs) for each in lists]
        return scored_once(texts, self._columns)

    @torch.inference_mode()
    def _columns(self, texts: Sequence[Texts]) -> Columns:
        pairs, scores = [self._encoded(pair) for pair in texts], np.zeros(len(texts))
        for batch in by_length([len(pair.tokens) for pair in pairs], _SCORED_AT_ONCE):
            scores[batch] = functional.logsigmoid(self._logits([pairs[i] for i in batch])).tolist()
        return {"cross_encoder": scores.tolist()}

    def _encoded(self, texts: Texts) -> Encoded:
        encoding = self.tokenizer.encode(*texts)
        # A tokenizer that adds no marks of its own gives nothing for two empty texts.
        return Encoded(encoding.ids or [self.padding], encoding.type_ids or [0])

    def _losses(self, groups: Sequence[Group]) -> Tensor:
        """-> (pairs,)"""
        logits = self._logits([pair for group in groups for pair in group])
        right = logits.new_tensor([place == 0 for group in groups for place in range(len(group))])
        return functional.binary_cross_entropy_with_logits(logits, right, reduction="none")

    def _logits(self, pairs: Sequence[Encoded]) -> Tensor:
        """-> (pairs,)"""
        tokens, segments = zip(*pairs, strict=True)
        inputs = {
            "input_ids": self.model.padded(tokens, self.padding),
            "attention_mask": self.model.padded([[1] * len(row) for row in tokens]),
        }
        if getattr(self.model.network.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = self.model.padded(segments)
        return self.model.network(**inputs).logits[:, 0].float()


def _length(group: Group) -> int:
    return len(group[0].tokens)
