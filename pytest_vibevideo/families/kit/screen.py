"""Reading a video by the palette's colours. Hue decides, so that shading and encoders change nothing."""

import colorsys
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pytest_vibevideo.families.kit.palette import FPS, HEIGHT, PALETTE, WIDTH, Box, Color, Point
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.frames import RGB, TimedFrame
from pytest_vibevideo.media.picture.colors import find_objects
from pytest_vibevideo.media.video import Video
from pytest_vibevideo.records.checks import Region

Labels = NDArray[np.uint8]
"""For each pixel, its colour's number in `LABELS`, or 0 where it is muted."""

LABELS = {color: number for number, color in enumerate(PALETTE, 1)}

# A little above what the briefs call muted.
_LEAST_SATURATION, _LEAST_VALUE = round(0.42 * 255), round(0.32 * 255)
_HUES = np.array([colorsys.rgb_to_hsv(*rgb)[0] for rgb in PALETTE.values()])
_BY_HUE = (np.abs((np.arange(256)[:, None] / 256 - _HUES + 0.5) % 1 - 0.5).argmin(axis=1) + 1).astype(np.uint8)
_FRAMES_KEPT = 40


class Screen:
    """The frames at the size that briefs ask for. Asking in order of time, give or take a second, costs one decode."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self._stream: Iterator[TimedFrame] = video.frames()
        self._recent: deque[TimedFrame] = deque(maxlen=_FRAMES_KEPT)
        self._picture = lru_cache(maxsize=_FRAMES_KEPT)(self._read)
        self._labels = lru_cache(maxsize=_FRAMES_KEPT)(self._label)

    def rgb(self, time_s: float) -> RGB:
        """Black after the video's end."""
        return self._picture(round(time_s * FPS))

    def labels(self, time_s: float, box: Box = (0, 0, WIDTH, HEIGHT)) -> Labels:
        return self._labels(round(time_s * FPS), _clipped(box))

    def main_colors(self, time_s: float, boxes: Sequence[Box], least_share: float) -> list[Color | None]:
        """In each box, the commonest colour that is not muted, if it covers that share. The boxes are of one size."""
        edges = np.rint(boxes).astype(int)
        left, top, (width, height) = edges[:, 0], edges[:, 1], edges[0, 2:] - edges[0, :2]
        patches = sliding_window_view(self.labels(time_s), (height, width))[top, left].reshape(len(boxes), -1)
        found: list[Color | None] = [None] * len(boxes)
        for index in np.flatnonzero(patches.any(axis=1)):
            counts = np.bincount(patches[index])[1:]
            found[index] = list(LABELS)[counts.argmax()] if counts.max() >= least_share * width * height else None
        return found

    def count(self, time_s: float, color: Color, box: Box) -> int:
        return int(np.count_nonzero(self.labels(time_s, box) == LABELS[color]))

    def find(self, time_s: float, color: Color, box: Box, least_pixels: int = 30) -> Box | None:
        """The bounds of the largest patch of this colour within the box. Thin lines across it do not divide it."""
        mask = (self.labels(time_s, box) == LABELS[color]).view(np.uint8)
        # Only the part that has the colour is searched, with room around it for joining.
        x, y, width, height = cv2.boundingRect(mask)
        x, y, (left, top, _, _) = max(0, x - 4), max(0, y - 4), _clipped(box)
        mask = mask[y : y + height + 8, x : x + width + 8]
        part = left + x, top + y, left + x + mask.shape[1], top + y + mask.shape[0]
        joined = np.asarray(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)), np.uint8)
        if not (patches := find_objects(joined, _region(part), least_pixels / (WIDTH * HEIGHT))):
            return None
        bounds = max(patches, key=lambda patch: patch.area).box
        return bounds[0] * WIDTH, bounds[1] * HEIGHT, bounds[2] * WIDTH, bounds[3] * HEIGHT

    def _label(self, index: int, box: tuple[int, int, int, int]) -> Labels:
        left, top, right, bottom = box
        return label_colors(self._picture(index)[top:bottom, left:right])

    def _read(self, index: int) -> RGB:
        time_s = (index + 0.25) / FPS
        if self._recent and time_s < self._recent[0].time_s:
            self._stream = self._video.frames(between=(index / FPS, math.inf))
            self._recent.clear()
        while not self._recent or self._recent[-1].end_s <= time_s:
            if (frame := next(self._stream, None)) is None:
                return np.zeros((HEIGHT, WIDTH, 3), np.uint8)
            self._recent.append(frame)
        pixels = next(frame for frame in self._recent if frame.end_s > time_s).scaled(WIDTH)
        return (
            pixels if pixels.shape[:2] == (HEIGHT, WIDTH) else np.asarray(cv2.resize(pixels, (WIDTH, HEIGHT)), np.uint8)
        )


def label_colors(pixels: RGB) -> Labels:
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL)
    vivid = cv2.inRange(hsv, np.array([0, _LEAST_SATURATION, _LEAST_VALUE]), np.array([255, 255, 255]))
    return np.asarray(cv2.bitwise_and(cv2.LUT(cv2.extractChannel(hsv, 0), _BY_HUE), vivid), np.uint8)


def centre(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def frame_times(start_s: float, end_s: float) -> list[float]:
    """Those of the frames from the start to the end, the middle ones first, where a movement is likeliest seen."""
    times = [index / FPS for index in range(round(start_s * FPS), round(end_s * FPS) + 1)]
    return sorted(times, key=lambda time_s: abs(time_s - (start_s + end_s) / 2))


def miss(words: str, time_s: float, box: Box | None = None) -> Answer:
    return Answer(False, f"at {time_s:.2f} s, {words}", time_s=time_s, box=_region(box) if box else None)


def first_miss(misses: Iterable[Answer]) -> Answer:
    return next(iter(misses), Answer(True, "as the brief asks"))


def _clipped(box: Box) -> tuple[int, int, int, int]:
    left, top = min(max(0, round(box[0])), WIDTH - 1), min(max(0, round(box[1])), HEIGHT - 1)
    return left, top, min(max(left + 1, round(box[2])), WIDTH), min(max(top + 1, round(box[3])), HEIGHT)


def _region(box: Box) -> Region:
    left, top, right, bottom = _clipped(box)
    return left / WIDTH, top / HEIGHT, right / WIDTH, bottom / HEIGHT
