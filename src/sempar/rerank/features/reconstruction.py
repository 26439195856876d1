"""log p(utterance | program): a program that says all that was asked lets the request be rewritten."""

from collections.abc import Sequence
from typing import Self

from sempar.component import Context, TrainingData
from sempar.grammar import Tree
from sempar.languages import Utterance
from sempar.languages.text import Text
from sempar.nn.options import NetworkOptions
from sempar.nn.stored import Stored
from sempar.nn.transducer import Transducer
from sempar.records import Alignment, CandidateList, Example
from sempar.rerank.columns import scored_once
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.sides import Sides, sides_of


class Reconstruction(Feature):
    """The sequence parser's network with its sides swapped, at the epoch of lowest dev perplexity."""

    Options = NetworkOptions
    learns = is_costly = True
    transducer: Transducer

    @classmethod
    def train(cls, context: Context, options: NetworkOptions, data: TrainingData) -> Self:
        from sempar.nn.training.transducer import Sample, train_transducer

        def samples(examples: Sequence[Example]) -> list[Sample]:
            sides = (sides_of(context.analyse(pair), [pair.program])[0] for pair in examples)
            return [(source, (target,)) for source, target in map(_swapped, sides)]

        self = cls(context, options)
        self.transducer = train_transducer(Text(), options, samples(data.pairs), data.run, samples(data.dev))
        return self

    def store(self) -> Stored:
        return self.transducer.store()

    @classmethod
    def restore(cls, context: Context, options: NetworkOptions, stored: Stored) -> Self:
        self = cls(context, options)
        self.transducer = Transducer.restore(Text(), options, stored)
        return self

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        sides = [sides_of(self.context.analyse(each), each.programs) for each in lists]
        return scored_once(
            sides, lambda pairs: {"reconstruction": self.transducer.score([*map(_swapped, pairs)])}
        )

    def alignment(self, utterance: str, program: str) -> Alignment | None:
        found = self.transducer.attention(*_swapped(*sides_of(self.context.analyse(utterance), [program])))
        # The first step only opens the sequence.
        return found and Alignment(found.rows[1:], found.columns, found.weights[1:])


def _swapped(sides: Sides) -> tuple[Utterance, Tree]:
    return Utterance(sides.program), Tree("Sequence", (sides.utterance,))
