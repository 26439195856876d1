"""One side of a timing: the code that it runs, and the conditions that all sides share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import sempar

TODAY = Path(sempar.__file__).parents[1]

_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "RAYON")}


class Side(NamedTuple):
    """A command's arguments, and the folder `src` that it imports sempar from."""

    arguments: Sequence[Any]
    source: Path = TODAY

    def make_environment(self, bytecode: str) -> dict[str, str]:
        """Compiled modules are kept in the folder `bytecode`, as an installed package has them."""
        paths = {"PYTHONPATH": str(self.source), "PYTHONPYCACHEPREFIX": bytecode}
        return {**os.environ, **_ONE_THREAD, **paths, "PYTHONDONTWRITEBYTECODE": ""}
