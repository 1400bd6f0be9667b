"""The picture at each twelfth of a second: upright, at its displayed aspect, and of a size fit for reading."""

import math
from collections.abc import Callable, Generator
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.media.decoding import decode_from
from pytest_vibevideo.media.detectors import largest_step, plane_pixels, same_pixels
from pytest_vibevideo.media.graphs import FilterChain
from pytest_vibevideo.media.pictures import Display
from pytest_vibevideo.records.text import TICKS_PER_S

LONG_SIDE = 1280

Pixels = NDArray[Any]

_ROUNDING_S = 0.002
_MOST_PIXELS_HELD = 1920 * 1080  # several seconds of frames can be waiting


class Frame:
    """It is scaled on first use, which most frames never have when few lines are followed."""

    def __init__(
        self, scale: Callable[[], av.VideoFrame], size: tuple[int, int], unscaled: Pixels | None = None
    ) -> None:
        self._scale, self.size, self._unscaled = scale, size, unscaled

    @cached_property
    def _yuv(self) -> av.VideoFrame:
        return self._scale()

    @cached_property
    def grey(self) -> Pixels:
        """Following a line needs no colour, and grey alone scales three times as fast."""
        import cv2  # the scan imports this module, and must work where OpenCV does not load

        return plane_pixels(self._yuv, 0) if self._unscaled is None else cv2.resize(self._unscaled, self.size)

    @cached_property
    def bgr(self) -> Pixels:
        return self.resized(*self.size)

    def is_same_as(self, other: "Frame", bounds: tuple[int, int, int, int], noise: float) -> bool:
        """Whether it is plain without scaling this frame that no grey level within the other's `bounds` has changed."""
        if self._unscaled is None or other._unscaled is None or self._unscaled.shape != other._unscaled.shape:
            return False
        scale = np.divide(self._unscaled.shape[::-1], self.size)
        (left, top), (right, bottom) = (np.reshape(bounds, (2, 2)) * scale).round().astype(int).tolist()
        return largest_step(self._unscaled[top:bottom, left:right], other._unscaled[top:bottom, left:right]) <= noise

    def resized(self, width: int, height: int) -> Pixels:
        return self._yuv.reformat(width, height, "bgr24", interpolation="AREA", threads=1).to_ndarray()


class FrameScaler:
    """Makes decoded frames fit for reading. A picture that stands still is scaled once."""

    def __init__(self, display: Display) -> None:
        scale = min(1, LONG_SIDE / max(display.width, display.height))
        width, height = (max(32, 2 * round(side * scale / 2)) for side in (display.width, display.height))
        self._size = width, height
        size = f"{height}:{width}" if display.sideways else f"{width}:{height}"
        self._filters = [f"scale={size}:flags=bilinear", "format=yuv420p", *display.upright]
        self._is_upright = not display.upright
        self._chains: dict[tuple[int, int, str], FilterChain] = {}
        self._last: tuple[av.VideoFrame, Frame] | None = None

    def scaled(self, frame: av.VideoFrame) -> Frame:
        if not (self._last and same_pixels(self._last[0], frame)):
            shape = frame.width, frame.height, frame.format.name
            if shape not in self._chains:
                self._chains = {shape: FilterChain(frame, self._filters)}
            chain = self._chains[shape]
            if frame.width * frame.height > _MOST_PIXELS_HELD:
                smaller = chain.one(frame)
                self._last = frame, Frame(lambda: smaller, self._size)
            else:
                is_plain = self._is_upright and frame.format.name == "yuv420p"
                unscaled = plane_pixels(frame, 0) if is_plain else None
                self._last = frame, Frame(lambda: chain.one(frame), self._size, unscaled)
        return self._last[1]


def ticks_before(time_s: float) -> int:
    """So a frame that appears at `time_s` is first on screen at this tick."""
    return math.ceil((time_s - _ROUNDING_S) * TICKS_PER_S)


def frames_from(video: Path, first_tick: int) -> Generator[Frame, None, None]:
    """One for each tick, without end: the last picture stays, as in a player."""
    frames = decode_from(video, first_tick / TICKS_PER_S)
    _, shown, display = next(frames)
    tick, scaler = first_tick, FrameScaler(display)
    for time_s, frame, _ in frames:
        while tick < ticks_before(time_s):
            yield scaler.scaled(shown)
            tick += 1
        shown = frame
    while True:
        yield scaler.scaled(shown)
