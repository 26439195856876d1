"""Timing, and counting the matrix products' arithmetic."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import threadpool_limits
from torch.utils.flop_counter import FlopCounterMode

from sempar.nn.hardware import has_fast_bfloat16

_SIDE = 1024


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of some runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


@contextmanager
def threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    with threadpool_limits(count, "blas"):
        yield
    torch.set_num_threads(before)


@cache
def product_rates() -> dict[str, float]:
    """One thread's GFLOP/s on a large matrix product, in each type that training would use here."""

    def rate(name: str) -> float:
        matrix = torch.randn(_SIDE, _SIDE, dtype=getattr(torch, name))
        return 2 * _SIDE**3 / seconds(lambda: matrix @ matrix, 21) / 1e9

    return {name: rate(name) for name in ["float32", *["bfloat16"] * has_fast_bfloat16(torch.device("cpu"))]}


def gflop(work: Callable[[], object]) -> float:
    """The arithmetic in the work's matrix products. oneDNN is off, since its LSTM would hide its own."""
    in_place = {torch.ops.aten.addmm_: lambda _, left, right, **rest: 2 * left[0] * left[1] * right[1]}
    with (
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
        FlopCounterMode(display=False, custom_mapping=in_place) as counter,
    ):
        work()
    return counter.get_total_flops() / 1e9
