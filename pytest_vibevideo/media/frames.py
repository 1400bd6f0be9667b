"""A video's frames as a player shows them: upright, with square pixels, and each for as long as it stays."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np

from pytest_vibevideo.media.decoding import ROUNDING_S, WORTH_SEEKING_S, decode_from
from pytest_vibevideo.media.detectors import plane_pixels
from pytest_vibevideo.media.graphs import FilterChain
from pytest_vibevideo.media.picture.colors import color_mask, find_objects, joined_masks, median_color, share_of
from pytest_vibevideo.media.picture.label import read_label
from pytest_vibevideo.media.picture.objects import ColorObject
from pytest_vibevideo.media.picture.pixels import RGB as RGB
from pytest_vibevideo.media.picture.pixels import WHOLE, region_slices
from pytest_vibevideo.media.pictures import Display
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.checks import Region
from pytest_vibevideo.suite.colors import MIN_AREA, TOLERANCE, Color, color_text
from pytest_vibevideo.suite.measures import check_region, in_order

_ANALYSED_SIDE = 640
"""Colours, objects and motion are found in a picture this large."""
_LABEL_SIDE = 480
_KEPT_CHAINS = 256
_RGB_PLANES = (2, 0, 1)


class _Converter:
    """Filters take a while to set up, so all the frames of a video share them."""

    def __init__(self, display: Display) -> None:
        self.display = display
        self._chains: dict[object, FilterChain] = {}

    def rgb(self, frame: av.VideoFrame, region: Region, long_side: int) -> RGB:
        key = frame.width, frame.height, frame.format.name, region, long_side
        if key not in self._chains:
            if len(self._chains) >= _KEPT_CHAINS:
                self._chains.clear()
            self._chains[key] = FilterChain(frame, self._filters(region, long_side))
        converted = self._chains[key].one(frame)
        if converted.format.is_planar:
            return np.asarray(cv2.merge([plane_pixels(converted, index) for index in _RGB_PLANES]), np.uint8)
        return np.ascontiguousarray(converted.to_ndarray(), np.uint8)

    def _filters(self, region: Region, long_side: int) -> list[str]:
        left, top, right, bottom = region
        sides = (right - left) * self.display.width, (bottom - top) * self.display.height
        width, height = (max(1, round(side * min(1, long_side / max(sides)))) for side in sides)
        crop = f"crop=max(2,iw*{right - left}):max(2,ih*{bottom - top}):iw*{left}:ih*{top}"
        # Interpolating the colour would take three times as long on a large picture. FFmpeg is quick at it for planes.
        is_small = max(width, height) <= _ANALYSED_SIDE
        exact, layout = ("+full_chroma_int+accurate_rnd", "gbrp") if is_small else ("", "rgb24")
        scale = f"scale={width}:{height}:flags=area{exact}"
        return [*self.display.upright, *([crop] if region != WHOLE else []), scale, f"format={layout}"]


class TimedFrame:
    """On screen from `time_s` until `end_s`. Its pixels are converted only when they are asked for.

    A region is (left, top, right, bottom) in fractions of the picture, and None is all of it.
    """

    def __init__(self, time_s: float, end_s: float, frame: av.VideoFrame, converter: _Converter) -> None:
        self.time_s, self.end_s = time_s, end_s
        self._frame, self._converter = frame, converter
        self._scaled: dict[tuple[Region, int], RGB] = {}

    @property
    def size(self) -> tuple[int, int]:
        return self._converter.display.width, self._converter.display.height

    @property
    def rgb(self) -> RGB:
        """At the displayed size."""
        return self.scaled(max(self.size))

    def scaled(self, long_side: int) -> RGB:
        """No larger than this, which is quicker than `rgb`."""
        return self.crop(None, long_side)

    def crop(self, region: Region | None, long_side: int | None = None) -> RGB:
        """At the displayed resolution, or else no larger than `long_side`."""
        key = check_region(region or WHOLE), long_side or max(self.size)
        if key not in self._scaled:
            self._scaled[key] = self._converter.rgb(self._frame, *key)
        return self._scaled[key]

    def part(self, region: Region | None) -> RGB:
        """The region of one small picture that all regions share, so that a hundred cost little more than one."""
        small = self.scaled(_ANALYSED_SIDE)
        return small[region_slices(small.shape, check_region(region or WHOLE))]

    def color(self, region: Region | None = None) -> tuple[int, int, int]:
        """The median red, green and blue."""
        return median_color(self.part(region))

    def color_share(self, color: Color, region: Region | None = None, *, tolerance: float = TOLERANCE) -> float:
        """How much of the region has this colour, from 0 to 1."""
        return share_of(color_mask(self.part(region), color_text(color), tolerance))

    def objects(
        self, color: Color, region: Region | None = None, *, min_area: float = MIN_AREA, tolerance: float = TOLERANCE
    ) -> list[ColorObject]:
        """The patches of this colour, from left to right. `min_area` is a share of the whole picture."""
        return self.objects_of_any([color], region, min_area=min_area, tolerance=tolerance)

    def objects_of_any(
        self,
        colors: Sequence[Color],
        region: Region | None = None,
        *,
        min_area: float = MIN_AREA,
        tolerance: float = TOLERANCE,
    ) -> list[ColorObject]:
        """Patches of these colours that touch are one object, as the parts of a stacked bar are."""
        small = self.scaled(_ANALYSED_SIDE)
        rows, columns = region_slices(small.shape, check_region(region or WHOLE))
        height, width = small.shape[:2]
        covered = columns.start / width, rows.start / height, columns.stop / width, rows.stop / height
        masks = [color_mask(small[rows, columns], color_text(color), tolerance) for color in colors]
        return find_objects(joined_masks(masks), covered, min_area)

    def read(self, region: Region) -> str:
        """The text of the label that fills this region. Empty when nothing there is legible."""
        return read_label(self.crop(region, _LABEL_SIDE))

    def is_within(self, window: Span | None) -> bool:
        """Whether it is on screen at some moment of the window, which includes its start and not its end."""
        start_s, end_s = window or (0, math.inf)
        if self.end_s <= start_s + ROUNDING_S:
            return False
        return self.time_s < end_s - ROUNDING_S or self.time_s <= start_s + ROUNDING_S

    def has_reached(self, window: Span | None) -> bool:
        """Whether no later frame is within the window."""
        return window is not None and self.end_s > window[0] + ROUNDING_S and self.end_s >= window[1] - ROUNDING_S


class FrameTimer:
    """Gives each decoded frame its end, which is known only from the next."""

    def __init__(self) -> None:
        self.last: TimedFrame | None = None
        """Until another comes, it ends when the file says so."""
        self._converter: _Converter | None = None

    def add(self, time_s: float, frame: av.VideoFrame, display: Display) -> TimedFrame | None:
        """Returns the frame before, which ends here."""
        self._converter = self._converter or _Converter(display)
        before, length_s = self.last, 0.0
        if before:
            before.end_s, length_s = time_s, time_s - before.time_s
        stated_s = float(frame.duration * (frame.time_base or 0))
        self.last = TimedFrame(time_s, time_s + (stated_s or length_s), frame, self._converter)
        return before


class FrameReader:
    """Goes forward through a video, and seeks where that saves decoding. Raises UnplayableVideo."""

    def __init__(self, video: Path) -> None:
        self._video = video
        self._frames: Generator[TimedFrame, None, None] | None = None
        self._position_s = self._sought_s = 0.0

    def next_frame(self, wanted_from_s: float) -> TimedFrame | None:
        """It may be from before the time that is wanted, and is never from after it if that is still to come."""
        if self._frames is None:
            self._frames, self._sought_s = _timed_frames(self._video, wanted_from_s), wanted_from_s
        elif wanted_from_s > max(self._sought_s, self._position_s + 2 * WORTH_SEEKING_S):
            later, self._sought_s = _timed_frames(self._video, wanted_from_s), wanted_from_s
            # A seek lands on a key frame, which may be behind us.
            if (frame := next(later, None)) and frame.time_s > self._position_s:
                self._frames.close()
                self._frames, self._position_s = later, frame.time_s
                return frame
            later.close()
        frame = next(self._frames, None)
        self._position_s = frame.time_s if frame else math.inf
        return frame

    def close(self) -> None:
        if self._frames:
            self._frames.close()


def read_frames(video: Path, window: Span | None = None) -> Generator[TimedFrame, None, None]:
    """Those within the window. Raises UnplayableVideo."""
    for frame in _timed_frames(video, in_order(window)[0] if window else 0):
        if frame.is_within(window):
            yield frame
        if frame.has_reached(window):
            return


def frames_at(video: Path, times_s: Sequence[float]) -> Generator[TimedFrame, None, None]:
    """The frame that is on screen at each time, as far as the video goes. The times are in order."""
    if any(later < earlier for earlier, later in pairwise([0, *times_s])):
        raise ValueError("times_s: write them from 0 up, the earliest first")
    with closing(FrameReader(video)) as reader:
        frame = None
        for time_s in times_s:
            while frame is None or not frame.has_reached((time_s, time_s)):
                if (frame := reader.next_frame(time_s)) is None:
                    return
            yield frame


def frame_at(video: Path, time_s: float) -> TimedFrame:
    """Past the end it is the last one, as in a player."""
    for frame in _timed_frames(video, time_s):
        if frame.end_s > time_s + ROUNDING_S:
            break
    return frame


def _timed_frames(video: Path, start_s: float) -> Generator[TimedFrame, None, None]:
    timer = FrameTimer()
    for decoded in decode_from(video, start_s):
        if frame := timer.add(*decoded):
            yield frame
    if timer.last:
        yield timer.last
