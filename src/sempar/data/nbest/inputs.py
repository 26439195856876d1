"""The files of utterances and references, and joining them to the lists."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from sempar.data.json_text import json_records
from sempar.data.text import name_of, read_text
from sempar.errors import SemparError
from sempar.progress import log
from sempar.records import CandidateList

_ID_KEYS = ("custom_id", "task_id", "id")
_TEXT_KEYS = {
    "utterance": ("utterance", "question", "intent", "prompt"),
    "reference": ("reference", "program", "sql", "query", "snippet"),
}


@dataclass(frozen=True, slots=True)
class Side:
    """Utterances or references. `records` has the objects by id, if the file was JSON and not plain lines."""

    role: str
    name: str
    texts: Sequence[str]
    records: Mapping[str, Mapping[str, Any]]

    @property
    def size(self) -> int:
        """The number of texts, short of blank lines at the end."""
        return max((number for number, text in enumerate(self.texts, 1) if text), default=0)


class Inputs(NamedTuple):
    path: str | Path
    utterances: Side | None
    references: Side | None
    n: int | None

    @property
    def sides(self) -> list[Side]:
        return [side for side in (self.utterances, self.references) if side]


def read_side(path: str | Path | None, role: str) -> Side | None:
    if path is None:
        return None
    name, text = name_of(path), read_text(path)
    # By its name alone, or programs that happen to be JSON would be taken for records.
    if not re.search(r"\.(json|jsonl|ndjson)(\.gz)?$", name, re.IGNORECASE):
        return Side(role, name, [line.strip() for line in text.split("\n")[:-1]], {})
    texts, records = [], {}
    for origin, record in json_records(text, name):
        if not isinstance(record, dict) or (found := _text(record, role)) is None:
            raise SemparError(f'{origin}: expected an object with a string under "{role}"')
        texts.append(found)
        if (key := next((str(record[key]) for key in _ID_KEYS if key in record), None)) is not None:
            if key in records:
                raise SemparError(f"{origin}: the id {key!r} occurs twice")
            records[key] = record
    if records and len(records) < len(texts):
        raise SemparError(f"{name}: only {len(records)} of the {len(texts)} records have an id")
    return Side(role, name, texts, records)


def _text(record: Mapping[str, Any], role: str) -> str | None:
    match role, record:
        case "reference", {"prompt": str(prompt), "canonical_solution": str(solution)}:
            return prompt + solution
        case "utterance", {"body": {"messages": [*_, {"role": "user", "content": content}]}}:
            return message_text(content)
    return next((record[key] for key in _TEXT_KEYS[role] if isinstance(record.get(key), str)), None)


def message_text(content: Any) -> str:
    """A chat message's content is a string, a list of parts, or null."""
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return "" if content is None else str(content)


def join_numbered(lists: Mapping[int, CandidateList], inputs: Inputs) -> list[CandidateList]:
    """For ids that are line numbers from 0. An input that the system skipped gets an empty list."""
    if not lists or not inputs.sides:
        return [lists[number] for number in sorted(lists)]
    count = max(lists) + 1
    for side in inputs.sides:
        _check_count(side, count, inputs)
    joined = [lists.get(number) or CandidateList("", (), id=str(number)) for number in range(count)]
    for side in inputs.sides:
        joined = [_with(each, side, text) for each, text in zip(joined, side.texts, strict=False)]
    return joined


def join_named(
    lists: Sequence[CandidateList], inputs: Inputs, *, has_ids: bool = True
) -> list[CandidateList]:
    """For ids that are names: by id where both files have them, and else by position."""
    joined = list(lists)
    for side in inputs.sides:
        if has_ids and side.records:
            texts = dict(zip(side.records, side.texts, strict=True))
            if stray := next((each for each in joined if each.id not in texts), None):
                raise SemparError(f"{stray.origin}: the id {stray.id!r} is not in {side.name}")
            joined = [_with(each, side, texts[str(each.id)]) for each in joined]
            if len(texts) > len(joined):
                log.warning(
                    "%s: %d ids have no output, and are left out", side.name, len(texts) - len(joined)
                )
        else:
            _check_count(side, len(joined), inputs)
            lines = _lines(joined, side) if has_ids else range(len(joined))
            joined = [_with(each, side, side.texts[line]) for each, line in zip(joined, lines, strict=True)]
    return joined


def _lines(lists: Sequence[CandidateList], side: Side) -> Sequence[int]:
    """Output need not be in the order of the input, but ids such as `request-3` tell what that was."""
    numbers = [int(found[0]) for each in lists if (found := re.search(r"\d{1,9}$", str(each.id)))]
    first = min(numbers, default=0)
    if sorted(numbers) == list(range(first, first + len(lists))):
        return [number - first for number in numbers]
    log.warning("%s: has no ids, so its lines are taken to be in the order of the output", side.name)
    return range(len(lists))


def _check_count(side: Side, count: int, inputs: Inputs) -> None:
    if not side.size <= count <= len(side.texts):
        raise SemparError(
            f"{side.name}: has {side.size} {side.role}s, "
            f"but {name_of(inputs.path)} is the output for {count} inputs"
        )


def _with(candidates: CandidateList, side: Side, text: str) -> CandidateList:
    if side.role == "utterance":
        return replace(candidates, utterance=text)
    return replace(candidates, reference=text or None)
