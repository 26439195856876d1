"""The geometry of the plots. Positions are in percent, so a plot stretches and its lettering does not."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

_INTERVALS = 5


@dataclass(frozen=True)
class Axis:
    """It runs from its first tick to its last."""

    ticks: tuple[float, ...]

    @classmethod
    def around(cls, values: Iterable[float], finest: float = 1e-4) -> Self:
        """Round ticks, at least `finest` apart, that take in all the values."""
        low, *_, high = sorted(2 * list(values))
        rough = max((high / _INTERVALS - low / _INTERVALS) or abs(high) / 100, finest)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        start, stop = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
        if start == stop:  # a flat line at 0 or at 100% must not get ticks beyond it
            start, stop = (start - 1, stop) if start > 0 else (start, stop + 1)
        return cls(tuple(step * count for count in range(start, stop + 1)))

    @classmethod
    def counting(cls, last: int) -> Self:
        """From 1 to `last`, without a tick so near to either end that their labels would collide."""
        last = max(last, 2)
        ticks = cls.around([1, last], finest=1).ticks
        margin = (last - 1) / 10
        return cls((1, *(tick for tick in ticks if 1 + margin < tick < last - margin), last))

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


@dataclass(frozen=True)
class Plot:
    """`lines` has, by name, a y for each x."""

    lines: Mapping[str, Mapping[Any, float]]
    x: Axis
    y: Axis

    @classmethod
    def of(cls, lines: Mapping[str, Mapping[Any, float]], x: Axis | None = None) -> Self:
        """Unless `x` is given, it counts from 1."""
        x = x or Axis.counting(max(max(line) for line in lines.values()))
        return cls(lines, x, Axis.around(y for line in lines.values() for y in line.values()))
