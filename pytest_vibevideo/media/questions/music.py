"""The chords of a video's music, and whether a supplied track is all that it plays."""

from pathlib import Path

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pytest_vibevideo.errors import InputError
from pytest_vibevideo.media.answers import Answer, MissingContentError, NotMeasurableError, at
from pytest_vibevideo.media.channels import Samples
from pytest_vibevideo.media.compare.sound import added_sounds
from pytest_vibevideo.media.signals import SAMPLE_RATE, load_audio
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.suite.measures import ChordsAt, OnlySound, listed_times
from pytest_vibevideo.suite.notes import chord_notes

_WINDOW, _HOP = 4096, 1024
_LOWEST_HZ, _HIGHEST_HZ = 60, 1100
"""A bass and a chord lie here, and higher overtones belong to other notes."""
_A_IN_THE_OCTAVE = 9
_PLAINLY_BETTER = 0.25
"""In correlation. Another chord that leads by less may be a passing note's doing."""
_LEAST_FIT = 0.25


def chords_at(measure: ChordsAt, file: VideoFile) -> Answer:
    file.within_video((max(measure.times_s), np.inf))
    audio, wrong, doubtful = _audio(file), {}, []
    shapes = {name: np.isin(range(12), chord_notes(name)) for name in measure.chords}
    for time_s, wanted in zip(measure.times_s, measure.chords, strict=True):
        notes = _chroma(audio[round(time_s * SAMPLE_RATE) : round((time_s + measure.length_s) * SAMPLE_RATE)])
        fits = {name: np.corrcoef(notes, shape)[0, 1] if notes.any() else 0 for name, shape in shapes.items()}
        best = max(fits, key=fits.__getitem__)
        if not notes.any() or fits[best] - fits[wanted] > _PLAINLY_BETTER:
            wrong[time_s] = best if notes.any() else "silence"
        elif best != wanted or fits[best] < _LEAST_FIT:
            doubtful.append(time_s)
    spans = tuple((time_s, time_s + measure.length_s) for time_s in wrong or doubtful or measure.times_s)
    if wrong:
        time_s, heard = next(iter(wrong.items()))
        return Answer(False, f"{len(wrong)} of {len(measure.chords)} wrong, first {heard} at {time_s:g} s", spans)
    if doubtful:
        raise NotMeasurableError(f"the chord is unclear at {listed_times(doubtful)}", "nobody", spans)
    return Answer(True, "each chord is the best fit in its turn", spans)


def _chroma(audio: Samples) -> Samples:
    """The strength of each of the twelve notes, from C. Only peaks count, so drums add little."""
    windows = sliding_window_view(np.pad(audio, (0, _WINDOW)), _WINDOW)[::_HOP]
    spectrum = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW))).mean(axis=0)
    peaks = (spectrum - np.median(sliding_window_view(np.pad(spectrum, 7), 15), axis=1)).clip(0)
    hertz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)
    is_heard = (
        (hertz >= _LOWEST_HZ)
        & (hertz <= _HIGHEST_HZ)
        & (spectrum >= np.maximum(*(np.roll(spectrum, by) for by in (1, -1))))
    )
    notes = (np.round(12 * np.log2(hertz[is_heard] / 440)).astype(int) + _A_IN_THE_OCTAVE) % 12
    return np.sqrt(np.bincount(notes, peaks[is_heard], 12)).astype(np.float32)


def only_sound(measure: OnlySound, file: VideoFile) -> Answer:
    if added := added_sounds(_audio(file), read_track(Path(measure.sound).expanduser())):
        return Answer(False, f"something else sounds at {at(added)}", tuple(added))
    return Answer(True, "nothing else sounds", (file.within_video(None),))


def _audio(file: VideoFile) -> Samples:
    if (audio := load_audio(file.scanned_folder() / "signals")) is None or not audio.any():
        raise MissingContentError("the video has no sound")
    return audio


def read_track(path: Path) -> Samples:
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    try:
        with av.open(f"file:{path}") as container:
            blocks = [out.to_ndarray()[0] for block in container.decode(audio=0) for out in resampler.resample(block)]
    except (av.FFmpegError, IndexError) as error:
        raise InputError(f"{path} holds no sound that can be read: {error}") from error
    return np.concatenate(blocks, dtype=np.float32)
