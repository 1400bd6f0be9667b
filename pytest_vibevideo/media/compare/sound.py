"""Compares the sound of two videos by its spectrum, which encoders keep although they change the waveform."""

from pathlib import Path

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pytest_vibevideo.media.channels import Samples, sound_blocks
from pytest_vibevideo.media.compare.difference import VideoDifference
from pytest_vibevideo.records.base import frame_spans

_RATE = 16_000
_ALLOWED_SHIFT_S = 0.03
"""An encoder's delay, where the container does not state it, is about 25 ms."""
_LONGEST_SHIFT_S = 2
_EXCERPT_S = 20

_WINDOW, _HOP = 1024, 320
_BAND_STARTS = np.unique(np.round(np.geomspace(40, 7000, 90) * _WINDOW / _RATE).astype(int))
"""In bins. Bands are about a semitone wide, where the window resolves that."""
_BATCH = 2000
_INAUDIBLE = 10 ** (-50 / 20)
_ALLOWED_DISTANCE = 0.25
"""Between two spectra, as a share of the louder. A change of 2.5 dB in volume is this far."""
_LEAST_WINDOWS = 3
_ONE_STRETCH_S = 0.5
_SLIP_HOPS = 3
_MOST_EVENED = 3
"""A compressor lifts the quiet parts of a track by about this factor at most."""
_MASKED = 0.08


def compare_sounds(ours: Samples | None, theirs: Samples | None) -> list[VideoDifference]:
    """Both come from `read_sound`."""
    if ours is None or theirs is None:
        message = "it has no sound, and the approved video has" if ours is None else "the approved video has no sound"
        return [] if ours is theirs else [VideoDifference("sound", message)]
    if len(ours) != len(theirs):
        return [VideoDifference("sound", f"the number of sound channels is {len(ours)}, not {len(theirs)}")]
    length = max(ours.shape[1], theirs.shape[1], _WINDOW)
    ours, theirs = _excerpt(ours, 0, length), _excerpt(theirs, 0, length)
    shift = _shift(ours, theirs)
    differences = []
    if abs(shift) > _ALLOWED_SHIFT_S * _RATE:
        message = f"the sound is {1000 * abs(shift) / _RATE:.0f} ms {'late' if shift > 0 else 'early'}"
        differences.append(VideoDifference("sound", message))
    # What the shift moved past either end cannot be compared.
    first, stop = max(0, -shift), length - max(0, shift)
    distances = _spectral_distances(ours[:, first + shift : stop + shift], theirs[:, first:stop])
    for start_s, end_s in _stretches(distances > _ALLOWED_DISTANCE):
        offset_s = (first + (_WINDOW - _HOP) / 2) / _RATE
        span = round(start_s + offset_s, 2), round(end_s + offset_s, 2)
        differences.append(VideoDifference("sound", "the sound differs", span))
    return differences


def added_sounds(ours: Samples, track: Samples) -> list[tuple[float, float]]:
    """When ours holds something that the track lacks. Both are mono. Its level may have been changed or evened out."""
    length = max(len(ours), _WINDOW)
    mine, theirs = (_spectra(_excerpt(sound[None], 0, length))[0] for sound in (ours, track))
    theirs = sliding_window_view(np.pad(theirs, ((_SLIP_HOPS,) * 2, (1, 1))), (2 * _SLIP_HOPS + 1, 3)).max(axis=(2, 3))
    gain = _MOST_EVENED * np.linalg.norm(ours) / (np.linalg.norm(track) + 1e-6)
    excess = np.linalg.norm((mine - gain * theirs).clip(0), axis=1)
    return _stretches(excess > _INAUDIBLE + _MASKED * np.linalg.norm(mine, axis=1))


def read_sound(video: Path) -> Samples | None:
    """From the first frame on, with silence in any gaps. None when there is no sound."""
    pieces: list[tuple[int, Samples]] = []
    resampler, shape, position, end_s = None, None, 0, 0.0
    for time_s, rate, samples in sound_blocks(video):
        if resampler is None or shape != (rate, len(samples)) or abs(time_s - end_s) > 0.01:
            resampler, shape, position = av.AudioResampler(rate=_RATE), (rate, len(samples)), round(time_s * _RATE)
        end_s = time_s + samples.shape[1] / rate
        block = av.AudioFrame.from_ndarray(samples.T.reshape(1, -1).copy(), "flt", f"{len(samples)}c")
        block.sample_rate = rate
        for resampled in resampler.resample(block):
            pieces.append((position, resampled.to_ndarray().reshape(-1, len(samples)).T.astype(np.float32)))
            position += resampled.samples
    if not pieces:
        return None
    length = max(0, *(start + piece.shape[1] for start, piece in pieces))
    sound = np.zeros((max(len(piece) for _, piece in pieces), length), np.float32)
    for start, piece in pieces:
        heard = piece[:, max(0, -start) :]
        sound[: len(heard), max(0, start) : max(0, start) + heard.shape[1]] = heard
    return sound


