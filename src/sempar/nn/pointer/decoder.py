"""Runs the pointer network over one utterance: in a beam search, or along given derivations."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from sempar.grammar import DONE
from sempar.nn.layers import IMPOSSIBLE
from sempar.nn.pointer.network import CUE_SCALE, CUES, Memory, PointerNetwork, Scores
from sempar.nn.vocabulary import Symbols

Choice = tuple[int, int, int]
"""What a step does: its symbol, and the start and end of its span, as in a `Target`."""

_STARTS = 4  # for each row, how many of the likeliest starts of a copy are tried
_SCORE = itemgetter(0)
_HOPELESS = 12  # A hypothesis this far below a finished one is given up.


class Limits(NamedTuple):
    """The symbols that a search may not write, and the positions where a copy may not start or end."""

    symbols: Sequence[int]
    starts: Sequence[int] = ()
    ends: Sequence[int] = ()


class Hypothesis(NamedTuple):
    """A derivation so far. Its `path` and its `stack` are linked lists, so branching copies nothing."""

    score: float
    origin: int  # the row of the last step that it goes on from
    path: Any  # (choice, state, path before)
    stack: Any  # (state, parent's vector, stack below), or None once it is finished
    cues: np.ndarray  # (cues, positions)

    def list_steps(self) -> list[tuple[Choice, int]]:
        """Each step's choice, and the grammar's state in which it was made."""
        steps, path = [], self.path
        while path[2]:
            steps.append(path[:2])
            path = path[2]
        return steps[::-1]


class PointerDecoder:
    def __init__(self, network: PointerNetwork, memory: Memory) -> None:
        self.network, self.memory, self.automaton = network, memory, network.automaton
        self._length = length = len(memory.tags)
        ahead = np.maximum(np.arange(-length, length), 0)
        self._ahead = (np.array([ahead > 0, ahead == 1, np.log1p(ahead)]) * CUE_SCALE).astype(np.float32)
        stack = self.automaton.start, np.zeros_like(memory.start[0][0]), None
        cues = self._point(np.zeros((CUES, length), np.float32), 1, 0)
        self.floor = IMPOSSIBLE / 2
        self.root = Hypothesis(0.0, 0, ((0, 0, 0), -1, None), stack, cues)

    def search(self, limits: Limits, width: int, max_steps: int) -> Iterator[Hypothesis]:
        """Gives the finished hypotheses, best first, and each as soon as no other can overtake it.

        None is followed below the `floor`, which the caller may raise as it goes. As in TranX, a finished
        hypothesis keeps its place in the beam.
        """
        live, finished, carried, best = [self.root], list[Hypothesis](), self.memory.start, -math.inf
        barred = np.zeros(self.automaton.symbol_count + len(self.memory.named), np.float32)
        barred[limits.symbols] = IMPOSSIBLE
        for left in reversed(range(max_steps)):
            scores = self.step(live, carried)
            found = self._choose(scores, [each.score for each in live], barred, limits, width)
            grown = [self.extend(live, scores, row, choice, score) for score, row, choice in found]
            live, carried = [each for each in grown if each.stack and left], scores.carried
            if ended := [each for each in grown if not each.stack]:
                finished = sorted([*finished, *ended], key=lambda each: -each.score)
                width, best = width - len(ended), max(best, ended[0].score)
            live = [each for each in live if each.score >= best - _HOPELESS]
            while finished and not (live and live[0].score > finished[0].score):
                yield finished.pop(0)
            if not (live := [each for each in live if each.score >= self.floor]):
                break

    def follow(
        self, derivations: Sequence[Sequence[Choice]]
    ) -> Iterator[tuple[dict[int, Hypothesis], Scores]]:
        """Takes the given steps. After each, it gives the derivations that took it, by number.

        Those that start alike share a row until they part.
        """
        live, groups, carried, depth = [self.root], [range(len(derivations))], self.memory.start, 0
        while live:
            scores, branches = self.step(live, carried), dict[tuple[int, Choice], Any]()
            for row, group in enumerate(groups):
                for number in group:
                    branches.setdefault((row, derivations[number][depth]), []).append(number)
            grown = [
                (self.extend(live, scores, row, x, live[row].score + self._score(scores, row, x)), group)
                for (row, x), group in branches.items()
            ]
            yield {number: each for each, group in grown for number in group}, scores
            live, groups = [x for x, _ in grown if x.stack], [group for x, group in grown if x.stack]
            carried, depth = scores.carried, depth + 1

    def score_tags(self, steps: Iterable[tuple[Choice, int]]) -> float:
        """The log-probability of the tags that the steps' values put on the words."""
        labels, tags = [0] * self._length, self.network.outputs.tag
        for (_, start, end), state in steps:
            for position in range(max(start, 1), end + 1):
                labels[position] = max(labels[position], 2 * tags.item(state) - (position == start))
        return sum(map(self.memory.tags.item, range(1, self._length), labels[1:]))

    def step(self, live: Sequence[Hypothesis], carried: Sequence[np.ndarray]) -> Scores:
        rows = np.array([*zip(*((x.origin, x.stack[0], *x.path[0]) for x in live), strict=True)], np.int64)
        parents, cues = np.array([x.stack[1] for x in live]), np.array([x.cues for x in live])
        return self.network.step(self.memory, carried, rows, parents, cues)

    def extend(
        self, live: Sequence[Hypothesis], scores: Scores, row: int, choice: Choice, score: float
    ) -> Hypothesis:
        _, _, path, (frontier, parent, stack), cues = live[row]
        (symbol, start, end), state = choice, self.automaton.states[frontier]
        following = state.after_reduce if symbol == Symbols.REDUCE else state.after_value
        if following != DONE:
            stack = following, parent, stack
        if symbol in self.automaton.first:
            stack = self.automaton.first[symbol], scores.carried[0][:, row], stack
        cues = self._point(cues, start, end) if end else cues
        return Hypothesis(score, row, (choice, frontier, path), stack, cues)

    def _point(self, cues: np.ndarray, start: int, end: int) -> np.ndarray:
        """The cues say which words are used, and how far each lies beyond the last that was pointed at."""
        cues = cues.copy()
        cues[0, start : end + 1] = CUE_SCALE
        cues[1:] = self._ahead[:, self._length - end : 2 * self._length - end]
        return cues

    def _score(self, scores: Scores, row: int, choice: Choice) -> float:
        symbol, start, end = choice
        if start and symbol == Symbols.UNKNOWN:
            return float(scores.starts[row, start] + scores.ends[row, end] - scores.total[row])
        column = self.automaton.symbol_count + self.memory.named.index([*choice]) if start else symbol
        return float(scores.choices[row, column] - scores.total[row])

    def _choose(
        self, scores: Scores, so_far: Sequence[float], barred: np.ndarray, limits: Limits, count: int
    ) -> list[tuple[float, int, Choice]]:
        """The score, row and choice of the `count` likeliest ways to go on."""
        offsets = np.array(so_far, np.float32) - scores.total
        flat = (scores.choices + barred + offsets[:, None]).ravel()
        floor, symbols, named = self.floor, self.automaton.symbol_count, self.memory.named
        found: list[tuple[float, int, Any]] = []
        (cells,) = (flat >= floor).nonzero()
        if len(cells) > count:
            cells = cells[(-flat[cells]).argsort(kind="stable")[:count]]
            floor = flat.item(cells[-1])
        for cell, score in zip(cells.tolist(), flat[cells].tolist(), strict=True):
            row, column = divmod(cell, len(barred))
            found.append((score, row, (column, 0, 0) if column < symbols else tuple(named[column - symbols])))
        for row, of_any_copy in enumerate((scores.copies + offsets).tolist()):
            if of_any_copy >= floor:
                starts, ends = (scores.starts[row] + offsets[row]).tolist(), scores.ends[row].tolist()
                found += [(score, row, x) for score, x in _list_copies(starts, ends, limits, floor)]
                if len(found) >= count:
                    floor = sorted(map(_SCORE, found))[-count]
        return sorted(found, key=_SCORE, reverse=True)[:count]


def _list_copies(
    starts: list[float], ends: list[float], limits: Limits, floor: float
) -> Iterator[tuple[float, Choice]]:
    """The spans that reach the floor, from the few starts whose best spans are likeliest."""
    for scores, barred in ((starts, limits.starts), (ends, limits.ends)):
        for position in barred:
            scores[position] = IMPOSSIBLE
    best_ends = list(accumulate(reversed(ends), max))[::-1]
    best = [(own, start) for start, x in enumerate(starts) if (own := x + best_ends[start]) >= floor]
    for _, start in sorted(best)[-_STARTS:]:
        for end in range(start, len(ends)):
            if (score := starts[start] + ends[end]) >= floor:
                yield score, (Symbols.UNKNOWN, start, end)
