"""A user's pairs, from TSV, CSV, JSON, JSON Lines or xlsx."""

import re
import textwrap
import unicodedata
from pathlib import Path

from sempar.data.tables.columns import Columns, Wanted
from sempar.data.tables.delimited import read_delimited
from sempar.data.tables.json_rows import read_json
from sempar.data.tables.rows import Row
from sempar.data.tables.workbook import read_workbook
from sempar.data.text import name_of, read_text
from sempar.errors import SemparError
from sempar.progress import log
from sempar.records import Example, check_utterance

_WORKBOOKS = (".xlsx", ".xlsm")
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
    rows = read_rows(Path(path), wanted, encoding)
    examples = []
    if rows:
        columns = wanted.columns(rows)
        if _suffix(path) not in _WORKBOOKS:
            _check_widths(rows[columns.header or 0 :], columns)
        examples = [_example(row, columns) for row in _body(rows, columns)]
    if not examples:
        raise SemparError(f"{name_of(path)}: the file holds no pairs")
    if decomposed := [example for example in examples if _is_decomposed(example.program)]:
        log.warning(
            "%s: accents are stored apart from their letters (NFD) in %d of the programs. They are kept so, "
            "and will not match the same words as typed; save the file as NFC unless that is meant",
            decomposed[0].origin,
            len(decomposed),
        )
    return examples


def _is_decomposed(text: str) -> bool:
    return len(unicodedata.normalize("NFC", text)) < len(text)


def _suffix(path: str | Path) -> str:
    return Path(str(path).lower().removesuffix(".gz")).suffix


def read_rows(path: Path, wanted: Wanted, encoding: str | None = None) -> list[Row]:
    """The rows of a table in any of the formats, header and all."""
    suffix = _suffix(path)
    if suffix in _WORKBOOKS:
        return read_workbook(path, wanted)
    if suffix in (".xls", ".ods", ".numbers", ".parquet", ".zip"):
        raise SemparError(f"{path}: cannot read {suffix} files; save it as xlsx, CSV, TSV or JSON")
    text = read_text(path, encoding)
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return read_json(text, name_of(path))
    return read_delimited(text, name_of(path), wanted)


def _check_widths(rows: list[Row], columns: Columns) -> None:
    """A cell too many is usually the rest of a program that was cut at one of its commas."""
    width = max(len(rows[0].cells), columns.utterance + 1, columns.program + 1)
    for row in rows:
        if any(map(str.strip, row.cells[width:])):
            raise SemparError(
                f"{row.origin}: {row.filled[-1] + 1} columns where {width} are expected; "
                'a cell that holds the separator must be in "quotes"'
            )


def _body(rows: list[Row], columns: Columns) -> list[Row]:
    if columns.header is None:
        return rows
    for row in rows[: columns.header]:
        if row.cell(columns.utterance).strip() and row.cell(columns.program).strip():
            log.warning("%s: not read as a pair, since it is above the header", row.origin)
    # The header comes again where two files were joined.
    return [row for row in rows[columns.header + 1 :] if row.cells != rows[columns.header].cells]


def _example(row: Row, columns: Columns) -> Example:
    # Text copied from a web page has no-break spaces, which no language takes for spaces.
    utterance = row.cell(columns.utterance).replace("\xa0", " ").strip()
    program = textwrap.dedent(row.cell(columns.program).replace("\xa0", " ")).strip()
    if not utterance or not program:
        missing = "program" if utterance else "utterance"
        found = row.cells[row.filled[0]].strip()[:40]
        raise SemparError(f"{row.origin}: no {missing} beside {found!r}; complete the row or remove it")
    check_utterance(utterance, row.origin)
    if _SURROGATE.search(utterance + program):
        raise SemparError(f"{row.origin}: half of a surrogate pair, so a character was cut in two")
    if "\0" in utterance + program:
        raise SemparError(f"{row.origin}: has a NUL character; remove it")
    database = None if columns.database is None else row.cell(columns.database).strip()
    return Example(utterance, program, database or None, row.origin)