def _excerpt(sound: Samples, start: int, stop: int) -> Samples:
    """With silence beyond its ends."""
    return np.pad(sound[:, max(0, start) : stop], ((0, 0), (max(0, -start), max(0, stop - sound.shape[1]))))


def _shift(ours: Samples, theirs: Samples) -> int:
    """How many samples late ours is, judged around the loudest moment. 0 unless the waveforms plainly agree."""
    channel, loudest = np.unravel_index(np.abs(theirs).argmax(), theirs.shape)
    reach, half = _LONGEST_SHIFT_S * _RATE, _EXCERPT_S * _RATE // 2
    start, stop = max(0, int(loudest) - half), min(theirs.shape[1], int(loudest) + half)
    wanted = theirs[channel, start:stop].astype(np.float64)
    around = _excerpt(ours, start - reach, stop + reach)[channel].astype(np.float64)
    size = 1 << len(around).bit_length()
    products = np.fft.irfft(np.fft.rfft(around, size) * np.fft.rfft(wanted, size).conj())[: 2 * reach + 1]
    energy = np.cumsum(np.square(np.pad(around, (1, 0))))
    energies = (energy[len(wanted) :] - energy[: -len(wanted)]) * np.square(wanted).sum()
    misfits = 1 - products / np.sqrt(energies + 1e-6)
    allowed = round(_ALLOWED_SHIFT_S * _RATE)
    near, best = reach - allowed + int(misfits[reach - allowed : reach + allowed + 1].argmin()), int(misfits.argmin())
    # A steady tone or beat fits at many shifts, so a large one must fit far better than any small one.
    chosen = best if misfits[best] + 0.01 < misfits[near] / 2 else near
    return chosen - reach if misfits[chosen] < 0.5 else 0


def _spectral_distances(ours: Samples, theirs: Samples) -> NDArray[np.float32]:
    """One for each hop: 0 where they sound alike, and 1 where only one of them sounds."""
    first, second = _spectra(ours), _spectra(theirs)
    loudness = np.sqrt(np.square(np.maximum(first, second)).sum(axis=(0, 2)))
    # An encoder smears a sudden sound over its neighbours, where the ear does not notice.
    nearby = sliding_window_view(np.pad(loudness, 2), 5).max(axis=1)
    distances = np.sqrt(np.square(first - second).sum(axis=(0, 2)))
    return np.asarray(distances / (np.maximum(loudness, nearby / 4) + _INAUDIBLE), np.float32)


def _spectra(sound: Samples) -> NDArray[np.float32]:
    """Amplitudes by channel, hop and band."""
    taper = np.hanning(_WINDOW).astype(np.float32) * np.float32(4 / _WINDOW)
    windows = sliding_window_view(_excerpt(sound, 0, max(_WINDOW, sound.shape[1])), _WINDOW, axis=1)[:, ::_HOP]
    bands = []
    for start in range(0, windows.shape[1], _BATCH):
        power = np.square(np.abs(np.fft.rfft(windows[:, start : start + _BATCH] * taper)))
        bands.append(np.sqrt(np.add.reduceat(power, _BAND_STARTS, axis=2)[..., :-1]))
    return np.concatenate(bands, axis=1, dtype=np.float32)


def _stretches(differs: NDArray[np.bool_]) -> list[tuple[float, float]]:
    found: list[tuple[float, float]] = []
    for start_s, end_s in frame_spans(np.flatnonzero(differs).tolist(), _RATE / _HOP):
        if round((end_s - start_s) * _RATE / _HOP) >= _LEAST_WINDOWS:
            follows_on = found and start_s - found[-1][1] <= _ONE_STRETCH_S
            found.append((found.pop()[0] if follows_on else start_s, end_s))
    return found
