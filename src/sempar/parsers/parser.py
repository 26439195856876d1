"""The tree parser (TranX) and the sequence parser, which is the same parser over a flat grammar."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from sempar.collector import uncollected
from sempar.errors import ProgramError
from sempar.grammar import TransitionSystem, Tree
from sempar.languages import Language, Utterance
from sempar.languages.flat import Flat
from sempar.nn.run import Run
from sempar.nn.stored import Stored
from sempar.nn.transducer import Derivation, Transducer
from sempar.parsers.options import ParserOptions
from sempar.parsers.recombination import Recombiner
from sempar.progress import log
from sempar.records import Alignment, Candidate, CandidateList, Example


class _Printed(NamedTuple):
    program: str
    key: str
    tree: Tree
    score: float | None


class Parser:
    def __init__(self, language: Language, options: ParserOptions, transducer: Transducer) -> None:
        self.language, self.options, self.transducer = language, options, transducer
        self.view = transducer.language

    @classmethod
    def train(cls, language: Language, options: ParserOptions, pairs: Sequence[Example], run: Run) -> Self:
        """Every program must be valid."""
        from sempar.nn.training.transducer import Sample, train_transducer

        view = _view(language, options)

        def sample(utterance: Utterance, *programs: str) -> Sample:
            spelt = map(language.canonical, programs) if options.canonical else programs
            return utterance, tuple(view.parse(program, utterance.slots) for program in spelt)

        def recombined(rng: random.Random) -> list[Sample]:
            count = math.ceil(options.recombined_share * len(pairs))
            return [
                sample(text, *(language.unparse(tree, text.slots) for tree in trees))
                for text, trees in recombiner.sample(count, rng, options.recombination)
            ]

        if options.recombination:
            recombiner = Recombiner(pairs, language)
        extra = recombined if options.recombination else lambda _: ()
        samples = [sample(language.read(pair.utterance), pair.program) for pair in pairs]
        steps = TransitionSystem(view.grammar).steps
        lengths = (len(steps(tree)) for _, (tree,) in samples)
        if long := [
            pair for pair, length in zip(pairs, lengths, strict=True) if length > options.max_actions
        ]:
            message = "%d programs take more than parser.max_actions (%d) steps to write; the first is at %s"
            log.warning(message, len(long), options.max_actions, long[0].origin)
        return cls(language, options, train_transducer(view, options, samples, run, extra=extra))

    def store(self) -> Stored:
        return self.transducer.store()

    @classmethod
    def restore(cls, language: Language, options: ParserOptions, stored: Stored) -> Self:
        return cls(language, options, Transducer.restore(_view(language, options), options, stored))

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """log p(program | utterance) for each (utterance, valid program), by teacher forcing."""
        read = ((self.language.read(utterance), program) for utterance, program in pairs)
        return self.transducer.score([(text, self.view.parse(program, text.slots)) for text, program in read])

    def score_others(self, lists: Sequence[CandidateList]) -> list[list[float | None]]:
        """Scores programs as this parser would spell them. One that it could not write gets None."""
        language, inputs = self.language, {}
        for listed in lists:
            text = language.read(listed.utterance)
            for program in dict.fromkeys(listed.programs):
                if len(language.tokens(program)) <= 2 * self.options.max_actions and language.is_valid(
                    program
                ):
                    with suppress(ProgramError):  # a valid program may lie outside the grammar
                        spelt = language.canonical(program) if self.options.canonical else program
                        inputs[listed.utterance, program] = text, self.view.parse(spelt, text.slots)
        scores = dict(zip(inputs, self.transducer.score(list(inputs.values())), strict=True))
        return [[scores.get((listed.utterance, program)) for program in listed.programs] for listed in lists]

    def attention(self, utterance: str, program: str) -> Alignment | None:
        """Raises `ProgramError` if the parser could not write the program."""
        text = self.language.read(utterance)
        return self.transducer.attention(text, self.view.parse(program, text.slots))

    @uncollected()
    def propose(self, utterances: Sequence[str], beam: int | None = None) -> list[tuple[Candidate, ...]]:
        """Each utterance's distinct programs, best first."""
        texts = [self.language.read(utterance) for utterance in utterances]
        found = self.transducer.search(texts, beam or self.options.beam, self.options.max_actions)
        lists = [self._printed(text, derivations) for text, derivations in zip(texts, found, strict=True)]
        unscored = [
            (text, each.tree)
            for text, listed in zip(texts, lists, strict=True)
            for each in listed
            if each.score is None
        ]
        scores = iter(self.transducer.score(unscored))
        return [_distinct(listed, scores) for listed in lists]

    def _printed(self, text: Utterance, derivations: Sequence[Derivation]) -> list[_Printed]:
        """Two trees can print alike. A program's score is that of the tree that it parses to."""
        programs: dict[str, _Printed] = {}
        for tree, score in derivations:
            try:
                program = self.view.unparse(tree, text.slots)
                own_tree = self.view.parse(program, text.slots)
            except (ProgramError, RecursionError):  # it is past the limits of size or nesting
                continue
            if own_tree == tree or program not in programs:
                key = self.language.key(program)
                programs[program] = _Printed(program, key, own_tree, score if own_tree == tree else None)
        return list(programs.values())


def _distinct(printed: Sequence[_Printed], missing_scores: Iterator[float]) -> tuple[Candidate, ...]:
    scored = [(next(missing_scores) if each.score is None else each.score, each) for each in printed]
    distinct: dict[str, Candidate] = {}
    for score, each in sorted(scored, key=lambda pair: -pair[0]):
        distinct.setdefault(each.key, Candidate(each.program, score))
    return tuple(distinct.values())


def _view(language: Language, options: ParserOptions) -> Language:
    return Flat(language) if options.kind == "sequence" else language
