"""Motion, stillness, and whether the end runs on into the start."""

from collections import deque
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.media.answers import Answer, MissingContentError, at
from pytest_vibevideo.media.frames import TimedFrame
from pytest_vibevideo.media.picture.difference import changed_pixels, difference, smoothed
from pytest_vibevideo.media.picture.pixels import RGB, Mask, box_of, in_whole
from pytest_vibevideo.media.picture_answers import MotionAnswer
from pytest_vibevideo.media.watching import FrameQuestion
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.checks import Region
from pytest_vibevideo.suite.measures import Moves, SeamlessLoop, Still

_LAST_FRAME_S = 0.1
_GRID = 8
_ONE_MOVEMENT_S = 0.3
"""Changes that follow each other this closely are a movement. One on its own is a cut or a swap."""
_ONE_WIDE_MOVEMENT_S = 0.6
"""Swaps here and there add up to a wide change too, but slowly."""
_LONGEST_GLANCE_S = 0.08

_STEPS_AROUND = 4
"""The steps on each side of a loop's seam that it is compared with. Some animation changes every third frame."""
_CELL = 16
_MOST_IN_A_CELL, _MOST_IN_AN_AREA = 2.2, 1.7
"""The change at the seam, against the largest at those steps."""
_CELL_NOISE = 5


class Change(NamedTuple):
    time_s: float
    box: Region
    is_gradual: bool
    """Whether it built up over several frames."""


class _ChangeQuestion(FrameQuestion):
    """Each frame is compared with the one at the last change, so that a slow drift adds up to one."""

    def __init__(self, measure: Moves | Still) -> None:
        super().__init__(measure.between)
        self._region = measure.region
        self._min_share = measure.min_share if isinstance(measure, Moves) else 0
        self._at_last_change: RGB | None = None
        self._before: RGB | None = None
        self.changes: list[Change] = []

    def see(self, frame: TimedFrame) -> None:
        pixels = smoothed(frame.part(self._region))
        if self._at_last_change is None or self._before is None:
            self._at_last_change = pixels
        elif (changed := self._changed(self._at_last_change, pixels)) is not None:
            box = in_whole(box_of(changed), self._region)
            is_gradual = self._before is not self._at_last_change and self._changed(self._before, pixels) is None
            self.changes.append(Change(round(frame.time_s, 3), box, is_gradual))
            self._at_last_change = pixels
        self._before = pixels

    def _changed(self, earlier: RGB, later: RGB) -> Mask | None:
        changed = changed_pixels(earlier, later)
        if changed is None or not self._min_share:
            return changed
        cells = cv2.resize(changed.astype(np.float32), (_GRID, _GRID), interpolation=cv2.INTER_AREA)
        return changed if np.count_nonzero(cells) >= self._min_share * cells.size else None

    def whole_window(self) -> Span:
        start_s, end_s = self.watched
        if end_s + _LAST_FRAME_S < self.window[1] < np.inf:
            raise MissingContentError(f"the video ends at {end_s:g} s")
        return start_s, end_s

    def longest_still(self) -> Span:
        start_s, end_s = self.watched
        times = [start_s, *(change.time_s for change in self.changes), end_s]
        return max(pairwise(times), key=lambda span: span[1] - span[0])


class StillQuestion(_ChangeQuestion):
    def answer(self) -> MotionAnswer:
        start_s, end_s = self.longest_still()
        still_s = round(end_s - start_s, 3)
        if not self.changes:
            window = self.whole_window()
            return MotionAnswer(True, "nothing changes", (window,), box=self._region, longest_still_s=still_s)
        first, last = self.changes[0], self.changes[-1]
        words = f"it changes at {first.time_s:.2f} s" + (f", and last at {last.time_s:.2f} s" if last != first else "")
        span = first.time_s, last.time_s
        return MotionAnswer(False, words, (span,), time_s=first.time_s, box=first.box, longest_still_s=still_s)


