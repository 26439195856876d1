"""The LSTM encoder. A list's programs start and end alike, so each direction reads a trie of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sempar.nn.batch import padded
from sempar.nn.lstm import LSTM, Trie
from sempar.nn.weights import Weights


class Direction(NamedTuple):
    states: np.ndarray  # (nodes, its share of hidden)
    nodes: np.ndarray  # (batch, length): the node of each word


class Encoder:
    def __init__(self, weights: Weights, words: int, embedding: int, hidden: int, directions: int) -> None:
        self.embedding = weights.take("encoder.embedding.weight", words, embedding)
        self.directions = [
            LSTM(weights, f"encoder.directions.{index}", embedding, hidden // directions)
            for index in range(directions)
        ]

    def __call__(
        self, embedded: np.ndarray, sequences: Sequence[Sequence[int]]
    ) -> tuple[list[Direction], np.ndarray]:
        """The states, and a summary (batch, hidden). The sequences are of rows of `embedded`."""
        directions, summary = [], []
        for lstm, way in zip(self.directions, (1, -1), strict=False):
            trie = Trie([sequence[::way] for sequence in sequences])
            states = lstm.run(trie, lstm.gates(embedded).take(trie.items, 0))
            directions.append(Direction(states, padded([np.array(path[::way]) for path in trie.paths])))
            summary.append(states[[path[-1] for path in trie.paths]])
        return directions, np.concatenate(summary, 1)
