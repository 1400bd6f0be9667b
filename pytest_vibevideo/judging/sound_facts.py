"""A video's sound for a judge that cannot hear: what was measured of it, and a spectrogram."""

import math

import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.media.jpeg import to_jpeg
from pytest_vibevideo.media.pitch import LISTEN_S, pitch_at
from pytest_vibevideo.media.signals import SAMPLE_RATE, load_signals
from pytest_vibevideo.media.spectrogram import spectrogram
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.base import frame_spans

_STEP_S = 0.01
_SILENT_DBFS = -50
_SHORTEST_SILENCE_S = 0.3
_DIED_AWAY_DB = 30
_MOST_LISTED = 200
_MOST_LEVELS = 120

Samples = NDArray[np.float32]


def sound_facts(video: VideoFile) -> str:
    """For a video that is not silent."""
    scan, events, audio = video.scan(), video.events(), _audio(video)
    assert scan.audio
    levels = _dbfs(audio, _STEP_S)
    quiet = frame_spans(np.flatnonzero(levels < _SILENT_DBFS).tolist(), 1 / _STEP_S)
    silences = [f"{start:.2f} to {end:.2f}" for start, end in quiet if end - start >= _SHORTEST_SILENCE_S]
    step_s = math.ceil(scan.duration_s / _MOST_LEVELS)
    loudness = "too quiet to measure" if scan.audio.loudness_lufs is None else f"{scan.audio.loudness_lufs:.1f} LUFS"
    starts = events.onsets_s
    ends = (*starts[1:], scan.duration_s)
    sounds = [_sound(audio, levels, *pair) for pair in list(zip(starts, ends, strict=False))[:_MOST_LISTED]]
    lines = [
        f"Whole track: {loudness}, peak {scan.audio.peak_dbfs:.1f} dBFS, {scan.audio.channels} channel(s).",
        f"Level in dBFS for each {step_s} s from the start: {' '.join(f'{one:.0f}' for one in _dbfs(audio, step_s))}",
        f"Silences (under {_SILENT_DBFS} dBFS), in seconds: {_listed(silences)}",
        f"Speech, in seconds: {_listed([f'{start:.1f} to {end:.1f}' for start, end in video.voice().spans])}",
        f"Cuts in the picture, in seconds: {_listed([f'{time_s:.2f}' for time_s in events.cuts_s])}",
        f"Sounds against visual events: {events.describe()}.",
        f"{len(starts)} distinct sounds start" + (f"; the first {len(sounds)}:" if len(sounds) < len(starts) else ":"),
        *sounds,
    ]
    return "\n".join(lines)


def spectrogram_content(video: VideoFile) -> list[str | bytes]:
    picture = spectrogram(_audio(video), video.scan().duration_s)
    return ["The sound's spectrogram, with its level under each row:", to_jpeg(picture)]


def _audio(video: VideoFile) -> Samples:
    """The samples up to the end of the picture, padded with silence if the track is shorter."""
    audio = load_signals(video.scanned_folder() / "signals").audio
    assert audio is not None
    length = round(video.scan().duration_s * SAMPLE_RATE)
    return np.pad(audio[:length], (0, max(0, length - len(audio))))


def _dbfs(audio: Samples, step_s: float) -> NDArray[np.float64]:
    starts = np.arange(0, len(audio), round(step_s * SAMPLE_RATE))
    power = np.add.reduceat(np.square(audio, dtype=np.float64), starts) / np.diff(starts, append=len(audio))
    return np.asarray(10 * np.log10(np.maximum(power, 1e-9)))


def _sound(audio: Samples, levels: NDArray[np.float64], start_s: float, next_s: float) -> str:
    own = levels[min(int(start_s / _STEP_S), len(levels) - 1) :][: max(1, int((next_s - start_s) / _STEP_S))]
    loudest = int(own[: round(LISTEN_S / _STEP_S)].argmax())
    gone = np.flatnonzero(own[loudest:] < own[loudest] - _DIED_AWAY_DB)
    length = f"dies away in {(loudest + gone[0]) * _STEP_S:.2f} s" if len(gone) else "still sounding at the next"
    hertz = pitch_at(audio, start_s, min(LISTEN_S, max(next_s - start_s, 0.05)))
    return f"{start_s:.2f} s: {own[loudest]:.0f} dBFS, {f'{hertz:.0f} Hz' if hertz else 'no clear pitch'}, {length}"


def _listed(parts: list[str]) -> str:
    more = f", and {len(parts) - _MOST_LISTED} more" if len(parts) > _MOST_LISTED else ""
    return ", ".join(parts[:_MOST_LISTED]) + more if parts else "none"
