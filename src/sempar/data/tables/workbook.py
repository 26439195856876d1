"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from sempar.data.tables.columns import Wanted
from sempar.data.tables.rows import MAX_COLUMNS, Row, collect
from sempar.data.text import MAX_FILE_BYTES, check_size
from sempar.errors import SemparError
from sempar.progress import log

MAX_UNPACKED_BYTES = 2 * MAX_FILE_BYTES
MAX_ELEMENTS = 5_000_000
_LAST_ROW = 2**20


def read_workbook(path: Path, wanted: Wanted) -> list[Row]:
    """The first sheet that has a header, or else the longest."""
    try:
        sheets = {title: rows for title, rows in _sheets(path) if rows}
    except SemparError:
        raise
    except OSError as error:
        raise SemparError(f"{path}: {error.strerror or error}") from None
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise SemparError(f"{path}: not a readable xlsx workbook ({error})") from None
    if not sheets:
        return []
    headed = (title for title, rows in sheets.items() if wanted.find_header(rows) is not None)
    chosen = next(headed, None) or max(sheets, key=lambda title: len(sheets[title]))
    if others := [repr(title) for title in sheets if title != chosen]:
        log.warning("%s: read the sheet %r and not %s", path, chosen, ", ".join(others))
    return sheets[chosen]


def _sheets(path: Path) -> list[tuple[str, list[Row]]]:
    import openpyxl  # slow to import, and rarely needed

    check_size(path, path.stat().st_size)
    _check_contents(path)
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and extensions
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        return [(sheet.title, collect(_rows(sheet, path))) for sheet in book.worksheets]


def _check_contents(path: Path) -> None:
    """By unpacking it a piece at a time, since the sizes that an archive records may be false."""
    size = elements = 0
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is not compressed as workbooks are")
            member.file_size = 2 * MAX_UNPACKED_BYTES
            with archive.open(member) as file:
                while piece := file.read(2**20):
                    size += len(piece)
                    elements += piece.count(b"<") - piece.count(b"</")
                    if size > MAX_UNPACKED_BYTES or elements > MAX_ELEMENTS:
                        raise SemparError(
                            f"{path}: unpacked, it is over the limit of {MAX_UNPACKED_BYTES // 2**20} MiB "
                            f"or {MAX_ELEMENTS:,} XML elements; save the pairs as CSV"
                        )


def _rows(sheet: Any, path: Path) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some writers record too few rows, and the rest would be lost
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _LAST_ROW:
            raise SemparError(f"{path}: more than Excel's limit of {_LAST_ROW:,} rows")
        cells = ["" if value is None else unescape(str(value)) for value in values[:MAX_COLUMNS]]
        yield Row(f"{path}:{number}", [cell.replace("\r\n", "\n") for cell in cells])
