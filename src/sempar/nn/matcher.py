"""Decomposable attention (Parikh et al. 2016): align two texts' words, compare them, and add it up."""

from collections.abc import Sequence

import numpy as np

from sempar.nn.batch import by_length, padded
from sempar.nn.layers import IMPOSSIBLE, Linear, product, softmax
from sempar.nn.threads import one_thread
from sempar.nn.weights import Weights

Numbered = tuple[np.ndarray, np.ndarray]
"""The words of two texts."""

PADDING = 0

_BATCH = 32


def length(pair: Numbered) -> int:
    return len(pair[0]) + len(pair[1])


class Matcher:
    """Both texts share one vocabulary. A word is projected once, however often it stands."""

    def __init__(self, word_count: int, embedding: int, hidden: int, weights: Weights) -> None:
        def feed_forward(name: str, inputs: int) -> list[Linear]:
            return [
                Linear(weights, f"{name}.0", inputs, hidden),
                Linear(weights, f"{name}.3", hidden, hidden),
            ]

        self.embedding = weights.take("embedding.weight", word_count, embedding)
        self.attend = feed_forward("attend", embedding)
        self.joined, self.compare = feed_forward("compare", 2 * embedding)
        self.aggregate = feed_forward("aggregate.0", 2 * hidden)
        self.verdict = Linear(weights, "aggregate.1", hidden, 1)

    @one_thread()
    def logits(self, pairs: Sequence[Numbered]) -> np.ndarray:
        """(pairs,) that the two texts match."""
        logits = np.zeros(len(pairs))
        for batch in by_length([*map(length, pairs)], _BATCH):
            sides = zip(*(pairs[index] for index in batch), strict=True)
            logits[batch] = self._logits(*(padded(side, PADDING) for side in sides))
        return logits

    def align(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """(left length, right length) logits."""
        return _through(self.attend, self.embedding[left]) @ _through(self.attend, self.embedding[right]).T

    def _logits(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        words = np.hstack([left, right])
        distinct, places = np.unique(words, return_inverse=True)
        embedded = self.embedding[distinct]
        as_own, as_other = (product(embedded, half) for half in np.hsplit(self.joined.weight, 2))
        as_own += self.joined.bias
        lefts, rights = np.hsplit(places.reshape(words.shape), [left.shape[1]])
        projected = _through(self.attend, embedded)
        alignment = projected[lefts] @ projected[rights].swapaxes(1, 2)

        def compared(own: np.ndarray, other: np.ndarray, alignment: np.ndarray) -> np.ndarray:
            """(batch, hidden): the sum over one side's words of how each compares with what it aligns to."""
            attention = softmax(np.where(distinct[other][:, None] == PADDING, IMPOSSIBLE, alignment))
            joined = np.maximum(as_own[own] + attention @ as_other[other], 0)
            each = _through([self.compare], joined.reshape(own.size, -1)).reshape(joined.shape)
            return ((distinct[own] != PADDING)[:, None].astype(each.dtype) @ each)[:, 0]

        summaries = compared(lefts, rights, alignment), compared(rights, lefts, alignment.swapaxes(1, 2))
        return self.verdict(_through(self.aggregate, np.hstack(summaries)))[:, 0]


def _through(layers: Sequence[Linear], rows: np.ndarray) -> np.ndarray:
    for layer in layers:
        rows = np.maximum(layer(rows), 0)
    return rows
