"""The time that provider faults have cost an agent, by which its deadline moves."""

import time
from collections.abc import Callable

_LEAD_S = 1.0


class DeadlineCredit:
    """Moves the deadline by the time lost to faults. Time that several calls lost together counts once.

    While a call is being retried, the deadline is kept a little ahead, as the retry may fail too. If the retry
    succeeds its time was not lost, and is taken back. Times are monotonic.
    """

    def __init__(self, extend: Callable[[float], None], limit_s: float) -> None:
        self._extend = extend
        self._limit_s = limit_s
        self._lost: list[tuple[float, float]] = []
        self._doubtful_since: dict[object, float] = {}
        self.given_s = 0.0

    @property
    def left_s(self) -> float:
        return self._limit_s - _length(self._lost)

    def lose(self, start: float, end: float) -> None:
        self._lost = _merged([*self._lost, (start, end)])
        self.update()

    def doubt(self, call: object) -> None:
        self._doubtful_since[call] = time.monotonic()
        self.update()

    def resolve(self, call: object) -> None:
        if self._doubtful_since.pop(call, None) is not None:
            self.update()

    def update(self) -> None:
        ahead = time.monotonic() + _LEAD_S
        due = _length(_merged([*self._lost, *((start, ahead) for start in self._doubtful_since.values())]))
        due = min(due, self._limit_s + (_LEAD_S if self._doubtful_since else 0))
        if due != self.given_s:
            self._extend(due - self.given_s)
            self.given_s = due


def _merged(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    merged: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _length(spans: list[tuple[float, float]]) -> float:
    return sum(end - start for start, end in spans)
