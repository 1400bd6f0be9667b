"""Text on screen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from pytest_vibevideo.media.answers import (
    Answer,
    NotMeasurableError,
    TextAnswer,
    at,
    nearest,
    nearest_text,
)
from pytest_vibevideo.media.matching.lines import shows
from pytest_vibevideo.media.text.screen import LOOKS_PER_S
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.checks import Region
from pytest_vibevideo.records.text import TICKS_PER_S, Line
from pytest_vibevideo.suite.measures import TextAbsent, TextInOrder, TextShown
from pytest_vibevideo.suite.scripts import READABLE, unreadable_script

TICK_S = 1 / TICKS_PER_S

_ROUNDING_S = 0.002
_ENOUGH_S = 5


class Sighting(NamedTuple):
    """An unbroken stretch in which a text is on screen."""

    start_s: float
    end_s: float
    time_s: float
    box: Region
    """Where it is at `time_s`, which is the middle of the stretch."""

    @property
    def span(self) -> Span:
        return self.start_s, self.end_s

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def text_shown(measure: TextShown, file: VideoFile) -> TextAnswer:
    # Each end is known to a tick, and the doubt goes to the video.
    needed_s, enough_s = measure.min_s - TICK_S - _ROUNDING_S, measure.min_s + _ENOUGH_S
    brief: list[Sighting] = []
    tries = [(LOOKS_PER_S, True), (LOOKS_PER_S, False)]
    for looks, skim in tries if measure.min_s >= 1 / LOOKS_PER_S else [*tries, (2 * LOOKS_PER_S, False)]:
        brief = []
        for seen in sightings(
            file, measure.text, measure.between, measure.region, looks=looks, skim=skim, enough_s=enough_s
        ):
            if seen.length_s >= needed_s:
                at_least = "at least " if seen.length_s >= enough_s else ""
                words = f"shown for {at_least}{seen.length_s:.1f} s, from {seen.start_s:.1f} s"
                return TextAnswer(True, words, (seen.span,), time_s=seen.time_s, box=seen.box, start_s=seen.start_s)
            brief.append(seen)
    if not brief:
        miss = _not_seen(file, measure.text, measure.between, measure.region)
        return TextAnswer(False, miss.measured, miss.spans, time_s=miss.time_s, box=miss.box)
    seen, spans = max(brief, key=lambda each: each.length_s), tuple(each.span for each in brief)
    words = f"shown for {seen.length_s:.1f} s at most: {at(spans)}"
    return TextAnswer(False, words, spans, time_s=seen.time_s, box=seen.box, start_s=seen.start_s)


def text_in_order(measure: TextInOrder, file: VideoFile) -> Answer:
    return _in_order(measure, file, skim=True) or _in_order(measure, file, skim=False)


def _in_order(measure: TextInOrder, file: VideoFile, *, skim: bool) -> Answer:
    firsts: list[Sighting] = []
    for text in measure.texts:
        if (first := next(sightings(file, text, measure.between, measure.region, skim=skim, enough_s=1), None)) is None:
            miss = _not_seen(file, text, measure.between, measure.region)
            return replace(miss, measured=f'"{text}" is {miss.measured}', spans=tuple(seen.span for seen in firsts))
        firsts.append(first)
    words = ", ".join(f'"{text}" at {seen.start_s:.1f} s' for text, seen in zip(measure.texts, firsts, strict=True))
    early = [later for earlier, later in pairwise(firsts) if later.start_s <= earlier.start_s]
    shown, spans = (early or firsts)[0], tuple(seen.span for seen in firsts)
    return Answer(not early, f"first shown: {words}", spans, time_s=shown.time_s, box=shown.box)


def text_absent(measure: TextAbsent, file: VideoFile) -> Answer:
    if seen := next(sightings(file, measure.text, measure.between, measure.region, enough_s=_ENOUGH_S), None):
        return Answer(False, f"shown from {seen.start_s:.1f} s", (seen.span,), time_s=seen.time_s, box=seen.box)
    looked = file.within_video(measure.between)
    return Answer(True, f"not seen, looking every {1 / LOOKS_PER_S:g} s from {at([looked])}", (looked,))


def sightings(
    file: VideoFile,
    text: str,
    window: Span | None,
    region: Region | None = None,
    *,
    looks: int = LOOKS_PER_S,
    skim: bool = False,
    enough_s: float = math.inf,
) -> Iterator[Sighting]:
    """One that lasts `enough_s` ends the search, so that no more is read than is needed.

    With `skim`, any quick reading will do, so some sightings may be missing. Without it, the search is a close one.
    """
    require_readable(text)
    ticks: list[tuple[float, tuple[Line, ...]]] = []
    before, is_shown = None, False
    for time_s, lines in file.lines_by_tick(window, looks, region, text if skim else None, closely=not skim):
        if lines != before:
            before, is_shown = lines, shows(lines, text)
        if is_shown:
            ticks.append((time_s, lines))
            if round(time_s + TICK_S, 3) - ticks[0][0] >= enough_s:
                break
        elif ticks:
            yield _sighting(file, text, ticks)
            ticks = []
    if ticks:
        yield _sighting(file, text, ticks)


def require_readable(text: str) -> None:
    """Otherwise the text would never be seen, and so always be absent."""
    if script := unreadable_script(text):
        raise NotMeasurableError(f'"{text}" is in {script}, and only {READABLE} can be read on screen', "nobody")


def _sighting(file: VideoFile, text: str, ticks: Sequence[tuple[float, tuple[Line, ...]]]) -> Sighting:
    time_s, lines = ticks[len(ticks) // 2]
    needed = [line for line in lines if shows([line], text)][:1]
    needed = needed or [line for line in lines if not shows([other for other in lines if other != line], text)]
    return Sighting(ticks[0][0], round(ticks[-1][0] + TICK_S, 3), time_s, file.region_of(needed or lines))


def _not_seen(file: VideoFile, text: str, window: Span | None, region: Region | None) -> Answer:
    """It points at the text outside the region, or at the most similar line, or else at the middle of the window."""
    looked = file.within_video(window)
    if region and (seen := next(sightings(file, text, window, enough_s=1), None)):
        return Answer(False, "shown only outside the region", (seen.span,), time_s=seen.time_s, box=seen.box)
    lines = file.lines(window, region)
    if not (similar := nearest_text(text, (line.text for line in lines))):
        return Answer(False, "not seen", (looked,), time_s=sum(looked) / 2, box=region)
    line = max((line for line in lines if line.text == similar), key=lambda line: line.end_s - line.start_s)
    span = max(line.start_s, looked[0]), min(line.end_s, looked[1])
    return Answer(
        False, "not seen" + nearest(text, [similar]), (span,), time_s=sum(span) / 2, box=file.region_of([line])
    )