class MovesQuestion(_ChangeQuestion):
    def __init__(self, measure: Moves) -> None:
        super().__init__(measure)
        self._max_still_s = measure.max_still_s
        self._one_movement_s = _ONE_WIDE_MOVEMENT_S if measure.min_share else _ONE_MOVEMENT_S
        self._first_movement: Span | None = None
        self._glance_s = min(_LONGEST_GLANCE_S, (measure.max_still_s or 0) / 10)
        """Once it has moved, frames this soon after a change are passed over, so a pause is known only to this."""

    def see(self, frame: TimedFrame) -> None:
        if self._first_movement and frame.time_s < self.changes[-1].time_s + self._glance_s:
            return
        super().see(frame)
        if not self._first_movement and len(self.changes) > 1:
            earlier, later = self.changes[-2:]
            if later.time_s - earlier.time_s <= self._one_movement_s:
                self._first_movement, self.is_done = (earlier.time_s, later.time_s), self._max_still_s is None

    def answer(self) -> MotionAnswer:
        if self._max_still_s is None and (span := self._first_movement):
            words, box = f"it moves at {span[0]:.2f} s", self.changes[-1].box
            return MotionAnswer(True, words, (span,), time_s=span[1], box=box, longest_still_s=None)
        still = self.longest_still()
        still_s = round(still[1] - still[0], 3)
        close = [
            later for earlier, later in pairwise(self.changes) if later.time_s - earlier.time_s <= self._one_movement_s
        ]
        moving = close or [change for change in self.changes if change.is_gradual and not self._min_share]
        if not moving:
            words = "it only jumps from one still picture to the next" if self.changes else "nothing changes"
            words = f"nothing moves across {self._min_share:.0%} of the picture" if self._min_share else words
            return MotionAnswer(False, words, (self.whole_window(),), box=self._region, longest_still_s=still_s)
        if self._max_still_s is not None:
            if still_s > self._max_still_s:
                words = f"it stands still for {still_s:.1f} s: {at([still])}"
                return MotionAnswer(False, words, (still,), box=self._region, longest_still_s=still_s)
            self.whole_window()
        words, shown = f"it moves, and stands still for {still_s:.1f} s at most", moving[len(moving) // 2]
        span = moving[0].time_s, moving[-1].time_s
        return MotionAnswer(True, words, (span,), time_s=shown.time_s, box=shown.box, longest_still_s=still_s)


class LoopQuestion(FrameQuestion):
    """The step from the last frame to the first must be like the steps around it, in every part of the picture."""

    def __init__(self, measure: SeamlessLoop) -> None:
        super().__init__(None)
        self._region = measure.region
        self._opening: list[TimedFrame] = []
        self._closing: deque[TimedFrame] = deque(maxlen=_STEPS_AROUND + 1)

    def see(self, frame: TimedFrame) -> None:
        self._closing.append(frame)
        if len(self._opening) <= _STEPS_AROUND:
            self._opening.append(frame)

    def answer(self) -> Answer:
        if len(self._opening) < 2:
            raise MissingContentError("the video has a single frame")
        last, first = self._closing[-1], self._opening[0]
        around = [self._step(*pair) for frames in (self._opening, self._closing) for pair in pairwise(frames)]
        seam, jumps = self._step(last, first), np.zeros(around[0].shape, bool)
        # A small thing that jumps shows in one cell. A fast one fills its cells at every step, so it needs a wider sum.
        for reach, ratio in ((1, _MOST_IN_A_CELL), (5, _MOST_IN_AN_AREA)):
            usual = cv2.dilate(np.max([cv2.blur(step, (reach, reach)) for step in around], axis=0), np.ones((3, 3)))
            jumps |= (cv2.blur(seam, (reach, reach)) > ratio * usual + _CELL_NOISE / reach) & (seam > _CELL_NOISE)
        span = round(last.time_s, 3), round(last.end_s, 3)
        if not jumps.any():
            return Answer(True, "the last frame runs on into the first", (span,), time_s=span[0])
        box = in_whole(box_of(jumps.astype(np.uint8)), self._region)
        words = f"{jumps.mean():.1%} of the picture jumps between the last frame and the first"
        return Answer(False, words, (span,), time_s=span[0], box=box)

    def _step(self, earlier: TimedFrame, later: TimedFrame) -> NDArray[np.float32]:
        """The mean change in each cell of a grid."""
        change = difference(smoothed(earlier.part(self._region)), smoothed(later.part(self._region))).max(axis=2)
        cells = [max(1, side // _CELL) for side in change.shape[::-1]]
        return np.asarray(cv2.resize(change.astype(np.float32), cells, interpolation=cv2.INTER_AREA), np.float32)
