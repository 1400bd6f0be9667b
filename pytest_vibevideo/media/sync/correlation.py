"""Offsets for pictures whose events are too many or too soft to pair with sounds one by one.

A few telling moments of the sound are held against a curve of how eventful the picture is.
"""

import math

import numpy as np

from pytest_vibevideo.media.signals import SAMPLE_RATE
from pytest_vibevideo.media.sync.events import Events, Floats, peaks
from pytest_vibevideo.media.sync.fit import OFFSETS_S, STEP_S, fits
from pytest_vibevideo.media.sync.visual import VisualEvents
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.sync import Sync

_FEWEST = 3
_ATTACK_S = 0.08
_JOLT_SPREAD_S, _SENTENCE_SPREAD_S = 0.015, 0.06
_SURROUNDINGS_S = 0.6
_SENTENCE_UNCERTAINTY_MS = 150
# Evidence is in natural logs. The sound of another video reaches this in about one try in a hundred.
_LEAST_EVIDENCE = 6
_RIVAL_SHARE = 0.6
_APART_S = 0.2
_CHANCE_AT_THRESHOLD = 0.01


def loud_sounds_at_jolts(onsets: Events, audio: Floats, times: Floats, seen: VisualEvents) -> Sync | None:
    """A thud or a clang comes where movement changes at a stroke, even while much else is moving."""
    if len(onsets.times) < _FEWEST or len(times) < _FEWEST:
        return None
    attacks = (audio[round(time * SAMPLE_RATE) : round((time + _ATTACK_S) * SAMPLE_RATE)] for time in onsets.times)
    weights = onsets.weights * np.array([np.square(attack).sum() ** 0.25 for attack in attacks])
    # A change shows in the frame after it.
    jolts = np.interp(np.arange(0, times[-1], STEP_S), times - 0.7 * times[-1] / len(times), seen.jolts)
    curve = (_smoothed(_standing_out(jolts), _JOLT_SPREAD_S).clip(-1, 3) + 1) / 4
    return _best_fit(onsets.times, weights, curve)


def sentences_at_events(utterances: tuple[Span, ...], seen: VisualEvents, seconds: float) -> Sync | None:
    """A narrated video cuts, or sets something moving, as the voice starts again after a pause."""
    if len(utterances) < _FEWEST:
        return None
    starts, ends = np.array(utterances).T
    pauses_s = (starts - np.append(-1, ends[:-1])).clip(0, 1)
    marks = np.zeros(round(seconds / STEP_S) + 1)
    for events in seen.kinds:
        np.add.at(marks, (events.times / STEP_S).round().astype(int).clip(0, len(marks) - 1), events.weights)
    # Two events at one time make a whole peak.
    curve = np.minimum(1, _smoothed(marks, _SENTENCE_SPREAD_S) * _SENTENCE_SPREAD_S / STEP_S * math.sqrt(math.pi / 2))
    # A short move fits by its start and by its end. The offset between the two is within the uncertainty of both.
    found = _best_fit(starts, pauses_s, curve, merge_within_s=2 * _SENTENCE_UNCERTAINTY_MS / 1000)
    return found and found.model_copy(update={"basis": "narration", "uncertainty_ms": _SENTENCE_UNCERTAINTY_MS})


def _best_fit(times: Floats, weights: Floats, curve: Floats, merge_within_s: float = 0) -> Sync | None:
    """None unless the best offset fits far better than chance, and than any that is not merged with it."""
    if len(curve) < _FEWEST or not weights.any():
        return None
    # `fits` raises weights to the power of 1.5, and moves the events, which here are the sounds.
    moments = Events(times, (weights / weights.max()) ** (2 / 3))
    evidence = fits(moments, curve.astype(np.float32))[0].evidence[::-1]
    fitting = peaks(evidence, round(_APART_S / STEP_S), _RIVAL_SHARE * evidence.max())
    best = max(fitting, key=lambda place: evidence[place], default=None)
    if best is None or evidence[best] < _LEAST_EVIDENCE or np.ptp(OFFSETS_S[fitting]) > merge_within_s:
        return None
    offset_s = float(OFFSETS_S[fitting].mean())
    heights = curve.take(((times - OFFSETS_S[best]) / STEP_S).round().astype(int), mode="clip")
    met = times[heights > curve.mean() + curve.std()].round(3).tolist()
    return Sync(
        finding="measured",
        offset_ms=round(1000 * offset_s),
        confidence=round(1 - _CHANCE_AT_THRESHOLD * math.exp(_LEAST_EVIDENCE - evidence[best]), 4),
        candidates_ms=(round(1000 * offset_s),),
        pairs_s=tuple((round(max(0, time - offset_s), 3), time) for time in met),
        onsets_s=tuple(times.round(3).tolist()),
        visual_events_s=tuple(round(max(0, time - offset_s), 3) for time in met),
        fit_by_offset=tuple(
            zip((1000 * OFFSETS_S[::2]).round().tolist(), evidence[::2].round(2).tolist(), strict=True)
        ),
    )


def _standing_out(curve: Floats) -> Floats:
    """In deviations from its surroundings, so that a busy scene does not drown a quiet one."""
    steps = round(_SURROUNDINGS_S / STEP_S)
    excess = curve - _filtered(curve, np.ones(steps + 1))
    deviation = np.sqrt(_filtered(excess**2, np.ones(2 * steps + 1)))
    return np.asarray(excess / (deviation + excess.std() / 2 + 1e-9))


def _smoothed(curve: Floats, spread_s: float) -> Floats:
    reach = round(4 * spread_s / STEP_S)
    return _filtered(curve, np.exp(-0.5 * (np.arange(-reach, reach + 1) * STEP_S / spread_s) ** 2))


def _filtered(curve: Floats, kernel: Floats) -> Floats:
    return np.convolve(np.pad(curve, len(kernel) // 2, "edge"), kernel / kernel.sum(), "valid")
