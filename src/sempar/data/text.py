"""Text files as numbered lines. The one place where bytes become text."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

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
        with _opened(path, encoding or "utf-8") as file:
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_LINE_CHARACTERS:
                    raise SemparError(f"{name}:{number}: the line is over {MAX_LINE_CHARACTERS:,} characters")
                if "\0" in line:
                    raise SemparError(
                        f"{name}:{number}: has a NUL byte; save it as text with the encoding UTF-8"
                    )
                # Files joined with `cat` have byte-order marks beyond the first line.
                yield f"{name}:{number}", line.removesuffix("\n").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        number += error.object.count(b"\n", 0, error.start) + 1
        raise SemparError(
            f"{name}:{number}: not {error.encoding.upper()} text (byte 0x{error.object[error.start]:02x}); "
            "save the file as UTF-8 or, for pairs, name its encoding with --encoding"
        ) from None
    except (LookupError, UnicodeError, EOFError, zlib.error) as error:
        raise SemparError(f"{name}: {error}") from None
    except OSError as error:
        raise SemparError(f"{name}: {error.strerror or error}") from None


@contextmanager
def _opened(path: str | Path, encoding: str) -> Iterator[IO[str]]:
    if str(path) == STANDARD_INPUT:
        piped = io.TextIOWrapper(sys.stdin.buffer, encoding)
        try:
            yield piped
        finally:
            piped.detach()  # or standard input would be closed with it
    else:
        opener = gzip.open if str(path).endswith(".gz") else open
        with opener(path, "rt", encoding=encoding) as file:
            yield file


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """A whole file, with `\\n` at the end of each line."""
    if Path(path).is_file():
        check_size(path, Path(path).stat().st_size)
    return joined(read_lines(path, encoding), path)


def joined(lines: Iterable[tuple[str, str]], path: str | Path) -> str:
    text = io.StringIO()
    for _, line in lines:
        text.write(line + "\n")
        check_size(path, text.tell() - 1)  # a pipe or an archive does not say its size beforehand
    return text.getvalue()


def check_size(path: str | Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise SemparError(f"{name_of(path)}: the file is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
