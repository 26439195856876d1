"""Numbers and programs, as every format needs them."""

import math
from collections.abc import Mapping
from typing import Any

from sempar.data.candidates import IMPOSSIBLE
from sempar.data.fences import unfenced
from sempar.errors import SemparError
from sempar.records import Candidate


def number(text: Any, origin: str, what: str = "score") -> float:
    try:
        value = float(text)
    except (ValueError, TypeError, OverflowError):
        value = math.nan
    if value == -math.inf:
        return IMPOSSIBLE
    if not math.isfinite(value):
        raise SemparError(f"{origin}: the {what} must be a finite number, not {str(text).strip()[:40]!r}")
    return value


def candidate(
    text: str, score: float | None = None, features: Mapping[str, float] | None = None, **extra: Any
) -> Candidate:
    """With the code out of its fences. Where that changes the text, the whole of it is kept as `raw`."""
    program = unfenced(text)
    if program != text:
        extra["raw"] = text
    return Candidate(
        program, score, features or {}, extra={key: value for key, value in extra.items() if value}
    )
