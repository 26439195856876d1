"""Which generators proposed the candidate. That is all that one which gives no scores has to say."""

from sempar.records import CandidateList
from sempar.rerank.feature import Columns, Feature


class ProposedBy(Feature):
    def score_list(self, candidates: CandidateList) -> Columns:
        names = dict.fromkeys(name for c in candidates for name in c.proposed_by)
        return {f"proposed_by.{name}": [float(name in c.proposed_by) for c in candidates] for name in names}
