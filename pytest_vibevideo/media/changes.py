"""How much each cell of a coarse grid changes from frame to frame, and how much of it turns back."""

import math
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

_CELLS = 32 * 18
_SIDE = 4  # pixels of the thumbnail: a thing smaller than a cell still shows when it moves inside one
_STEPS = 12  # a byte holds this many times the square root, which keeps faint changes apart
_TURN_LEVELS = 3


class Changes:
    def __init__(self, first: av.VideoFrame) -> None:
        aspect = min(4, max(0.25, first.width / first.height))
        self._grid = round(math.sqrt(_CELLS / aspect)), round(math.sqrt(_CELLS * aspect))
        self._reformatter = VideoReformatter()
        self._last = self._thumbnail(first)
        self._bytes, self._turns = bytearray(), bytearray()
        self._levels = self._last.copy()
        self._directions = np.zeros_like(self._last)

    def add(self, frame: av.VideoFrame, *, still: bool) -> None:
        """A `still` frame is not looked at. What little it did change counts toward the next one that is."""
        rows, columns = self._grid
        if still:
            self._bytes += bytes(rows * columns)
            self._turns += bytes(rows * columns)
            return
        now = self._thumbnail(frame)
        cells = self._by_cell(np.square(now - self._last).sum(axis=0)) / _SIDE**2
        self._bytes += (_STEPS * np.sqrt(np.sqrt(cells)) + 0.5).astype(np.uint8).tobytes()
        self._turns += self._by_cell(self._turned(now).max(axis=0)).astype(np.uint8).tobytes()
        self._last = now

    def array(self) -> NDArray[np.uint8]:
        """By frame, row and column."""
        return np.frombuffer(self._bytes, np.uint8).reshape(-1, *self._grid)

    def turns(self) -> NDArray[np.uint8]:
        """By frame, row and column: how many of the cell's pixels fell after they had risen, or the reverse."""
        return np.frombuffer(self._turns, np.uint8).reshape(-1, *self._grid)

    def _turned(self, now: NDArray[np.float32]) -> NDArray[np.bool_]:
        """A step counts from the last one that did, so a slow swing turns too."""
        steps = now - self._levels
        moved = np.abs(steps) > _TURN_LEVELS
        turned: NDArray[np.bool_] = moved & (steps * self._directions < 0)
        np.copyto(self._directions, steps, where=moved)
        np.copyto(self._levels, now, where=moved)
        return turned

    def _by_cell(self, pixels: NDArray[Any]) -> NDArray[Any]:
        rows, columns = self._grid
        return np.asarray(pixels.reshape(rows, _SIDE, -1).sum(axis=1).reshape(rows, columns, _SIDE).sum(axis=2))

    def _thumbnail(self, frame: av.VideoFrame) -> NDArray[np.float32]:
        rows, columns = self._grid
        small = self._reformatter.reformat(
            frame, columns * _SIDE, rows * _SIDE, "yuv444p", interpolation="AREA", threads=1
        )
        return small.to_ndarray().astype(np.float32)


def mean_turns(turns: NDArray[np.uint8]) -> NDArray[np.float64]:
    """For each cell, how often its mean pixel turned back in these frames."""
    return np.asarray(turns.sum(axis=0) / _SIDE**2)


def change_levels(changes: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The root mean square distance that a cell's colours moved, in levels of 255."""
    return np.square(changes / np.float32(_STEPS))
