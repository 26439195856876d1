"""The metrics that count what is right: whole programs, tokens or answers."""

from collections.abc import Sequence

import numpy as np

from sempar.errors import SemparError
from sempar.execution import Executor
from sempar.languages import Language
from sempar.metrics.base import Metric
from sempar.progress import log
from sempar.records import CandidateList

_WARNINGS = 10


class ExactMatch(Metric):
    """The same program as the reference, by the language's own rule."""

    name = "exact"

    def compare(self, programs: Sequence[str], reference: str, database: str | None) -> np.ndarray:
        key = self.language.key(reference)
        return np.array([(self.language.key(program) == key, 1) for program in programs])


class TokenAccuracy(Metric):
    """The share of the reference's positions at which the program has the same token."""

    name = "token"

    def compare(self, programs: Sequence[str], reference: str, database: str | None) -> np.ndarray:
        wanted = self.language.tokens(reference)
        matches = (sum(map(str.__eq__, self.language.tokens(program), wanted)) for program in programs)
        return np.array([(count, len(wanted)) for count in matches])

    def unanswered(self, reference: str) -> np.ndarray:
        return np.array([0.0, len(self.language.tokens(reference))])


class ExecutionAccuracy(Metric):
    """The same answer as the reference. A reference that fails makes every candidate wrong."""

    name = "execution"

    def __init__(self, language: Language, executor: Executor | None = None) -> None:
        super().__init__(language)
        if executor is None:
            raise SemparError("the metric `execution` needs a database: give --database")
        self.executor = executor
        self._failing: set[str] = set()

    def statistics(self, candidates: CandidateList) -> np.ndarray:
        statistics, reference = super().statistics(candidates), candidates.reference or ""
        error = self.executor.run(reference, candidates.database).error
        if error and reference not in self._failing and len(self._failing) < _WARNINGS:
            self._failing.add(reference)
            last = "; no more will be named" if len(self._failing) == _WARNINGS else ""
            log.warning(
                "%s: the reference fails, so nothing counts as right: %s%s", candidates.origin, error, last
            )
        return statistics

    def compare(self, programs: Sequence[str], reference: str, database: str | None) -> np.ndarray:
        wanted = self.executor.run(reference, database)
        results = (self.executor.run(program, database) for program in programs)
        return np.array(
            [(self.executor.matches(result, wanted, reference, database), 1) for result in results]
        )
