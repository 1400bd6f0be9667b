"""The scale and the ticks of a plot's axis."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Scale = Literal["linear", "log", "time"]

_MOST_STEPS = 6
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    label: str = ""
    words: Callable[[float], str] = "{:g}".format
    """A tick's text."""
    scale: Scale = "linear"
    """`time` is in seconds, with ticks that are round on a clock."""
    step: float | None = None
    """Between ticks. None chooses a round one."""

    @classmethod
    def around(
        cls,
        values: Iterable[float],
        label: str = "",
        words: Callable[[float], str] = "{:g}".format,
        scale: Scale = "linear",
    ) -> "Axis":
        """Wide enough for the values. Put 0 among them to start there."""
        values = list(values)
        low, high = min(values), max(values)
        if scale == "log":
            return cls(low / 1.4, high * 1.4, label, words, scale)
        step = _step((high - low) or abs(high) or 1, scale)
        low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
        return cls(low, high if high > low else low + step, label, words, scale, step)

    def place(self, value: float) -> float:
        """In percent of its length. A value beyond an end is put at that end."""
        warp = math.log if self.scale == "log" else float
        length, along = warp(self.high) - warp(self.low), warp(min(max(value, self.low), self.high)) - warp(self.low)
        return round(100 * along / length, 2) if length else 100.0

    def percents(self, values: ArrayLike) -> NDArray[np.float64]:
        """The places of many values."""
        ends = np.array([self.low, self.high], float)
        warp = np.log if self.scale == "log" else np.asarray
        return np.asarray(np.interp(warp(np.maximum(values, self.low)), warp(ends), (0, 100)))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each one's place and text."""
        if self.scale == "log":
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            values = [lead * 10.0**power for power in powers for lead in ((1, 2, 5) if len(powers) < 5 else (1,))]
        else:
            step = self.step or _step(self.high - self.low or 1, self.scale)
            values = [round(n * step, 9) for n in range(math.floor(self.low / step), math.ceil(self.high / step) + 1)]
        values = [one for one in values if self.low - 1e-9 <= one <= self.high + 1e-9]
        return [(self.place(value), self.words(value)) for value in values]


def percent_tick(rate: float, sign: str = "") -> str:
    """With as many decimals as it has, since ticks may be less than a percent apart."""
    return f"{100 * rate:{sign}g}%"


def dollar_tick(usd: float) -> str:
    return f"${usd:,.2f}" if round(usd, 2) == usd else f"${usd:f}".rstrip("0")


def _step(span: float, scale: Scale) -> float:
    power = 10.0 ** math.floor(math.log10(span / _MOST_STEPS))
    steps = (*(_CLOCK_STEPS if scale == "time" else ()), *(lead * power for lead in (1, 2, 5, 10)))
    return next(step for step in steps if span / step <= _MOST_STEPS + 1e-9)
