"""How the sound lies against the picture: by its events, or by its narration."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean, median, stdev

from pytest_vibevideo.media.answers import MissingContentError, NotMeasurableError, SyncAnswer
from pytest_vibevideo.media.matching.captions import REACH_S, SpokenCaption, cues, pair_up
from pytest_vibevideo.media.matching.phrases import spoken_terms
from pytest_vibevideo.media.matching.tokens import has_han
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.sync import Sync, offset_words
from pytest_vibevideo.suite.measures import Measure, NarrationInSync, SoundInSync

_LIKELY, _BEYOND_DOUBT = 0.995, 0.9999
_LEAST_SPEECH_S = 2
_FEWEST_TEXTS, _FEWEST_LABELS = 2, 4
_AGREEING_SHARE = 0.6
_HALF_A_LABEL_MS = 500
_AGREEING_MS = 300
_MOST_UNCERTAINTY_MS = 1000
"""Labels that scatter more are headings, which stay up while they are talked about and keep no time with the words."""


def sound_in_sync(measure: SoundInSync, file: VideoFile) -> SyncAnswer:
    return in_sync(file.events(), measure.max_offset_ms)


def in_sync(sync: Sync, max_offset_ms: float) -> SyncAnswer:
    """A steady beat fits at many offsets. If the likeliest is within the limit, a viewer sees every event sound."""
    spans = tuple((min(pair), max(pair)) for pair in sync.pairs_s)
    limit = max_offset_ms - abs(sync.drift_ms or 0) / 2
    if sync.finding == "ambiguous":
        within = [abs(offset) <= limit for offset in sync.candidates_ms]
        words = "the events repeat, and fit with the sound " + " or ".join(map(offset_words, sync.candidates_ms[:3]))
        if any(within) and not within[0]:
            raise NotMeasurableError(words, "nobody", spans)
        return SyncAnswer(within[0], words, spans, offset_ms=sync.candidates_ms[0])
    if sync.offset_ms is None:
        raise MissingContentError(str(sync.reason))
    if (doubt_ms := sync.uncertainty_ms or 0) > limit and abs(sync.offset_ms) <= limit + doubt_ms:
        raise NotMeasurableError(f"{sync.describe()}, which is too rough for this limit", "nobody", spans)
    return SyncAnswer(abs(sync.offset_ms) <= limit, sync.describe(), spans, offset_ms=sync.offset_ms)


def narration_in_sync(measure: NarrationInSync, file: VideoFile) -> SyncAnswer:
    if not (terms := spoken_terms(_in_language_of_screen(file).transcript().words)):
        raise MissingContentError("no speech")
    if not (pairs := pair_up(cues(file.lines()), terms)):
        raise MissingContentError(f"no text appears within {REACH_S} s of its words being said")
    return captions_in_sync(pairs, measure.max_offset_ms)


def rough_narration_in_sync(measure: Measure, figure: Sync) -> SyncAnswer:
    assert isinstance(measure, NarrationInSync)
    return in_sync(figure, measure.max_offset_ms)


def captions_in_sync(pairs: Sequence[SpokenCaption], max_offset_ms: float) -> SyncAnswer:
    offset_ms = median(pair.offset_ms for pair in pairs)
    # Early and late texts must not cancel out.
    off = [pair for pair in pairs if abs(pair.offset_ms) > max_offset_ms]
    holds = abs(offset_ms) <= max_offset_ms and 2 * len(off) <= len(pairs)
    words = (
        f"narration {abs(offset_ms):.0f} ms {'late' if offset_ms > 0 else 'early'} at the median; "
        f"{len(pairs) - len(off)} of {len(pairs)} texts within {max_offset_ms:g} ms"
    )
    times = ((pair.cue.start_s, pair.said_s) for pair in (pairs if holds else off))
    spans = tuple((round(min(both), 3), round(max(both), 3)) for both in times)
    return SyncAnswer(holds, words, spans, offset_ms=round(offset_ms))


def sync_figure(file: VideoFile) -> Sync:
    """The one figure for any video. Syllables are onsets too, so beside speech the events come second."""
    events = file.events()
    if events.finding == "no_sound" or file.voice().seconds < _LEAST_SPEECH_S:
        return events
    from pytest_vibevideo.media.sync.measure import sentence_sync

    texts = cues(file.lines())
    pairs = pair_up(texts, spoken_terms(_in_language_of_screen(file).transcript().words)) if texts else []
    unmeasured = Sync(
        finding="no_captions",
        basis="narration",
        pairs_s=tuple((round(pair.cue.start_s, 3), round(pair.said_s, 3)) for pair in pairs),
        onsets_s=tuple(sorted(round(pair.said_s, 3) for pair in pairs)),
        visual_events_s=tuple(round(cue.start_s, 3) for cue in texts),
    )
    return (
        _by_captions(pairs, unmeasured)
        or sentence_sync(file.folder, file.voice().utterances)
        or (events if _stands_beside_speech(events, file.voice().spans) else None)
        or _by_labels(pairs, unmeasured)
        or unmeasured
    )


def _by_captions(pairs: Sequence[SpokenCaption], unmeasured: Sync) -> Sync | None:
    """Most texts appear at one distance from their first word."""
    offset_ms = float(round(median([pair.offset_ms for pair in pairs] or [0])))
    agreeing = sum(abs(pair.offset_ms - offset_ms) <= _AGREEING_MS for pair in pairs)
    if agreeing < _FEWEST_TEXTS or agreeing < _AGREEING_SHARE * len(pairs):
        return None
    return unmeasured.model_copy(update={"finding": "measured", "offset_ms": offset_ms, "candidates_ms": (offset_ms,)})


def _by_labels(pairs: Sequence[SpokenCaption], unmeasured: Sync) -> Sync | None:
    """Labels come before, during or after their words, so only their mean says much, and that roughly."""
    if len(pairs) < _FEWEST_LABELS:
        return None
    halves_ms = (500 * ((pair.said_until_s or pair.said_s) - pair.said_s) for pair in pairs)
    offsets = sorted(pair.offset_ms + min(_HALF_A_LABEL_MS, half) for pair, half in zip(pairs, halves_ms, strict=True))
    offset_ms = float(round(mean(offsets[len(offsets) // 5 : -(len(offsets) // 5)] or offsets)))
    uncertainty_ms = max(_AGREEING_MS, round(2 * stdev(offsets) / math.sqrt(len(offsets)), -1))
    if uncertainty_ms > _MOST_UNCERTAINTY_MS:
        return None
    found = {"finding": "measured", "offset_ms": offset_ms, "candidates_ms": (offset_ms,)}
    return unmeasured.model_copy(update=found | {"uncertainty_ms": uncertainty_ms})


def _stands_beside_speech(events: Sync, speech: Sequence[Span]) -> bool:
    """The events fit beyond doubt, or fit well and are heard in the pauses."""
    confidence = events.confidence or 0
    in_pauses = sum(not any(start - 0.1 <= at <= end for start, end in speech) for _, at in events.pairs_s)
    return confidence >= _BEYOND_DOUBT or (confidence >= _LIKELY and 3 * in_pauses > len(events.pairs_s))


def _in_language_of_screen(file: VideoFile) -> VideoFile:
    """Only words that are on screen can be paired, so where no language is given the screen's is taken."""
    if file.language:
        return file
    texts = cues(file.lines())
    return replace(file, language="zh" if 2 * sum(has_han(cue.text) for cue in texts) > len(texts) else "en")
