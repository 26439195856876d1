"""The form in which anything trained is kept: JSON and plain arrays, never a pickle."""

from typing import Any, NamedTuple

import numpy as np


class Stored(NamedTuple):
    description: dict[str, Any]
    arrays: dict[str, np.ndarray]
