"""Decomposable attention (Parikh et al. 2016): align two texts' words, compare them, and add it up."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sempar.nn.elementwise import Dropout
from sempar.nn.linear import Linear, small_product

PADDING = 0


def _feed_forward(inputs: int, hidden: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        Linear(inputs, hidden), nn.ReLU(), Dropout(dropout), Linear(hidden, hidden), nn.ReLU()
    )


class Matcher(nn.Module):
    """Both texts share one vocabulary, so that a word aligns with itself from the start."""

    def __init__(self, word_count: int, embedding: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(word_count, embedding)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.attend = _feed_forward(embedding, hidden, 0.0)
        self.compare = _feed_forward(2 * embedding, hidden, dropout)
        self.aggregate = nn.Sequential(_feed_forward(2 * hidden, hidden, dropout), Linear(hidden, 1))
        for layer in self.attend.modules():
            if isinstance(layer, Linear):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        """(batch, left length), (batch, right length) words -> (batch,) logits that the two match."""
        left_words, right_words = self.embedding(left), self.embedding(right)
        alignment = self.align(left, right)
        summaries = (
            self._compared(left, left_words, right, right_words, alignment),
            self._compared(right, right_words, left, left_words, alignment.mT),
        )
        return self.aggregate(torch.cat(summaries, 1))[:, 0]

    def align(self, left: Tensor, right: Tensor) -> Tensor:
        """(batch, left length, right length) logits. A word is projected once, however often it stands."""
        distinct, places = torch.cat([left, right], 1).unique(return_inverse=True)
        projected = self.attend(self.embedding(distinct))
        lefts, rights = (
            functional.embedding(side, projected) for side in places.split([left.shape[1], right.shape[1]], 1)
        )
        return small_product(lefts, rights.mT)

    def _compared(
        self, own: Tensor, words: Tensor, other: Tensor, others: Tensor, alignment: Tensor
    ) -> Tensor:
        """(batch, hidden): the sum over one side's words of how each compares with what it aligns to."""
        attention = alignment.masked_fill(other[:, None] == PADDING, -torch.inf).softmax(-1)
        present = (own != PADDING).flatten().nonzero()[:, 0]
        joined = torch.cat([words, small_product(attention, others)], -1).flatten(0, 1)
        compared = self.compare(joined.index_select(0, present))
        return compared.new_zeros(len(own), compared.shape[1]).index_add(0, present // own.shape[1], compared)
