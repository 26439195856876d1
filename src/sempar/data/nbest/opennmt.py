"""OpenNMT: n lines for each input, with no ids."""

import re

from sempar.data.nbest.inputs import Inputs, join_numbered
from sempar.data.nbest.values import candidate, number
from sempar.data.text import name_of, read_lines
from sempar.errors import SemparError
from sempar.records import Candidate, CandidateList

_SCORED = re.compile(r"(.*)\t([-+]?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|inf|nan))\s*", re.IGNORECASE)


def read(inputs: Inputs) -> list[CandidateList]:
    lines = list(read_lines(inputs.path))
    if not lines:
        return []
    n = _list_length(inputs, len(lines))
    # Unless all have one, a number after a tab is part of a program. A blank line is an empty candidate.
    scored = all(_SCORED.fullmatch(line) for _, line in lines if line.strip())

    def build(origin: str, line: str) -> Candidate:
        if scored and (found := _SCORED.fullmatch(line)):
            return candidate(found[1].strip(), number(found[2], origin))
        return candidate(line.strip())

    lists = {
        key: CandidateList(
            "", tuple(build(*line) for line in lines[start : start + n]), str(key), origin=lines[start][0]
        )
        for key, start in enumerate(range(0, len(lines), n))
    }
    return join_numbered(lists, inputs)


def _list_length(inputs: Inputs, lines: int) -> int:
    name = name_of(inputs.path)
    if inputs.n is not None:
        if inputs.n < 1 or lines % inputs.n:
            raise SemparError(f"{name}: its {lines} lines do not make lists of {inputs.n}; check --n")
        return inputs.n
    if not inputs.sides:
        raise SemparError(
            f"{name}: give the number of lines for each input with --n, or the inputs with --utterances"
        )
    side = inputs.sides[0]
    if not side.size or lines % side.size:
        raise SemparError(
            f"{name}: its {lines} lines do not divide among the {side.size} {side.role}s of {side.name}"
        )
    return lines // side.size
