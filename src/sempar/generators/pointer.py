"""The pointer parser, which reads with the model's encoder and copies whole stretches of the utterance."""

import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Self

from sempar.component import Context, TrainingData
from sempar.errors import ProgramError
from sempar.garbage import gc_paused
from sempar.generators.generator import Generator, Proposals
from sempar.generators.options import PointerParserOptions
from sempar.generators.parser import warn_of_long
from sempar.generators.recombination.bounds import other_bounds
from sempar.generators.recombination.names import other_names
from sempar.grammar import Tree
from sempar.languages import Language, Utterance
from sempar.nn.pointer.transducer import PointerTransducer, Scored
from sempar.nn.stored import Stored
from sempar.records import Alignment, Candidate, CandidateList, Example, Request


class PointerParser(Generator):
    Options = PointerParserOptions
    learns = scores = encodes = True

    def __init__(
        self, context: Context, options: PointerParserOptions, transducer: PointerTransducer
    ) -> None:
        super().__init__(context, options)
        self.language, self.transducer = context.language, transducer

    @classmethod
    def train(cls, context: Context, options: PointerParserOptions, data: TrainingData) -> Self:
        from sempar.nn.training.pointer import train_pointer

        language, encoder, rng = context.language, context.encoder, random.Random(data.run.seed_for("pairs"))
        samples = _samples(language, data.pairs)
        warn_of_long(language, data.pairs, [tree for _, tree in samples], options.max_actions)
        bounds = other_bounds(language, data.pairs, options.bounds, rng)
        samples += _samples(language, bounds)
        unknown = [
            (other, _tree(language, other, pair.program))
            for (text, _), pair in zip(samples, [*data.pairs, *bounds], strict=True)
            if (other := language.read_as_unknown(pair.utterance)) != text
        ]
        names = (
            other_names(language, samples, encoder.words(), options.names, rng) if encoder and unknown else ()
        )
        renamed = _samples(language, names)
        transducer = train_pointer(language, options, encoder, samples, unknown, renamed, data.run)
        return cls(context, options, transducer)

    def store(self) -> Stored:
        return self.transducer.store()

    @classmethod
    def restore(cls, context: Context, options: PointerParserOptions, stored: Stored) -> Self:
        return cls(
            context, options, PointerTransducer.restore(context.language, options, context.encoder, stored)
        )

    @gc_paused()
    def propose(self, requests: Sequence[Request], k: int) -> Proposals:
        texts = [self.language.read(request.utterance) for request in requests]
        return list(map(self._candidates, texts, self.transducer.search(texts, k, self.options.max_actions)))

    def score(self, lists: Sequence[CandidateList]) -> list[list[float | None]]:
        texts = [self.language.read(listed.utterance) for listed in lists]
        trees = [self._trees(text, listed.programs) for text, listed in zip(texts, lists, strict=True)]
        found = self.transducer.score(texts, [list(own.values()) for own in trees])
        scores = (
            dict(zip(own, map(self._score, each), strict=True))
            for own, each in zip(trees, found, strict=True)
        )
        return [list(map(own.get, listed.programs)) for own, listed in zip(scores, lists, strict=True)]

    def alignment(self, utterance: str, program: str) -> Alignment:
        """Raises `ProgramError` if the parser could not write the program."""
        text = self.language.read(utterance)
        return self.transducer.attention(text, _tree(self.language, text, program))

    def _score(self, scored: Scored) -> float:
        return scored.actions + self.options.tag_weight * scored.tags

    def _trees(self, text: Utterance, programs: Sequence[str]) -> dict[str, Tree]:
        trees = {}
        for program in dict.fromkeys(programs):
            if len(self.language.tokens(program)) <= 2 * self.options.max_actions:
                with suppress(ProgramError):
                    trees[program] = _tree(self.language, text, program)
        return trees

    def _candidates(self, text: Utterance, found: Sequence[Scored]) -> list[Candidate]:
        distinct: dict[str, Candidate] = {}
        for scored in sorted(found, key=self._score, reverse=True):
            program = self.language.unparse(scored.tree, text.slots)
            distinct.setdefault(self.language.key(program), Candidate(program, self._score(scored)))
        return list(distinct.values())


def _samples(language: Language, pairs: Iterable[Example]) -> list[tuple[Utterance, Tree]]:
    return [(text := language.read(pair.utterance), _tree(language, text, pair.program)) for pair in pairs]


def _tree(language: Language, text: Utterance, program: str) -> Tree:
    return language.parse(language.canonical(program), text.slots)
