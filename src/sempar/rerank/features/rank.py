"""The candidate's place in the list as its generator gave it."""

import math

from sempar.records import CandidateList
from sempar.rerank.feature import Columns, Feature


class Rank(Feature):
    def score_list(self, candidates: CandidateList) -> Columns:
        places = range(len(candidates.candidates))
        return {"rank": [math.log1p(place) for place in places], "rank_first": [float(not p) for p in places]}
