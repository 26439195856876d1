"""CSV and TSV. `csv.Sniffer` is of no use here: programs are full of commas, semicolons and quotes."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, tee

from sempar.data.tables.columns import HEADER_ROWS, Wanted
from sempar.data.tables.rows import MAX_CELLS, Row, collect
from sempar.errors import SemparError

MAX_LINE_CHARACTERS = 2**20

_SEPARATORS = "\t,;|"
_SAMPLE_CHARACTERS = 200_000
_LINE = re.compile(r".*\n|.+")
_LONG_LINE = re.compile(rf"^.{{{MAX_LINE_CHARACTERS + 1}}}", re.MULTILINE)
_QUOTED = r'"(?>[^"]++|"")*+"'
_QUOTED_CELL = re.compile(rf"(?<![^\t\n]){_QUOTED}(?![^\t\n])")


def read_delimited(text: str, name: str, wanted: Wanted) -> list[Row]:
    _check_lines(text, name)
    separator = _separator(text[:_SAMPLE_CHARACTERS], wanted)
    if separator == "\t" and not _is_quoted(text):
        return collect(_split(text, name))
    return collect(_parse(text, name, separator))


def _check_lines(text: str, name: str) -> None:
    """Before any cells are made, since they take far more memory than their text."""
    if long := _LONG_LINE.search(text):
        line = text.count("\n", 0, long.start()) + 1
        raise SemparError(f"{name}:{line}: the line is over the limit of {MAX_LINE_CHARACTERS:,} characters")
    if text.count("\n") + text.count("\t") > MAX_CELLS:
        raise SemparError(f"{name}: more than the limit of {MAX_CELLS:,} cells")


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _separator(sample: str, wanted: Wanted) -> str:
    """The one that shows a header, or else the one that cuts the most rows into equally many cells."""

    def merit(separator: str) -> tuple[bool, bool, float, bool]:
        rows: list[Row] = []
        with suppress(SemparError):
            for row in _parse(sample, "", separator, strict=False):
                rows += [row] if row.filled else []
                if len(rows) > 2 * HEADER_ROWS:
                    break
        widths = [len(row.cells) for row in rows if len(row.filled) > 1]
        share = max(map(widths.count, widths), default=0) / max(len(rows), 1)
        is_in_all = all(len(row.cells) > 1 for row in rows)  # if only before an empty cell
        return wanted.find_header(rows) is not None, separator == "\t" and share > 0.5, share, is_in_all

    return max(_SEPARATORS, key=merit)


def _is_quoted(text: str) -> bool:
    """Whether tab-separated text follows CSV's rules for quote marks, or they are just part of the cells."""
    cells = _QUOTED_CELL.findall(text)
    if not cells:
        return False
    if continued := [line for cell in cells for line in cell.split("\n")[1:] if line]:
        # Unless those lines are rows as they stand, and two stray quote marks only seem to join them.
        return not all(re.match(r"[^\t]+\t", line) for line in continued)
    if any("\t" in cell for cell in cells):
        return len({len(row.cells) for row in _split(text, "") if row.filled}) > 1
    if '"' in _QUOTED_CELL.sub("", text):  # no CSV writer leaves a quote mark in a bare cell
        return False
    # A writer quotes the cells that need it, or else some in every row.
    return any(re.search('[",;]', cell[1:-1]) for cell in cells) or len(cells) >= text.strip().count("\n") > 0


def _split(text: str, name: str) -> Iterator[Row]:
    for number, line in enumerate(_lines(text), 1):
        yield Row(f"{name}:{number}", line.removesuffix("\n").split("\t"))


def _parse(text: str, name: str, separator: str, strict: bool = True) -> Iterator[Row]:
    lines, typed = tee(_lines(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            as_typed = "".join(islice(typed, reader.line_num + 1 - line))
            yield Row(f"{name}:{line}", cells, as_typed if separator != "\t" else "", separator)
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a quote mark is never closed, or has text after it"
        if "limit" in str(error):
            cause = f"a cell is over {csv.field_size_limit():,} characters, or a quote mark is never closed"
        raise SemparError(
            f'{name}:{line}: {cause}; put such a cell in "quotes" and double the quote marks inside it'
        ) from None
