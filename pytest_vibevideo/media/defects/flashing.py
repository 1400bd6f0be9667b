"""Flashing beyond the general flash and red flash thresholds of WCAG 2.2, success criterion 2.3.1.

The video is taken to fill WCAG's reference screen of 1024 x 768 pixels, on which 341 x 256 are a field of 10 degrees.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.media.changes import change_levels, mean_turns
from pytest_vibevideo.media.defects.colour import Floats, chromaticity, linear, luminance
from pytest_vibevideo.media.frames import read_frames
from pytest_vibevideo.media.signals import load_changes, load_signals
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.checks import Region
from pytest_vibevideo.records.defects import Defect

Mask = NDArray[np.bool_]

# At a quarter of the reference screen's size a pixel is about 0.1 degree, so the finer patterns that WCAG exempts
# average out.
_SCREEN_WIDTH, _SCREEN_HEIGHT = 256, 192
_FIELD_WIDTH, _FIELD_HEIGHT = 85, 64
_FIELD_SHARE = 0.25
_TOO_MANY_TRANSITIONS = 7
"""A flash is two, and three flashes in a second are allowed."""
_SECOND = 0.998
"""Frame times are rounded, and exactly three flashes a second must pass."""
_STILL_CHANGING = 0.005

_LEAST_LEVELS = 50
"""The faintest transition that counts is about 10 levels of 255, and it takes seven."""
_LEAST_TURNS = 3
"""Seven transitions turn six times, and may fill half of a cell. A fade or a passing object turns once or twice."""


def _luminance_state(light: Floats) -> Floats:
    return luminance(light)[None]


def _is_general_transition(low: Floats, high: Floats) -> Mask:
    return np.asarray((high[0] - low[0] >= 0.1) & (low[0] < 0.8))


def _red_state(light: Floats) -> Floats:
    """u', which grows toward red, then v', and whether it is a saturated red."""
    is_saturated = light @ np.array([0.2, -0.8, -0.8], np.float32) > 0  # R / (R + G + B) is over 0.8
    return np.stack([*chromaticity(light), is_saturated], dtype=np.float32)


def _is_red_transition(low: Floats, high: Floats) -> Mask:
    is_far = np.square(high[0] - low[0]) + np.square(high[1] - low[1]) > 0.2**2
    return np.asarray(is_far & (high[0] > low[0]) & (high[2] + low[2] > 0))


@dataclass(frozen=True)
class _FlashKind:
    name: str
    state: Callable[[Floats], Floats]
    """Planes of a picture. Peaks and valleys are those of the first."""
    is_transition: Callable[[Floats, Floats], Mask]


_KINDS = (
    _FlashKind("red flashes", _red_state, _is_red_transition),
    _FlashKind("flashes", _luminance_state, _is_general_transition),
)


class _Transitions:
    """Follows each pixel from peak to valley, so a flash counts however many frames it takes to rise."""

    def __init__(self, kind: _FlashKind, first: Floats) -> None:
        self.kind = kind
        self._valley, self._peak = kind.state(first), kind.state(first)
        self._direction = np.zeros(first.shape[:2], np.int8)
        self.times_s = np.full((_TOO_MANY_TRANSITIONS, *first.shape[:2]), -1e6, np.float32)
        """Those of each pixel's latest transitions, the oldest first."""
        self._wide_changes_s = deque([-1e6] * _TOO_MANY_TRANSITIONS, maxlen=_TOO_MANY_TRANSITIONS)

    def flashing(self, time_s: float, light: Floats) -> tuple[float, Mask]:
        """Takes the next frame. Returns the largest share of a field that flashes too often, and those pixels.

        Only what changes in step is one flash. In a pan or a shake much flickers, but each part at its own moment.
        """
        now = self.kind.state(light)
        rose = (self._direction <= 0) & self.kind.is_transition(self._valley, now)
        fell = (self._direction >= 0) & self.kind.is_transition(now, self._peak) & ~rose
        goes_on = np.where(self._direction > 0, now[0] - self._peak[0], self._valley[0] - now[0]) > _STILL_CHANGING
        np.copyto(self._peak, now, where=rose | (now[0] > self._peak[0]))
        np.copyto(self._valley, now, where=fell | (now[0] < self._valley[0]))
        self._direction[rose], self._direction[fell] = 1, -1
        rows, columns = np.nonzero(rose | fell)
        self.times_s[:-1, rows, columns] = self.times_s[1:, rows, columns]
        self.times_s[-1, rows, columns] = time_s
        changing = rose | fell | goes_on
        flashing = changing & (time_s - self.times_s[0] < _SECOND)
        if self._share_in_step(changing) <= _FIELD_SHARE:
            return 0, flashing
        self._wide_changes_s.append(time_s)
        is_repeated = time_s - self._wide_changes_s[0] < _SECOND
        return self._share_in_step(flashing) if is_repeated else 0, flashing

    def _share_in_step(self, pixels: Mask) -> float:
        return max(_field_share(pixels & (self._direction == direction)) for direction in (1, -1))


