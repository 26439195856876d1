"""The generator's own log-probability."""

from sempar.records import CandidateList
from sempar.rerank.feature import Columns, Feature

_FLOOR = -1000.0  # some services write -9999 for "very unlikely", which would swamp every other feature


class Score(Feature):
    """A list with no scores gives no column. A candidate without one counts as its list's least likely."""

    def score_list(self, candidates: CandidateList) -> Columns:
        scores = [candidate.score for candidate in candidates.candidates]
        known = [score for score in scores if score is not None]
        if not known:
            return {}
        lowest = min(known)
        return {"score": [max(lowest if score is None else score, _FLOOR) for score in scores]}
