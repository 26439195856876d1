"""The interface of a generator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from sempar.component import Component
from sempar.records import Candidate, CandidateList, Request
from sempar.settings import Settings

MAX_BEAM = 200

Proposals = Sequence[Sequence[Candidate]]
"""The candidates for each request."""


class GeneratorOptions(Settings):
    """`kind` names the generator, and `beam` is how many candidates it is asked for."""

    kind: str
    beam: int = Field(default=5, ge=1, le=MAX_BEAM)


class Generator(Component, ABC):
    """Proposes candidates. One that can score any program sets `scores` and overrides `score`."""

    Options: ClassVar[type[Settings]] = GeneratorOptions
    scores: ClassVar[bool] = False
    parses: ClassVar[bool] = True  # whether an utterance is all that it needs

    @abstractmethod
    def propose(self, requests: Sequence[Request], k: int) -> Proposals:
        """About `k` candidates for each request, best first."""

    def propose_contenders(self, requests: Sequence[Request], k: int, margin: float) -> Proposals:
        """As `propose`, but it may save time by leaving out those that score `margin` below the best."""
        return self.propose(requests, k)

    def score(self, lists: Sequence[CandidateList]) -> list[list[float | None]]:
        """log p(program | request) for each candidate, or None for one that it could not write."""
        raise NotImplementedError
