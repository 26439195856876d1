"""Reasons to doubt an answer that held-out pairs cannot teach, since they are all of its own domain."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np

from sempar.component import Context, TrainingData
from sempar.languages import Utterance
from sempar.nn.stored import Stored
from sempar.records import CandidateList
from sempar.rerank.columns import logistic, tabulate
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.outline import Outline, outline_of, words_of
from sempar.settings import Settings

_MAX_PAIRS = 5000
_NEIGHBOURS = 3
_UNUSUAL = 0.02  # the share of the pairs that would be doubted by half or more
_SOFTNESS = 0.025
_NEGATION_DOUBT = 0.6
_NEGATION = re.compile(
    r"not|no|never|none|nobody|nothing|neither|nor|without|except|excluding|outside|cannot|\w*n['’]t"
    r"|(do|does|did|is|are|was|were|has|have|ca|wo)nt|nicht|kein\w{0,2}|ohne|pas|sans|sauf|nunca|não|non|senza|не|без"
)


class DoubtOptions(Settings):
    """`decline` has utterances that the model should not answer."""

    decline: tuple[str, ...] = ()


class Doubt(Feature):
    """`doubt_topic`: the utterance is far from every pair, or nearer to one that is to be declined.

    `doubt_negation`: it has a negation that the program neither copies nor answers as the pairs do.
    """

    Options = DoubtOptions
    learns = encodes = True
    validates = False

    def __init__(self, context: Context, options: DoubtOptions, stored: Stored) -> None:
        super().__init__(context, options)
        self._stored = stored
        self._negative, self._idle = (set(stored.description[name]) for name in ("negative", "idle"))
        self._vectors = {name: array.astype(np.float32) for name, array in stored.arrays.items()}

    @classmethod
    def train(cls, context: Context, options: DoubtOptions, data: TrainingData) -> Self:
        pairs = data.pairs[:: 1 + len(data.pairs) // _MAX_PAIRS]
        texts = [context.language.read(pair.utterance) for pair in pairs]
        outlines = [
            outline_of(context.language, *each)
            for each in zip(texts, (p.program for p in pairs), strict=True)
        ]
        negated = [
            (own, each) for text, each in zip(texts, outlines, strict=True) if (own := _negations(text, each))
        ]
        everywhere = Counter(link for outline in outlines for link in set(outline.links))
        beside = Counter(link for _, outline in negated for link in set(outline.links))
        negative = {link for link, count in beside.items() if 2 * count > everywhere[link]}
        idle = {phrase for own, outline in negated if negative.isdisjoint(outline.links) for phrase in own}
        description, arrays = {"negative": sorted(negative), "idle": sorted(idle), "threshold": 0.0}, {}
        if encoder := context.encoder:
            known = encoder.sentences(list(dict.fromkeys(pair.utterance.casefold() for pair in pairs)))
            likeness = known @ known.T
            np.fill_diagonal(likeness, 0)
            description["threshold"] = float(np.quantile(_nearness(likeness), _UNUSUAL))
            arrays = {"known": known, "declined": encoder.sentences(options.decline)}
        return cls(
            context, options, Stored(description, {k: x.astype(np.float16) for k, x in arrays.items()})
        )

    def store(self) -> Stored:
        return self._stored

    @classmethod
    def restore(cls, context: Context, options: DoubtOptions, stored: Stored) -> Self:
        return cls(context, options, stored)

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        found = [dict(self._negation(listed)) for listed in lists]
        if encoder := self.context.encoder:
            vectors = encoder.sentences([listed.utterance for listed in lists])
            known, declined = (vectors @ self._vectors[name].T for name in ("known", "declined"))
            nearness = _nearness(known)
            margin = np.minimum(
                nearness - self._stored.description["threshold"], known.max(1) - declined.max(1, initial=-1)
            )
            for columns, listed, near, doubt in zip(
                found, lists, nearness, logistic(-margin / _SOFTNESS), strict=True
            ):
                columns |= {
                    "nearness": [float(near)] * len(listed),
                    "doubt_topic": [float(doubt)] * len(listed),
                }
        return list(found)

    def _negation(self, listed: CandidateList) -> Columns:
        text = self.context.language.read(listed.utterance)
        has_any = any(map(_NEGATION.fullmatch, _joined(text)))

        def measure(program: str) -> tuple[float]:
            if not has_any:
                return (0.0,)
            outline = outline_of(self.context.language, text, program)
            unanswered = _negations(text, outline) - self._idle and self._negative.isdisjoint(outline.links)
            return (_NEGATION_DOUBT * bool(unanswered),)

        return tabulate(["doubt_negation"], listed.programs, measure)


def _nearness(likeness: np.ndarray) -> np.ndarray:
    """(utterances, pairs) -> (utterances,)"""
    return np.sort(likeness, 1)[:, -_NEIGHBOURS:].mean(1)


def _joined(text: Utterance) -> list[str]:
    """The words, with the "t" of a "don't" that was split spelt as "n't"."""
    words = words_of(text)
    return [
        "n't" if word == "t" and words[i - 1 : i] in (["'"], ["’"]) else word for i, word in enumerate(words)
    ]


def _negations(text: Utterance, outline: Outline) -> set[str]:
    """Each that is not copied, with the next word, since "not forget" may be idle where "not live" is not."""
    words = [*_joined(text), ""]
    return {
        f"not {words[i + 1]}"
        for i, role in enumerate(outline.roles)
        if not role and _NEGATION.fullmatch(words[i])
    }
