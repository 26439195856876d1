"""The recipe's `[parser]` and `[pool.NAME]` tables."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from sempar.nn.options import FineTuning, NetworkOptions

MAX_BEAM = 200

LEAD = "parser"
"""The name in a pool of the parser that `[parser]` describes."""

COLUMN_PREFIX = "pool."


class ParserOptions(NetworkOptions):
    kind: Literal["tree", "sequence"] = "tree"
    beam: int = Field(default=5, ge=1, le=MAX_BEAM)
    max_actions: int = Field(default=200, ge=1, le=2000)
    canonical: bool = False
    recombination: tuple[Literal["entities", "nesting", "concatenation"], ...] = ()
    recombined_share: float = Field(default=1.0, gt=0, le=20)


class PretrainedParserOptions(FineTuning):
    kind: Literal["pretrained"] = "pretrained"
    beam: int = Field(default=8, ge=1, le=MAX_BEAM)


def is_pretrained(table: dict[str, Any]) -> bool:
    return table.get("kind") == "pretrained" or ("kind" not in table and "model" in table)


def _by_kind(table: Any) -> Any:
    """So that a fault is named for the kind that was meant, and not for both."""
    if isinstance(table, PretrainedParserOptions) or (isinstance(table, dict) and is_pretrained(table)):
        return PretrainedParserOptions.model_validate(table)
    return ParserOptions.model_validate(table)


AnyParserOptions = Annotated[ParserOptions | PretrainedParserOptions, BeforeValidator(_by_kind)]
