"""Whether the program accounts for the request: words left unexplained, and parts that no word calls for.

This is reconstruction and matching for a few hundred pairs. Its columns mean the same in every task, so their
weights can be learned across tasks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from sempar.component import Context, TrainingData
from sempar.languages.analysis import Analysis
from sempar.nn.stored import Stored
from sempar.nn.weights import Weights
from sempar.records import CandidateList
from sempar.rerank.associations import Associations, Meaning, list_words
from sempar.rerank.columns import tabulate
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.outline import list_parts, outline_of
from sempar.settings import Settings
from sempar.values.comparisons import contradictions
from sempar.values.mentions import Span, holds

_MAX_PAIRS = 5000
_NEIGHBOURS = 3
_NAMED = 0.6  # how like a part's name a word must be to be explained by it
_SHOWN = 0.45  # how unexplained a word must be for a reason to name it


class AccountOptions(Settings):
    """`decline` has utterances that the model should not answer."""

    decline: tuple[str, ...] = ()


class _Row(NamedTuple):
    unmet: float  # words that call for parts which it lacks
    most_unmet: float
    unknown: float  # words that it does not copy, and that are unlike any in the pairs
    most_unknown: float
    negated: float  # a negation among those
    uncopied: float  # words of a kind that is copied, and that it does not copy
    overcopied: float  # the reverse
    values_missed: float  # numbers, dates and known names that it does not use
    unasked: float  # parts that words usually call for, and that none does here
    most_unasked: float
    contradicted: float  # "at least 20" and the like, against its sign
    shape_gap: float  # how much nearer the request is to some pair than to any with this program's shape
    topic: float  # how near it is to the pairs, in their own standard deviations
    declined: float  # how much nearer it is to a request that is to be declined


_NAMES = [f"account_{name}" for name in _Row._fields]


class _Words(NamedTuple):
    """For each word, how far it is unmet, is unknown, and is a value that is missed, under one program."""

    unmet: np.ndarray
    unknown: np.ndarray
    missed: np.ndarray
    is_copied: np.ndarray
    has: np.ndarray  # (parts,) whether the program has each


class Account(Feature):
    Options = AccountOptions
    learns = encodes = True
    validates = False

    def __init__(self, context: Context, options: AccountOptions, stored: Stored) -> None:
        super().__init__(context, options)
        self._stored, self._associations = stored, Associations(stored, context.encoder)
        description, weights, size = (
            stored.description,
            Weights(stored.arrays),
            context.encoder.size if context.encoder else 0,
        )
        self._sentences = weights.take("sentences", len(description["shapes"]), size)
        self._by_shape = defaultdict[str, list[int]](list)
        for number, shape in enumerate(description["shapes"]):
            self._by_shape[str(shape)].append(number)
        self._declined = weights.take("declined", len(options.decline), size)
        self._mean, self._spread = map(float, description["nearness"])
        self._used, self._signs = dict(description["used"]), set(description["signs"])

    @classmethod
    def train(cls, context: Context, options: AccountOptions, data: TrainingData) -> Self:
        pairs = [
            (context.analyse(pair), pair.program) for pair in data.pairs[:: 1 + len(data.pairs) // _MAX_PAIRS]
        ]
        description, arrays = Associations.learn(pairs, context.encoder).stored
        said, used = Counter[str](), Counter[str]()
        for analysis, program in pairs:
            for kind, span in _list_values(analysis):
                said[kind] += 1
                used[kind] += any(outline_of(analysis, program).roles[slice(*span)])
        shapes = {(each.request.utterance, outline_of(each, program).shape): None for each, program in pairs}
        texts = [text for text, _ in shapes]
        sentences, declined = (_encode(context, each) for each in (texts, options.decline))
        likeness = sentences @ sentences.T * (np.array(texts)[:, None] != np.array(texts))
        description |= {
            "shapes": [shape for _, shape in shapes],
            "nearness": [float(_nearness(likeness).mean()), max(float(_nearness(likeness).std()), 0.05)],
            "used": {kind: round((used[kind] + 1) / (count + 1), 3) for kind, count in said.items()},
            "signs": sorted(
                {
                    sign
                    for each, x in pairs
                    for sign in contradictions(each.readings, each.request.utterance, x)
                }
            ),
        }
        arrays |= {"sentences": sentences.astype(np.float16), "declined": declined.astype(np.float16)}
        return cls(context, options, Stored(description, arrays))

    def store(self) -> Stored:
        return self._stored

    @classmethod
    def restore(cls, context: Context, options: AccountOptions, stored: Stored) -> Self:
        return cls(context, options, stored)

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        return list(map(self._columns, lists, _encode(self.context, [listed.utterance for listed in lists])))

    def find_unexplained(self, listed: CandidateList) -> list[str]:
        analysis = self.context.analyse(listed)
        words = self._judge_words(analysis, listed[0].program)
        worst = np.maximum.reduce([words.unmet, words.unknown, words.missed])
        flagged = worst >= max(_SHOWN, 0.7 * worst.max(initial=0))
        # A word such as "don't" is several to the parser, and is named whole.
        places = analysis.text.places[: len(flagged)]
        for index in range(1, len(places) - 1):
            is_joint = places[index - 1][1] == places[index][0] and places[index][1] == places[index + 1][0]
            if is_joint and not analysis.text.words[index].isalnum():
                flagged[index - 1 : index + 2] = flagged[index - 1] or flagged[index + 1]
        runs = (
            [index for index, _ in run] for key, run in groupby(enumerate(flagged), lambda x: x[1]) if key
        )
        return list(dict.fromkeys(filter(None, (analysis.text.typed(run[0], run[-1] + 1) for run in runs))))

    def _judge_words(self, analysis: Analysis, program: str) -> _Words:
        meaning: Meaning = analysis.derive(self._associations.interpret)
        parts, roles = self._associations.parts, outline_of(analysis, program).roles
        has = np.zeros(len(parts), bool)
        has[[parts[part] for part in list_parts(analysis, program) if part in parts]] = True
        is_copied, missed = np.array([bool(role) for role in roles], bool), np.zeros(len(roles))
        for kind, span in analysis.derive(_list_values):
            if not any(roles[slice(*span)]):
                missed[slice(*span)] = self._used.get(kind, 1)
        bare = ~is_copied & (meaning.naming.max(1, where=has, initial=0) < _NAMED)
        lacking, met = ((meaning.calls_for * own).max(1, initial=0) for own in (~has, has))
        unmet, unknown = np.maximum(lacking - met / 2, 0) * bare, meaning.novelty * (bare & (missed == 0))
        return _Words(unmet, unknown, missed, is_copied, has)

    def _columns(self, listed: CandidateList, sentence: np.ndarray) -> Columns:
        analysis, likeness = self.context.analyse(listed), self._sentences @ sentence
        meaning: Meaning = analysis.derive(self._associations.interpret)
        support = np.maximum(meaning.calls_for, meaning.naming * (meaning.naming > _NAMED)).max(0, initial=0)
        unsupported, nearest = np.maximum(self._associations.usual - support, 0), float(likeness.max())
        negations = [index for index, word in enumerate(analysis.derive(list_words)) if word == "not"]
        if_left, if_copied = meaning.copied**2, meaning.calls_for.max(1, initial=0) * (1 - meaning.copied)
        topic = min(max((float(_nearness(likeness)) - self._mean) / self._spread, -8), 1)
        declined = max([*(self._declined @ sentence).tolist(), -1]) - nearest

        def measure(program: str) -> _Row:
            words, shape = self._judge_words(analysis, program), outline_of(analysis, program).shape
            unmet, unknown, unasked = (
                words.unmet.tolist(),
                words.unknown.tolist(),
                unsupported[words.has].tolist(),
            )
            alike = likeness[self._by_shape[shape]].max() if shape in self._by_shape else nearest
            return _Row(
                unmet=sum(x * x for x in unmet),
                most_unmet=max([*unmet, 0]),
                unknown=sum(x * x for x in unknown),
                most_unknown=max([*unknown, 0]),
                negated=max((max(unmet[index], unknown[index]) for index in negations), default=0),
                uncopied=if_left @ ~words.is_copied,
                overcopied=if_copied @ words.is_copied,
                values_missed=sum(words.missed[span[0]] for _, span in analysis.derive(_list_values)),
                unasked=sum(x * x for x in unasked),
                most_unasked=max([*unasked, 0]),
                contradicted=bool(contradictions(analysis.readings, listed.utterance, program) - self._signs),
                shape_gap=(nearest - alike) / self._spread,
                topic=topic,
                declined=max(declined + self._spread, 0) / self._spread,
            )

        return tabulate(_NAMES, listed.programs, measure)


def _list_values(analysis: Analysis) -> list[tuple[str, Span]]:
    """The kind and span of each slot, listed name and sure reading. None lies within another."""

    def find() -> Iterator[tuple[str, Span]]:
        mentions, text = analysis.mentions, analysis.text
        yield from (
            ("slot", (index, index + 1)) for index, word in enumerate(text.words) if word in text.slots
        )
        yield from (("name", span) for span in mentions.listed)
        for reading in analysis.readings:
            if reading.sure and (span := mentions.span_at(reading.place)) in mentions.readings and span:
                yield reading.kind, span

    found = {span: kind for kind, span in reversed([*find()]) if span[1] <= len(analysis.derive(list_words))}
    return [(kind, a) for a, kind in found.items() if not any(a != b and holds(b, a) for b in found)]


def _encode(context: Context, texts: Sequence[str]) -> np.ndarray:
    return context.encoder.sentences(texts) if context.encoder else np.zeros((len(texts), 0), np.float32)


def _nearness(likeness: np.ndarray) -> np.ndarray:
    """(..., pairs) -> (...)"""
    return np.sort(likeness)[..., -_NEIGHBOURS:].mean(-1)
