"""The pointer network's decoder, run a step at a time on rows that branch.

An *outcome* packs a step's symbol, start and end into one number. That of a generated symbol is the symbol.
"""

from typing import TypeVar

import torch
from torch import Tensor, nn

from sempar.nn.network import IMPOSSIBLE
from sempar.nn.pointer.network import Memory, PointerNetwork
from sempar.nn.vocabulary import Symbols

Number = TypeVar("Number", int, Tensor)

_BITS = 20
_STARTS = 4  # for each row, how many of the likeliest starts of a copy are tried


def unpacked(outcome: Number) -> tuple[Number, Number, Number]:
    mask = (1 << _BITS) - 1
    return outcome & mask, (outcome >> _BITS) & mask, outcome >> 2 * _BITS


def _packed(symbol: Tensor | int, start: Tensor, end: Tensor) -> Tensor:
    return symbol + (start << _BITS) + (end << 2 * _BITS)


class PointerDecoder:
    """Holds the last step's rows."""

    def __init__(self, network: PointerNetwork, memory: Memory) -> None:
        self.network, self.automaton, self.size = network, network.automaton, len(memory.states)
        self.memory = self._whole = memory
        self.symbols, self.fields = memory.embeddings
        blank = torch.zeros_like(memory.summary)
        self.first, self.second = (memory.summary.tanh(), memory.summary), (blank, blank)
        self.used = torch.zeros_like(memory.padding, dtype=torch.bool)
        self.last = torch.zeros(self.size, dtype=torch.long, device=blank.device)
        self.parents = blank[:1]

    def step(
        self, owner: Tensor, place: Tensor, origin: Tensor, outcome: Tensor, frontier: Tensor, parent: Tensor
    ) -> None:
        network = self.network
        live, self.line = owner.unique_consecutive(return_inverse=True)
        if len(live) < len(self.memory.states):
            self.memory = self._whole.select(live)
        self.places = int(place.max()) + 1
        self.cells = self.line * self.places + place
        symbol, start, end = unpacked(outcome.clamp(0))
        positions = torch.arange(self.used.shape[1], device=end.device)
        self.used = self.used[origin] | ((start.clamp(1)[:, None] <= positions) & (positions <= end[:, None]))
        self.last = torch.where(end > 0, end, self.last[origin])
        cues = network.cues(self._grid(self.used), self._grid(self.last))

        embedded = self.symbols[symbol] + self.fields[self.automaton.field[frontier]]
        inputs = network.inputs(self.memory, *map(self._grid, (embedded, start, end)))
        self.first = self._advance(network.first, inputs, self.first, origin)
        first = self._grid(self.first[0])
        attention, context, inputs = network.attend(
            self.memory, first, self._grid(self.parents[parent]), cues
        )
        self.second = self._advance(network.second, inputs, self.second, origin)
        second = self._grid(self.second[0]) + first
        self.scores = network.score(
            self.memory, self.symbols, self._grid(frontier), second, attention, context, cues
        )

    def likeliest(self, count: int) -> tuple[Tensor, Tensor]:
        symbols, named, starts, ends = map(self._rows, self.scores)
        symbols[:, Symbols.UNKNOWN] = IMPOSSIBLE
        symbols, generated = symbols.topk(min(count, symbols.shape[1]))
        best_ends = ends.flip(1).cummax(1).values.flip(1)
        start = (starts + best_ends).topk(min(_STARTS, starts.shape[1])).indices[..., None]
        end = torch.arange(ends.shape[1], device=ends.device)
        copies = starts[..., None].gather(1, start) + ends[:, None]
        copies.masked_fill_(end < start, IMPOSSIBLE)
        names = _packed(*self.memory.named[self.line].unbind(2))
        outcomes = torch.cat([generated, names, _packed(Symbols.UNKNOWN, start, end).flatten(1)], 1)
        scores, chosen = torch.cat([symbols, named, copies.flatten(1)], 1).topk(min(count, outcomes.shape[1]))
        return scores, outcomes.gather(1, chosen)

    def remember(self, origin: Tensor, is_parent: Tensor) -> Tensor:
        numbers = (len(self.parents) + is_parent.cumsum(0) - 1) * is_parent
        self.parents = torch.cat([self.parents, self.first[0][origin[is_parent]]])
        return numbers

    def _advance(
        self, lstm: nn.LSTM, inputs: Tensor, state: tuple[Tensor, Tensor], origin: Tensor
    ) -> tuple[Tensor, Tensor]:
        return torch.lstm_cell(self._rows(inputs), [each[origin] for each in state], *lstm.all_weights[0])

    def _grid(self, rows: Tensor) -> Tensor:
        table = rows.new_zeros(len(self.memory.states) * self.places, *rows.shape[1:])
        return table.index_copy_(0, self.cells, rows).unflatten(0, (-1, self.places))

    def _rows(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)
