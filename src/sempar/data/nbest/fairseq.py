"""The output of fairseq-generate and fairseq-interactive."""

import math
import re
from dataclasses import dataclass, field

from sempar.data.nbest.inputs import Inputs, join_numbered
from sempar.data.nbest.values import candidate, number
from sempar.data.text import read_lines
from sempar.errors import SemparError
from sempar.records import Candidate, CandidateList

_LINE = re.compile(r"([STHDP])-([0-9]{1,9})(?:\t(.*)|$)")
_LOG_2 = math.log(2)


@dataclass
class _Hypothesis:
    """Scores are in base 2, as in the file."""

    text: str
    mean: float
    total: float

    def finished(self) -> Candidate:
        return candidate(self.text, self.total * _LOG_2, {"mean_logprob": self.mean * _LOG_2})


@dataclass
class _Sentence:
    origin: str
    source: str = ""
    target: str | None = None
    hypotheses: list[_Hypothesis] = field(default_factory=list)
    last_kind: str = ""

    def add(self, kind: str, text: str, origin: str) -> None:
        if kind == "S":
            self.source = text.strip()
        elif kind == "T":
            self.target = text.strip()
        elif kind == "P":
            if not self.hypotheses:
                raise SemparError(f"{origin}: token scores (P-) come before any hypothesis (H-) of their id")
            self.hypotheses[-1].total = sum(number(score, origin) for score in text.split())
        else:
            score, _, text = text.partition("\t")
            if kind == "D" and self.last_kind == "H":  # the same hypothesis, detokenised
                self.hypotheses[-1].text = text.strip()
            else:
                mean = number(score, origin)
                # The total until a P line gives the true one: the mean is over the tokens and the end mark.
                self.hypotheses.append(_Hypothesis(text.strip(), mean, mean * (len(text.split()) + 1)))
        self.last_kind = kind


def read(inputs: Inputs) -> list[CandidateList]:
    sentences: dict[int, _Sentence] = {}
    for origin, line in read_lines(inputs.path, inputs.encoding):
        if found := _LINE.match(line.lstrip()):
            sentences.setdefault(int(found[2]), _Sentence(origin)).add(found[1], found[3] or "", origin)
        elif re.match(r"[STHDP]-\d+ ", line):
            raise SemparError(f"{origin}: expected a tab after {line.split()[0]}, not a space")
    lists = {
        key: CandidateList(
            utterance=sentence.source,
            candidates=tuple(hypothesis.finished() for hypothesis in sentence.hypotheses),
            id=str(key),
            reference=sentence.target,
            origin=sentence.origin,
        )
        for key, sentence in sentences.items()
    }
    return join_numbered(lists, inputs)
