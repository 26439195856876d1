"""How well the words that a program copies suit the fields that they fill, by ridge regression.

The parser also trains on made-up names, and so learns to go by the wording around a value. This goes by the
value itself: "Peru" is more like the pairs' countries than their cities.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from sempar.component import Context, TrainingData
from sempar.languages import Utterance
from sempar.languages.analysis import Analysis
from sempar.nn.layers import logsumexp, normalized, product
from sempar.nn.pretrained.words import word_vectors
from sempar.nn.stored import Stored
from sempar.nn.weights import Weights
from sempar.records import CandidateList
from sempar.rerank.columns import tabulate
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.outline import MAX_WORDS, UNUSED, outline_of, outline_pairs
from sempar.settings import Settings
from sempar.values.mentions import Span

_MAX_PAIRS = 1000
_TOP = 3  # layers of the encoder, as for the parser, so that both read the same vectors
_WIDTH = 5  # vectors in an input: three of its own, and one of each neighbour
_WORD_PENALTY, _VALUE_PENALTY = 1.0, 0.5
_SHARPNESS = 7  # turns a regression's outputs into logits


class _Row(NamedTuple):
    words: float  # how far the words' roles lie behind their likeliest
    worst_word: float  # a log-probability
    values: float  # the same for whole values, summed
    worst_value: float


class Roles(Feature):
    """Without a pretrained encoder it gives nothing."""

    learns = encodes = True
    validates = False

    def __init__(self, context: Context, options: Settings, stored: Stored) -> None:
        super().__init__(context, options)
        self._stored, weights = stored, Weights(stored.arrays)
        self._roles = {role: index for index, role in enumerate(stored.description["roles"])}
        size = _WIDTH * context.encoder.size + 1 if context.encoder else 0
        self._weights = {name: weights.take(name, size, len(self._roles)) for name in stored.arrays}

    @classmethod
    def train(cls, context: Context, options: Settings, data: TrainingData) -> Self:
        analyses, outlines = outline_pairs(context.language, data.pairs, _MAX_PAIRS)
        roles = sorted({UNUSED, *(role for outline in outlines for role in outline.roles)})
        if not context.encoder or len(roles) < 2:
            return cls(context, options, Stored({"roles": roles}, {}))
        read = list(zip(_encode(context, analyses), outlines, strict=True))
        words = [x for vectors, own in read for x in zip(_read_words(vectors), own.roles, strict=True)]
        values = [(_read_value(vectors, *x), role) for vectors, own in read for role, x in _runs(own.roles)]
        arrays = {"words": _fit(words, roles, _WORD_PENALTY), "values": _fit(values, roles, _VALUE_PENALTY)}
        return cls(context, options, Stored({"roles": roles}, arrays))

    def store(self) -> Stored:
        return self._stored

    @classmethod
    def restore(cls, context: Context, options: Settings, stored: Stored) -> Self:
        if stored.arrays and stored.arrays.keys() != {"words", "values"}:
            raise ValueError("its arrays are not those of the words and the values")
        return cls(context, options, stored)

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        if not self._weights:
            return [{} for _ in lists]
        return list(map(self._columns, lists, _encode(self.context, [*map(self.context.analyse, lists)])))

    def _columns(self, candidates: CandidateList, vectors: np.ndarray) -> Columns:
        analysis, by_value = self.context.analyse(candidates), self._weights["values"]
        by_word = _read_words(vectors) @ self._weights["words"][:-1] + self._weights["words"][-1]
        behind, likelihoods = by_word - by_word.max(1, keepdims=True), _normalize(by_word)

        runs = {x: list(_runs(outline_of(analysis, x).roles)) for x in candidates.programs}
        spans = {
            span: _read_value(vectors, *span) for span in sorted({x for own in runs.values() for _, x in own})
        }
        inputs = np.array([*spans.values()], np.float32).reshape(len(spans), len(by_value) - 1)
        by_span = dict(zip(spans, _normalize(product(inputs, by_value[:-1].T) + by_value[-1]), strict=True))

        def measure(program: str) -> _Row:
            roles = [self._roles.get(role, 0) for role in outline_of(analysis, program).roles]
            words = [[*map(each.item, range(len(roles)), roles)] for each in (behind, likelihoods)]
            values = [by_span[span].item(self._roles.get(role, 0)) for role, span in runs[program]]
            return _Row(sum(words[0]), min(words[1], default=0), sum(values), min(values, default=0))

        return tabulate([f"roles_{name}" for name in _Row._fields], candidates.programs, measure)


def _encode(context: Context, analyses: Sequence[Analysis]) -> list[np.ndarray]:
    """(a blank + words + a blank, 3, size) for each. A slot is blank too, as it is to the parser."""
    assert context.encoder
    texts = [
        Utterance.placed(
            each.text.text,
            [
                (word, (0, 0) if context.language.is_slot(word) else place)
                for word, place in zip(each.text.words, each.text.places, strict=True)
            ],
        )
        for each in analyses
    ]
    encoded = word_vectors(context.encoder, texts, min(_TOP, len(context.encoder.bert.layers)))
    own = (each.vectors[1 : MAX_WORDS + 1].astype(np.float32) for each in encoded)
    return [np.concatenate([blank := np.zeros((1, *x.shape[1:]), np.float32), x, blank]) for x in own]


def _read_words(vectors: np.ndarray) -> np.ndarray:
    return np.hstack([*vectors[1:-1].swapaxes(0, 1), 0.7 * vectors[:-2, 1], 0.7 * vectors[2:, 1]])


def _read_value(vectors: np.ndarray, start: int, stop: int) -> np.ndarray:
    mean = vectors[start + 1 : stop + 1].sum(0)
    return np.concatenate([*normalized(mean), vectors[start, 0] / 2, vectors[stop + 1, 0] / 2])


def _runs(roles: Sequence[str]) -> Iterator[tuple[str, Span]]:
    for role, run in groupby(range(len(roles)), roles.__getitem__):
        if role != UNUSED:
            yield role, ((places := list(run))[0], places[-1] + 1)


def _normalize(outputs: np.ndarray) -> np.ndarray:
    return _SHARPNESS * outputs - logsumexp(_SHARPNESS * outputs)


def _fit(examples: Sequence[tuple[np.ndarray, str]], roles: Sequence[str], penalty: float) -> np.ndarray:
    """(inputs + the bias, roles)"""
    inputs = np.array([each for each, _ in examples])
    targets = (np.array([role for _, role in examples])[:, None] == np.array(roles)).astype(np.float32)
    mean, base = inputs.mean(0), targets.mean(0)
    inputs -= mean
    gram = inputs.T @ inputs + penalty * np.eye(inputs.shape[1], dtype=np.float32)
    weights = np.linalg.solve(gram, inputs.T @ (targets - base))
    return np.vstack([weights, base - mean @ weights]).astype(np.float16)
