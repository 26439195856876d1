"""The recipe's `[parser]` table."""

from typing import Literal

from pydantic import Field

from sempar.nn.options import NetworkOptions

MAX_BEAM = 200


class ParserOptions(NetworkOptions):
    kind: Literal["tree", "sequence"] = "tree"
    beam: int = Field(default=5, ge=1, le=MAX_BEAM)
    max_actions: int = Field(default=200, ge=1, le=2000)
    canonical: bool = False
    recombination: tuple[Literal["entities", "nesting", "concatenation"], ...] = ()
    recombined_share: float = Field(default=1.0, gt=0, le=20)
