"""Each generator's own log-probability, which a pool of several leaves in the candidates' `features`."""

from sempar.generators.pool import COLUMN_PREFIX
from sempar.records import CandidateList
from sempar.rerank.feature import Columns, Feature


class Pool(Feature):
    """A program that a generator could not write counts as the least likely of those that it could."""

    def score_list(self, candidates: CandidateList) -> Columns:
        columns = {}
        for name in dict.fromkeys(n for c in candidates for n in c.features if n.startswith(COLUMN_PREFIX)):
            lowest = min(c.features[name] for c in candidates if name in c.features)
            columns[name] = [c.features.get(name, lowest) for c in candidates]
        return columns
