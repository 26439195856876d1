"""The scores of given derivations. Those of one utterance share the steps that they start with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sempar.nn.grid import Grid
from sempar.nn.lstm import Trie
from sempar.nn.pointer.batch import Target
from sempar.nn.pointer.network import Memory, Outputs, PointerNetwork
from sempar.nn.vocabulary import Symbols


class Forced(NamedTuple):
    actions: np.ndarray  # (targets,) log-probabilities
    attention: np.ndarray  # (the steps of them all, positions)


def forced(
    network: PointerNetwork, memory: Memory, owners: Sequence[int], targets: Sequence[Target]
) -> Forced:
    """`owners` has each target's utterance. Only the LSTMs go step by step: the rest takes all at once."""
    trie = Trie([_givens(*each) for each in zip(owners, targets, strict=True)])
    owner, state, symbol, start, end = np.array(trie.items).T
    node = np.concatenate(trie.paths)  # of each step
    parent = np.full(len(owner), -1)
    for path, target in zip(trie.paths, targets, strict=True):
        parent[path] = np.array([*path, -1])[target.parent]
    used, last = memory.inside(start, end), end.copy()
    for level in trie.levels[1:]:
        used[level] |= used[trie.before[level]]
        last[level] = np.where(end[level], end[level], last[trie.before[level]])

    grid, cues = Grid(owner), network.cues(used, last)
    gates = network.inputs(memory, grid, state, symbol, start, end)
    first = network.first.run(trie, gates, memory.summary[owner[trie.levels[0]]])
    attention, context, gates = network.attend(
        memory, grid, first, first[parent] * (parent >= 0)[:, None], cues
    )
    second = network.second.run(trie, gates) + first
    scores = network.score(memory, grid, state, second, attention, context, cues)

    taken = np.hstack([target[:3] for target in targets]).T
    actions = scores.symbols[node, taken[:, 0]]
    if len(steps := np.flatnonzero(taken[:, 1])):
        rows, (symbol, start, end) = node[steps], taken[steps].T
        is_own = (memory.named[owner[rows]] == taken[steps, None]).all(2)
        copied = scores.starts[rows, start] + scores.ends[rows, end]
        actions[steps] = np.where(symbol == Symbols.UNKNOWN, copied, (scores.named[rows] * is_own).sum(1))
    whose = np.repeat(np.arange(len(targets)), [*map(len, trie.paths)])
    return Forced(np.bincount(whose, actions), attention[node])


def tag_score(outputs: Outputs, memory: Memory, owner: int, target: Target) -> float:
    """The log-probability of the tags that the target's values put on the words."""
    labels = [0] * np.count_nonzero(memory.padding[owner] == 0)
    for tag, start, end in np.array([outputs.tag[target.state], target.start, target.end]).T.tolist():
        for position in range(max(start, 1), end + 1):
            labels[position] = max(labels[position], 2 * tag - (position == start))
    return float(memory.tags[owner, np.arange(1, len(labels)), labels[1:]].sum())


def _givens(owner: int, target: Target) -> list[tuple[int, ...]]:
    """What each step is given: the utterance, the state, and the symbol and span of the step before."""
    before = ([0, *column.tolist()] for column in target[:3])
    return [(owner, *each) for each in zip(target.state.tolist(), *before, strict=False)]
