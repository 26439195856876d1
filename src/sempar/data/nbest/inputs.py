"""What a conversion is given, and joining its utterances and references to the lists."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sempar.data.nbest.sides import Side
from sempar.data.text import name_of
from sempar.errors import SemparError
from sempar.languages import Language
from sempar.progress import log
from sempar.records import CandidateList


class Inputs(NamedTuple):
    path: str | Path
    utterances: Side | None
    references: Side | None
    n: int | None
    language: Language | None = None
    encoding: str | None = None

    @property
    def sides(self) -> list[Side]:
        return [side for side in (self.utterances, self.references) if side]


def join_numbered(lists: Mapping[int, CandidateList], inputs: Inputs) -> list[CandidateList]:
    """For ids that are line numbers from 0. An input that the system skipped gets an empty list."""
    if not lists or not inputs.sides:
        return [lists[number] for number in sorted(lists)]
    count = max(lists) + 1
    joined = [lists.get(number) or CandidateList("", (), id=str(number)) for number in range(count)]
    for side in inputs.sides:
        _check_count(side, count, inputs)
        joined = [_with(each, side, line) for line, each in enumerate(joined)]
    return joined


def join_named(
    lists: Sequence[CandidateList], inputs: Inputs, *, has_ids: bool = True
) -> list[CandidateList]:
    """For ids that are names: by id where both files have them, and else by position.

    An input with no output gets an empty list, at the end, so that it counts as wrong.
    """
    if not lists or not inputs.sides:
        return list(lists)
    keyed = [side for side in inputs.sides if has_ids and side.records]
    if keyed:
        order = list(keyed[0].records)
    else:
        order = _order(lists, inputs.sides[0]) if has_ids else [str(each.id) for each in lists]
    answered = {each.id for each in lists}
    skipped = [
        CandidateList("", (), key, origin=inputs.sides[0].name) for key in order if key not in answered
    ]
    joined = [*lists, *skipped]
    for side in inputs.sides:
        if side not in keyed:
            _check_count(side, len(order), inputs)
        lines = {key: line for line, key in enumerate(side.records if side in keyed else order)}
        if (stray := next((each for each in joined if each.id not in lines), None)) is not None:
            raise SemparError(f"{stray.origin}: the id {stray.id!r} is not in {side.name}")
        joined = [_with(each, side, lines[str(each.id)]) for each in joined]
    if skipped:
        log.warning(
            "%s: no output for %d of the %d inputs, such as %r, so their lists are empty",
            *(name_of(inputs.path), len(skipped), len(joined), skipped[0].id),
        )
    return joined


def _order(lists: Sequence[CandidateList], side: Side) -> list[str]:
    """The id of each line. Output comes in any order, but ids such as `request-3` tell the input's."""
    ids = [str(each.id) for each in lists]
    numbered = {int(found[0]): key for key in ids if (found := re.search(r"\d{1,9}$", key))}
    if len(numbered) == len(ids):
        count, first, last = max(side.size, len(ids)), min(numbered), max(numbered)
        # With gaps, the numbers must show whether they count from 0 or from 1.
        start = first if first == 0 or last - first + 1 == count else 1 if last == count else None
        if start is not None and last < start + count:
            prefix = numbered[first].rstrip("0123456789")
            return [numbered.get(number, f"{prefix}{number}") for number in range(start, start + count)]
    log.warning("%s: has no ids, so its lines are taken to be in the order of the output", side.name)
    return ids


def _check_count(side: Side, count: int, inputs: Inputs) -> None:
    if not side.size <= count <= len(side.texts):
        raise SemparError(
            f"{side.name}: has {side.size} {side.role}s, "
            f"but {name_of(inputs.path)} is the output for {count} inputs"
        )


def _with(listed: CandidateList, side: Side, line: int) -> CandidateList:
    listed = replace(listed, database=listed.database or (side.databases[line] if side.databases else None))
    if side.role == "utterance":
        return replace(listed, utterance=side.texts[line])
    return replace(listed, reference=side.texts[line] or None)
