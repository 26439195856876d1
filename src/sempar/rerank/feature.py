"""The interface of a reranking feature."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from sempar.component import Component
from sempar.records import CandidateList

Columns = Mapping[str, Sequence[float]]
"""A feature's values for one list: under each name, a finite number for each candidate."""


class Feature(Component):
    """Scores candidates. The lists that it is given hold the whole request, and never a reference or label.

    A plain feature overrides `score_list`, and one that gains from batching overrides `score`. One that
    trains on `wrong` programs sets `contrasts`, and so waits for the generators. One that has no use
    for dev pairs unsets `validates`, and so trains on all the pairs. One that names `languages` is left out
    for any other. One that runs a network on each candidate, whatever the others are, sets `is_costly`, and
    is then given only the candidates that can still win.
    """

    contrasts: ClassVar[bool] = False
    executes: ClassVar[bool] = False
    is_costly: ClassVar[bool] = False
    languages: ClassVar[tuple[str, ...]] = ()
    validates: ClassVar[bool] = True

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        return [self.score_list(candidates) for candidates in lists]

    def score_list(self, candidates: CandidateList) -> Columns:
        raise NotImplementedError

    def find_unexplained(self, listed: CandidateList) -> list[str]:
        """The stretches of the utterance that the first candidate does least to account for."""
        return []
