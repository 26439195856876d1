"""IBM Model 1 (Brown et al. 1993), both ways: how well words and symbols account for each other."""

import math
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from sempar.component import Context, TrainingData
from sempar.nn.stored import Stored
from sempar.nn.vocabulary import frequent
from sempar.nn.weights import Weights
from sempar.records import CandidateList
from sempar.rerank.columns import tabulate
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.outline import list_parts, stem_words
from sempar.settings import Settings

_ROUNDS = 8
_MAX_PAIRS, _MAX_WORDS, _MAX_SYMBOLS = 5000, 2000, 1000
_FLOOR = 1e-3
_NOTHING, _UNKNOWN = 0, 1  # on either side


class Translation(Feature):
    learns = True
    validates = False

    def __init__(self, context: Context, options: Settings, stored: Stored) -> None:
        super().__init__(context, options)
        self._stored = stored
        self._words, self._symbols = (_numbered(stored.description[side]) for side in ("words", "symbols"))

    @classmethod
    def train(cls, context: Context, options: Settings, data: TrainingData) -> Self:
        pairs = data.pairs[:: 1 + len(data.pairs) // _MAX_PAIRS]
        read = zip(map(context.analyse, pairs), pairs, strict=True)
        sides = [(stem_words(analysis.text), list_parts(analysis, pair.program)) for analysis, pair in read]
        words = frequent((word for own, _ in sides for word in own), 2)[:_MAX_WORDS]
        symbols = frequent((symbol for _, own in sides for symbol in own), 1)[:_MAX_SYMBOLS]
        description = {"words": words, "symbols": symbols, "as_typed": False}
        numbers = _numbered(words), _numbered(symbols)
        numbered = [tuple(map(_number, each, numbers)) for each in sides]
        shape = 2 + len(words), 2 + len(symbols)
        arrays = {
            "symbols": _fit(numbered, shape),
            "words": _fit([each[::-1] for each in numbered], shape[::-1]),
        }
        return cls(context, options, Stored(description, arrays))

    def store(self) -> Stored:
        return self._stored

    @classmethod
    def restore(cls, context: Context, options: Settings, stored: Stored) -> Self:
        words, symbols = (2 + len(stored.description[side]) for side in ("words", "symbols"))
        weights = Weights(stored.arrays)
        weights.stored("symbols", words, symbols)
        weights.stored("words", symbols, words)
        return cls(context, options, stored)

    def score_list(self, candidates: CandidateList) -> Columns:
        analysis, tables = self.context.analyse(candidates), self._stored.arrays

        words = _number(stem_words(analysis.text), self._words)
        # (words, symbols) the probability of each symbol given a word, and of each word given a symbol
        forward, backward = tables["symbols"][words], tables["words"][:, words[1:]].T

        def measure(program: str) -> tuple[float, float]:
            symbols = _number(
                list_parts(analysis, program, self._stored.description["as_typed"]), self._symbols
            )
            return _explain(forward.take(symbols[1:], 1), 0), _explain(backward.take(symbols, 1), 1)

        return tabulate(("translation_symbols", "translation_words"), candidates.programs, measure)


def _numbered(known: Sequence[str]) -> Mapping[str, int]:
    return {each: index for index, each in enumerate(known, 2)}


def _number(side: Sequence[str], numbers: Mapping[str, int]) -> np.ndarray:
    return np.array([_NOTHING, *(numbers.get(each, _UNKNOWN) for each in side)])


def _fit(pairs: Sequence[tuple[np.ndarray, ...]], shape: tuple[int, ...]) -> np.ndarray:
    """(sources, targets) the probability of a target given a source, by expectation maximisation."""
    sources = np.concatenate([np.repeat(source, len(target) - 1) for source, target in pairs])
    targets = np.concatenate([np.tile(target[1:], len(source)) for source, target in pairs])
    starts = np.cumsum([0, *(len(target) - 1 for _, target in pairs)])
    tokens = np.concatenate(
        [np.tile(np.arange(a, b), len(s)) for a, b, (s, _) in zip(starts, starts[1:], pairs, strict=False)]
    )
    cells, table = sources * shape[1] + targets, np.ones(shape)
    for _ in range(_ROUNDS):
        shares = table.ravel()[cells]
        counts = np.bincount(cells, shares / np.bincount(tokens, shares)[tokens], table.size).reshape(shape)
        table = counts / (counts.sum(1, keepdims=True) + 1)  # a rare source is not sure of anything
    return table.astype(np.float16)


def _explain(probabilities: np.ndarray, sources: int) -> float:
    """Each target counts by its likeliest source, and the sources lie along the given axis."""
    return sum(math.log(x + _FLOOR) for x in probabilities.max(sources).tolist())
