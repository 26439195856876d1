"""An encoder-decoder whose step writes a symbol, names one by pointing at words, or copies a span.

It runs in onnxruntime, on one utterance at a time. In numpy, a step would be a hundred calls on small arrays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sempar.nn.automaton import Automaton
from sempar.nn.graph import Function, Graph, Value
from sempar.nn.layers import IMPOSSIBLE
from sempar.nn.pointer.batch import Source
from sempar.nn.pretrained.bert import Layer
from sempar.nn.pretrained.words import through
from sempar.nn.vocabulary import Words
from sempar.nn.weights import Weights
from sempar.values.conversation import KINDS

CUES = 4
HEADS = 4  # of the second layer: attention, and a span's start, end and inside
MARKS = 17  # two for spacing, two for each kind of reading, and one for none

LISTED = 2 * len(KINDS)  # the context of a word in no listed name; the next two start one and go on with it
CONTEXTS, HINTS = LISTED + 3, 3
# Pretrained vectors have unit length and embeddings start small, so each is scaled to learn at a useful rate.
NAME_SCALE, VECTOR_SCALE, CUE_SCALE, KEY_SCALE, CONTEXT_SCALE = 4, 8, 3, 0.25, 3
SHARPNESS = 5  # of the likeness between a word and a symbol's name


class Outputs:
    """What the network can write. `names` (symbols + fields, size) are pretrained, or have no columns.

    By state: `copies` says if a value may be copied, and `tag` is its field's number in `tagged`, from 1.
    """

    def __init__(self, automaton: Automaton, names: np.ndarray, copies: np.ndarray) -> None:
        self.automaton, self.names, self.copies = automaton, names, copies
        self.tagged = np.flatnonzero(np.bincount(automaton.field, automaton.primitive))
        self.tag = (np.searchsorted(self.tagged, automaton.field) + 1) * (automaton.primitive > 0)


class Memory(NamedTuple):
    """An encoded source."""

    tags: np.ndarray  # (positions, 1 + 2 tagged): log-probabilities of no value, or starting or going on
    start: Sequence[np.ndarray]  # the states and memories of the decoder's two LSTMs
    named: list[list[int]]  # as in the source
    arrays: Sequence[np.ndarray]  # what every step reads


class Scores(NamedTuple):
    """A step's scores, which are log-probabilities once `total` is taken off.

    That of copying from position i to j is `starts[i] + ends[j]`, and `copies` is that of copying at all.
    """

    choices: np.ndarray  # (rows, symbols + names)
    starts: np.ndarray  # (rows, positions)
    ends: np.ndarray
    copies: np.ndarray  # (rows,)
    total: np.ndarray
    attention: np.ndarray  # (rows, positions)
    carried: Sequence[np.ndarray]  # as `Memory.start`, and each (1, rows, hidden)


class PointerNetwork:
    """`top` is its own copy of the pretrained encoder's top layers, if they were fine-tuned."""

    def __init__(
        self, hidden: int, word_count: int, outputs: Outputs, weights: Weights, top: Sequence[Layer] = ()
    ) -> None:
        self.outputs, self.automaton, self.top = outputs, outputs.automaton, top
        self._hidden, self._weights = hidden, weights
        count, (name_count, size) = self.automaton.symbol_count, outputs.names.shape
        symbols, fields = np.split(weights.take("embedding.weight", name_count, hidden), [count])
        if size:
            for_symbols, for_fields = np.split(weights.take("from_name.weight", 2 * hidden, size), 2)
            symbols = symbols + outputs.names[:count] @ for_symbols.T * NAME_SCALE
            fields = fields + outputs.names[count:] @ for_fields.T * NAME_SCALE
        self._encode = self._compile_encoder(word_count, symbols, fields)
        self._step = self._compile_step(symbols, fields)

    def encode(self, source: Source) -> Memory:
        vectors = []
        if source.encoded:
            vectors = [source.encoded.vectors.astype(np.float32)]
            if self.top:
                vectors[0][:, 2] = through(self.top, source.encoded)
        numbers = np.column_stack([source.shapes, source.marks, source.contexts, source.hints])
        tags, state, memory, *arrays = self._encode(_to_int64(source.words), _to_int64(numbers), *vectors)
        count, length, blank = self.automaton.symbol_count, len(tags), np.zeros_like(state)
        # These are the columns of a name's symbol, start and end, and of the score of naming anything.
        named = source.named.tolist()
        columns = [(symbol, count + start, count + length + end, -2) for symbol, start, end in named]
        not_first = np.zeros(length, np.float32)
        not_first[0] = IMPOSSIBLE
        arrays = [_to_int64(columns), not_first, *arrays]
        return Memory(tags, (state, memory, blank, blank), named, arrays)

    def step(
        self, memory: Memory, carried: Sequence[np.ndarray], rows: np.ndarray, *vectors: np.ndarray
    ) -> Scores:
        """Takes a step for each of some derivations.

        `rows` (5, rows) has the row that each goes on from, the grammar's state, and the symbol, start and
        end of the step before. The `vectors` are its parent's first state (rows, 1, hidden), and its cues.
        """
        choices, starts, ends, total, attention, *carried = self._step(
            *rows, *vectors, *carried, *memory.arrays
        )
        starts, ends = starts[:, 0], ends[:, 0]
        # Each end meets every start up to it.
        copies = np.logaddexp.reduce(np.logaddexp.accumulate(starts, 1) + ends, 1)
        total = np.logaddexp(total[:, 0], copies)
        return Scores(choices[:, 0], starts, ends, copies, total, attention[:, 0], carried)

    def _compile_encoder(self, word_count: int, symbols: np.ndarray, fields: np.ndarray) -> Function:
        graph, hidden, take = Graph(), self._hidden, self._weights.take
        words, numbers = graph.add_input("int64"), graph.add_input("int64")
        hints = np.vstack([symbols, fields]) * take("hint_gain", hidden)
        hints[0] = 0
        tables = [take("shapes.weight", Words.SHAPES, hidden), take("marks.weight", MARKS, hidden)]
        tables += [take("contexts.weight", CONTEXTS, hidden) * CONTEXT_SCALE, hints]
        firsts = np.cumsum([0, *map(len, tables[:-1])], dtype=np.int64).repeat([1, 2, 2, HINTS])
        added = graph.add("Gather", np.vstack(tables), numbers + firsts)
        added, likeness = added.apply("ReduceSum", _to_int64([1]), keepdims=0), []
        if size := self.outputs.names.shape[1]:
            vectors = graph.add_input()
            added += self._project(vectors.reshape(0, -1) * VECTOR_SCALE, "vectors", 3 * size, hidden)
            names = self.outputs.names[: len(symbols)].T * SHARPNESS
            likeness = [(vectors.apply("Gather", np.int64(0), axis=1) @ names).apply("Exp")]
        embedded = graph.add("Gather", take("encoder.embedding.weight", word_count, hidden), words) + added
        directions = "encoder.directions.0", "encoder.directions.1"
        both, summary, _ = self._run_lstms(embedded.reshape(0, 1, -1), directions)
        gain, bias = (take(f"norm.{name}", hidden) for name in ("weight", "bias"))
        states = (both.reshape(0, -1) + added * 0.5).apply("LayerNormalization", gain, bias)

        # The scores of starting and of going on with each field's value alternate.
        tagger = np.column_stack([take("tagger.weight", 2 * hidden, hidden), take("tagger.bias", 2 * hidden)])
        tagger = (fields[self.outputs.tagged] @ tagger.reshape(2, hidden, -1)).swapaxes(0, 1)
        untagged = np.append(take("untagged.weight", 1, hidden), take("untagged.bias", 1))
        tagger = np.vstack([untagged, tagger.reshape(-1, hidden + 1)]).T
        tags = (states @ tagger[:-1] + tagger[-1]).apply("LogSoftmax")
        keys = self._project(states, "keys", hidden, (1 + HEADS) * hidden) * KEY_SCALE
        keys = keys.reshape(0, -1, hidden).apply("Transpose", perm=[2, 1, 0])
        keys, heads = graph.add_several("Split", 2, keys, _to_int64([1, HEADS]), axis=1)
        # A step that points nowhere has position 0, which tells the next step nothing.
        edges = self._project(states, "edges", hidden, 2 * hidden) * 0.5
        edges = edges.apply("Pad", _to_int64([-1, 0, 0, 0])).apply("Pad", _to_int64([1, 0, 0, 0]))
        start = self._project(summary.reshape(1, 1, -1), "bridge", hidden, hidden)
        start += states.apply("Gather", np.int64(0))
        read = [states, keys.reshape(hidden, -1), heads.reshape(hidden, -1)]
        return graph.compile(
            tags, start.apply("Tanh"), start, *read, *graph.add_several("Split", 2, edges, axis=1), *likeness
        )

    def _compile_step(self, symbols: np.ndarray, fields: np.ndarray) -> Function:
        """But for the LSTMs' own, the arrays of the rows are (rows, 1, ...)."""
        graph, hidden, automaton, last = Graph(), self._hidden, self.automaton, np.int64(2)
        origin, state, symbol, start, end = (graph.add_input("int64") for _ in range(5))
        parent, cues = graph.add_input(), graph.add_input()
        carried = [graph.add_input().apply("Gather", origin, axis=1) for _ in range(4)]
        named = graph.add_input("int64")
        not_first, states, keys, heads, from_start, from_end = (graph.add_input() for _ in range(6))

        def gather(table: Value | np.ndarray, rows: Value) -> Value:
            return graph.add("Gather", table, rows)

        embedded = gather(2 * symbols, symbol), gather(2 * fields[automaton.field], state)
        inputs = graph.add("Sum", *embedded, gather(from_start, start), gather(from_end, end))
        _, *carried[:2] = self._run_lstms(inputs.reshape(1, -1, hidden), ["first"], *carried[:2])
        first = carried[0].reshape(-1, 1, hidden)
        attention = (first @ keys + self._project(first, "first_cues", hidden, CUES) @ cues).apply("Softmax")
        context, from_parent = attention @ states, self._weights.take("from_parent.weight", hidden, hidden)
        inputs = first.apply("Sum", context, parent @ from_parent.T)
        _, *carried[2:] = self._run_lstms(inputs.reshape(1, -1, hidden), ["second"], *carried[2:])
        second = carried[2].reshape(-1, 1, hidden) + first

        weights = self._project(second, "second_cues", hidden, HEADS * CUES + 2)
        weights, naming, copying = graph.add_several(
            "Split", 3, weights, _to_int64([HEADS * CUES, 1, 1]), axis=2
        )
        scores = weights.reshape(0, HEADS, CUES) @ cues + (second @ heads).reshape(0, HEADS, -1)
        looks, starts, ends, inside = graph.add_several("Split", HEADS, scores, axis=1)
        looked = looks.apply("Softmax")
        read = second.apply("Concat", context, looked @ states, axis=2)
        biases = np.where(
            automaton.masks, self._weights.take("symbol_bias", len(symbols)), np.float32(IMPOSSIBLE)
        )
        logits = self._project(read, "readout", 3 * hidden, hidden).apply("Tanh") @ symbols.T
        logits += gather(biases[:, None], gather(_to_int64(automaton.mask_row), state))
        if self.outputs.names.shape[1]:
            logits += ((attention + looked) @ graph.add_input()).apply("Log")
        # A span's score is that of its two ends and of each word inside.
        lean = (attention + 1e-3).apply("Log") - inside.apply("CumSum", last, exclusive=1)
        starts, ends = starts.apply("Sum", lean * 0.5, not_first), ends + inside.apply("CumSum", last) * 0.5
        parts = logits.apply("Concat", starts, ends, naming, copying, axis=2).apply("Gather", named, axis=2)
        choices = logits.apply("Concat", parts.apply("ReduceSum", _to_int64([3]), keepdims=0), axis=2)
        may_copy = np.where(self.outputs.copies, 0, IMPOSSIBLE).astype(np.float32)[:, None, None]
        starts += copying + gather(may_copy, state)
        total = choices.apply("ReduceLogSumExp", axes=[2], keepdims=0)
        return graph.compile(choices, starts, ends, total, attention, *carried)

    def _project(self, rows: Value, name: str, inputs: int, outputs: int) -> Value:
        take = self._weights.take
        return rows @ take(f"{name}.weight", outputs, inputs).T + take(f"{name}.bias", outputs)

    def _run_lstms(self, inputs: Value, names: Sequence[str], *start: Value) -> list[Value]:
        """Gives all the states, and the last state and memory. A second LSTM reads backwards."""
        hidden = self._hidden // len(names)

        def take(part: str, *shape: int) -> np.ndarray:
            gates = np.stack([self._weights.take(f"{x}.{part}_l0", 4 * hidden, *shape) for x in names])
            by_gate = gates.reshape(len(names), 4, -1)
            return by_gate[:, [0, 3, 1, 2]].reshape(gates.shape)  # from torch's order to ONNX's

        weights = take("weight_ih", self._hidden), take("weight_hh", hidden)
        biases, way = (
            np.hstack([take("bias_ih"), take("bias_hh")]),
            "bidirectional" if names[1:] else "forward",
        )
        return inputs.graph.add_several(
            "LSTM", 3, inputs, *weights, biases, None, *start, hidden_size=hidden, direction=way
        )


def _to_int64(numbers: ArrayLike) -> np.ndarray:
    return np.asarray(numbers, np.int64)
