"""The decoder's loop over time, with its gradient written out.

Autograd would form a weight gradient at every step, and copy all earlier states to reach a parent's.
Here the loop only passes errors back, and each weight gradient is one large product at the end.
"""

from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from sempar.nn.batch import Batch
from sempar.nn.linear import rounded
from sempar.nn.options import NetworkOptions


def lstm_cell(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The next (rows, hidden) state and cell. Activates (rows, 4 hidden) `gates` in place."""
    size = cell.shape[1]
    gates[:, : 3 * size].sigmoid_()
    gates[:, 3 * size :].tanh_()
    admit, keep, emit, update = gates.chunk(4, 1)
    cell = torch.addcmul(keep * cell, admit, update)
    return emit * cell.tanh(), cell


def recurrent_input(options: NetworkOptions, state: Tensor, output: Tensor, parent: Tensor) -> Tensor:
    """(rows, hidden) each -> (rows, as many times hidden as the options feed back)"""
    return torch.cat([state, *[output] * options.input_feeding, *[parent] * options.parent_feeding], 1)


def _spans(batch: Batch) -> list[slice]:
    return [slice(end - size, end) for size, end in zip(batch.sizes, accumulate(batch.sizes), strict=True)]


class Recurrence(torch.autograd.Function):
    """Gives the attentional vectors (rows, hidden) of a packed batch.

    drive (rows, 4 hidden): the gates' input from embeddings; state, cell (batch, hidden): the start;
    keys, values (batch, length, hidden); padding (batch, 1, length): 0 or -inf; kept (rows, hidden): the
    dropout mask. Products are taken in the type of the two weights, and all else in that of `drive`.
    """

    @staticmethod
    def forward(
        ctx: Any,
        drive: Tensor,
        recurrent: Tensor,
        readout: Tensor,
        state: Tensor,
        cell: Tensor,
        keys: Tensor,
        values: Tensor,
        padding: Tensor,
        kept: Tensor,
        batch: Batch,
        options: NetworkOptions,
    ) -> Tensor:
        gates = drive.clone()
        states = drive.new_zeros(len(drive) + 1, state.shape[1])  # the last row is the root's parent
        output = torch.zeros_like(state)
        trace = []
        for rows, size in zip(_spans(batch), batch.sizes, strict=True):
            fed = recurrent_input(options, state[:size], output[:size], states[batch.parents[rows]])
            fed, cell_before = fed.to(recurrent.dtype), cell[:size]
            state, cell = lstm_cell(gates[rows].add_(fed @ recurrent.T), cell_before)
            states[rows] = state
            attention = torch.baddbmm(padding[:size], state[:, None], keys[:size].mT).softmax(-1)
            squashed = (attention @ values[:size])[:, 0].add_(state.to(readout.dtype) @ readout.T).tanh_()
            output = squashed * kept[rows]
            trace.append((fed, cell_before, cell, attention[:, 0], squashed))
        columns = [torch.cat(column) for column in zip(*trace, strict=True)]
        ctx.batch, ctx.options = batch, options
        ctx.save_for_backward(recurrent, readout, keys, values, kept, gates, states[:-1], *columns)
        return columns[-1] * kept

    @staticmethod
    def backward(ctx: Any, *errors: Tensor) -> tuple[Tensor | None, ...]:
        recurrent, readout, keys, values, kept, gates, states, *columns = ctx.saved_tensors
        fed, cells_before, cells, attention, squashed = columns
        batch, options, hidden = ctx.batch, ctx.options, states.shape[1]
        admit, keep, emit, update = gates.chunk(4, 1)
        cells = cells.tanh()
        through_squash = kept * (1 - squashed * squashed)
        through_cell = emit * (1 - cells * cells)
        # Each gate's local derivative, which the loop scales by the error that reaches it.
        d_gates = gates * (1 - gates)
        d_gates[:, 3 * hidden :] = 1 - update * update
        for part, partner in zip(d_gates.chunk(4, 1), (update, cells_before, cells, admit), strict=True):
            part *= partner

        d_outputs = errors[0].clone()
        d_as_parent = states.new_zeros(len(states) + 1, hidden)
        d_scores = torch.empty_like(attention)
        d_state, d_cell, d_fed_output = states.new_zeros(3, batch.sizes[0], hidden)
        parents = batch.parents % len(d_as_parent)
        for rows, size in zip(reversed(_spans(batch)), reversed(batch.sizes), strict=True):
            d_output = d_outputs[rows].add_(d_fed_output[:size]).mul_(through_squash[rows])
            weighted = attention[rows] * (d_output[:, None] @ values[:size].mT)[:, 0]
            torch.addcmul(weighted, attention[rows], weighted.sum(1, True), value=-1, out=d_scores[rows])
            d_here = (d_scores[rows, None] @ keys[:size])[:, 0].add_(d_state[:size]).add_(d_as_parent[rows])
            d_here += d_output.to(readout.dtype) @ readout
            d_memory = torch.addcmul(d_cell[:size], d_here, through_cell[rows])
            torch.mul(d_memory, keep[rows], out=d_cell[:size])
            d_gate = d_gates[rows].mul_(torch.cat([d_memory, d_memory, d_here, d_memory], 1))
            d_fed = (d_gate.to(recurrent.dtype) @ recurrent).to(states.dtype)
            d_state[:size] = d_fed[:, :hidden]
            if options.input_feeding:
                d_fed_output[:size] = d_fed[:, hidden : 2 * hidden]
            if options.parent_feeding:
                d_as_parent.index_add_(0, parents[rows], d_fed[:, -hidden:])

        d_recurrent = rounded(d_gates.to(fed.dtype)).T @ rounded(fed)
        d_readout = rounded(d_outputs.to(fed.dtype)).T @ rounded(states.to(fed.dtype))
        d_keys = batch.unpacked(d_scores).mT @ batch.unpacked(states)
        d_values = batch.unpacked(attention).mT @ batch.unpacked(d_outputs)
        return d_gates, d_recurrent, d_readout, d_state, d_cell, d_keys, d_values, None, None, None, None
