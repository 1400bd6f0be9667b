"""Sound that is clipped, and narration that the end cuts off."""

import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.media.channels import Samples, sound_blocks
from pytest_vibevideo.media.inference import running
from pytest_vibevideo.media.signals import SAMPLE_RATE, load_signals
from pytest_vibevideo.media.sound import FULL_SCALE
from pytest_vibevideo.media.speech.voice import utterances
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.defects import Defect

_WINDOW_S = 0.02
_CLIPPED_SHARE = 0.01
"""Of a window. An encoder's overshoot on a loud peak is a few samples."""
_NEAR_FULL_SCALE, _LOUD = 0.88, 0.7
_RIPPLE, _FLAT_TOPPED = 0.03, 0.7
"""FFmpeg's AAC encoder turns clipped sound down by up to a tenth, but its flat tops remain: most of a loud peak's
samples are level with its top. Of a round peak's, about half are."""
_SHORTEST_PEAK = 8
"""Samples. Fewer have no shape."""
_FEWEST_FLAT_TOPS = 2
"""In a window. One may be chance."""
_AUDIBLE_S = 0.001
_ONE_STRETCH_S = 1.0

_ENDING_S = 6
_PADDING_WINDOWS = 3
"""An encoder fills its last packet with silence."""
_LAST_WINDOWS = 5
_DIED_AWAY_DB = 25
_SYLLABLES_DB = 3
_SILENT_DBFS = -60
_LEAST_SPEECH_S = 0.5


def find_clipping(file: VideoFile) -> list[Defect]:
    audio = file.scan().audio
    if not audio or audio.peak_dbfs is None or 10 ** (audio.peak_dbfs / 20) < _NEAR_FULL_SCALE:
        return []
    stretches: list[list[tuple[float, float]]] = []
    for time_s, rate, samples in sound_blocks(file.path):
        starts = np.arange(0, samples.shape[1], max(1, round(_WINDOW_S * rate)))
        clipped_s = _clipped_samples(samples, starts) / rate
        for index in np.flatnonzero(clipped_s >= _CLIPPED_SHARE * _WINDOW_S):
            start_s = max(0.0, time_s + float(starts[index]) / rate)
            if not stretches or start_s - stretches[-1][-1][0] > _ONE_STRETCH_S:
                stretches.append([])
            stretches[-1].append((start_s, float(clipped_s[index])))
    return [
        Defect(
            kind="clipping",
            message=f"the sound is at full scale for {1000 * total_s:.0f} ms in all, which distorts it",
            span=(round(windows[0][0], 2), round(windows[-1][0] + _WINDOW_S, 2)),
            time_s=round(max(windows, key=lambda window: window[1])[0], 2),
        )
        for windows in stretches
        if (total_s := sum(seconds for _, seconds in windows)) >= _AUDIBLE_S
    ]


def _clipped_samples(samples: Samples, starts: NDArray[np.intp]) -> NDArray[np.float64]:
    """In the worst channel of each window."""
    levels = np.abs(samples)
    full = np.add.reduceat(levels >= FULL_SCALE, starts, axis=1, dtype=np.int32)
    return np.asarray(np.max([*full, *(_flat_samples(channel, starts) for channel in levels)], axis=0), np.float64)


def _flat_samples(levels: Samples, starts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Those in the flat tops of each window."""
    places = np.flatnonzero(levels >= _LOUD)
    loud, is_first = levels[places], np.diff(places, prepend=-2) > 1
    peak, is_near = np.cumsum(is_first) - 1, loud >= _NEAR_FULL_SCALE
    tops = np.bincount(peak, loud * is_near) / np.bincount(peak, is_near).clip(1)
    level, lengths = np.bincount(peak, is_near & (loud >= tops[peak] - _RIPPLE)), np.bincount(peak)
    is_flat = (lengths >= _SHORTEST_PEAK) & (level >= _FLAT_TOPPED * lengths)
    windows = np.searchsorted(starts, places[is_first][is_flat], "right") - 1
    flat, count = (np.bincount(windows, weights, len(starts)) for weights in (level[is_flat], None))
    return np.where(count >= _FEWEST_FLAT_TOPS, flat, 0)


def find_cut_narration(file: VideoFile) -> list[Defect]:
    audio = load_signals(file.scanned_folder() / "signals").audio
    if audio is None:
        return []
    ending = audio[-_ENDING_S * SAMPLE_RATE :]
    if not _may_end_in_speech(ending):
        return []
    with running("Voice detection"):
        spoken = utterances(ending)
    length_s, end_s = len(ending) / SAMPLE_RATE, len(audio) / SAMPLE_RATE
    if sum(stop - start for start, stop in spoken) < _LEAST_SPEECH_S or spoken[-1][1] < length_s - _WINDOW_S:
        return []
    return [
        Defect(
            kind="narration_cut_off",
            message=f"somebody is still speaking when the sound ends at {end_s:.2f} s",
            span=(round(end_s - length_s + spoken[-1][0], 2), round(end_s, 2)),
            time_s=round(min(end_s, file.scan().duration_s), 2),
        )
    ]


def _may_end_in_speech(ending: NDArray[np.float32]) -> bool:
    """Not if it has died away, or is as steady as a tone. Then the voice detector need not be loaded."""
    size = round(_WINDOW_S * SAMPLE_RATE)
    windows = ending[len(ending) % size :].reshape(-1, size)
    if len(windows) * _WINDOW_S < _LEAST_SPEECH_S:
        return False
    levels_db = 10 * np.log10(np.square(windows).mean(axis=1) + 1e-10)
    last_db = levels_db[-_LAST_WINDOWS - _PADDING_WINDOWS :].max()
    quiet_db, loud_db = np.percentile(levels_db[:-_PADDING_WINDOWS], (10, 90))
    return bool(last_db > max(_SILENT_DBFS, loud_db - _DIED_AWAY_DB) and loud_db - quiet_db > _SYLLABLES_DB)
