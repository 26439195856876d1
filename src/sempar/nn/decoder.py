"""The network's decoder, run a step at a time on rows that branch."""

import torch
from torch import Tensor

from sempar.nn.batch import Sources
from sempar.nn.elementwise import tanh_
from sempar.nn.network import IMPOSSIBLE, Network
from sempar.nn.recurrence import lstm_cell
from sempar.nn.vocabulary import Symbols

_PARENTS_EACH = 128


class Decoder:
    """Holds the last step's rows. Branches of one row share its matrix products."""

    def __init__(self, network: Network, sources: Sources) -> None:
        self.network, self.sources, self.options = network, sources, network.options
        self.automaton, self.size = network.automaton, len(sources.lengths)
        self.memory = network.encode(sources)
        self.cell = self.memory.cell
        self.state, self.output = self.cell.tanh(), torch.zeros_like(self.cell)
        fed = self.options.hidden * (1 + self.options.input_feeding)
        self.recurrent, self.from_parent = network.recurrent.weight.T.tensor_split([fed])
        # What each parent adds to its children's gates. The root's, number 0, adds nothing.
        self.parents, self.parent_count = self._parent_table(_PARENTS_EACH * len(self.cell)), 1
        self.parents[0] = 0
        # Where each word first stands, since copies of one word are one outcome.
        self.firsts = (sources.outcomes[:, :, None] == sources.outcomes[:, None]).byte().argmax(2)

    def step(
        self, owner: Tensor, place: Tensor, origin: Tensor, outcome: Tensor, frontier: Tensor, parent: Tensor
    ) -> None:
        """Each is (rows,): the utterance, ascending, and the place in its beam; the last step's row and
        what was chosen there; the grammar's state, and the number that `remember` gave its parent.
        """
        network, memory = self.network, self.memory
        continued, branch = origin.unique(return_inverse=True)
        fed = torch.cat([self.state, self.output], 1) if self.options.input_feeding else self.state
        inputs, index = network.gate_inputs(outcome, frontier)
        gates = fed.index_select(0, continued).mm(self.recurrent).index_select(0, branch)
        gates += inputs.index_select(0, index)
        if self.options.parent_feeding:
            gates += self.parents.index_select(0, parent)
        self.state, self.cell, _ = lstm_cell(gates, self.cell.index_select(0, origin))

        self.owner, self.frontier = owner, frontier
        self.live, line = owner.unique_consecutive(return_inverse=True)
        self.places = int(place.max()) + 1
        self.cells = line * self.places + place
        scores = torch.baddbmm(
            self._of_live(memory.padding), self._grid(self.state), self._of_live(memory.keys).mT
        )
        context = self._rows(scores.softmax(-1).bmm(self._of_live(memory.values)))
        self.output = tanh_(context.addmm_(self.state, network.readout.weight.T))

    def likeliest(self, count: int) -> tuple[Tensor, Tensor]:
        """The log-probabilities (rows, count at most) of each row's best outcomes, and those outcomes."""
        network, automaton = self.network, self.network.automaton
        scores = network.generate(self.output, automaton.allowed(self.frontier))
        scores[:, Symbols.UNKNOWN] = IMPOSSIBLE
        if self.memory.pointers is None:
            return _top(scores, count)
        copyable = self.sources.copyable[self.owner, :, automaton.primitive[self.frontier]]
        pointed = self._rows(self._grid(self.output).bmm(self._of_live(self.memory.pointers).mT))
        not_copied, copied = network.copy(self.output, pointed, copyable)
        copied = copied.double().exp()  # single precision would round an unlikely word to nothing
        copied = torch.zeros_like(copied).scatter_add_(1, self.firsts[self.owner], copied).log().to(scores)
        # A known word may be generated too. Its two ways are added up at the place where it is copied.
        words = self.sources.outcomes[self.owner]
        symbols = words.masked_fill((words >= automaton.symbol_count) | copied.isneginf(), Symbols.UNKNOWN)
        copied = copied.logaddexp(scores.gather(1, symbols) + not_copied)
        generated, outcomes = _top(scores.scatter_(1, symbols, IMPOSSIBLE), count)
        scores, chosen = _top(torch.cat([generated + not_copied, copied], 1), count)
        return scores, torch.cat([outcomes, words], 1).gather(1, chosen)

    def remember(self, origin: Tensor, is_parent: Tensor) -> Tensor:
        """(rows,) numbers by which children can name the last step's rows `origin`, where `is_parent`."""
        numbers = torch.zeros_like(origin)
        if self.options.parent_feeding:
            rows, which = origin[is_parent].unique(return_inverse=True)
            start, self.parent_count = self.parent_count, self.parent_count + len(rows)
            if self.parent_count > len(self.parents):
                known, self.parents = self.parents[:start], self._parent_table(4 * self.parent_count)
                self.parents[:start] = known
            torch.mm(self.state[rows], self.from_parent, out=self.parents[start : self.parent_count])
            numbers[is_parent] = start + which
        return numbers

    def _parent_table(self, parents: int) -> Tensor:
        return self.cell.new_empty(parents if self.options.parent_feeding else 1, self.recurrent.shape[1])

    # Rows meet their source in a (live utterances, places) grid, so that no source is copied per row.

    def _grid(self, rows: Tensor) -> Tensor:
        table = rows.new_zeros(len(self.live) * self.places, rows.shape[1]).index_copy_(0, self.cells, rows)
        return table.unflatten(0, (-1, self.places))

    def _rows(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)

    def _of_live(self, table: Tensor) -> Tensor:
        return table if len(self.live) == len(table) else table.index_select(0, self.live)


def _top(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    return scores.topk(min(count, scores.shape[1]), sorted=False)
