"""Pairs that someone has vouched for. Their programs go first, whatever the reranker makes of them."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace

from sempar.component import Context
from sempar.generators.analogy import Analogue, Sentence, Template, wording_of
from sempar.generators.generator import Generator, GeneratorOptions, Proposals
from sempar.generators.pool import Pool, utterance_fault
from sempar.progress import log
from sempar.reading.days import moved
from sempar.records import Candidate, CandidateList, Example, Request

NAME = "remembered"

_NEAREST = 20  # pairs that are tried as templates for one utterance
_ANALOGY = 0.9  # the confidence in a wording with other values
# Other words in a value's place may be more than a value, as "something by Queen" is after "play".
# Then the parsers find the program far less likely than they found the remembered one.
_SLACK_NATS, _SLACK_SHARE = 4.0, 0.5


class Remembered(Generator):
    """`judges` say whether words of no known type can take a value's place."""

    def __init__(self, context: Context, pairs: Sequence[Example], judges: Pool) -> None:
        super().__init__(context, GeneratorOptions(kind=NAME, beam=1))
        self._language, self._judges = context.language, judges
        self._pairs = {(wording_of(pair.utterance), pair.database): pair for pair in pairs}
        self._words = [(frozenset(wording), pair) for (wording, _), pair in reversed(self._pairs.items())]

    def propose(self, requests: Sequence[Request], k: int) -> Proposals:
        """One candidate at most. Its score is the log of the confidence in it."""
        return [self._recall(request) if self._pairs else () for request in requests]

    def offer(self, lists: Sequence[CandidateList]) -> list[CandidateList]:
        """The lists, each with its remembered program at the end if it lacked it."""
        return [
            replace(listed, candidates=(*listed, replace(found, score=None)))
            if found and self._place(listed, found) is None
            else listed
            for listed, found in zip(lists, self._recalled(lists), strict=True)
        ]

    def promote(self, lists: Sequence[CandidateList]) -> list[CandidateList]:
        """The lists, each with its remembered program first if it holds it."""
        recalled = zip(lists, self._recalled(lists), strict=True)
        return [self._promoted(listed, found) if found else listed for listed, found in recalled]

    def _recalled(self, lists: Sequence[CandidateList]) -> list[Candidate | None]:
        requests = [Request(listed.utterance, listed.database) for listed in lists]
        return [next(iter(proposed), None) for proposed in self.propose(requests, 1)]

    def _place(self, listed: CandidateList, found: Candidate) -> int | None:
        keys, key = [*map(self._language.key, listed.programs)], self._language.key(found.program)
        return keys.index(key) if key in keys else None

    def _promoted(self, listed: CandidateList, found: Candidate) -> CandidateList:
        if (place := self._place(listed, found)) is None:
            return listed
        first = replace(listed[place], proposed_by=tuple(dict.fromkeys((*listed[place].proposed_by, NAME))))
        confidence = listed.confidence
        if listed[0].rerank_score is not None:
            first = replace(first, rerank_score=listed[0].rerank_score + 1) if place else first
            confidence = max(math.exp(found.score or 0), 0 if place else confidence or 0)
        return replace(
            listed, candidates=(first, *listed[:place], *listed[place + 1 :]), confidence=confidence
        )

    def _recall(self, request: Request) -> tuple[Candidate, ...]:
        if utterance_fault(self._language, request.utterance):
            return ()
        wording, databases = wording_of(request.utterance), (request.database, None)
        for pair in filter(None, (self._pairs.get((wording, database)) for database in databases)):
            if self._language.is_valid(pair.program):
                return (Candidate(self._now(pair).program, 0.0, proposed_by=(NAME,)),)
            log.warning(
                "%s: this correction is not valid for the present model, so it is unused", pair.origin
            )
        words, sentence = frozenset(wording), Sentence(self._language, request.utterance)
        near = [
            (len(own & words) / len(own), pair) for own, pair in self._words if pair.database in databases
        ]
        for overlap, remembered in heapq.nlargest(_NEAREST, near, key=lambda each: each[0]):
            pair = self._now(remembered)
            analogues = overlap and Template(self._language, pair.utterance, pair.program).analogues(sentence)
            if analogues and (program := self._likeliest(pair, request, analogues)):
                return (Candidate(program, math.log(_ANALOGY), proposed_by=(NAME,)),)
        return ()

    def _now(self, pair: Example) -> Example:
        return moved(self._language.reader, pair, self._language.reader.day)

    def _likeliest(self, pair: Example, request: Request, analogues: Sequence[Analogue]) -> str | None:
        if analogues[0].certain:
            return analogues[0].program
        candidates = tuple(Candidate(each.program) for each in analogues)
        (old,), new = self._judges.score(
            [
                CandidateList(pair.utterance, (Candidate(pair.program),), database=pair.database),
                CandidateList(request.utterance, candidates, database=request.database),
            ]
        )
        if old.score is None:
            return analogues[0].program if analogues[0].alike else None
        score, program = max((-math.inf if c.score is None else c.score, c.program) for c in new)
        return program if score >= (1 + _SLACK_SHARE) * old.score - _SLACK_NATS else None
