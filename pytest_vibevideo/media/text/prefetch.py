"""Reads the text that will be asked about from the frames that the scan decodes anyway.

Finding a given text takes far less than reading everything, so a second is only skimmed where that is all that is
asked. A question that the skim does not answer with a yes has the second read in full.
"""

import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import TYPE_CHECKING

import av

from pytest_vibevideo.media.inference import ModelError, running
from pytest_vibevideo.media.matching.lines import shows
from pytest_vibevideo.media.pictures import Display
from pytest_vibevideo.media.text.frames import Frame, FrameScaler, ticks_before
from pytest_vibevideo.media.text.screen import TextRequest, store_seconds, stored_seconds
from pytest_vibevideo.records.text import TICKS_PER_S, Second

if TYPE_CHECKING:
    from pytest_vibevideo.media.text.follow import TextReader

_WAITING_SECONDS = 3
_FOLLOWED_S = 3


class TextPrefetch:
    """Call `show` with each frame in turn, then `finish`. `worker` has one thread.

    A fault only ends the reading. The question that needs the text meets it again, and reports it.
    """

    def __init__(self, folder: Path, requests: Sequence[TextRequest], worker: Executor) -> None:
        self._folder, self._requests, self._worker = folder, requests, worker
        self._known = set(stored_seconds(folder))
        self._tick = 0
        self._shown: tuple[av.VideoFrame, FrameScaler] | None = None
        self._frames: list[Frame] = []
        self._reader: TextReader | None = None
        self._waiting: deque[Future[None]] = deque()
        self._seconds: list[Second] = []
        self._has_failed = False

    def show(self, time_s: float, frame: av.VideoFrame, display: Display) -> None:
        self._advance_to(ticks_before(time_s))
        self._shown = frame, self._shown[1] if self._shown else FrameScaler(display)

    def finish(self, duration_s: float) -> None:
        self._advance_to(math.ceil(ticks_before(duration_s) / TICKS_PER_S) * TICKS_PER_S + 1)
        for job in self._waiting:
            job.result()
        store_seconds(self._folder, self._seconds)

    def _advance_to(self, stop: int) -> None:
        while self._shown and self._tick < stop:
            frame, scaler = self._shown
            start_s, place = divmod(self._tick, TICKS_PER_S)
            if place == 0 and self._frames:
                self._submit(start_s - 1, [*self._frames, scaler.scaled(frame)])
                self._frames = []
            if start_s not in self._known and any(request.looks for request in self._requests_at(start_s)):
                self._frames.append(scaler.scaled(frame))
            self._tick += 1

    def _requests_at(self, start_s: int) -> list[TextRequest]:
        return [request for request in self._requests if request.window[0] - 1 < start_s < request.window[1]]

    def _submit(self, start_s: int, frames: Sequence[Frame]) -> None:
        if len(self._waiting) == _WAITING_SECONDS:
            self._waiting.popleft().result()
        self._waiting.append(self._worker.submit(self._read, start_s, frames))

    def _read(self, start_s: int, frames: Sequence[Frame]) -> None:
        requests = self._requests_at(start_s)
        if self._has_failed or not any(request.looks for request in requests):
            return
        texts = [request.skim_for for request in requests if request.skim_for]
        skims, looks = len(texts) == len(requests), max(request.looks for request in requests)
        closely = any(request.closely for request in requests)
        try:
            with running("Reading on-screen text"):
                from pytest_vibevideo.media.text.follow import TextReader

                if self._reader is None or (self._reader.skims, self._reader.closely) != (skims, closely):
                    self._reader = TextReader(frames[0], skims=skims, closely=closely)
                second = self._reader.read_second(start_s, frames, looks, texts if skims else ())
        except ModelError:
            self._has_failed = True
        else:
            self._seconds.append(second)
            self._requests = [_after(second, request) for request in self._requests]


def _after(second: Second, request: TextRequest) -> TextRequest:
    """What is still wanted once this second is known."""
    start_s, end_s = request.window
    is_within = start_s <= second.start_s < end_s
    if request.until_seen and request.skim_for and is_within and shows(second.lines, request.skim_for):
        return request._replace(window=(start_s, min(end_s, second.start_s + _FOLLOWED_S)))
    return request
