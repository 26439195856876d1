"""The numbers that came with the candidates, in their `features`."""

import math

from sempar.records import CandidateList
from sempar.rerank.feature import Columns, Feature

PREFIX = "given."


class Given(Feature):
    """A number that no candidate of a list has is no column. One that only some lack is the others' mean."""

    def score_list(self, candidates: CandidateList) -> Columns:
        given = [
            # A reranked file also holds this feature's own columns, which are copies.
            {name: x for name, x in c.features.items() if math.isfinite(x) and not name.startswith(PREFIX)}
            for c in candidates.candidates
        ]
        columns = {}
        for name in sorted(set().union(*given)):
            known = [numbers[name] for numbers in given if name in numbers]
            mean = sum(number / len(known) for number in known)
            columns[PREFIX + name] = [float(numbers.get(name, mean)) for numbers in given]
        return columns
