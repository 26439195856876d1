"""The pointer parser, which reads with the model's encoder and copies whole stretches of the utterance."""

import math
import random
from collections.abc import Sequence
from typing import Self

from sempar.component import Context, TrainingData
from sempar.garbage import gc_paused
from sempar.generators.generator import Generator, Proposals
from sempar.generators.options import PointerParserOptions
from sempar.grammar import Tree
from sempar.languages.analysis import Analysis
from sempar.nn.pointer.transducer import PointerTransducer, Scored
from sempar.nn.stored import Stored
from sempar.records import Alignment, Candidate, CandidateList, Request
from sempar.values.forms import Sample

_EPOCHS_MADE = 8
_EPOCH_ITEMS = 4  # for each given pair, roughly, with those that are made from it
# Made pairs in an epoch, for each given one. Follow-ups take more where the pairs have few of their own.
_SHARES = {"names": 0.6, "omissions": 0.25, "lists": 0.15, "follow_ups": 0.3}


class PointerParser(Generator):
    Options = PointerParserOptions
    learns = scores = encodes = True

    def __init__(
        self, context: Context, options: PointerParserOptions, transducer: PointerTransducer
    ) -> None:
        super().__init__(context, options)
        self.language, self.transducer = context.language, transducer
        self.styles, self.known_words = transducer.aligner.styles, transducer.words.known

    @classmethod
    def train(cls, context: Context, options: PointerParserOptions, data: TrainingData) -> Self:
        from sempar.augment import AUGMENTERS, Corpus
        from sempar.generators.parser import warn_of_long
        from sempar.nn.training.pointer import Made, train_pointer

        language, rng = context.language, random.Random(data.run.seed_for("pairs"))
        given = Corpus(language, data.pairs)
        warn_of_long(language, data.pairs, [tree for _, tree in given.samples], options.max_actions)
        corpus = Corpus(
            language, [*data.pairs, *AUGMENTERS["bounds"](given, options.bounds, rng)], context.encoder
        )
        size = len(corpus.pairs)

        def make(name: str, count: int) -> list[Sample]:
            return corpus.read(AUGMENTERS[name](corpus, count, random.Random(data.run.seed_for(name))))

        def draw(name: str, most: int, share: float, is_loose: bool = False, least: int = 0) -> Made:
            """Enough for a few epochs, each of which takes that share of the number of pairs."""
            count = max(least, math.ceil(_EPOCHS_MADE * share * size))
            return Made(make(name, min(most, count)), share * size, is_loose)

        follows = sum(any(each.calls for each in pair.request.history) for pair in data.pairs) / len(
            data.pairs
        )
        turns = max(1 - follows, _SHARES["follow_ups"])
        # Few pairs take many epochs, and the parser would learn a small stock of turns by heart.
        least = int(turns * options.min_updates * options.batch_size / _EPOCH_ITEMS)
        others = [
            Made(corpus.unknown, len(corpus.unknown) / 2, is_loose=True),
            draw("names", options.names, len(corpus.unknown) / size / 5 or _SHARES["names"], is_loose=True),
            draw("omissions", options.omissions, _SHARES["omissions"]),
            draw("lists", options.lists, _SHARES["lists"]),
            draw("follow_ups", options.follow_ups, turns, least=least),
        ]
        transducer = train_pointer(
            corpus.aligner,
            options,
            context.encoder,
            corpus.samples,
            make("swaps", options.swaps),
            others,
            data.run,
            data.start.transducer if isinstance(data.start, PointerParser) else None,
        )
        return cls(context, options, transducer)

    def store(self) -> Stored:
        return self.transducer.store()

    @classmethod
    def restore(cls, context: Context, options: PointerParserOptions, stored: Stored) -> Self:
        return cls(
            context, options, PointerTransducer.restore(context.language, options, context.encoder, stored)
        )

    def propose(self, requests: Sequence[Request], k: int) -> Proposals:
        return self.propose_contenders(requests, k, math.inf)

    @gc_paused()
    def propose_contenders(self, requests: Sequence[Request], k: int, margin: float) -> Proposals:
        analyses = list(map(self.context.analyse, requests))
        found = self.transducer.search(analyses, k, self.options.max_actions, margin)
        return list(map(self._candidates, analyses, found))

    def score(self, lists: Sequence[CandidateList]) -> list[list[float | None]]:
        trees = list(map(self._trees, lists))
        found = self.transducer.score([*map(self.context.analyse, lists)], [[*own.values()] for own in trees])
        scores = (
            dict(zip(own, map(self._score, each), strict=True))
            for own, each in zip(trees, found, strict=True)
        )
        return [list(map(own.get, listed.programs)) for own, listed in zip(scores, lists, strict=True)]

    def alignment(self, utterance: str, program: str) -> Alignment | None:
        analysis = self.context.analyse(utterance)
        tree = analysis.program(program).tree
        return self.transducer.attention(analysis, tree) if tree else None

    def _score(self, scored: Scored) -> float:
        return scored.total(self.options.tag_weight)

    def _trees(self, listed: CandidateList) -> dict[str, Tree]:
        short = (
            x for x in self.context.analyse_programs(listed) if len(x.tokens) <= 2 * self.options.max_actions
        )
        return {each.text: each.tree for each in short if each.tree}

    def _candidates(self, analysis: Analysis, found: Sequence[Scored]) -> list[Candidate]:
        distinct: dict[str, Candidate] = {}
        for scored in sorted(found, key=self._score, reverse=True):
            program = analysis.print(scored.tree)
            distinct.setdefault(program.key, Candidate(program.text, self._score(scored)))
        return list(distinct.values())
