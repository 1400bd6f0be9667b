"""A video with the folder that keeps its measurements. Each is made on first use, and its libraries imported then."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_vibevideo.media.answers import MissingContentError
from pytest_vibevideo.media.stored_scan import stored_scan
from pytest_vibevideo.media.text.screen import LOOKS_PER_S, read_seconds
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.checks import Region
from pytest_vibevideo.records.scan import Scan
from pytest_vibevideo.records.speech import Languages, Transcript, Voice
from pytest_vibevideo.records.sync import Sync
from pytest_vibevideo.records.text import TICKS_PER_S, Line, joined

if TYPE_CHECKING:
    from pytest_vibevideo.media.stutter import Stutter


@dataclass
class VideoFile:
    """Its methods raise UnplayableVideo for a fault of the file, and ModelError when a model fails."""

    path: Path
    folder: Path
    language: str | None = None
    """The one that speech is expected in. English when it is not known."""
    known_scan: Scan | None = None

    def scan(self) -> Scan:
        """It also fills the folder's `signals`, which the measurements of sound and motion read."""
        self.known_scan = self.known_scan or stored_scan(self.path, self.folder)
        return self.known_scan

    def scanned_folder(self) -> Path:
        self.scan()
        return self.folder

    def within_video(self, window: Span | None) -> Span:
        """The part of the window that the video fills. Nothing can be said of a window past its end."""
        duration_s = self.scan().duration_s
        start_s, end_s = window or (0, duration_s)
        if start_s >= duration_s:
            raise MissingContentError(f"the video ends at {duration_s:.1f} s")
        return start_s, min(end_s, duration_s)

    def events(self) -> Sync:
        """Where sounds start and the picture changes, and the offset between the two."""
        from pytest_vibevideo.media.sync.measure import event_sync

        return event_sync(self.scanned_folder())

    def stutter(self) -> "Stutter":
        from pytest_vibevideo.media.signals import load_signals
        from pytest_vibevideo.media.stutter import find_stutter

        return find_stutter(load_signals(self.scanned_folder() / "signals").motion)

    def voice(self) -> Voice:
        from pytest_vibevideo.media.speech import measure

        return measure.voice(self.scanned_folder())

    def languages(self) -> Languages:
        from pytest_vibevideo.media.speech import measure

        return measure.languages(self.scanned_folder(), self.language or "en")

    def transcript(self) -> Transcript:
        """It has no words when nobody speaks."""
        from pytest_vibevideo.media.speech import measure

        return measure.transcript(self.scanned_folder(), self.language or "en")

    def lyrics(self) -> Transcript:
        """The words in the sounds that are not speech. For music without any, some may be made up."""
        from pytest_vibevideo.media.speech import measure

        return measure.lyrics(self.scanned_folder(), self.language or "en")

    def lines(self, window: Span | None = None, region: Region | None = None, *, closely: bool = False) -> list[Line]:
        """The lines of text on screen, in order of appearance and then from the top down."""
        found = joined(
            {line for _, lines in self.lines_by_tick(window, region=region, closely=closely) for line in lines}
        )
        end_s = round(self.scan().duration_s, 3)  # the last second is read whole, even where the video ends within it
        return [line.model_copy(update={"end_s": min(line.end_s, end_s)}) for line in found]

    def lines_around(self, time_s: float, within_s: float = 1.0) -> list[Line]:
        return self.lines((time_s - within_s, time_s + within_s + 1 / TICKS_PER_S))

    def lines_by_tick(
        self,
        window: Span | None,
        looks: int = LOOKS_PER_S,
        region: Region | None = None,
        skim_for: str | None = None,
        *,
        closely: bool = False,
    ) -> Iterator[tuple[float, tuple[Line, ...]]]:
        """The time and the lines of each twelfth of a second. The video is read only as far as the caller goes."""
        duration_s = self.scan().duration_s
        start_s, end_s = window or (0, math.inf)
        first, stop = (math.ceil(TICKS_PER_S * time - 0.01) for time in (max(0, start_s), min(end_s, duration_s)))
        if start_s < duration_s and end_s >= 0:
            stop = max(stop, first + 1)
        seconds = range(first // TICKS_PER_S, math.ceil(stop / TICKS_PER_S)) if first < stop else range(0)
        with closing(read_seconds(self.path, self.folder, seconds, looks, skim_for, closely=closely)) as read:
            for second in read:
                lines = [line for line in second.lines if not region or self._is_inside(line, region)]
                start = second.start_s * TICKS_PER_S
                for tick in range(max(first, start), min(stop, start + TICKS_PER_S)):
                    time_s = round(tick / TICKS_PER_S, 3)
                    yield time_s, tuple(line for line in lines if line.start_s <= time_s < line.end_s)

    def region_of(self, lines: Sequence[Line]) -> Region:
        """The smallest that holds them all."""
        aspect = self.scan().width / self.scan().height
        lefts, tops, rights, bottoms = zip(*(line.box for line in lines), strict=True)
        return round(min(lefts) / aspect, 3), min(tops), round(max(rights) / aspect, 3), max(bottoms)

    def _is_inside(self, line: Line, region: Region) -> bool:
        """By its centre, since the box that OCR draws is loose."""
        left, top, right, bottom = self.region_of([line])
        return region[0] <= (left + right) / 2 <= region[2] and region[1] <= (top + bottom) / 2 <= region[3]
