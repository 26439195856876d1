"""Whether the candidate is a program of its language at all."""

from sempar.records import CandidateList
from sempar.rerank.columns import tabulate
from sempar.rerank.feature import Columns, Feature


class Parses(Feature):
    def score_list(self, candidates: CandidateList) -> Columns:
        language = self.context.language
        return tabulate(
            ["parses", "parses_unfinished"],
            candidates.programs,
            lambda program: [language.is_valid(program), language.is_unfinished(program)],
        )
