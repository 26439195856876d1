"""Utterances and anchored trees as arrays, and padded batches of them.

Position 0 stands for the whole utterance, so its words are at 1, 2, ... A step points from `start` to `end`,
both included, or has 0 for both. It writes a `symbol`, which is the unknown one for a copy.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from sempar.nn.batch import padded
from sempar.nn.pretrained.words import WordVectors


class Source(NamedTuple):
    words: np.ndarray  # (positions,)
    shapes: np.ndarray  # (positions,) the number that each word would have if it were unknown
    marks: np.ndarray  # (positions, 2) whether no space comes before the word, and its part in a reading
    named: np.ndarray  # (names, 3) the symbol, start and end of each; the first is blank
    encoded: WordVectors | None


class Target(NamedTuple):
    """Each is (steps,). `parent` is a step or -1; `focus` is the step whose span this one leads to, or -1."""

    symbol: np.ndarray
    start: np.ndarray
    end: np.ndarray
    state: np.ndarray
    parent: np.ndarray
    focus: np.ndarray


class Pair(NamedTuple):
    source: Source
    target: Target


class Sources(NamedTuple):
    words: Tensor
    shapes: Tensor
    marks: Tensor
    named: Tensor
    lengths: Tensor
    vectors: Tensor | None  # (batch, positions, 3, size)
    encoded: Sequence[WordVectors]

    @classmethod
    def of(cls, sources: Sequence[Source], device: torch.device) -> Self:
        *columns, encoded = zip(*sources, strict=True)
        words, shapes, marks, named = (padded(column, device) for column in columns)
        lengths = torch.tensor([len(source.words) for source in sources], device=device)
        own = [each.vectors for each in encoded if each]
        vectors = nn.utils.rnn.pad_sequence(own, True).float() if own else None
        return cls(words, shapes, marks, named, lengths, vectors, encoded)


class Targets(NamedTuple):
    """Each is (batch, steps)."""

    symbol: Tensor
    start: Tensor
    end: Tensor
    state: Tensor
    parent: Tensor
    focus: Tensor
    present: Tensor

    @classmethod
    def of(cls, targets: Sequence[Target], device: torch.device) -> Self:
        table = padded([np.stack([*target, np.ones_like(target.symbol)], 1) for target in targets], device)
        symbol, start, end, state, parent, focus, present = table.unbind(2)
        return cls(symbol, start, end, state, parent, focus, present > 0)
