"""Causal models and encoder-decoders behind one interface: the probability of a target, given some tokens."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from inspect import signature
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sempar.nn.language_models.loading import Pretrained

# A processor's matrix products are at full speed by then, and attention grows with the square.
_TOKENS_AT_ONCE = {"cpu": 256, "cuda": 2048}
_WINDOWS = ("max_position_embeddings", "sliding_window", "window_size", "attention_chunk_size")


class Continuation(NamedTuple):
    given: list[int]
    target: list[int]


Step = Callable[[Tensor, Tensor], Tensor]
"""From the (rows,) earlier rows that go on and their (rows,) next tokens, to (rows, vocabulary) logits."""


class Conditional(ABC):
    def __init__(self, model: Pretrained) -> None:
        self.model, self.network = model, model.network
        # transformers is renaming it.
        self._cache = "cache" if "cache" in signature(self.network.forward).parameters else "past_key_values"

    @abstractmethod
    def parts(self, items: Sequence[Continuation]) -> Iterator[list[int]]:
        """The items' indices, in groups that are small enough to run at once."""

    @abstractmethod
    def log_probabilities(self, items: Sequence[Continuation]) -> Tensor:
        """-> (items,) for one of the `parts`."""

    @abstractmethod
    def begin(self, givens: Sequence[list[int]]) -> tuple[Tensor, Step]:
        """The (givens, vocabulary) logits of each first token, and the way to those that follow."""

    @torch.inference_mode()
    def score(self, items: Sequence[Continuation]) -> list[float]:
        scores = np.zeros(len(items))
        for part in self.parts(items):
            scores[part] = self.log_probabilities([items[index] for index in part]).tolist()
        return scores.tolist()

    @property
    def _max_tokens(self) -> int:
        """A mask of ours replaces the network's window, so a row must not be longer than that."""
        limits = (getattr(self.network.config, name, None) for name in _WINDOWS)
        return min([_TOKENS_AT_ONCE[self.network.device.type], *(x for x in limits if x and x > 0)])


class Causal(Conditional):
    """Runs many items as one row: the trie of their tokens, where each sees only its ancestors.

    So nothing is padded, and a prefix that a list's candidates share is computed once. A network that takes
    no such mask, as `branches` finds out, runs each item alone.
    """

    def __init__(self, model: Pretrained) -> None:
        super().__init__(model)
        self._hooked = threading.Lock()  # a hook is the layer's, and so would cut another thread's call too
        self.branches = self._accepts_a_trie()

    def parts(self, items: Sequence[Continuation]) -> Iterator[list[int]]:
        rows = [given + target for given, target in items]
        part: list[int] = []
        size = 0
        for index in sorted(range(len(rows)), key=rows.__getitem__):
            new = len(rows[index]) - (_shared(rows[part[-1]], rows[index]) if part else 0)
            if part and (size + new > self._max_tokens or not self.branches):
                yield part
                part, size, new = [], 0, len(rows[index])
            part.append(index)
            size += new
        if part:
            yield part

    def log_probabilities(self, items: Sequence[Continuation]) -> Tensor:
        nodes: dict[tuple[int, int], int] = {}
        predicting = []
        for given, target in items:
            path = [-1]
            for token in [*given, *target[:-1]]:
                path.append(nodes.setdefault((path[-1], token), len(nodes)))
            predicting += path[len(given) :][: len(target)]
        wanted, rows = torch.tensor(predicting, dtype=torch.long).unique(return_inverse=True)
        table = self._logits(list(nodes), wanted, masked=len(items) > 1).float().log_softmax(-1)
        picked = table[rows, [token for _, target in items for token in target]].double()
        return torch.stack([each.sum() for each in picked.split([len(target) for _, target in items])])

    def begin(self, givens: Sequence[list[int]]) -> tuple[Tensor, Step]:
        tokens = self.model.padded([given[::-1] for given in givens]).flip(1)
        mask = self.model.padded([[1] * len(given) for given in givens]).flip(1)

        def run(tokens: Tensor, cache: Any) -> Any:
            positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
            with self._only(slice(-1, None)):
                return self.network(
                    tokens,
                    attention_mask=mask,
                    position_ids=positions,
                    use_cache=True,
                    **{self._cache: cache},
                )

        def step(rows: Tensor, tokens: Tensor) -> Tensor:
            nonlocal mask
            mask = functional.pad(mask[rows], (0, 1), value=1)
            cache.reorder_cache(rows)
            return run(tokens[:, None], cache).logits[:, 0]

        first = run(tokens, None)
        cache = first[self._cache]
        return first.logits[:, 0], step

    @torch.inference_mode()
    def reads_ahead(self) -> bool:
        """BERT loads with a language-model head too, but would see each token that it is to predict."""
        one, other = (self._logits([(-1, 1), (0, last)], slice(1), masked=False) for last in (2, 3))
        return not torch.allclose(one, other, atol=1e-3, rtol=1e-3)

    def _logits(self, nodes: Sequence[tuple[int, int]], wanted: Tensor | slice, masked: bool) -> Tensor:
        """(parent, token) for each node, parents first -> (wanted nodes, vocabulary)"""
        tokens = self.model.padded([[token for _, token in nodes]])
        inputs = {"attention_mask": torch.ones_like(tokens)}
        if masked:
            sees = np.eye(len(nodes), dtype=bool)
            for node, (parent, _) in enumerate(nodes):
                if parent >= 0:
                    sees[node] |= sees[parent]
            seen = torch.tensor(sees, device=tokens.device)[None]
            inputs = {"attention_mask": torch.where(seen, 0, -1e30)[None], "position_ids": seen.sum(-1) - 1}
        with self._only(wanted):
            return self.network(input_ids=tokens, use_cache=False, **inputs).logits[0]

    @contextmanager
    def _only(self, positions: Tensor | slice) -> Iterator[None]:
        """Runs the output layer on these positions only, and keeps any scaling that comes after it."""
        layer = self.network.get_output_embeddings()
        with self._hooked, layer.register_forward_pre_hook(lambda _, inputs: inputs[0][:, positions]):
            yield

    @torch.inference_mode()
    def _accepts_a_trie(self) -> bool:
        items = [Continuation([1, 2], [3, 4, 5]), Continuation([1], [5, 4, 3, 2])]
        alone = torch.cat([self.log_probabilities([item]) for item in items])
        try:
            return torch.allclose(self.log_probabilities(items), alone, rtol=0, atol=1e-3)
        except (ValueError, RuntimeError, TypeError, IndexError):
            return False


