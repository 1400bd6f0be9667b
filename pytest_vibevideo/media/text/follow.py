"""Searches the picture for text now and then, and follows each line through the frames between two searches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pytest_vibevideo.media.matching.lines import may_be_part
from pytest_vibevideo.media.text.frames import Frame
from pytest_vibevideo.media.text.ocr import read_line
from pytest_vibevideo.media.text.patches import Patch, Similarity
from pytest_vibevideo.media.text.search import LineSearch
from pytest_vibevideo.media.text.tiles import with_tiles_read
from pytest_vibevideo.records.text import TICKS_PER_S, Line, Second, joined

_UNCHANGED, _SAME_GLYPHS, _ALIKE = 0.95, 0.6, 0.5
_FAINT = 0.3
_LONGEST_ON_TILES = 8


@dataclass(frozen=True)
class DetectedText:
    frame: Frame
    lines: Sequence[Patch]
    """Those without text are shapes that look like a character. They are kept so as not to be read again."""

    def parts_of(self, texts: Sequence[str]) -> list[Patch]:
        return [line for line in self.lines if _is_wanted(line, texts)]


class LineTrack(NamedTuple):
    line: Patch
    start: int
    stop: int
    """Indices of frames."""


class TextReader:
    """Reads the seconds of one video. What it found in one is the starting point for the next."""

    def __init__(self, first: Frame, *, skims: bool = False, closely: bool = False) -> None:
        self.skims, self.closely = skims, closely
        self._search = LineSearch(first, only_words=skims, closely=closely)
        self._last: DetectedText | None = None

    def read_second(self, start_s: int, frames: Sequence[Frame], looks: int, texts: Sequence[str] = ()) -> Second:
        """`frames` has one for each tick, and the first of the next second. Skimming follows only parts of `texts`."""
        stride, height, lines = TICKS_PER_S // looks, frames[0].size[1], []
        first = self._last if self._last and self._last.frame is frames[0] else self._detect(frames[0], texts)
        for tick in range(0, TICKS_PER_S, stride):
            last = self._detect(frames[tick + stride], texts)
            lines += [
                Line(
                    text=line.text,
                    box=(np.array(line.bounds) / height).round(3).tolist(),
                    start_s=round(start_s + (tick + start) / TICKS_PER_S, 3),
                    end_s=round(start_s + (tick + min(stop, stride)) / TICKS_PER_S, 3),
                )
                for line, start, stop in _tracks(
                    first.parts_of(texts), last.parts_of(texts), frames[tick : tick + stride + 1]
                )
                if start < stride
            ]
            first = last
        found = tuple(joined(lines))
        return Second(start_s=start_s, looks=looks, lines=found, skimmed_for=tuple(texts), closely=self.closely)

    def _detect(self, frame: Frame, texts: Sequence[str]) -> DetectedText:
        earlier = self._last.lines if self._last else ()
        known, altered = [], []
        for line, similarity in (line.found_in(frame) for line in earlier):
            if _is_unchanged(line, similarity):
                known.append(line)
            elif line.text:
                altered.append((line, similarity))
        new = []
        known_bounds, altered_bounds = [line.bounds for line in known], [line.bounds for line, _ in altered]
        for corners in self._search.new_lines(frame, known_bounds, altered_bounds):
            bounds = np.concatenate([corners.min(axis=0), corners.max(axis=0)])
            if not any(np.abs(bounds - line.bounds).max() <= line.size / 4 for line in known):
                new.append(Patch(read_line(frame.bgr, corners), corners, frame))
        lines = [line for line in known if not any(_takes_in(other, line) for other in new)]
        lines += [line for line in new if line.text or line.is_squarish]
        # On a busy background the search can miss a line, or box it badly. Its old box tells whether it is still there.
        for line, similarity in altered:
            text = _squeezed(line.text)
            is_missed = _is_wanted(line, texts) and not any(text in _squeezed(other.text) for other in lines)
            if is_missed and _is_alike(similarity) and _squeezed((again := _read_again(line, frame)).text) == text:
                lines = [*(other for other in lines if not again.covers(other)), again]
        if not self.skims:
            lines = with_tiles_read(lines, [line for line in new if len(line.text) <= _LONGEST_ON_TILES], frame)
        self._last = DetectedText(frame, lines)
        return self._last


def _is_wanted(line: Patch, texts: Sequence[str]) -> bool:
    """Without `texts`, every line that has text is."""
    return any(may_be_part(line.text, text) for text in texts) if texts else bool(line.text)


def _tracks(first: Sequence[Patch], last: Sequence[Patch], frames: Sequence[Frame]) -> Iterator[LineTrack]:
    """`frames` goes from the one that has the `first` lines to the one that has the `last`."""
    count = len(frames)
    before, after = ({_squeezed(line.text) for line in lines} for lines in (first, last))
    broken = set()
    for line in first:
        if (text := _squeezed(line.text)) in after:
            lost = _lost_at(line, frames)
            if lost is None or _has_only_moved(line, last, frames[lost]):
                yield LineTrack(line, 0, count)
                continue
            broken.add(text)
        yield from _follow(line, frames)
    for line in last:
        if _squeezed(line.text) in broken or _squeezed(line.text) not in before:
            yield from (LineTrack(run.line, count - run.stop, count - run.start) for run in _follow(line, frames[::-1]))


def _has_only_moved(line: Patch, last: Sequence[Patch], between: Frame) -> bool:
    """A line that was lost and found again has blinked, or has moved too fast to follow. A search tells which."""
    text = _squeezed(line.text)
    if len(text) < 2:
        return False
    again = next(other for other in last if _squeezed(other.text) == text)
    corners = np.reshape([line.bounds, again.bounds], (4, 2))
    way = (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
    found = LineSearch(between, only_altered=True).new_lines(between, [], [way])
    return any(_squeezed(read_line(between.bgr, corners)) == text for corners in found)


def _lost_at(line: Patch, frames: Sequence[Frame]) -> int | None:
    for index, frame in enumerate(frames[1:-1], 1):
        line, similarity = line.found_in(frame)
        if not _is_alike(similarity):
            return index
    return None


def _follow(line: Patch, frames: Sequence[Frame]) -> Iterator[LineTrack]:
    """Until it goes. A line that changes its looks is read again, and one typed out is followed to its first word."""
    start, now = 0, line
    for index, frame in enumerate(frames[1:], 1):
        now, similarity = now.found_in(frame)
        if _holds(similarity):
            continue
        now = _read_again(now, frame)
        if _squeezed(now.text) != _squeezed(line.text):
            yield LineTrack(line, start, index)
            if not (now.text and _squeezed(line.text).startswith(_squeezed(now.text))):
                return
            line, start = now, index
    yield LineTrack(line, start, len(frames))


def _read_again(line: Patch, frame: Frame) -> Patch:
    """In its own box. A scrap of two characters is not worth it: most are shapes taken for letters."""
    corners = line.corners + np.array(line.shift, np.float32)
    is_worth = len(line.text) > 2 and not line.is_blank_in(frame.grey)
    return Patch(read_line(frame.bgr, corners) if is_worth else "", corners, frame)


def _is_alike(similarity: Similarity) -> bool:
    return similarity.whole >= _ALIKE and similarity.contrast >= _FAINT


def _holds(similarity: Similarity) -> bool:
    return similarity.worst >= _SAME_GLYPHS and similarity.contrast >= _FAINT


def _is_unchanged(line: Patch, similarity: Similarity) -> bool:
    """A line that has grown stronger is read again, as it may have been caught fading in."""
    is_same = similarity.worst >= _UNCHANGED if line.text else similarity.whole >= _SAME_GLYPHS
    return is_same and _FAINT < similarity.contrast < 1.5


def _takes_in(new: Patch, known: Patch) -> bool:
    """As when a line is typed further."""
    return (new.covers(known) or known.covers(new)) and _squeezed(known.text) in _squeezed(new.text)


def _squeezed(text: str) -> str:
    return "".join(text.split())
