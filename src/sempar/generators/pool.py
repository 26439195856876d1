"""A model's generators as one: each proposes, and those that can score every proposal."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from statistics import fmean

from sempar.generators.generator import MAX_BEAM, Generator
from sempar.languages import Language
from sempar.languages.analysis import analyse
from sempar.progress import log
from sempar.records import Candidate, CandidateList, Request

COLUMN_PREFIX = "pool."
MAX_UTTERANCE_CHARACTERS = 10_000
MAX_UTTERANCE_WORDS = 1_000


def utterance_fault(language: Language, request: Request | str) -> str | None:
    """Why a parser cannot take the utterance, if it cannot."""
    analysis = analyse(language, request)
    utterance = analysis.request.utterance
    if len(utterance) > MAX_UTTERANCE_CHARACTERS:
        return f"the utterance has {len(utterance):,} characters; the limit is {MAX_UTTERANCE_CHARACTERS:,}"
    if len(utterance) <= MAX_UTTERANCE_WORDS and any(map(str.isalnum, utterance)):
        return None  # It need not be read to know that.
    words = len(analysis.text.words) if utterance.strip() else 0
    if words > MAX_UTTERANCE_WORDS:
        return f"the utterance has {words:,} words; the limit is {MAX_UTTERANCE_WORDS:,}"
    return None if words else "the utterance is empty"


@dataclass(frozen=True)
class Pool:
    """A candidate's score is the mean of its scorers' log-probabilities.

    Where there are several scorers, the candidate's `features` also hold each one's. With a `margin`, the
    *contenders* are the proposals that score within that much of the best, and the others cannot win.
    """

    language: Language
    members: Mapping[str, Generator]
    margin: float | None = None

    @property
    def parses(self) -> bool:
        return any(member.parses for member in self.members.values())

    @property
    def scorers(self) -> dict[str, Generator]:
        return {name: member for name, member in self.members.items() if member.scores}

    def propose(
        self, lists: Sequence[CandidateList], at_least: int = 1, at_most: int = MAX_BEAM
    ) -> list[CandidateList]:
        """The lists with the generators' candidates. Each is asked for its `beam`, within those bounds.

        Unless several are asked for, the lists have only their contenders.
        """
        readable = [self._is_readable(listed) for listed in lists]
        requests = [
            listed.request.having(candidates=listed.without_answers().candidates)
            for listed in compress(lists, readable)
        ]
        margin, proposals = self.margin if at_least == 1 else None, {}
        for name, member in self.members.items():
            k = min(max(member.options.beam, at_least), at_most)
            found = member.propose_contenders(requests, k, margin) if margin else member.propose(requests, k)
            proposals[name] = iter(found)
        merged = []
        for listed, kept in zip(lists, readable, strict=True):
            own = {name: next(each) for name, each in proposals.items() if kept}
            merged.append(replace(listed, candidates=self._union(listed, own)))
        if not self.scorers:
            return merged
        scored = self._add_scores(merged, [any(c.score is None for c in listed) for listed in merged])
        ordered = [replace(listed, candidates=tuple(sorted(listed, key=_cost))) for listed in scored]
        return [keep_contenders(listed, margin) for listed in ordered]

    def score(self, lists: Sequence[CandidateList]) -> list[CandidateList]:
        """Someone else's lists, in their order. One that came with scores keeps them."""
        scorers = len(self.scorers)
        wanted = [
            scorers > (1 if _has_scores(listed) else 0) and not utterance_fault(self.language, listed.request)
            for listed in lists
        ]
        return [
            new.with_scores([c.score for c in given]) if _has_scores(given) else new
            for given, new in zip(lists, self._add_scores(lists, wanted), strict=True)
        ]

    def _is_readable(self, listed: CandidateList) -> bool:
        if fault := self.parses and utterance_fault(self.language, listed.request):
            log.warning("%s: %s, so the parser gives it no candidates", listed.origin or "input", fault)
        return not fault

    def _union(
        self, listed: CandidateList, proposals: Mapping[str, Sequence[Candidate]]
    ) -> tuple[Candidate, ...]:
        """A program stands as often as one generator gave it, in the spelling of the first that did.

        One that is not valid stays only if every generator proposed it.
        """
        analysis = analyse(self.language, listed)
        found: dict[tuple[str, int], tuple[Candidate, list[str]]] = {}
        for name, candidates in proposals.items():
            counts: Counter[str] = Counter()
            for candidate in candidates:
                counts[key := analysis.program(candidate.program).key] += 1
                # Only a scorer's own numbers can be compared with those that it gives to the rest.
                own = replace(candidate, score=None) if self.scorers.keys() - {name} else candidate
                found.setdefault((key, counts[key]), (own, []))[1].append(name)
        return tuple(
            replace(candidate, proposed_by=candidate.proposed_by or tuple(names))
            for candidate, names in found.values()
            if len(names) == len(proposals) or analysis.program(candidate.program).is_valid
        )

    def _add_scores(self, lists: Sequence[CandidateList], wanted: Sequence[bool]) -> list[CandidateList]:
        asked = [listed.without_answers() for listed in compress(lists, wanted)]
        columns = {COLUMN_PREFIX + name: iter(each.score(asked)) for name, each in self.scorers.items()}

        def scored(listed: CandidateList) -> CandidateList:
            rows = zip(*map(next, columns.values()), strict=True)
            scores = [dict(zip(columns, row, strict=True)) for row in rows]
            return replace(listed, candidates=tuple(map(_with_scores, listed, scores)))

        return [scored(listed) if want else listed for listed, want in zip(lists, wanted, strict=True)]


def keep_contenders(listed: CandidateList, margin: float | None) -> CandidateList:
    """Drops the proposals that score more than the margin below the best."""
    limit = min(map(_cost, listed), default=0) + (margin or math.inf)
    kept = tuple(each for each in listed if _cost(each) <= limit)
    return listed if len(kept) == len(listed) else replace(listed, candidates=kept)


def _with_scores(candidate: Candidate, scores: Mapping[str, float | None]) -> Candidate:
    known = {name: score for name, score in scores.items() if score is not None}
    features = candidate.features
    if len(scores) > 1:
        features = {name: x for name, x in features.items() if not name.startswith(COLUMN_PREFIX)} | known
    return replace(candidate, score=fmean(known.values()) if known else None, features=features)


def _cost(candidate: Candidate) -> float:
    return float("inf") if candidate.score is None else -candidate.score


def _has_scores(listed: CandidateList) -> bool:
    return any(candidate.score is not None for candidate in listed)
