"""Whether the candidate is a program of its language at all."""

from sempar.records import CandidateList
from sempar.rerank.columns import tabulate
from sempar.rerank.feature import Columns, Feature


class Parses(Feature):
    def score_list(self, candidates: CandidateList) -> Columns:
        is_valid = self.context.language.is_valid
        return tabulate(["parses"], candidates.programs, lambda program: [is_valid(program)])
