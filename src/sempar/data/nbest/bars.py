"""Moses, cdec, Travatar and Marian: fields between `|||`."""

import html
import re
from collections.abc import Callable
from dataclasses import replace

from sempar.data.nbest.inputs import Inputs, join_numbered
from sempar.data.nbest.values import candidate, number
from sempar.data.text import read_lines
from sempar.errors import SemparError
from sempar.records import Candidate, CandidateList

# Spaces are optional, so in a longer run of bars the first one or two belong to the text.
_BARS = re.compile(r"\|\|\|(?=(?:\|\|\|){0,3}(?!\|))")
_SEGMENT_MARK = re.compile(r"(?<!\S)\|\d+-\d+\|(?: |$)")
_ENTITY = re.compile("&(?:amp|bar|lt|gt|apos|quot|#124|#91|#93);")


def read_moses(inputs: Inputs) -> list[CandidateList]:
    return _read(inputs, "id ||| text ||| features ||| total", _candidate)


def read_travatar(inputs: Inputs) -> list[CandidateList]:
    def build(origin: str, text: str, total: str, features: str, *more: str) -> Candidate:
        return _candidate(origin, text, features, total, *more)

    return _read(inputs, "id ||| text ||| total ||| features", build)


def read_marian(inputs: Inputs) -> list[CandidateList]:
    def build(origin: str, text: str, *fields: str) -> Candidate:
        *more, named, last = fields
        total = number(last, origin)  # may be divided by a power of the length; F0 never is
        features = _features(named, origin)
        score = features.pop("F0", total)
        return candidate(text, score, {**features, "total": total}, fields=more)

    return _read(inputs, "id ||| text ||| features ||| total", build, is_escaped=False)


def _candidate(origin: str, text: str, features: str, total: str, *more: str) -> Candidate:
    return candidate(text, number(total, origin), _features(features, origin), fields=list(more))


def _read(
    inputs: Inputs, layout: str, build: Callable[..., Candidate], *, is_escaped: bool = True
) -> list[CandidateList]:
    """Moses' tools escape some signs and may mark segments. Marian does neither."""
    found: dict[int, tuple[str, list[Candidate]]] = {}
    for origin, line in read_lines(inputs.path, inputs.encoding):
        if not line.strip():
            continue
        fields = [field.strip() for field in _BARS.split(line)]
        if len(fields) < 4 or not re.fullmatch("[0-9]{1,9}", fields[0]):
            raise SemparError(f"{origin}: expected `{layout}`, not {line[:40]!r}")
        text = _unescaped(_SEGMENT_MARK.sub("", fields[1]).strip()) if is_escaped else fields[1]
        found.setdefault(int(fields[0]), (origin, []))[1].append(build(origin, text, *fields[2:]))
    lists = {
        key: CandidateList("", tuple(each), str(key), origin=origin) for key, (origin, each) in found.items()
    }
    if not is_escaped:
        return join_numbered(lists, inputs)
    # The same tools will have escaped the utterances and the references.
    return [
        replace(
            each,
            utterance=_unescaped(each.utterance),
            reference=each.reference and _unescaped(each.reference),
        )
        for each in join_numbered(lists, inputs)
    ]


def _unescaped(text: str) -> str:
    """Only the entities of Moses: unescaping all of them would also change code such as `a&copy`."""
    return _ENTITY.sub(lambda entity: "|" if entity[0] == "&bar;" else html.unescape(entity[0]), text)


def _features(text: str, origin: str) -> dict[str, float]:
    """From `lm: -4 -5`, `LM0= -4` or `lm=-4`. The values of a label with several are numbered from 0."""
    values: dict[str, list[float]] = {}
    label = "feature"
    for word in text.split():
        if word.endswith((":", "=")):
            label = word[:-1]
            continue
        name, _, value = word.rpartition("=")
        values.setdefault(name or label, []).append(number(value, origin, "value of a feature"))
    return {
        label if len(numbers) == 1 else f"{label}_{position}": value
        for label, numbers in values.items()
        for position, value in enumerate(numbers)
    }
