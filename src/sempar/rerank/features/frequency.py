"""How often the same program was proposed. Among samples, that estimates its probability."""

from collections import Counter

from sempar.records import CandidateList
from sempar.rerank.feature import Columns, Feature


class Frequency(Feature):
    def score_list(self, candidates: CandidateList) -> Columns:
        programs = candidates.programs
        keys = {program: self.context.language.key(program) for program in set(programs)}
        counts = Counter(keys[program] for program in programs)
        return {"frequency": [counts[keys[program]] / len(programs) for program in programs]}
