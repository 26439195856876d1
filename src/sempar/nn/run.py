"""What one training run gives its stages: a seed each, and a place to keep checkpoints."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Run:
    """Without a `folder` nothing is written, and so nothing resumes."""

    seed: int = 0
    folder: Path | None = None
    name: str = ""

    def stage(self, name: str) -> Self:
        return replace(self, name=f"{self.name} {name}".strip())

    def seed_for(self, *purpose: object) -> int:
        return int(digest(self.seed, self.name, purpose)[:15], 16)

    def checkpoint(self, *inputs: object) -> Path | None:
        """Named by all that training depends on, so that a changed run never takes up an old one's."""
        return self.folder and self.folder / f"{digest(self.seed, self.name, inputs)[:24]}.checkpoint"
