"""Follows each line of text that stays in place, and examines it twice a second."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_vibevideo.media.defects.fine_print import FinePrintSearch
from pytest_vibevideo.media.defects.lettering import Lettering
from pytest_vibevideo.media.defects.text_flaws import LEAST_CONTRAST, flaws_of
from pytest_vibevideo.media.defects.wording import is_like, is_words
from pytest_vibevideo.media.frames import RGB, read_frames
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.defects import DefectKind
from pytest_vibevideo.records.text import Line

LONG_SIDE = 1920
STEP_S = 0.5
HELD_SAMPLES = 3
"""In a row. What is over sooner is taken for a transition."""
_SAME_STROKES, _SOME_STROKES = 0.75, 0.3


@dataclass(frozen=True)
class TextSample:
    time_s: float
    line: Line
    flaws: dict[DefectKind, str]


HeldLine = list[TextSample]


class _FollowedLine:
    """One line, for as long as it stays in place."""

    def __init__(self, line: Line, time_s: float, picture: RGB) -> None:
        self.samples: HeldLine = []
        self.line = line
        self._is_held = False
        self._first = self._last = Lettering(picture, line.box)
        self._unexamined = [(time_s, line, self._last)]

    def follow(self, time_s: float, picture: RGB, lines: list[Line]) -> bool:
        """Whether it is still there: its strokes are the same, or else, as on a changed background, its words."""
        read_again = next((line for line in lines if line.text == self.line.text and line.overlaps(self.line)), None)
        if read_again and not _is_at(read_again, self.line):
            return False
        self.line = read_again or self.line
        now = Lettering(picture, self.line.box)
        if not now.is_unchanged_from(self._last):
            if now.likeness(self._first) < _SAME_STROKES:
                if not (read_again or self._is_still_read(now)):
                    return False
                self._first = now
            self._last = now
        self._unexamined.append((time_s, self.line, self._last))
        if self._is_held or len(self._unexamined) >= HELD_SAMPLES:
            examined = ((time, line, flaws_of(seen, line.text)) for time, line, seen in self._unexamined)
            self.samples += [TextSample(time, line, flaws) for time, line, flaws in examined if flaws is not None]
            self._unexamined.clear()
            self._is_held = True
        return True

    def _is_still_read(self, now: Lettering) -> bool:
        """Most lines that change have left, and the pixels tell that cheaply, unless the scenery outweighs the line."""
        may_stand = now.agreement(self._last) >= _SOME_STROKES or self._last.contrast < LEAST_CONTRAST
        return may_stand and is_like(now.reading.text, self.line.text)


def held_lines(file: VideoFile) -> list[HeldLine]:
    held: list[HeldLine] = []
    current: list[_FollowedLine] = []
    recent: deque[tuple[float, RGB]] = deque(maxlen=HELD_SAMPLES)
    fine_print = FinePrintSearch(HELD_SAMPLES)
    for time_s, picture, lines in _moments(file):
        recent.append((time_s, picture))
        current = [track for track in current if track.follow(time_s, picture, lines)]
        new = [
            _FollowedLine(line, time_s, picture) for line in lines if not any(_is_at(line, one.line) for one in current)
        ]
        for text, box in fine_print.new_lines(picture, [track.line.box for track in (*current, *new)]):
            if is_words(line := Line(text=text, box=box, start_s=recent[0][0], end_s=time_s)):
                track = _FollowedLine(line, *recent[0])
                has_stood = all(track.follow(*moment, []) for moment in list(recent)[1:])
                new.append(track if has_stood else _FollowedLine(line, time_s, picture))
        held += [track.samples for track in new]
        current += new
    return [samples for samples in held if samples]


def _moments(file: VideoFile) -> Iterator[tuple[float, RGB, list[Line]]]:
    """The time, the picture and the lines of text at each step."""
    waiting = deque((time_s, lines) for time_s, lines in file.lines_by_tick(None) if not time_s % STEP_S)
    for frame in read_frames(file.path):
        while waiting and frame.is_within((waiting[0][0], math.inf)):
            time_s, lines = waiting.popleft()
            yield time_s, frame.scaled(LONG_SIDE), list(filter(is_words, lines))


def _is_at(line: Line, other: Line) -> bool:
    leeway = (line.box[3] - line.box[1]) / 3
    return all(abs(mine - theirs) <= leeway for mine, theirs in zip(line.box, other.box, strict=True))
