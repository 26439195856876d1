"""log p(utterance | program) and log p(program | utterance), from a pretrained causal language model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sempar.errors import SemparError
from sempar.nn.batch import by_length
from sempar.nn.options import Count
from sempar.nn.pretrained import Pretrained, PretrainedOptions
from sempar.records import CandidateList
from sempar.rerank.columns import scored_once
from sempar.rerank.feature import Columns, Context, Feature
from sempar.rerank.texts import Texts, texts_of

_COMMENT_MARKS = {"sql": "--", "prolog": "%", "geoquery": "%"}


class LanguageModelOptions(PretrainedOptions):
    batch_size: Count = 16


class Continuation(NamedTuple):
    given: list[int]
    target: list[int]


class LanguageModel(Feature):
    """The utterance is a comment: before the code for one column, and after it for the other."""

    Options = LanguageModelOptions

    def __init__(self, context: Context, options: LanguageModelOptions) -> None:
        super().__init__(context, options)
        self.model = Pretrained.load(options.model, "causal language model")
        if not self._is_causal():
            raise SemparError(f"{options.model}: not usable as a causal language model: it reads ahead")
        start = getattr(self.model.network.config, "bos_token_id", None)
        self.start = [] if start is None else [start]
        self.mark = self._tokens(_COMMENT_MARKS.get(context.language.name, "#"))

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        texts = [texts_of(self.context.language, each.utterance, each.programs) for each in lists]
        return scored_once(texts, self._columns)

    def _columns(self, pairs: Sequence[Texts]) -> Columns:
        # Each side is tokenised and cut on its own, so a list's candidates all explain the same tokens.
        half = (self.model.room(self.options.max_tokens) - len(self.start + self.mark)) // 2
        sides = [
            (self._tokens(f" {words}\n")[:half], self._tokens(f"{code}\n")[:half]) for words, code in pairs
        ]
        return {
            "language_model_utterance": self._score(
                [Continuation(self.start + code + self.mark, words) for words, code in sides]
            ),
            "language_model_program": self._score(
                [Continuation(self.start + self.mark + words, code) for words, code in sides]
            ),
        }

    def _tokens(self, text: str) -> list[int]:
        return self.model.tokenizer.encode(text, add_special_tokens=False).ids

    @torch.inference_mode()
    def _score(self, items: Sequence[Continuation]) -> list[float]:
        scores = np.zeros(len(items))
        for batch in by_length([len(given + target) for given, target in items], self.options.batch_size):
            chosen = [items[index] for index in batch]
            tokens = self.model.padded([given + target for given, target in chosen])
            wanted = self.model.padded([[0] * len(given) + [1] * len(target) for given, target in chosen]) > 0
            # A position predicts the token after it. The first token is never a target.
            logits = self._logits(tokens, wanted.roll(-1, 1))
            losses = functional.cross_entropy(logits, tokens[wanted], reduction="none").cpu().double()
            scores[batch] = [-part.sum().item() for part in losses.split(wanted.sum(1).tolist())]
        return scores.tolist()

    def _logits(self, tokens: Tensor, wanted: Tensor) -> Tensor:
        """(batch, length) tokens and a mask like them -> (wanted positions, vocabulary)

        The hook spares the output layer the other positions, and keeps any scaling that comes after it.
        Padding needs no mask: it is on the right, where no wanted position looks.
        """
        network = self.model.network
        with network.get_output_embeddings().register_forward_pre_hook(
            lambda _, inputs: inputs[0][wanted][None]
        ):
            return network(input_ids=tokens, attention_mask=torch.ones_like(tokens), use_cache=False).logits[
                0
            ]

    @torch.inference_mode()
    def _is_causal(self) -> bool:
        """BERT loads with a language-model head too, but would see each token that it is to predict."""
        tokens = self.model.padded([[1, 2], [1, 3]])
        one, other = self._logits(tokens, tokens == 1)
        return torch.allclose(one, other, atol=1e-3, rtol=1e-3)
