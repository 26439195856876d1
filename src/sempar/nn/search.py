"""Beam search over many utterances at once.

A hypothesis is a row: its stack of awaiting states, and pointers to its last step. Nothing else is copied
when it branches. As in TranX, a finished hypothesis keeps its place in the beam, so the beam narrows until
`width` have finished.
"""

import math
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from sempar.grammar import DONE
from sempar.nn.automaton import Automaton
from sempar.nn.network import IMPOSSIBLE
from sempar.nn.vocabulary import Symbols


class Decoder(Protocol):
    """What the search needs of a network, for a batch of `size` utterances. See `nn.decoder`."""

    automaton: Automaton
    size: int

    def step(
        self, owner: Tensor, place: Tensor, origin: Tensor, outcome: Tensor, frontier: Tensor, parent: Tensor
    ) -> None: ...

    def likeliest(self, count: int) -> tuple[Tensor, Tensor]: ...

    def remember(self, origin: Tensor, is_parent: Tensor) -> Tensor: ...


class Hypothesis(NamedTuple):
    score: float
    outcomes: list[int]


class _Rows(NamedTuple):
    """The live hypotheses, in the order of their utterances. Each field's first axis is (rows,)."""

    owner: Tensor  # the utterance
    place: Tensor  # within its beam
    score: Tensor
    origin: Tensor  # the row of the last step that this one continues
    outcome: Tensor  # of the last step
    stack: Tensor  # (rows, depth, 2): an awaiting state, and its parent's number in the decoder
    top: Tensor
    path: Tensor  # the last step's place in the history

    def select(self, rows: Tensor) -> "_Rows":
        return _Rows(*(field.index_select(0, rows) for field in self))


@torch.inference_mode()
def beam_search(
    decoder: Decoder, width: int, max_steps: int, margin: float = math.inf
) -> list[list[Hypothesis]]:
    """Each utterance's finished hypotheses, best first. One `margin` below the best is given up."""
    rows = _start(decoder.automaton, decoder.size)
    vacancies = torch.full_like(rows.owner, width)
    best = torch.full_like(rows.score, -math.inf)
    history: list[tuple[int, int]] = []
    finished: list[list[Hypothesis]] = [[] for _ in vacancies]
    for _ in range(max_steps):
        frontier, parent = rows.stack[torch.arange(len(rows.top)), rows.top].unbind(1)
        decoder.step(rows.owner, rows.place, rows.origin, rows.outcome, frontier, parent)
        rows = _best(rows, *decoder.likeliest(width), vacancies, width)
        rows = _advance(decoder.automaton, decoder, rows)
        history += zip(rows.path.tolist(), rows.outcome.tolist(), strict=True)
        rows = rows._replace(path=torch.arange(len(history) - len(rows.path), len(history)).to(rows.path))
        if (done := rows.top < 0).any():
            vacancies -= rows.owner[done].bincount(minlength=len(vacancies))
            columns = (field[done].tolist() for field in (rows.owner, rows.score, rows.path))
            for owner, score, path in zip(*columns, strict=True):
                finished[owner].append(Hypothesis(score, _outcomes(history, path)))
            best.scatter_reduce_(0, rows.owner[done], rows.score[done].to(best), "amax")
        if (ended := done | (rows.score < best[rows.owner] - margin)).any():
            rows = rows.select((~ended).nonzero()[:, 0])
        if not len(rows.owner):
            break
    return [sorted(hypotheses, key=lambda hypothesis: -hypothesis.score) for hypotheses in finished]


def _start(automaton: Automaton, size: int) -> _Rows:
    owner = torch.arange(size, device=automaton.first.device)
    zero, score = torch.zeros_like(owner), torch.zeros(size, device=owner.device)
    stack = owner.new_tensor([automaton.start, 0]).repeat(len(owner), 1, 1)
    return _Rows(owner, zero, score, owner, zero - 1, stack, zero, zero - 1)


def _best(rows: _Rows, scores: Tensor, outcomes: Tensor, vacancies: Tensor, width: int) -> _Rows:
    """Of each row's (rows, branches) continuations, those that fit in its beam."""
    live, line = rows.owner.unique_consecutive(return_inverse=True)
    branches = scores.shape[1]
    table = scores.new_full((len(live), width, branches), IMPOSSIBLE)
    table[line, rows.place] = scores + rows.score[:, None]
    row_at = vacancies.new_zeros(len(live), width)
    row_at[line, rows.place] = torch.arange(len(scores), device=vacancies.device)
    totals, chosen = table.flatten(1).topk(width)
    fits = (torch.arange(width, device=live.device) < vacancies[live, None]) & (totals > IMPOSSIBLE / 2)
    line, place = fits.nonzero(as_tuple=True)
    chosen = chosen[line, place]
    origin = row_at[line, chosen // branches]
    outcome = outcomes[origin, chosen % branches]
    return rows.select(origin)._replace(
        place=place, score=totals[line, place], origin=origin, outcome=outcome
    )


def _advance(automaton: Automaton, decoder: Decoder, rows: _Rows) -> _Rows:
    """Takes each row's last outcome on its stack."""
    index, stack, top = torch.arange(len(rows.top), device=rows.top.device), rows.stack, rows.top
    if (top + 1 >= stack.shape[1]).any():
        stack = functional.pad(stack, (0, 0, 0, 4))
    frontier = stack[index, top, 0]
    reduced = rows.outcome == Symbols.REDUCE
    following = torch.where(reduced, automaton.after_reduce[frontier], automaton.after_value[frontier])
    stack[index, top, 0] = following
    free = top + (following != DONE)
    copied = rows.outcome >= automaton.symbol_count
    pushed = automaton.first[rows.outcome.masked_fill(copied, Symbols.UNKNOWN)]
    opens = pushed != DONE
    stack[index, free] = torch.stack([pushed, decoder.remember(rows.origin, opens)], 1)
    return rows._replace(stack=stack, top=free - (~opens).long())


def _outcomes(history: list[tuple[int, int]], path: int) -> list[int]:
    outcomes = []
    while path >= 0:
        path, outcome = history[path]
        outcomes.append(outcome)
    return outcomes[::-1]
