"""Things that are seen on their way at stated times, whatever they look like."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.media.answers import MissingContentError, TimesAnswer
from pytest_vibevideo.media.frames import TimedFrame
from pytest_vibevideo.media.watching import FrameQuestion
from pytest_vibevideo.suite.measures import Travels, listed_times

Grey = NDArray[np.uint8]

_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_CHANGE_LEVELS = 10
_NEW_POINTS, _POINTS_APART = 40, 5
_RETURNS_WITHIN = 2
"""Pixels. A point that is followed back again must come this near to where it was."""


class _Journey:
    """Follows the corners of all that changes, and keeps how far any has come in the direction.

    A point's longest step does not count, so a jump goes no distance, and nor does bobbing on the spot.
    """

    def __init__(self, direction: str) -> None:
        self._way = np.array(_WAYS[direction], np.float32)
        self._places = self._origins = np.zeros((0, 2), np.float32)
        self._longest = np.zeros(0, np.float32)
        self.distance = 0.0

    def step(self, before: Grey, now: Grey) -> None:
        changed = cv2.dilate((cv2.absdiff(before, now) > _CHANGE_LEVELS).astype(np.uint8), np.ones((5, 5)))
        if not changed.any():
            return
        if (corners := cv2.goodFeaturesToTrack(before, _NEW_POINTS, 0.01, _POINTS_APART, mask=changed)) is not None:
            self._places, self._origins = (np.vstack([one, corners[:, 0]]) for one in (self._places, self._origins))
            self._longest = np.pad(self._longest, (0, len(corners)))
        if not len(self._places):
            return
        there = _followed(before, now, self._places)
        kept = np.linalg.norm(_followed(now, before, there) - self._places, axis=1) <= _RETURNS_WITHIN
        self._longest = np.maximum(self._longest, (there - self._places) @ self._way)[kept]
        self._places, self._origins = there[kept], self._origins[kept]
        gone = (self._places - self._origins) @ self._way - self._longest
        self.distance = max(self.distance, float(gone.max(initial=0)) / min(now.shape))


def _followed(before: Grey, now: Grey, places: NDArray[np.float32]) -> NDArray[np.float32]:
    """Far outside the picture for those that are lost."""
    there, is_found, _ = cv2.calcOpticalFlowPyrLK(before, now, places, places.copy(), winSize=(15, 15), maxLevel=4)
    return np.where(is_found, there, np.float32(-1000))


class TravelQuestion(FrameQuestion):
    def __init__(self, measure: Travels) -> None:
        super().__init__((min(measure.times_s), max(measure.times_s) + measure.within_s))
        self._measure = measure
        self._journeys = {
            time_s: _Journey(way) for time_s, way in zip(measure.times_s, measure.directions, strict=True)
        }
        self._before: TimedFrame | None = None

    def see(self, frame: TimedFrame) -> None:
        for time_s in self._missed():
            if self._before and time_s < frame.time_s <= time_s + self._measure.within_s:
                before, now = (cv2.cvtColor(one.part(None), cv2.COLOR_RGB2GRAY) for one in (self._before, frame))
                self._journeys[time_s].step(np.asarray(before, np.uint8), np.asarray(now, np.uint8))
        self._before, self.is_done = frame, not self._missed()

    def _missed(self) -> tuple[float, ...]:
        return tuple(time_s for time_s, one in self._journeys.items() if one.distance < self._measure.min_distance)

    def answer(self) -> TimesAnswer:
        missed = self._missed()
        if missed and self.watched[1] <= max(missed):
            raise MissingContentError(f"the video ends at {self.watched[1]:g} s")
        spans = tuple((time_s, round(time_s + self._measure.within_s, 3)) for time_s in missed or self._journeys)
        words = f"nothing is seen on its way after {listed_times(missed)}" if missed else "something travels each time"
        return TimesAnswer(not missed, words, spans, missed_s=missed)
