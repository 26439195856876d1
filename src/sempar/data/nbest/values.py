"""Numbers and programs, as every format needs them."""

import math
from collections.abc import Mapping
from typing import Any

from sempar.data.candidates import IMPOSSIBLE
from sempar.data.replies import extracted
from sempar.errors import SemparError
from sempar.languages.text import Text
from sempar.records import Candidate

_ANY_TEXT = Text()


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
    """With the program out of any fences, and without the `extra` keys that are not set."""
    kept = {key: value for key, value in extra.items() if value}
    return extracted(Candidate(text, score, features or {}, extra=kept), _ANY_TEXT)
