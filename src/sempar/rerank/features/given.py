"""The numbers that came with the candidates, in their `features`."""

import math

from sempar.generators.pool import COLUMN_PREFIX
from sempar.records import CandidateList
from sempar.rerank.feature import Columns, Feature

PREFIX = "given."
_NOT_GIVEN = (PREFIX, COLUMN_PREFIX)  # copies that a reranked file holds, and the parsers' scores


class Given(Feature):
    """A number that no candidate of a list has is no column. One that only some lack is the others' mean."""

    def score_list(self, candidates: CandidateList) -> Columns:
        given = [
            {
                name: x
                for name, x in c.features.items()
                if math.isfinite(x) and not name.startswith(_NOT_GIVEN)
            }
            for c in candidates.candidates
        ]
        columns = {}
        for name in sorted(set().union(*given)):
            known = [numbers[name] for numbers in given if name in numbers]
            mean = sum(number / len(known) for number in known)
            columns[PREFIX + name] = [float(numbers.get(name, mean)) for numbers in given]
        return columns
