"""Prints the lowest version that pyproject.toml allows of each library, as requirements for pip."""

import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

KEPT = ("sempar", "torch")  # another torch would be gigabytes to download

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
extras = [each for name, group in project["optional-dependencies"].items() if name != "dev" for each in group]
for requirement in map(Requirement, project["dependencies"] + extras):
    if requirement.name not in KEPT:
        floors = [each.version for each in requirement.specifier if each.operator in (">=", "==", "~=")]
        if not floors:
            sys.exit(f"pyproject.toml: {requirement.name} has no lowest version")
        extra = f"[{','.join(requirement.extras)}]" if requirement.extras else ""
        print(f"{requirement.name}{extra}=={floors[0]}")
