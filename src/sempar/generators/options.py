"""The settings of the parsers that sempar trains."""

from typing import Literal

from pydantic import Field

from sempar.generators.generator import MAX_BEAM, GeneratorOptions
from sempar.nn.options import FineTuning, NetworkOptions


class ParserOptions(GeneratorOptions, NetworkOptions):
    """A `tree` parser writes only valid programs, and a `sequence` parser any tokens, in `max_actions` steps.

    `canonical` trains on one spelling of each program. `recombination` makes `recombined_share` more pairs.
    """

    kind: Literal["tree", "sequence"] = "tree"
    max_actions: int = Field(default=200, ge=1, le=2000)
    canonical: bool = False
    recombination: tuple[Literal["entities", "nesting", "concatenation"], ...] = ()
    recombined_share: float = Field(default=1.0, gt=0, le=20)


class PretrainedParserOptions(GeneratorOptions, FineTuning):
    kind: Literal["pretrained"] = "pretrained"
    beam: int = Field(default=8, ge=1, le=MAX_BEAM)
