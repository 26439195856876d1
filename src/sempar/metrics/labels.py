"""The metric for candidates that say whether they are right."""

from collections.abc import Sequence

import numpy as np

from sempar.errors import SemparError
from sempar.execution import Executor
from sempar.languages import Language
from sempar.metrics.accuracy import ExactMatch, ExecutionAccuracy
from sempar.metrics.base import Metric
from sempar.records import CandidateList


class Labels(Metric):
    """Each candidate's own `correct`. One that has none is compared with the reference."""

    name = "correct"

    def __init__(self, language: Language, executor: Executor | None = None) -> None:
        super().__init__(language)
        self.by_reference = (ExecutionAccuracy if executor else ExactMatch)(language, executor)

    def compare(self, programs: Sequence[str], reference: str, database: str | None) -> np.ndarray:
        return self.by_reference.compare(programs, reference, database)

    def statistics(self, candidates: CandidateList) -> np.ndarray:
        if not candidates.candidates:
            return self.unanswered("")[None]
        labels = [candidate.extra.get("correct") for candidate in candidates]
        for place, (candidate, label) in enumerate(zip(candidates, labels, strict=True)):
            number = 1 + (place if candidate.index is None else candidate.index)
            where = f"{candidates.origin}: candidate {number}"
            if label is None and candidates.reference is None:
                raise SemparError(f'{where}: it has no "correct", and its list has no reference')
            if label not in (None, True, False):
                raise SemparError(f'{where}: "correct" must be true or false, not {str(label)[:40]!r}')
        compared = self.by_reference.statistics(candidates)[:, 0] if None in labels else labels
        right = [other if label is None else label for label, other in zip(labels, compared, strict=True)]
        return np.column_stack([np.array(right), np.ones(len(right))])
