"""How long this process stood still, under Ctrl-Z or on a host that slept."""

import threading
import time
from typing import Self

_TICK_S = 0.25
_SHORTEST_S = 2
"""A shorter gap is a busy machine."""


class SuspensionWatch:
    """It looks for gaps in wall time, which goes on during both, as does the deadline that the agent was told."""

    def __init__(self) -> None:
        self._total_s, self._last_tick = 0.0, time.time()
        self._lock, self._done = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        self._last_tick = time.time()
        threading.Thread(target=self._watch, name="suspension", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def total_s(self) -> float:
        with self._lock:
            now = time.time()
            gap_s, self._last_tick = now - self._last_tick, now
            self._total_s += gap_s if gap_s >= _SHORTEST_S else 0
            return self._total_s

    def _watch(self) -> None:
        while not self._done.wait(_TICK_S):
            self.total_s()
