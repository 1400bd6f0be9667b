"""Reading a video's sound: the strength of given notes, and whether a supplied recording plays at its time."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.families.kit.synthesis import Samples, frequency
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.signals import SAMPLE_RATE
from pytest_vibevideo.media.video import Video

AUDIBLE = 10 ** (-54 / 20)
_HOP_S = 0.02
_FARTHEST_S, _LEAST_LIKENESS = 0.6, 0.7


class Soundtrack:
    def __init__(self, video: Video) -> None:
        self._samples = video.samples()

    def levels(self, notes: Sequence[int], starts_s: Sequence[float], length_s: float) -> NDArray[np.float64]:
        """The amplitude of each MIDI note, by window and then by note."""
        windows = np.array([self._part(start_s, length_s) for start_s in starts_s])
        return np.asarray(np.hypot(*np.einsum("wt,pnt->pwn", windows, _waves(tuple(notes), windows.shape[1]))), float)

    def plays(self, outline: Sequence[int], start_s: float, tolerance_s: float) -> Answer:
        """Whether the recording with this `loudness_outline` is heard from that time, at any volume."""
        length_s = len(outline) * _HOP_S
        part = self._part(start_s - _FARTHEST_S, length_s + 2 * _FARTHEST_S)
        spans = ((start_s, start_s + length_s),)
        if np.abs(part).max() < AUDIBLE:
            return Answer(False, "silence", spans)
        heard = np.lib.stride_tricks.sliding_window_view(loudness_outline(part, SAMPLE_RATE), len(outline))
        heard, wanted = heard - heard.mean(axis=1, keepdims=True), np.array(outline) - np.mean(outline)
        likeness = heard @ wanted / (np.linalg.norm(heard, axis=1) * np.linalg.norm(wanted) + 1e-9)
        if likeness.max() < _LEAST_LIKENESS:
            return Answer(False, "another sound", spans)
        late_s = round(float(likeness.argmax()) * _HOP_S - _FARTHEST_S, 3)
        words = f"{abs(late_s):.2f} s {'late' if late_s > 0 else 'early'}" if late_s else "on time"
        return Answer(abs(late_s) <= tolerance_s, words, spans)

    def _part(self, start_s: float, length_s: float) -> Samples:
        """Silent before and after the video."""
        first, count = round(start_s * SAMPLE_RATE), round(length_s * SAMPLE_RATE)
        part = np.zeros(count, np.float32)
        found = self._samples[max(0, first) : max(0, first + count)]
        part[max(0, -first) :][: len(found)] = found
        return part


@cache
def _waves(notes: tuple[int, ...], length: int) -> Samples:
    """The tapered cosine and sine of each note, scaled so that a window's products with them give its amplitude."""
    phases = 2 * np.pi * np.outer([frequency(midi) for midi in notes], np.arange(length) / SAMPLE_RATE)
    taper = np.hanning(length)
    return np.asarray(np.array([np.cos(phases), np.sin(phases)]) * taper * 2 / taper.sum(), np.float32)


def loudness_outline(samples: Samples, rate: int) -> list[int]:
    """From 0 to 100, for each fiftieth of a second. It is compressed, so that quiet sounds count too."""
    hop = round(_HOP_S * rate)
    power = np.square(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(axis=1)
    loudness = np.convolve(power, [0.25, 0.5, 0.25], "same") ** 0.25
    return [round(level) for level in 100 * loudness / (loudness.max() or 1)]
