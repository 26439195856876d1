"""Each parser's own log-probability, where the model has several."""

from sempar.parsers.options import COLUMN_PREFIX
from sempar.records import CandidateList
from sempar.rerank.feature import Columns, Feature


class Pool(Feature):
    """The pool of parsers has left them in the candidates' `features`."""

    def score_list(self, candidates: CandidateList) -> Columns:
        names = [name for c in candidates[:1] for name in c.features if name.startswith(COLUMN_PREFIX)]
        return {
            name: [c.features[name] for c in candidates]
            for name in names
            if all(name in c.features for c in candidates)
        }
