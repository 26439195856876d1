"""The decoder's loop over time, with its gradient written out.

Autograd would form a weight gradient at every step, and copy all earlier states to reach a parent's.
Here the loop only passes errors back, and each weight gradient is one large product at the end.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from sempar.nn.batch import Batch
from sempar.nn.options import NetworkOptions
from sempar.nn.training.elementwise import tanh_
from sempar.nn.training.linear import rounded

aten = torch.ops.aten


def lstm_cell(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The next state, the next cell and its tanh, each (rows, hidden). Activates (rows, 4 hidden) `gates`."""
    input_gate, forget_gate, output_gate, update = gates.chunk(4, 1)
    update.add_(update)  # tanh(x) is 2 sigmoid(2x) - 1
    gates.sigmoid_()
    cell = (forget_gate * cell).addcmul_(input_gate, update.mul_(2).sub_(1))
    squashed = tanh_(cell.clone())
    return output_gate * squashed, cell, squashed


def unpacked(batch: Batch, rows: Tensor) -> Tensor:
    """(rows, size) -> (batch, steps, size), padded with zeros."""
    table = rows.new_zeros(batch.sizes[0], len(batch.sizes), rows.shape[1])
    return table.index_put_((batch.example, batch.step), rows)


def _by_step(batch: Batch, *packed: Tensor) -> Iterator[tuple[Any, ...]]:
    """Each step's number of rows, and a view of those rows of each tensor."""
    return zip(batch.sizes, *(tensor.split(batch.sizes) for tensor in packed), strict=True)


class Recurrence(torch.autograd.Function):
    """Gives the attentional vectors (rows, hidden) of a packed batch, and the attention (rows, length).

    gate_inputs (distinct, 4 hidden) come from the embeddings, and input_index (rows,) picks each row's.
    state, cell (batch, hidden); keys, values (batch, length, hidden); padding (batch, 1, length), 0 or -inf;
    dropout (rows, hidden), a mask. Products are taken in the type of the two weights.
    """

    @staticmethod
    def forward(ctx: Any, batch: Batch, options: NetworkOptions, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        gate_inputs, recurrent, readout, state, cell, keys, values, padding, input_index, dropout = inputs
        gates = gate_inputs.index_select(0, input_index)
        states = gates.new_zeros(len(gates) + 1, state.shape[1])  # the last row is the root's parent
        output = torch.zeros_like(state)
        recurrent_t, readout_t = recurrent.T, readout.T
        memory = keys.mT, values, padding
        trace = []
        steps = _by_step(batch, gates, states[:-1], dropout, batch.parents % len(states))
        for size, own_gates, own_states, own_dropout, parents in steps:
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
            output = squashed * own_dropout
            trace.append((fed, cell_before, squashed_cell, attention, squashed))
        *columns, attention, squashed = (torch.cat(column) for column in zip(*trace, strict=True))
        attention = attention.squeeze(1)
        ctx.batch, ctx.options, ctx.input_count = batch, options, len(gate_inputs)
        given = recurrent, readout, keys, values, input_index, dropout
        ctx.save_for_backward(*given, gates, states[:-1], attention, squashed, *columns)
        ctx.mark_non_differentiable(attention)
        return squashed * dropout, attention

    @staticmethod
    def backward(ctx: Any, *errors: Tensor) -> tuple[Tensor | None, ...]:
        recurrent, readout, keys, values, input_index, dropout, gates, states, *columns = ctx.saved_tensors
        attention, squashed, fed, cells_before, squashed_cells = columns
        batch, options, hidden = ctx.batch, ctx.options, states.shape[1]
        input_gate, forget_gate, output_gate, update = gates.chunk(4, 1)
        through_squash = aten.tanh_backward(dropout, squashed)
        through_cell = aten.tanh_backward(output_gate, squashed_cells)
        # Each gate's local derivative, which the loop scales by the error that reaches it.
        d_gates = torch.empty_like(gates)
        d_input_gate, d_forget_gate, d_output_gate, d_update = d_gates.chunk(4, 1)
        aten.sigmoid_backward.grad_input(update, input_gate, grad_input=d_input_gate)
        aten.sigmoid_backward.grad_input(cells_before, forget_gate, grad_input=d_forget_gate)
        aten.sigmoid_backward.grad_input(squashed_cells, output_gate, grad_input=d_output_gate)
        aten.tanh_backward.grad_input(input_gate, update, grad_input=d_update)

        d_outputs = errors[0].clone(memory_format=torch.contiguous_format)
        d_states = states.new_zeros(len(states) + 1, hidden)
        d_scores = torch.empty_like(attention)
        d_rounded = rounded(torch.empty_like(d_gates, dtype=fed.dtype))
        d_cell, d_fed = states.new_zeros(0, hidden), states.new_zeros(0, fed.shape[1])
        own = d_outputs, d_states[:-1], d_scores.unsqueeze(1), d_gates, d_rounded[: len(states)]
        local = through_squash, through_cell, forget_gate, attention[:, None], batch.parents % len(d_states)
        for size, *views in reversed(list(_by_step(batch, *own, *local))):
            d_output, d_state, d_score, d_gate, d_gate_rounded, by_squash, by_cell, by_forget, *rest = views
            attended, parents = rest
            continuing = len(d_fed)  # the rows that have a next step
            if options.input_feeding:
                d_output[:continuing].add_(d_fed[:, hidden : 2 * hidden])
            d_state[:continuing].add_(d_fed[:, :hidden])
            weighted = d_output.mul_(by_squash).unsqueeze(1).bmm(values[:size].mT).mul_(attended)
            torch.addcmul(weighted, attended, weighted.sum(2, True), value=-1, out=d_score)
            d_state.add_(d_score.bmm(keys[:size]).squeeze(1)).add_(d_output.to(readout.dtype).mm(readout))
            d_memory = d_state * by_cell
            d_memory[:continuing].add_(d_cell)
            d_cell = d_memory * by_forget
            d_gate_rounded.copy_(d_gate.mul_(torch.cat([d_memory, d_memory, d_state, d_memory], 1)))
            d_fed = d_gate_rounded.mm(recurrent).to(states.dtype)
            if options.parent_feeding:
                d_states.index_add_(0, parents, d_fed[:, -hidden:])

        d_inputs = d_gates.new_zeros(ctx.input_count, 4 * hidden).index_add_(0, input_index, d_gates)
        d_recurrent = d_rounded.T @ rounded(fed)
        d_readout = rounded(d_outputs.to(fed.dtype)).T @ rounded(states.to(fed.dtype))
        d_keys = unpacked(batch, d_scores).mT @ unpacked(batch, states)
        d_values = unpacked(batch, attention).mT @ unpacked(batch, d_outputs)
        d_start = d_fed[:, :hidden], d_cell
        return None, None, d_inputs, d_recurrent, d_readout, *d_start, d_keys, d_values, None, None, None