class EncoderDecoder(Conditional):
    def parts(self, items: Sequence[Continuation]) -> Iterator[list[int]]:
        lengths = [len(given + target) for given, target in items]
        part: list[int] = []
        for index in sorted(range(len(items)), key=lengths.__getitem__):
            # A token passes through half of the network only.
            if part and (len(part) + 1) * lengths[index] > 2 * self._max_tokens:
                yield part
                part = []
            part.append(index)
        if part:
            yield part

    def log_probabilities(self, items: Sequence[Continuation]) -> Tensor:
        givens, targets = zip(*items, strict=True)
        logits = self.network(
            **self._encoder_inputs(givens),
            decoder_input_ids=self.model.padded([[self._start, *target[:-1]] for target in targets]),
            use_cache=False,
        ).logits
        labels = self.model.padded(targets, fill=-1)
        losses = functional.cross_entropy(
            logits.float().flatten(0, 1), labels.flatten(), ignore_index=-1, reduction="none"
        )
        return -losses.view_as(labels).double().sum(1)

    def begin(self, givens: Sequence[list[int]]) -> tuple[Tensor, Step]:
        inputs = self._encoder_inputs(givens)
        states, mask = self.network.get_encoder()(**inputs)[0], inputs["attention_mask"]

        def run(tokens: Tensor, cache: Any) -> Any:
            return self.network(
                encoder_outputs=(states,),
                attention_mask=mask,
                decoder_input_ids=tokens[:, None],
                use_cache=True,
                **{self._cache: cache},
            )

        def step(rows: Tensor, tokens: Tensor) -> Tensor:
            nonlocal states, mask
            states, mask = states[rows], mask[rows]
            cache.reorder_cache(rows)
            return run(tokens, cache).logits[:, 0]

        first = run(mask.new_full([len(givens)], self._start), None)
        cache = first[self._cache]
        return first.logits[:, 0], step

    @property
    def _start(self) -> int:
        return self.network.config.decoder_start_token_id

    def _encoder_inputs(self, givens: Sequence[list[int]]) -> dict[str, Tensor]:
        ones = [[1] * len(given) for given in givens]
        return {"input_ids": self.model.padded(givens), "attention_mask": self.model.padded(ones)}


def _shared(one: Sequence[int], other: Sequence[int]) -> int:
    """The length of their common prefix."""
    return sum(takewhile(bool, map(int.__eq__, one, other)))
