"""How far a program's parts are from those that a ridge regression expects of the utterance.

A parser commits to one part after another. This judges them all at once, and so makes other mistakes.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from pydantic import Field

from sempar.component import Context, TrainingData
from sempar.languages import Utterance
from sempar.nn.stored import Stored
from sempar.nn.weights import Weights
from sempar.records import CandidateList
from sempar.rerank.columns import tabulate
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.outline import Outline, outline_of, outline_pairs, stem_words
from sempar.settings import Settings

_MAX_PAIRS, _MAX_GRAMS, _MAX_PARTS = 3000, 4000, 1000
_GRAM_SCALE = 0.2  # beside the sentence's vector, which has unit length
_NAMES = ("parts_fit", "parts_new", "parts_known_shape", "parts_copied")


class PartsOptions(Settings):
    penalty: float = Field(default=0.3, gt=0)


class Parts(Feature):
    """It also counts the links that no pair has, and the copied words, and says if a pair has these links."""

    Options = PartsOptions
    learns = encodes = True
    validates = False

    def __init__(self, context: Context, options: PartsOptions, stored: Stored) -> None:
        super().__init__(context, options)
        self._stored, description = stored, stored.description
        self._grams = {gram: index for index, gram in enumerate(description["grams"])}
        self._parts = {part: index for index, part in enumerate(description["parts"])}
        self._links, self._shapes = set(description["links"]), set(description["shapes"])
        if stored.arrays:  # An utterance has few of the grams, so their rows stay in half precision.
            self._by_gram, rest = np.split(stored.arrays["weights"], [len(self._grams)])
            self._by_vector, self._bias, self._scales = (
                each.astype(np.float32) for each in (rest, stored.arrays["bias"], stored.arrays["scales"])
            )

    @classmethod
    def train(cls, context: Context, options: PartsOptions, data: TrainingData) -> Self:
        analyses, outlines = outline_pairs(context.language, data.pairs, _MAX_PAIRS)
        texts = [each.text for each in analyses]
        grams = Counter(gram for text in texts for gram in _grams(text))
        parts = Counter(part for outline in outlines for part in dict.fromkeys(_parts(outline)))
        description: dict[str, Any] = {
            "as_typed": False,
            "grams": [gram for gram, _ in grams.most_common(_MAX_GRAMS)],
            "parts": [part for part, _ in parts.most_common(_MAX_PARTS)],
            "links": sorted({link for outline in outlines for link in outline.links}),
            "shapes": sorted({outline.shape for outline in outlines}),
        }
        blank = cls(context, options, Stored(description, {}))
        inputs, counts = blank._inputs(texts), np.array([blank._counts(outline) for outline in outlines])
        centred = inputs - inputs.mean(0)
        kernel = centred @ centred.T + options.penalty * np.eye(len(texts))
        weights = centred.T @ np.linalg.solve(kernel, counts - counts.mean(0))
        arrays = {"weights": weights, "bias": counts.mean(0) - inputs.mean(0) @ weights}
        # A part that recurs within programs, as a variable does, would otherwise outweigh all the rest.
        arrays["scales"] = np.maximum(counts.var(0), 1)
        return cls(
            context, options, Stored(description, {k: x.astype(np.float16) for k, x in arrays.items()})
        )

    def store(self) -> Stored:
        return self._stored

    @classmethod
    def restore(cls, context: Context, options: PartsOptions, stored: Stored) -> Self:
        grams, parts = (len(stored.description[name]) for name in ("grams", "parts"))
        weights = Weights(stored.arrays)
        weights.stored("weights", grams + (context.encoder.size if context.encoder else 0), parts)
        weights.stored("bias", parts)
        if not (weights.stored("scales", parts) >= 1).all():
            raise ValueError("a part's scale is below 1")
        return cls(context, options, stored)

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        texts = [self.context.analyse(listed).text for listed in lists]
        return list(map(self._columns, lists, self._inputs(texts)))

    def _columns(self, listed: CandidateList, inputs: np.ndarray) -> Columns:
        grams, vector = inputs[: len(self._grams)], inputs[len(self._grams) :]
        of_grams = self._by_gram[grams.nonzero()[0]].sum(0, np.float32)
        expected = _GRAM_SCALE * of_grams + vector @ self._by_vector + self._bias

        def measure(program: str) -> tuple[float, ...]:
            outline = outline_of(self.context.analyse(listed), program, self._stored.description["as_typed"])
            error = ((self._counts(outline) - expected) ** 2 / self._scales).sum()
            error += sum(part not in self._parts for part in _parts(outline))
            new = sum(link not in self._links for link in outline.links)
            return -error, new, outline.shape in self._shapes, sum(map(bool, outline.roles))

        return tabulate(_NAMES, listed.programs, measure)

    def _inputs(self, texts: Sequence[Utterance]) -> np.ndarray:
        """(texts, grams + the encoder's size)"""
        grams = np.zeros((len(texts), len(self._grams)), np.float32)
        for row, text in zip(grams, texts, strict=True):
            row[[self._grams[gram] for gram in _grams(text) if gram in self._grams]] = _GRAM_SCALE
        encoder = self.context.encoder
        return np.hstack([grams, encoder.sentences([text.text for text in texts])]) if encoder else grams

    def _counts(self, outline: Outline) -> np.ndarray:
        known = [self._parts[part] for part in _parts(outline) if part in self._parts]
        return np.bincount(np.array(known, dtype=int), minlength=len(self._parts))


def _parts(outline: Outline) -> tuple[str, ...]:
    return outline.symbols + outline.links


def _grams(text: Utterance) -> list[str]:
    words = stem_words(text)
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(["", *words, ""]))]))
