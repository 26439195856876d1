"""A file of questions: one on each line, or records that may also name a database and a reference."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sempar.data.candidates import from_record
from sempar.data.json_text import json_records
from sempar.data.pairs import read_rows, without_fence
from sempar.data.tables.columns import HEADER_ROWS, Wanted, plain_name, roles_in
from sempar.data.tables.json_rows import cell_text, unwrapped
from sempar.data.tables.rows import Row
from sempar.data.text import name_of, read_text
from sempar.errors import SemparError
from sempar.progress import log
from sempar.records import CandidateList

_TABLE = re.compile(r"\.(csv|tsv|xls[xm]?|ods|numbers|parquet)(\.gz)?$", re.IGNORECASE)
_JSON = re.compile(r'\s*(\[\s*)?[\[{]\s*"')


def read_questions(path: str | Path, encoding: str | None = None) -> list[CandidateList]:
    """Lists that await their candidates. The whole file is checked before anything is paid for."""
    if _TABLE.search(str(path)):
        records = _of_table(read_rows(Path(path), Wanted(), encoding))
    elif _JSON.match(text := without_fence(read_text(path, encoding))):
        records = unwrapped(json_records(text, name_of(path)))
    else:
        lines = enumerate(text.split("\n"), 1)
        records = ((f"{name_of(path)}:{number}", line.strip()) for number, line in lines if line.strip())
    if not (questions := [each for origin, record in records for each in _questions(record, origin)]):
        raise SemparError(f"{name_of(path)}: it holds no questions")
    return questions


def _of_table(rows: list[Row]) -> Iterator[tuple[str, Any]]:
    if not rows:
        return
    if place := _header_place(rows):
        log.warning("%s: the rows above this header are not read as questions", rows[place].origin)
    header, body = (None, rows) if place is None else (rows[place], rows[place + 1 :])
    if header is None and (roles_in(rows[0]) or all(len(row.filled) > 1 for row in rows)):
        raise SemparError(f'{rows[0].origin}: name the column of questions "question", in the first row')
    for row in body:
        if header and row.cells == header.cells:  # it comes again where two files were joined
            continue
        if header is None or len(header.cells) == 1:  # then a comma is a part of the question
            whole = row.typed if row.typed and len(row.filled) > 1 else " ".join(row.cells)
            yield row.origin, whole.strip()
        elif row.filled[-1] >= len(header.cells):
            raise SemparError(f"{row.origin}: it has more cells than the header; quote a cell with a comma")
        else:
            yield (
                row.origin,
                {name: row.cell(place).strip() for place, name in enumerate(header.cells) if name},
            )


def _header_place(rows: list[Row]) -> int | None:
    """Below a title, a vague name such as "text" is not enough, since it may be the end of a question."""
    for place, row in enumerate(rows[:HEADER_ROWS]):
        if "utterance" in (roles := roles_in(row)):
            is_plain = plain_name(row.cells[roles["utterance"]]) in ("question", "utterance")
            if not place or is_plain or len(roles) > 1:
                return place
    return None


def _questions(record: Any, origin: str) -> list[CandidateList]:
    if isinstance(record, str):
        return [CandidateList(record, (), origin=origin)]
    if isinstance(record, list) and all(isinstance(each, str) for each in record):
        return [CandidateList(each, (), origin=origin) for each in record]
    keys = list(record) if isinstance(record, dict) else []
    if "utterance" not in (roles := roles_in(Row(origin, keys))):
        raise SemparError(f'{origin}: expected an object with "utterance" or "question"')
    named = {role: cell_text(record[keys[place]]) or None for role, place in roles.items()}
    rest = {key: record[key] for place, key in enumerate(keys) if place not in roles.values()}
    return [from_record(rest | named | {"utterance": named["utterance"] or "", "candidates": []}, origin)]
