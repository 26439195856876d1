"""Input past the limits is refused by a process that has too little memory to hold it."""

import gzip
import io
import subprocess
import sys
import zipfile

import openpyxl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

MIB = 2**20
CAP = 400 * MIB
READER = f"""
import resource, sys
from sempar.data.candidates import read_candidates
from sempar.data.pairs import read_pairs
from sempar.errors import SemparError

resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}))
try:
    list((read_candidates if "lists" in sys.argv[1] else read_pairs)(sys.argv[1]))
except SemparError as error:
    print(error)
"""


def sparse(path):
    with path.open("wb") as file:
        file.truncate(10 * CAP)


def packed(piece):
    return lambda path: path.write_bytes(gzip.compress(piece * (MIB // len(piece))) * 1000)


def repeated(start, piece, size):
    return lambda path: path.write_bytes(start + piece * (size // len(piece)))


def workbook(part, start, piece, size, recorded_size=None):
    def write(path):
        openpyxl.Workbook().save(empty := io.BytesIO())
        with (
            zipfile.ZipFile(empty) as source,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name in set(source.namelist()) - {part}:
                archive.writestr(name, source.read(name))
            with archive.open(part, "w") as file:
                file.write(start)
                for _ in range(size // MIB):
                    file.write(piece * (MIB // len(piece)))
            if recorded_size:
                archive.getinfo(part).file_size = recorded_size

    return write


CASES = {
    "huge.csv": (sparse, "limit of 64 MiB"),
    "huge.xlsx": (sparse, "limit of 64 MiB"),
    "bomb.csv.gz": (packed(b"a,b\n"), "limit of 64 MiB"),
    "long-line.csv": (repeated(b"a,b\n", b"ab,", 40 * MIB), ":2: the line is over the limit"),
    "blank-lines.tsv": (repeated(b"a\tb", b"\n", 40 * MIB), "limit of 10,000,000 cells"),
    "deep.json": (repeated(b"", b"[", MIB), "nested too deeply"),
    "wide.json": (repeated(b'{"data": [', b"{},", 40 * MIB), "limit of 5,000,000 commas"),
    "bomb.xlsx": (workbook("[Content_Types].xml", b"", b" ", CAP, recorded_size=100), "limit of 128 MiB"),
    "wide.xlsx": (workbook("xl/worksheets/sheet1.xml", b"<row>", b"<c/>", 40 * MIB), "XML elements"),
    "long-line-lists.jsonl.gz": (packed(b"a"), ":1: the line is over"),
    "deep-lists.jsonl": (repeated(b"", b'{"a":', MIB), ":1: not valid JSON: it is nested too deeply"),
    "wide-lists.jsonl": (repeated(b'{"candidates": [', b"{},", 40 * MIB), "limit of 5,000,000 commas"),
}


@pytest.mark.parametrize("name", CASES)
def test_refused_under_a_cap_on_memory(tmp_path, name):
    write, message = CASES[name]
    write(path := tmp_path / name)
    done = subprocess.run([sys.executable, "-c", READER, name], cwd=tmp_path, capture_output=True, text=True)
    path.unlink()
    assert done.stdout.startswith(name) and message in done.stdout, done.stderr
