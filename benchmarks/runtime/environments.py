"""An environment for the earlier release, and one for sempar-runtime as the source now stands."""

import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

RELEASE = "ed51ed0"
RUNS = Path("runs/runtime")


def released() -> Path:
    """Its Python. It borrows just the libraries that it needs, since another torch would be gigabytes."""
    if not (site(python := _made("released")) / "sempar").exists():
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "archive", RELEASE])
            subprocess.run(["tar", "-xC", source], input=archive, check=True)
            project = tomllib.loads(Path(source, "pyproject.toml").read_text())["project"]
            _borrow(project["dependencies"], site(python))
            _install(python, "--no-deps", source)
    return python


def runtime() -> Path:
    """Its Python. It borrows nothing."""
    _install(python := _made("runtime"), "-c", "constraints.txt", "./runtime")  # a folder is always rebuilt
    return python


def site(python: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(python.parents[1])}))


def megabytes(folder: Path) -> float:
    """On disk, with what its links lead to."""
    return int(subprocess.check_output(["du", "-skL", folder]).split()[0]) * 1024 / 1e6


def _made(name: str) -> Path:
    if not (RUNS / name).exists():
        venv.create(RUNS / name, symlinks=True)
    return (RUNS / name).absolute() / "bin/python"


def _install(python: Path, *arguments: str) -> None:
    pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check", "--quiet"]
    subprocess.run([*pip, "install", *arguments], check=True, stdout=sys.stderr)


def _borrow(requirements: list[str], site: Path) -> None:
    for requirement in map(Requirement, requirements):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        library = distribution(requirement.name)
        tops = {file.parts[0] for file in library.files} - {".."}
        if new := [top for top in tops if not (site / top).exists()]:
            for top in new:
                (site / top).symlink_to(library.locate_file(top))
            _borrow(library.requires or [], site)
