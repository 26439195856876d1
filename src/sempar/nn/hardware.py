"""Where networks train, and how a run is made repeatable. Torch is imported only when it is asked about."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

if TYPE_CHECKING:
    import torch


def best_device() -> torch.device:
    import torch

    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    """On processors only: these networks are too small for a GPU to gain from it."""
    import torch

    supported = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)  # torch does not promise it
    return device.type == "cpu" and supported()


def kernel_cache_limits(kernels: int) -> dict[str, str]:
    """Environment variables for a process of our own, to be set before its first network runs.

    Left alone, torch keeps a thousand compiled kernels, one for each shape, in up to a gigabyte.
    """
    return {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": str(kernels), "LRU_CACHE_CAPACITY": "128"}


@contextmanager
def repeatable(seed: int, threads: int = 1) -> Iterator[None]:
    """Fixes the order of sums and seeds torch, if that is in use, then gives the caller's settings back.

    Fixed `threads` make the result independent of the number of cores. Small networks gain little from two.
    """
    seeded = _seeded(seed, threads) if sys.modules.get("torch") else nullcontext()
    with seeded, threadpool_limits(threads, "blas"):
        yield


@contextmanager
def _seeded(seed: int, threads: int) -> Iterator[None]:
    import torch

    before, deterministic = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.set_num_threads(threads)
        if torch.cuda.is_available():
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True, warn_only=True)
        try:
            yield
        finally:
            torch.set_num_threads(before)
            if torch.cuda.is_available():
                torch.use_deterministic_algorithms(deterministic)
