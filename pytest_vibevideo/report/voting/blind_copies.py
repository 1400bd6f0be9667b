"""Copies of the videos with their streams alone: a browser shows a title tag, and an agent may have signed it."""

import math
import secrets
import threading
from collections.abc import Callable
from pathlib import Path

from pytest_vibevideo.media.limits import UnplayableVideo
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.report.stored_video import stored_video
from pytest_vibevideo.store import StoredRun

MOST_COPIES = 200


class BlindCopies:
    """Made when they are first needed. Safe to use from several threads."""

    def __init__(self, stored: StoredRun, scratch: Path, warn: Callable[[str], None]) -> None:
        self._scratch, self._warn = scratch, warn
        videos = {trial: stored_video(stored.path, one) for trial, one in stored.results.items() if one.playable}
        self._videos = {trial: video for trial, video in videos.items() if video}
        self._copies: dict[Trial, Path] = {}
        """The most recently used last."""
        self._lock = threading.Lock()

    @property
    def trials(self) -> list[Trial]:
        """The trials whose video can be shown, as far as is known."""
        return list(self._videos)

    def of(self, trial: Trial) -> Path | None:
        with self._lock:
            if not (trial in self._videos and (copy := self._copies.pop(trial, None) or self._copy(trial))):
                return None
            self._copies[trial] = copy
            if len(self._copies) > MOST_COPIES:
                self._copies.pop(next(iter(self._copies))).unlink()
            return copy

    def _copy(self, trial: Trial) -> Path | None:
        import av

        from pytest_vibevideo.media.remux import Part, remux
        from pytest_vibevideo.media.source import open_video, picture_streams, played

        video, copy = self._videos[trial], self._scratch / f"{secrets.token_hex(8)}.mp4"
        try:
            with open_video(video) as container:
                streams = (played(picture_streams(container)), played(container.streams.audio))
                parts = [Part(video, stream.index) for stream in streams if stream]
            remux(copy, parts, math.inf)
        except (UnplayableVideo, ValueError, av.FFmpegError, AssertionError) as fault:
            copy.unlink(missing_ok=True)
            if isinstance(fault, OSError):  # a full disk is no fault of this video
                raise
            self._warn(f"Left out {trial}: its streams cannot be copied ({fault}).")
            del self._videos[trial]
            return None
        return copy
