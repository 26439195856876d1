"""Beam search over many utterances at once.

A hypothesis is a row: its decoder state, its stack of awaiting states, and a pointer to its last step.
Nothing else is copied when it branches. As in TranX, a finished hypothesis keeps its place in the beam,
so the beam narrows until `width` have finished.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sempar.grammar import DONE
from sempar.nn.automaton import Automaton
from sempar.nn.batch import Sources
from sempar.nn.network import IMPOSSIBLE, Memory, Network
from sempar.nn.recurrence import lstm_cell
from sempar.nn.vocabulary import Symbols


class Hypothesis(NamedTuple):
    score: float
    outcomes: list[int]


class _Rows(NamedTuple):
    """The live hypotheses. Each field's first axis is (rows,)."""

    owner: Tensor  # the utterance
    place: Tensor  # within its beam
    score: Tensor
    outcome: Tensor  # of the last step
    state: Tensor  # (rows, hidden), and so are the next two
    cell: Tensor
    output: Tensor
    stack: Tensor  # (rows, depth, 2): an awaiting state, and its parent's place in the history
    top: Tensor
    path: Tensor  # the last step's place in the trail

    def select(self, rows: Tensor) -> "_Rows":
        return _Rows(*(field.index_select(0, rows) for field in self))


class _History:
    """Every decoder state so far, for parent feeding. Place 0 holds zeros."""

    def __init__(self, like: Tensor) -> None:
        self.states, self.size = torch.zeros_like(like), 1

    def add(self, states: Tensor) -> int:
        start, self.size = self.size, self.size + len(states)
        if self.size > len(self.states):
            self.states = torch.cat([self.states, self.states.new_empty(self.size, states.shape[1])])
        self.states[start : self.size] = states
        return start


@torch.inference_mode()
def beam_search(network: Network, sources: Sources, width: int, max_steps: int) -> list[list[Hypothesis]]:
    """Each utterance's finished hypotheses, best first."""
    memory = network.encode(sources)
    rows = _start(network.automaton, memory)
    history = _History(memory.cell)
    room = torch.full_like(sources.lengths, width)
    trail: list[tuple[int, int]] = []
    finished: list[list[Hypothesis]] = [[] for _ in room]
    for _ in range(max_steps):
        rows, scores = _step(network, rows, memory, sources, history)
        first_place = history.add(rows.state) if network.options.parent_feeding else 0
        origin, rows = _best(rows, scores, room, width)
        rows = _advance(network.automaton, rows, (first_place + origin) * network.options.parent_feeding)
        trail += zip(rows.path.tolist(), rows.outcome.tolist(), strict=True)
        rows = rows._replace(path=torch.arange(len(trail) - len(origin), len(trail), device=room.device))
        if (done := rows.top < 0).any():
            room -= rows.owner[done].bincount(minlength=len(room))
            ended = (field[done].tolist() for field in (rows.owner, rows.score, rows.path))
            for owner, score, path in zip(*ended, strict=True):
                finished[owner].append(Hypothesis(score, _retrace(trail, path)))
            rows = rows.select((~done).nonzero()[:, 0])
        if not len(rows.owner):
            break
    return [sorted(hypotheses, key=lambda hypothesis: -hypothesis.score) for hypotheses in finished]


def _start(automaton: Automaton, memory: Memory) -> _Rows:
    owner = torch.arange(len(memory.cell), device=memory.cell.device)
    zero, blank = torch.zeros_like(owner), torch.zeros_like(memory.cell)
    stack = owner.new_tensor([automaton.start, 0]).repeat(len(owner), 1, 1)
    return _Rows(
        owner, zero, blank[:, 0], zero - 1, memory.cell.tanh(), memory.cell, blank, stack, zero, zero - 1
    )


