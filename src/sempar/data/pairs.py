"""A user's pairs, from TSV, CSV, JSON, JSON Lines or xlsx."""

import re
import textwrap
from pathlib import Path

from sempar.data.tables.columns import Columns, Wanted
from sempar.data.tables.delimited import read_delimited
from sempar.data.tables.json_rows import read_json
from sempar.data.tables.rows import Row
from sempar.data.tables.workbook import read_workbook
from sempar.data.text import name_of, read_text
from sempar.errors import SemparError
from sempar.progress import log
from sempar.records import Example

_JSON_START = re.compile(r'\s*(\[\s*)?[\[{]\s*"')
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_pairs(
    path: str | Path,
    *,
    utterance_column: str | None = None,
    program_column: str | None = None,
    encoding: str | None = None,
) -> list[Example]:
    """Every pair in the file. A column is given by its name, or by its number from 1.

    A row that is neither blank nor a whole pair is an error. Text is UTF-8 unless `encoding` names another.
    """
    wanted = Wanted(utterance_column, program_column)
    rows = _read_rows(Path(path), wanted, encoding)
    examples = _examples(rows, wanted.columns(rows)) if rows else []
    if not examples:
        raise SemparError(f"{name_of(path)}: the file holds no pairs")
    return examples


def _read_rows(path: Path, wanted: Wanted, encoding: str | None) -> list[Row]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, wanted)
    if suffix in (".xls", ".ods", ".numbers", ".parquet", ".zip"):
        raise SemparError(f"{path}: cannot read {suffix} files; save it as xlsx, CSV, TSV or JSON")
    text = read_text(path, encoding)
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return read_json(text, name_of(path))
    return read_delimited(text, name_of(path), wanted)


def _examples(rows: list[Row], columns: Columns) -> list[Example]:
    if columns.header is None:
        width = max(*rows[0].filled, columns.utterance, columns.program) + 1
        return [_example(row, columns, max(width, len(rows[0].cells))) for row in rows]
    header = rows[columns.header]
    for row in rows[: columns.header]:
        if row.cell(columns.utterance).strip() and row.cell(columns.program).strip():
            log.warning("%s: not read as a pair, since it is above the header", row.origin)
    # The header comes again where two files were joined.
    body = (row for row in rows[columns.header + 1 :] if row.cells != header.cells)
    return [_example(row, columns, len(header.cells)) for row in body]


def _example(row: Row, columns: Columns, width: int) -> Example:
    utterance = row.cell(columns.utterance).strip()
    program = textwrap.dedent(row.cell(columns.program)).strip()
    if any(map(str.strip, row.cells[width:])):
        raise SemparError(
            f"{row.origin}: {row.filled[-1] + 1} columns where {width} are expected; "
            'a cell that holds the separator must be in "quotes"'
        )
    if not utterance or not program:
        missing = "program" if utterance else "utterance"
        found = row.cells[row.filled[0]].strip()[:40]
        raise SemparError(f"{row.origin}: no {missing} beside {found!r}; complete the row or remove it")
    if _SURROGATE.search(utterance + program):
        raise SemparError(f"{row.origin}: half of a surrogate pair, so a character was cut in two")
    database = None if columns.database is None else row.cell(columns.database).strip()
    return Example(utterance, program, database or None, row.origin)
