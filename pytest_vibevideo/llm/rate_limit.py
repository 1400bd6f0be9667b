"""Limits on calls to a provider that hold across processes. They are file locks, so they die with their holder."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from pytest_vibevideo.files import cache_folder, content_key, write_atomically

_POLL_S = 0.05


class RateLimiter:
    def __init__(self, provider: str, at_once: int) -> None:
        self._folder = cache_folder("rate-limits") / content_key(provider)
        self._folder.mkdir(exist_ok=True)
        self._at_once = at_once

    @contextmanager
    def take(self) -> Iterator[None]:
        while not (lock := self._free_lock()):
            time.sleep(_POLL_S)
        try:
            while (left_s := self._paused_until() - time.time()) > 0:
                time.sleep(left_s)
            yield
        finally:
            lock.release()

    def pause(self, seconds: float) -> None:
        """A provider's Retry-After is meant for every worker, not only for the one that received it."""
        with FileLock(self._folder / "pause.lock"):
            write_atomically(self._folder / "paused-until", str(max(self._paused_until(), time.time() + seconds)))

    def _paused_until(self) -> float:
        file = self._folder / "paused-until"
        return float(file.read_text()) if file.exists() else 0

    def _free_lock(self) -> FileLock | None:
        for number in range(self._at_once):
            lock = FileLock(self._folder / f"{number}.lock")
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
            return lock
        return None
