"""Tells from pixels alone whether a line of text is still there, which is far cheaper than reading it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from pytest_vibevideo.media.text.frames import Frame, Pixels

_INKED = 0.2
"""A cell counts when it has this share of the busiest cell's energy."""
_IN_PLACE = 0.9


class Similarity(NamedTuple):
    whole: float
    """Correlation of the strokes."""
    worst: float
    """That of the least alike character, about: one changed digit lowers it."""
    contrast: float
    """Against the line as it was read, so a fade lowers it."""


@dataclass(frozen=True, eq=False)
class Patch:
    text: str
    corners: Pixels
    source: Frame
    """The one that it was read in."""
    shift: tuple[int, int] = (0, 0)
    """How far it has moved since."""

    @cached_property
    def _home(self) -> tuple[int, int, int, int]:
        height, width = self.source.grey.shape
        left, top = np.clip(self.corners.min(axis=0), 0, (width - 2, height - 2)).astype(int).tolist()
        right, bottom = np.clip(self.corners.max(axis=0), (left + 2, top + 2), (width, height)).astype(int).tolist()
        return left, top, right, bottom

    @property
    def _own_pixels(self) -> Pixels:
        return _cut(self.source.grey, self._home)

    @cached_property
    def _own_strokes(self) -> Pixels:
        return self._strokes(self._own_pixels)

    @cached_property
    def _noise(self) -> float:
        """A change of this many grey levels alters no character."""
        return max(2, 0.15 * float(np.ptp(self._own_pixels)))

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        (left, top, right, bottom), (x, y) = self._home, self.shift
        return left + x, top + y, right + x, bottom + y

    @property
    def size(self) -> int:
        left, top, right, bottom = self._home
        return min(right - left, bottom - top)

    @property
    def is_squarish(self) -> bool:
        left, top, right, bottom = self._home
        return max(right - left, bottom - top) < 2 * self.size

    def covers(self, other: "Patch") -> bool:
        """Whether the other is centred within this line, and hardly larger."""
        mine, theirs = np.reshape(self.bounds, (2, 2)), np.reshape(other.bounds, (2, 2))
        centre, larger = theirs.mean(axis=0), np.ptp(theirs, axis=0) - np.ptp(mine, axis=0)
        return bool((mine[0] < centre).all() and (centre < mine[1]).all() and larger.max() < self.size)

    def found_in(self, frame: Frame) -> tuple["Patch", Similarity]:
        """The best match within two line heights of where it last was."""
        if self.shift == (0, 0) and frame.is_same_as(self.source, self._home, self._noise):
            return self, Similarity(1, 1, 1)
        grey = frame.grey
        now = _cut(grey, self.bounds)
        if cv2.norm(self._own_pixels, now, cv2.NORM_INF) <= self._noise:
            return self, Similarity(1, 1, 1)
        strokes = self._own_strokes
        here = _similarity(strokes, self._strokes(now))
        if here.whole >= _IN_PLACE:
            return self, here
        left, top, right, bottom = self.bounds
        reach = 2 * self.size
        x, y = max(0, left - reach), max(0, top - reach)
        around = self._strokes(_cut(grey, (x, y, right + reach, bottom + reach)))
        *_, (best_x, best_y) = cv2.minMaxLoc(cv2.matchTemplate(around, strokes, cv2.TM_CCORR))
        moved = replace(self, shift=(x + best_x - self._home[0], y + best_y - self._home[1]))
        there = _similarity(strokes, self._strokes(_cut(grey, moved.bounds)))
        return (moved, there) if there.whole > max(here.whole, 0.5) else (self, here)

    def is_blank_in(self, grey: Pixels) -> bool:
        return bool(self._strokes(_cut(grey, self.bounds)).std() < 0.25 * self._own_strokes.std())

    def _strokes(self, grey: Pixels) -> Pixels:
        """What is left without the background's slow changes."""
        pixels, side = grey.astype(np.float32), max(3, self.size // 4) | 1
        return np.asarray(cv2.blur(pixels, (2, 2)) - cv2.blur(pixels, (side + 2, side + 2)))


def _cut(grey: Pixels, bounds: tuple[int, int, int, int]) -> Pixels:
    left, top, right, bottom = bounds
    return grey[top:bottom, left:right]


def _similarity(then: Pixels, now: Pixels) -> Similarity:
    if then.shape[0] > then.shape[1]:
        then, now = then.T, now.T
    cells = np.arange(0, then.shape[1], max(1, then.shape[0] // 3))
    both, first, second = (
        np.add.reduceat((a * b).sum(axis=0), cells) + 1e-6 for a, b in ((then, now), (then, then), (now, now))
    )
    inked = first >= _INKED * first.max()
    return Similarity(
        whole=float(both.sum() / np.sqrt(first.sum() * second.sum())),
        worst=float((both / np.sqrt(first * second))[inked].min()),
        contrast=float(both.sum() / first.sum()),
    )
