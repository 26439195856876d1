"""The decoder's loop over time, with its gradient written out.

Autograd would form a weight gradient at every step, and copy all earlier states to reach a parent's.
Here the loop only passes errors back, and each weight gradient is one large product at the end.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from sempar.nn.batch import Batch
from sempar.nn.elementwise import tanh_
from sempar.nn.linear import rounded
from sempar.nn.options import NetworkOptions

aten = torch.ops.aten


def lstm_cell(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The next state, the next cell and its tanh, each (rows, hidden). Activates (rows, 4 hidden) `gates`."""
    admit, keep, emit, update = gates.chunk(4, 1)
    update.add_(update)
    gates.sigmoid_()
    cell = (keep * cell).addcmul_(admit, update.mul_(2).sub_(1))
    squashed = tanh_(cell.clone())
    return emit * squashed, cell, squashed


def _by_step(batch: Batch, *packed: Tensor) -> Iterator[tuple[Any, ...]]:
    """Each step's number of rows, and a view of those rows of each tensor."""
    return zip(batch.sizes, *(tensor.split(batch.sizes) for tensor in packed), strict=True)


class Recurrence(torch.autograd.Function):
    """Gives the attentional vectors (rows, hidden) of a packed batch, and the attention (rows, length).

    drives (kinds, 4 hidden): the gates' input from embeddings, and kinds (rows,): each row's; state, cell
    (batch, hidden): the start; keys, values (batch, length, hidden); padding (batch, 1, length): 0 or -inf;
    kept (rows, hidden): the dropout mask. Products are taken in the type of the two weights, and all else in
    that of `drives`.
    """

    @staticmethod
    def forward(
        ctx: Any,
        drives: Tensor,
        recurrent: Tensor,
        readout: Tensor,
        state: Tensor,
        cell: Tensor,
        keys: Tensor,
        values: Tensor,
        padding: Tensor,
        kinds: Tensor,
        kept: Tensor,
        batch: Batch,
        options: NetworkOptions,
    ) -> tuple[Tensor, Tensor]:
        gates = drives.index_select(0, kinds)
        states = drives.new_zeros(len(kinds) + 1, state.shape[1])  # the last row is the root's parent
        output = torch.zeros_like(state)
        recurrent_t, readout_t = recurrent.T, readout.T
        memory = keys.mT, values, padding
        trace = []
        steps = _by_step(batch, gates, states[:-1], kept, batch.parents % len(states))
        for size, own_gates, own_states, own_kept, parents in steps:
            if size < len(state):
                state, cell, output = state[:size], cell[:size], output[:size]
                memory = memory[0][:size], memory[1][:size], memory[2][:size]
            parts = [state, output] if options.input_feeding else [state]
            if options.parent_feeding:
                parts.append(states.index_select(0, parents))
            fed, cell_before = torch.cat(parts, 1).to(recurrent.dtype), cell
            state, cell, squashed_cell = lstm_cell(own_gates.add_(fed.mm(recurrent_t)), cell_before)
            own_states.copy_(state)
            attention = torch.baddbmm(memory[2], state.unsqueeze(1), memory[0]).softmax(-1)
            squashed = tanh_(attention.bmm(memory[1]).squeeze(1).add_(state.to(readout.dtype).mm(readout_t)))
            output = squashed * own_kept
            trace.append((fed, cell_before, squashed_cell, attention, squashed))
        *columns, attention, squashed = (torch.cat(column) for column in zip(*trace, strict=True))
        attention = attention.squeeze(1)
        ctx.batch, ctx.options, ctx.kind_count = batch, options, len(drives)
        ctx.save_for_backward(
            recurrent, readout, keys, values, kinds, kept, gates, states[:-1], attention, squashed, *columns
        )
        ctx.mark_non_differentiable(attention)
        return squashed * kept, attention

    @staticmethod
    def backward(ctx: Any, *errors: Tensor) -> tuple[Tensor | None, ...]:
        recurrent, readout, keys, values, kinds, kept, gates, states, *columns = ctx.saved_tensors
        attention, squashed, fed, cells_before, squashed_cells = columns
        batch, options, hidden = ctx.batch, ctx.options, states.shape[1]
        admit, keep, emit, update = gates.chunk(4, 1)
        through_squash = aten.tanh_backward(kept, squashed)
        through_cell = aten.tanh_backward(emit, squashed_cells)
        # Each gate's local derivative, which the loop scales by the error that reaches it.
        d_gates = torch.empty_like(gates)
        d_admit, d_keep, d_emit, d_update = d_gates.chunk(4, 1)
        aten.sigmoid_backward.grad_input(update, admit, grad_input=d_admit)
        aten.sigmoid_backward.grad_input(cells_before, keep, grad_input=d_keep)
        aten.sigmoid_backward.grad_input(squashed_cells, emit, grad_input=d_emit)
        aten.tanh_backward.grad_input(admit, update, grad_input=d_update)

        d_outputs = errors[0].clone(memory_format=torch.contiguous_format)
        d_states = states.new_zeros(len(states) + 1, hidden)
        d_scores = torch.empty_like(attention)
        d_rounded = rounded(torch.empty_like(d_gates, dtype=fed.dtype))
        d_cell, d_fed = states.new_zeros(0, hidden), states.new_zeros(0, fed.shape[1])
        own = d_outputs, d_states[:-1], d_scores.unsqueeze(1), d_gates, d_rounded[: len(states)]
        local = through_squash, through_cell, keep, attention.unsqueeze(1), batch.parents % len(d_states)
        for size, *views in reversed(list(_by_step(batch, *own, *local))):
            d_output, d_state, d_score, d_gate, d_gate_rounded, by_squash, by_cell, by_keep, *rest = views
            looked, parents = rest
            going_on = len(d_fed)  # the rows that have a next step
            if options.input_feeding:
                d_output[:going_on].add_(d_fed[:, hidden : 2 * hidden])
            d_state[:going_on].add_(d_fed[:, :hidden])
            weighted = d_output.mul_(by_squash).unsqueeze(1).bmm(values[:size].mT).mul_(looked)
            torch.addcmul(weighted, looked, weighted.sum(2, True), value=-1, out=d_score)
            d_state.add_(d_score.bmm(keys[:size]).squeeze(1)).add_(d_output.to(readout.dtype).mm(readout))
            d_memory = d_state * by_cell
            d_memory[:going_on].add_(d_cell)
            d_cell = d_memory * by_keep
            d_gate_rounded.copy_(d_gate.mul_(torch.cat([d_memory, d_memory, d_state, d_memory], 1)))
            d_fed = d_gate_rounded.mm(recurrent).to(states.dtype)
            if options.parent_feeding:
                d_states.index_add_(0, parents, d_fed[:, -hidden:])

        d_drives = d_gates.new_zeros(ctx.kind_count, 4 * hidden).index_add_(0, kinds, d_gates)
        d_recurrent = d_rounded.T @ rounded(fed)
        d_readout = rounded(d_outputs.to(fed.dtype)).T @ rounded(states.to(fed.dtype))
        d_keys = batch.unpacked(d_scores).mT @ batch.unpacked(states)
        d_values = batch.unpacked(attention).mT @ batch.unpacked(d_outputs)
        return d_drives, d_recurrent, d_readout, d_fed[:, :hidden], d_cell, d_keys, d_values, *[None] * 5
