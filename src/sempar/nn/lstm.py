"""The LSTM, run over a trie so that sequences that start alike share their first steps."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from sempar.nn.layers import product
from sempar.nn.weights import Weights

Item = TypeVar("Item", bound=Hashable)


class Trie(Generic[Item]):
    """A node for each distinct prefix, in order of length. `paths` has the nodes of each sequence.

    By node: `items` has the prefix's last item, and `before` the node that it extends, or -1.
    """

    def __init__(self, sequences: Sequence[Sequence[Item]]) -> None:
        nodes: dict[tuple[int, Item], int] = {}
        paths, edges = [[-1] for _ in sequences], [0]
        going = list(zip(paths, sequences, strict=True))
        while going := [each for each in going if len(each[1]) >= len(edges)]:
            depth = len(edges) - 1
            for path, sequence in going:
                path.append(nodes.setdefault((path[-1], sequence[depth]), len(nodes)))
            edges.append(len(nodes))
        self.paths, self.levels = [path[1:] for path in paths], [slice(*each) for each in pairwise(edges)]
        self.before, self.items = np.array([before for before, _ in nodes]), [item for _, item in nodes]


def for_cell(gates: np.ndarray) -> np.ndarray:
    """Weights (4 hidden, ...) of the input, forget and output gates and the update, as `cell` wants them."""
    scaled = -gates
    scaled[3 * len(gates) // 4 :] *= 2  # tanh(x) is 2 sigmoid(2x) - 1
    return scaled


def cell(gates: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The next state and memory, each (rows, hidden). Overwrites the (rows, 4 hidden) `gates`."""
    with np.errstate(over="ignore"):
        np.exp(gates, out=gates)
    gates += 1
    # Each is now one over its sigmoid.
    input_gate, forget_gate, output_gate, update = gates.reshape(len(gates), 4, -1).swapaxes(0, 1)
    memory = memory / forget_gate + (2 / update - 1) / input_gate
    return np.tanh(memory) / output_gate, memory


class LSTM:
    """One layer of torch's."""

    def __init__(self, weights: Weights, name: str, inputs: int, hidden: int) -> None:
        def take(part: str, *shape: int) -> np.ndarray:
            parts = np.split(weights.take(f"{name}.{part}_l0", 4 * hidden, *shape), 4)
            return for_cell(np.concatenate([parts[0], parts[1], parts[3], parts[2]]))

        self.input, self.recurrent = take("weight_ih", inputs), take("weight_hh", hidden)
        self.bias = take("bias_ih") + take("bias_hh")

    def gates(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, inputs) -> (rows, 4 hidden)"""
        gates = product(inputs, self.input)
        gates += self.bias
        return gates

    def step(self, gates: np.ndarray, state: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gates += product(state, self.recurrent)
        return cell(gates, memory)

    def run(self, trie: Trie, gates: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """The (nodes, hidden) states, from each node's `gates`. `start` is the first level's memory."""
        states, memories = np.zeros((2, len(gates) + 1, self.recurrent.shape[1]), gates.dtype)
        for level in trie.levels:
            before = trie.before[level]
            state, memory = states.take(before, 0), memories.take(before, 0)
            if start is not None and not level.start:
                state, memory = np.tanh(start), start
            states[level], memories[level] = self.step(gates[level], state, memory)
        return states[:-1]
