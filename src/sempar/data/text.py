"""Text files as numbered lines. The one place where bytes become text."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

from sempar.errors import SemparError

MAX_LINE_CHARACTERS = 64 * 2**20
MAX_FILE_BYTES = 64 * 2**20
"""For the files that are read whole. A stream has only the limit on a line."""

STANDARD_INPUT = "-"


def name_of(path: str | Path) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def read_lines(path: str | Path, encoding: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line's origin, `file:line`, and its text without the line end."""
    name, number = name_of(path), 0
    try:
        piped = str(path) == STANDARD_INPUT
        file = io.TextIOWrapper(sys.stdin.buffer if piped else Path(path).open("rb"), encoding or "utf-8")
        try:
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_LINE_CHARACTERS:
                    raise SemparError(f"{name}:{number}: the line is over {MAX_LINE_CHARACTERS:,} characters")
                if "\0" in line:
                    raise SemparError(f"{name}:{number}: a NUL byte, so not UTF-8 text; save it as UTF-8")
                # Files joined with `cat` have byte-order marks beyond the first line.
                yield f"{name}:{number}", line.removesuffix("\n").removeprefix("\ufeff")
        finally:
            file.detach() if piped else file.close()
    except UnicodeDecodeError as error:
        number += error.object.count(b"\n", 0, error.start) + 1
        raise SemparError(
            f"{name}:{number}: not {error.encoding.upper()} text (byte 0x{error.object[error.start]:02x}); "
            "save the file with the encoding UTF-8"
        ) from None
    except (LookupError, UnicodeError) as error:
        raise SemparError(f"{name}: {error}") from None
    except OSError as error:
        raise SemparError(f"{name}: {error.strerror or error}") from None


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """A whole file, with `\\n` at the end of each line."""
    if Path(path).is_file():
        check_size(path, Path(path).stat().st_size)
    text = io.StringIO()
    for _, line in read_lines(path, encoding):
        text.write(line + "\n")
        check_size(path, text.tell() - 1)  # a pipe has no size to ask for
    return text.getvalue()


def check_size(path: str | Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise SemparError(f"{name_of(path)}: the file is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