@dataclass(frozen=True)
class _FlashingFrame:
    name: str
    span: Span
    """From the first of the transitions that were too many, to this frame."""
    field_share: float
    box: Region


def find_flashing(file: VideoFile) -> list[Defect]:
    stretches: list[list[_FlashingFrame]] = []
    for window in _busy_windows(file):
        for frame in _flashing_frames(file, window):
            if not stretches or frame.span[0] > stretches[-1][-1].span[1]:
                stretches.append([])
            stretches[-1].append(frame)
    return [_defect(frames) for frames in stretches]


def _defect(frames: list[_FlashingFrame]) -> Defect:
    worst = max(frames, key=lambda frame: frame.field_share)
    return Defect(
        kind="flashing",
        message=f"more than three {worst.name} a second fill {worst.field_share:.0%} of a 10-degree field of view, "
        f"and WCAG 2.3.1 allows {_FIELD_SHARE:.0%}",
        span=(round(min(frame.span[0] for frame in frames), 2), round(frames[-1].span[1], 2)),
        time_s=round(worst.span[1], 3),
        box=worst.box,
    )


def _flashing_frames(file: VideoFile, window: Span) -> Iterator[_FlashingFrame]:
    trackers: list[_Transitions] = []
    for frame in read_frames(file.path, window):
        light = linear(frame.scaled(round(max(frame.size) * _screen_scale(*frame.size))))
        trackers = trackers or [_Transitions(kind, light) for kind in _KINDS]
        height, width = light.shape[:2]
        for tracker in trackers:
            share, flashing = tracker.flashing(frame.time_s, light)
            if share > _FIELD_SHARE:
                rows, columns = np.nonzero(flashing)
                box = columns.min() / width, rows.min() / height, (columns.max() + 1) / width, (rows.max() + 1) / height
                start_s = float(np.median(tracker.times_s[0][flashing]))
                yield _FlashingFrame(tracker.kind.name, (start_s, frame.time_s), share, box)


def _screen_scale(width: int, height: int) -> float:
    return min(_SCREEN_WIDTH / width, _SCREEN_HEIGHT / height)


def _field_share(flashing: Mask) -> float:
    """Of the field that flashes most. 0 where there is too little for any field to fail."""
    pixel_size = _screen_scale(*flashing.shape[::-1])  # over 1 for a video that is smaller than our screen
    width, height = (max(1, round(side / pixel_size)) for side in (_FIELD_WIDTH, _FIELD_HEIGHT))
    if np.count_nonzero(flashing) <= _FIELD_SHARE * width * height:
        return 0
    sums = np.pad(flashing, ((height, 0), (width, 0))).cumsum(axis=0).cumsum(axis=1)
    fields = sums[height:, width:] - sums[:-height, width:] - sums[height:, :-width] + sums[:-height, :-width]
    return float(fields.max() / (width * height))


def _busy_windows(file: VideoFile) -> list[Span]:
    """Where the scan saw enough change for flashing to be possible. The rest need not be decoded again."""
    scan, signals = file.scan(), file.scanned_folder() / "signals"
    times_s, changes = load_signals(signals).frame_times, load_changes(signals)
    turns = load_changes(signals, "turns")
    picture_area = scan.width * scan.height * _screen_scale(scan.width, scan.height) ** 2
    least_share = _FIELD_SHARE * _FIELD_WIDTH * _FIELD_HEIGHT / picture_area / 2
    windows: list[Span] = []
    for start_s in np.arange(0, scan.duration_s, 0.5).tolist():
        first, stop = np.searchsorted(times_s, (start_s, start_s + 1.5))
        levels = change_levels(changes[first:stop])
        is_busy = (levels.sum(axis=0) >= _LEAST_LEVELS) & (
            np.count_nonzero(levels > 1, axis=0) >= _TOO_MANY_TRANSITIONS
        )
        is_busy &= mean_turns(turns[first:stop]) >= _LEAST_TURNS
        if is_busy.mean() >= least_share:
            lead_in_s = max(0, start_s - 0.5)
            follows_on = windows and lead_in_s <= windows[-1][1]
            windows.append((windows.pop()[0] if follows_on else lead_in_s, start_s + 1.5))
    return windows
