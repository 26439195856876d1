"""Remembering arrays that take long to work out."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache


class VectorCache:
    """Keeps the latest arrays up to a number of bytes, for any number of threads."""

    def __init__(self, size: int) -> None:
        self._arrays, self._lock = LRUCache[Hashable, np.ndarray](size, lambda array: array.nbytes), Lock()

    def find(self, keys: Iterable[Hashable]) -> dict[Any, np.ndarray]:
        with self._lock:
            return {key: self._arrays[key] for key in keys if key in self._arrays}

    def keep(self, key: Hashable, array: np.ndarray) -> None:
        with self._lock, suppress(ValueError):  # It is larger than the whole cache.
            self._arrays[key] = array
