"""Black frames, frozen frames and motion. Every pixel counts, so a thin moving line is seen."""

from array import array
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from pytest_vibevideo.media.graphs import FilterChain
from pytest_vibevideo.media.timing import Timing, stretches

BLACK_LUMA = 0.06
BLACK_SHARE = 0.98
VISIBLE_LUMA = 0.2
VISIBLE_SHARE = 0.00005
"""A title or a dot on black is something to see, though blackdetect calls such a frame black."""
BLACK_SECONDS = 0.5
FROZEN_CHANGE = 0.001
FROZEN_SECONDS = 2

_GLANCE_ROWS = 16
_RETOUCH_LEVELS = 2
_MOTION_ROUNDING = 5e-6  # scdet gives a percentage with three decimals


def plane_pixels(frame: av.VideoFrame, index: int) -> NDArray[Any]:
    """A view of one plane of a planar frame, without the padding at the end of each row."""
    plane = frame.planes[index]
    rows = np.frombuffer(memoryview(plane), np.uint8 if frame.format.components[0].bits <= 8 else np.uint16)
    return rows.reshape(plane.height, -1)[:, : plane.width]


def same_pixels(one: av.VideoFrame, other: av.VideoFrame) -> bool:
    """But for the level or two by which an encoder keeps retouching a still picture.

    False for frames that are not planar, which is all that a caller who wants to save work needs to know.
    """
    if one is other:
        return True
    if not one.format.is_planar or len({(frame.width, frame.height, frame.format.name) for frame in (one, other)}) > 1:
        return False
    for index in reversed(range(len(one.planes))):
        first, second = pair = [plane_pixels(frame, index) for frame in (one, other)]
        if first[0].nbytes % 8 == 0:
            pair = [pixels.view(np.uint64) for pixels in pair]  # eight bytes a comparison
        differing = np.flatnonzero(np.not_equal(*pair).any(axis=1))
        for rows in (differing[::_GLANCE_ROWS], differing):
            if largest_step(first[rows], second[rows]) > _RETOUCH_LEVELS:
                return False
    return True


def largest_step(first: NDArray[Any], second: NDArray[Any]) -> int:
    """Between the same pixel of two planes."""
    return int((np.maximum(first, second) - np.minimum(first, second)).max(initial=0))


class Detectors:
    """Takes planar YUV frames that are all shaped like `first`."""

    def __init__(self, first: av.VideoFrame) -> None:
        # With no least duration, freezedetect marks each frame that differs from the start of the run before it.
        self._chain = FilterChain(first, [f"freezedetect=n={FROZEN_CHANGE}:d=0", "scdet=t=100"])
        bits = first.format.components[0].bits
        black, white = (0, 2**bits - 1) if first.color_range == ColorRange.JPEG else (16 << bits - 8, 235 << bits - 8)
        self._black_limits = [
            (int(black + luma * (white - black)) + 1, int(first.width * first.height * share))
            for luma, share in ((BLACK_LUMA, 1 - BLACK_SHARE), (VISIBLE_LUMA, VISIBLE_SHARE))
        ]
        """Levels, each with the most pixels of a black frame that may reach it."""
        self._full_change = first.width * first.height * 2**bits
        self._margin = 0.0
        self._black, self._changed = bytearray(), bytearray()
        self.motion = array("f")

    def add(self, frame: av.VideoFrame) -> None:
        marks = self._chain.one(frame).metadata
        self._changed.append(not self._changed or "lavfi.freezedetect.freeze_end" in marks)
        self.motion.append(float(marks["lavfi.scd.mafd"]) / 100)
        # A pixel must change by a level to cross the threshold, so small changes cannot use up a wide margin.
        self._margin -= (self.motion[-1] + _MOTION_ROUNDING) * self._full_change
        self._black.append(self._black[-1] if self._margin > 0 else self._is_black(plane_pixels(frame, 0)))

    @property
    def still(self) -> bool:
        """The last frame is all but the same as the one before."""
        return not self.motion[-1] and not self._changed[-1]

    def _is_black(self, luma: NDArray[Any]) -> bool:
        # A few rows of most frames already hold more lit pixels than a whole black frame may.
        for pixels in (luma[::_GLANCE_ROWS], luma):
            excess = max(int(np.count_nonzero(pixels >= level)) - most for level, most in self._black_limits)
            if excess > 0:
                break
        self._margin = abs(excess)
        return excess <= 0

    def black(self, times: NDArray[np.float64], timing: Timing) -> tuple[tuple[float, float], ...]:
        edges = np.flatnonzero(np.diff(np.frombuffer(self._black, np.int8), prepend=0, append=0))
        return stretches(times, edges[::2], edges[1::2], timing, BLACK_SECONDS)

    def frozen(self, times: NDArray[np.float64], timing: Timing) -> tuple[tuple[float, float], ...]:
        starts = np.flatnonzero(np.frombuffer(self._changed, np.int8))
        return stretches(times, starts, np.append(starts[1:], len(times)), timing, FROZEN_SECONDS)