def _step(
    network: Network, rows: _Rows, memory: Memory, sources: Sources, history: _History
) -> tuple[_Rows, Tensor]:
    """Runs the decoder once. Also gives the log-probabilities (rows, outcomes) of what comes next."""
    awaited, parent = rows.stack[torch.arange(len(rows.top)), rows.top].unbind(1)
    options = network.options
    fed = torch.cat(
        [
            rows.state,
            *[rows.output] * options.input_feeding,
            *[history.states[parent]] * options.parent_feeding,
        ],
        1,
    )
    drives, kinds = network.drives(rows.outcome, awaited)
    gates = drives[kinds].addmm_(fed, network.recurrent.weight.T)
    state, cell, _ = lstm_cell(gates, rows.cell)

    # Rows meet their source in a (live utterances, places) grid, so that no source is copied per row.
    live, line = rows.owner.unique_consecutive(return_inverse=True)

    def grid(vectors: Tensor) -> Tensor:
        table = vectors.new_zeros(len(live), int(rows.place.max()) + 1, vectors.shape[1])
        return table.index_put_((line, rows.place), vectors)

    def of_live(table: Tensor) -> Tensor:
        return table if len(live) == len(table) else table.index_select(0, live)

    attention = torch.baddbmm(of_live(memory.padding), grid(state), of_live(memory.keys).mT).softmax(-1)
    output = ((attention @ of_live(memory.values))[line, rows.place] + network.readout(state)).tanh()
    scores = network.generate(output, network.automaton.allowed(awaited))
    if memory.pointers is not None:
        primitive = network.automaton.primitive[awaited]
        copyable = sources.copyable[rows.owner, :, primitive]
        pointed = (grid(output) @ of_live(memory.pointers).mT)[line, rows.place]
        stay, copied = network.copy(output, pointed, copyable)
        scores = _mix(scores + stay, copied, sources.outcomes[rows.owner])
    scores[:, Symbols.UNKNOWN] = IMPOSSIBLE
    return rows._replace(state=state, cell=cell, output=output), scores


def _mix(generated: Tensor, copied: Tensor, outcomes: Tensor) -> Tensor:
    """Adds up all the ways to each outcome. (rows, symbols), twice (rows, length) -> (rows, outcomes)."""
    scores = functional.pad(generated, (0, copied.shape[1]), value=IMPOSSIBLE)
    copied = copied.double().exp()  # single precision would round an unlikely word to nothing
    total = copied.new_zeros(scores.shape).scatter_add_(1, outcomes, copied).gather(1, outcomes)
    return scores.scatter_(1, outcomes, scores.gather(1, outcomes).logaddexp(total.log().to(scores.dtype)))


def _best(rows: _Rows, scores: Tensor, room: Tensor, width: int) -> tuple[Tensor, _Rows]:
    """The continuations that fit in each beam, and the row that each one continues."""
    scores, outcomes = scores.topk(min(width, scores.shape[1]))
    branches = scores.shape[1]
    table = scores.new_full((len(room), width, branches), IMPOSSIBLE)
    table[rows.owner, rows.place] = scores + rows.score[:, None]
    row_at = room.new_zeros(len(room), width)
    row_at[rows.owner, rows.place] = torch.arange(len(scores), device=room.device)
    totals, chosen = table.flatten(1).topk(width)
    fits = (torch.arange(width, device=room.device) < room[:, None]) & (totals > IMPOSSIBLE / 2)
    owner, place = fits.nonzero(as_tuple=True)
    chosen = chosen[fits]
    origin = row_at[owner, chosen // branches]
    outcome = outcomes[origin, chosen % branches]
    return origin, rows.select(origin)._replace(place=place, score=totals[fits], outcome=outcome)


def _advance(automaton: Automaton, rows: _Rows, here: Tensor) -> _Rows:
    """Takes each row's last outcome on its stack. `here` (rows,) is this step's place in the history."""
    index, stack, top = torch.arange(len(here), device=here.device), rows.stack, rows.top
    if (top + 1 >= stack.shape[1]).any():
        stack = functional.pad(stack, (0, 0, 0, 4))
    awaited = stack[index, top, 0]
    reduced = rows.outcome == Symbols.REDUCE
    following = torch.where(reduced, automaton.after_reduce[awaited], automaton.after_value[awaited])
    stack[index, top, 0] = following
    free = top + (following != DONE)
    pushed = automaton.first[
        torch.where(rows.outcome < automaton.symbol_count, rows.outcome, Symbols.UNKNOWN)
    ]
    stack[index, free] = torch.stack([pushed, here], 1)
    return rows._replace(stack=stack, top=free - (pushed == DONE).long())


def _retrace(trail: list[tuple[int, int]], path: int) -> list[int]:
    outcomes = []
    while path >= 0:
        path, outcome = trail[path]
        outcomes.append(outcome)
    return outcomes[::-1]
