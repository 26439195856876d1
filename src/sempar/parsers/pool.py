"""Several parsers as one: each proposes, and each scores what the others proposed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from statistics import fmean
from typing import TYPE_CHECKING, Any, Protocol, Self

from sempar.languages import Language
from sempar.nn.stored import Stored
from sempar.parsers.options import COLUMN_PREFIX, LEAD, AnyParserOptions
from sempar.records import Candidate, CandidateList

if TYPE_CHECKING:
    from sempar.parsers.parser import Parser

Proposals = Sequence[Sequence[Candidate]]
"""One parser's candidates for each utterance."""


class Member(Protocol):
    """What a pool needs of a parser."""

    @property
    def options(self) -> AnyParserOptions: ...

    def propose(self, utterances: Sequence[str], beam: int | None = None) -> list[tuple[Candidate, ...]]: ...

    def score_others(self, lists: Sequence[CandidateList]) -> list[list[float | None]]: ...

    def store(self) -> Stored: ...


def parser_class(options: AnyParserOptions) -> Any:
    """It has `train` and `restore`. Imported late, since a model of plain features does without torch."""
    if options.kind == "pretrained":
        return import_module("sempar.parsers.pretrained").PretrainedParser
    return import_module("sempar.parsers.parser").Parser


@dataclass(frozen=True)
class Pool:
    """A candidate's score is the mean of the parsers' log-probabilities, which its `features` hold.

    A pool of one is its parser, and adds no features.
    """

    language: Language
    members: Mapping[str, Member]

    @classmethod
    def restore(
        cls, language: Language, options: Mapping[str, AnyParserOptions], stored: Mapping[str, Stored]
    ) -> Self:
        members = {
            name: parser_class(own).restore(language, own, stored[name]) for name, own in options.items()
        }
        return cls(language, members)

    @property
    def lead(self) -> Parser:
        lead: Any = self.members[LEAD]
        return lead

    def propose(self, utterances: Sequence[str], at_least: int = 1) -> list[tuple[Candidate, ...]]:
        """Each utterance's distinct programs, best first, from beams `at_least` that wide."""
        proposals = {
            name: member.propose(utterances, max(at_least, member.options.beam))
            for name, member in self.members.items()
        }
        return self.merge(utterances, proposals)

    def merge(
        self, utterances: Sequence[str], proposals: Mapping[str, Proposals]
    ) -> list[tuple[Candidate, ...]]:
        """The valid programs that any parser proposed, each in the spelling of the first that did."""
        if len(self.members) == 1:
            return [tuple(listed) for listed in proposals[LEAD]]
        lists = []
        for index, utterance in enumerate(utterances):
            distinct: dict[str, tuple[str, dict[str, Any]]] = {}
            for name, member in self.members.items():
                for each in proposals[name][index]:
                    if self.language.is_valid(each.program):
                        _, scores = distinct.setdefault(self.language.key(each.program), (each.program, {}))
                        # The others' scores depend on the spelling, and are cheap to take again.
                        if member.options.kind == "pretrained":
                            scores[COLUMN_PREFIX + name] = each.score
            pooled = (Candidate(program, features=scores) for program, scores in distinct.values())
            lists.append(CandidateList(utterance, tuple(pooled)))
        return [tuple(sorted(each, key=lambda c: -(c.score or 0.0))) for each in self._completed(lists)]

    def adds_to(self, listed: CandidateList) -> bool:
        """A lone parser has nothing to add to a list that came with scores."""
        return len(self.members) > 1 or not _has_scores(listed)

    def scored(self, lists: Sequence[CandidateList]) -> list[CandidateList]:
        """Lists that it `adds_to`, in their order, with each parser's scores. Their own scores stay."""
        if len(self.members) == 1:
            return [_with_scores(*each) for each in zip(lists, self.lead.score_others(lists), strict=True)]
        completed = self._completed([replace(each, candidates=tuple(map(_unpooled, each))) for each in lists])
        return [
            _with_scores(new, [c.score for c in given]) if _has_scores(given) else new
            for given, new in zip(lists, completed, strict=True)
        ]

    def _completed(self, lists: Sequence[CandidateList]) -> list[CandidateList]:
        """A program that a parser could not write counts as the least likely of the list that it could."""
        columns: list[dict[str, list[float]]] = [{} for _ in lists]
        for name, member in self.members.items():
            column = COLUMN_PREFIX + name
            lacking = [
                replace(each, candidates=tuple(c for c in each if column not in c.features)) for each in lists
            ]
            for listed, new, own in zip(lists, map(iter, member.score_others(lacking)), columns, strict=True):
                scores = [c.features[column] if column in c.features else next(new) for c in listed]
                if known := [score for score in scores if score is not None]:
                    lowest = min(known)
                    own[column] = [lowest if score is None else score for score in scores]
        return [_with_columns(*each) for each in zip(lists, columns, strict=True)]


def _has_scores(listed: CandidateList) -> bool:
    return any(candidate.score is not None for candidate in listed)


def _unpooled(candidate: Candidate) -> Candidate:
    own = {name: x for name, x in candidate.features.items() if not name.startswith(COLUMN_PREFIX)}
    return replace(candidate, features=own)


def _with_scores(listed: CandidateList, scores: Sequence[float | None]) -> CandidateList:
    return replace(listed, candidates=tuple(replace(c, score=x) for c, x in zip(listed, scores, strict=True)))


def _with_columns(listed: CandidateList, columns: Mapping[str, Sequence[float]]) -> CandidateList:
    if not columns:
        return listed
    candidates = (
        replace(
            c, score=fmean(row), features={**_unpooled(c).features, **dict(zip(columns, row, strict=True))}
        )
        for c, row in zip(listed, zip(*columns.values(), strict=True), strict=True)
    )
    return replace(listed, candidates=tuple(candidates))
