"""The settings of the parsers that sempar trains."""

from typing import Literal

from pydantic import Field

from sempar.generators.generator import MAX_BEAM, GeneratorOptions
from sempar.nn.options import FineTuning, NetworkOptions, PointerOptions


class ParserOptions(GeneratorOptions, NetworkOptions):
    """A `tree` parser writes only valid programs, and a `sequence` parser any tokens, in `max_actions` steps.

    `canonical` trains on one spelling of each program. `recombination` makes `recombined_share` more pairs.
    """

    kind: Literal["tree", "sequence"] = "tree"
    max_actions: int = Field(default=200, ge=1, le=2000)
    canonical: bool = False
    recombination: tuple[Literal["entities", "nesting", "concatenation"], ...] = ()
    recombined_share: float = Field(default=1.0, gt=0, le=20)


class PointerParserOptions(GeneratorOptions, PointerOptions):
    """A `pointer` parser writes only valid programs, in `max_actions` steps, and copies values as spans.

    With a `margin`, it drops a candidate that scores that much less than its best, unless more are asked for.
    Tuning may narrow that.
    Where the pairs compare numbers, it makes more, until each wording such as "at least" has `bounds` pairs.
    It makes up to `names` pairs with made-up names. For calls of tools, it also makes up to `omissions` pairs
    that lack a value, `lists` that ask for more calls or items, and `follow_ups` that have a history.
    """

    kind: Literal["pointer"] = "pointer"
    max_actions: int = Field(default=200, ge=1, le=2000)
    margin: float | None = Field(default=None, gt=0, repr=False)  # It has no part in a checkpoint's name.
    bounds: int = Field(default=4, ge=0, le=1000)
    names: int = Field(default=1000, ge=0, le=100_000)
    omissions: int = Field(default=500, ge=0, le=100_000)
    lists: int = Field(default=300, ge=0, le=100_000)
    follow_ups: int = Field(default=1500, ge=0, le=100_000)


class PretrainedParserOptions(GeneratorOptions, FineTuning):
    kind: Literal["pretrained"] = "pretrained"
    beam: int = Field(default=8, ge=1, le=MAX_BEAM)
