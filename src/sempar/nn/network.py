"""The attentional encoder-decoder with copying. Both parsers and the reconstruction model are this."""

from typing import NamedTuple

import numpy as np

from sempar.nn.automaton import Automaton
from sempar.nn.batch import Sources
from sempar.nn.encoder import Encoder
from sempar.nn.grid import Grid
from sempar.nn.layers import IMPOSSIBLE, Linear, log_sigmoid, logsumexp, product, softmax
from sempar.nn.lstm import for_cell
from sempar.nn.options import NetworkOptions
from sempar.nn.vocabulary import Symbols
from sempar.nn.weights import Weights

FIELD_EMBEDDING = 64


class Memory(NamedTuple):
    """The encoded sources. `values` are already multiplied by their half of the readout matrix."""

    keys: np.ndarray  # (batch, hidden, length)
    values: np.ndarray  # (batch, length, hidden)
    pointers: np.ndarray  # (batch, hidden, length)
    padding: np.ndarray  # (batch, length), 0 or impossible
    cell: np.ndarray  # (batch, hidden)
    sources: Sources


class Network:
    """What each symbol and each field adds to the decoder's gates is worked out once."""

    def __init__(
        self, options: NetworkOptions, word_count: int, automaton: Automaton, weights: Weights
    ) -> None:
        self.options, self.automaton = options, automaton
        hidden, embedding, count = options.hidden, options.embedding, automaton.symbol_count
        directions = 1 + options.bidirectional
        self.encoder = Encoder(weights, word_count, embedding, hidden, directions)
        self.bridge = Linear(weights, "bridge", hidden, hidden)
        value, pointer, self.readout = (
            weights.take(f"{name}.weight", hidden, hidden) for name in ("value", "pointer", "readout")
        )
        is_bilinear = options.attention == "bilinear"
        key = weights.take("key.weight", hidden, hidden) if is_bilinear else np.eye(hidden, dtype=value.dtype)
        self.projections = [part.copy() for part in np.hsplit(np.vstack([key, value, pointer]), directions)]

        symbols = weights.take("symbols.weight", count + 1, embedding)  # the last one starts a target
        given = Linear(weights, "input", embedding + FIELD_EMBEDDING * options.parent_feeding, 4 * hidden)
        from_symbol, from_field = np.hsplit(for_cell(given.weight), [embedding])
        self.symbol_gates = symbols @ from_symbol.T
        self.symbol_gates += for_cell(given.bias)
        if options.parent_feeding:
            fields = weights.take("fields.weight", automaton.field_count, FIELD_EMBEDDING)
            self.field_gates = fields @ from_field.T
        fed = hidden * (1 + options.input_feeding)
        recurrent = weights.take("recurrent.weight", 4 * hidden, fed + hidden * options.parent_feeding)
        self.recurrent, self.from_parent = map(for_cell, np.hsplit(recurrent, [fed]))

        self.symbols, self.query = symbols[:-1], weights.take("query.weight", embedding, hidden)
        self.biases = np.where(automaton.masks, weights.take("symbol_bias", count), np.float32(IMPOSSIBLE))
        self.copy_gate = Linear(weights, "copy_gate", hidden, 1)

    def encode(self, sources: Sources) -> Memory:
        words, places = np.unique(sources.words, return_inverse=True)
        rows = zip(places.reshape(sources.words.shape).tolist(), sources.lengths.tolist(), strict=True)
        directions, summary = self.encoder(self.encoder.embedding[words], [row[:end] for row, end in rows])
        projected, *others = (
            product(states, weight).take(nodes, 0)
            for (states, nodes), weight in zip(directions, self.projections, strict=True)
        )
        for other in others:
            projected += other
        keys, values, pointers = np.split(projected, 3, 2)
        beyond = np.arange(keys.shape[1]) >= sources.lengths[:, None]
        padding = beyond * keys.dtype.type(IMPOSSIBLE)
        return Memory(
            keys.swapaxes(1, 2), values, pointers.swapaxes(1, 2), padding, self.bridge(summary), sources
        )

    def attend(self, memory: Memory, grid: Grid, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the LSTM's (rows, hidden) states, the attentional vectors and the attention (rows, length)."""
        outputs, attention = product(states, self.readout), states[:, :0]
        if self.options.attention != "none":
            attention = softmax(grid.product(states, memory.keys) + memory.padding.take(grid.owner, 0))
            outputs += grid.product(attention, memory.values)
        return np.tanh(outputs), attention

    def outcomes(self, memory: Memory, grid: Grid, outputs: np.ndarray, states: np.ndarray) -> np.ndarray:
        """(rows, symbols + length): the log-probability of each outcome, in the grammar's (rows,) states."""
        automaton, sources = self.automaton, memory.sources
        shape = len(outputs), automaton.symbol_count + sources.words.shape[1]
        scores, queries = np.full(shape, IMPOSSIBLE, outputs.dtype), product(outputs, self.query)
        primitive, kinds = automaton.primitive.take(states), automaton.mask_row.take(states)
        # Most rows choose among the rules, which are few.
        if len(rows := np.flatnonzero(primitive == 0)):
            logits = self._logits(queries, kinds, rows, automaton.rule_count)
            scores[rows, : automaton.rule_count] = logits - logsumexp(logits)
        if not len(rows := np.flatnonzero(primitive)):
            return scores
        owner = grid.owner.take(rows)
        copyable = sources.copyable[owner, :, primitive.take(rows)]
        gate = np.where(copyable.any(1, keepdims=True), self.copy_gate(outputs).take(rows, 0), IMPOSSIBLE)
        logits = self._logits(queries, kinds, rows, automaton.symbol_count)
        logits -= logsumexp(logits) - log_sigmoid(-gate)
        scores[rows, : automaton.symbol_count] = logits
        line, position = copyable.nonzero()
        if len(line):
            pointed = np.where(copyable, grid.product(outputs, memory.pointers).take(rows, 0), IMPOSSIBLE)
            pointed += log_sigmoid(gate) - logsumexp(pointed)
            # A word may stand twice, and a known word may be generated too. Its ways are added up.
            cells = rows.take(line) * shape[1] + sources.outcomes[owner.take(line), position]
            np.logaddexp.at(scores.reshape(-1), cells, pointed[line, position])
        return scores

    def gate_inputs(self, previous: np.ndarray, states: np.ndarray) -> np.ndarray:
        """(rows, 4 hidden), from (rows,) previous outcomes (-1 at the start) and the grammar's states."""
        symbols = np.where(previous < self.automaton.symbol_count, previous, Symbols.UNKNOWN)
        gates = self.symbol_gates.take(symbols, 0)
        if self.options.parent_feeding:
            gates += self.field_gates.take(self.automaton.field.take(states), 0)
        return gates

    def _logits(self, queries: np.ndarray, kinds: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
        """Those rows' logits for the first `count` symbols."""
        logits = product(queries.take(rows, 0), self.symbols[:count])
        logits += self.biases[kinds.take(rows), :count]
        return logits
