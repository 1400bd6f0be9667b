"""The narration as a whole: how much there is, in which language, and whether it is captioned."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import mean

from pytest_vibevideo.media.answers import Answer, MissingContentError, NotMeasurableError
from pytest_vibevideo.media.matching.phrases import rough_sound, spoken_terms, written_terms
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.base import Span, seconds_in, without
from pytest_vibevideo.records.speech import Languages
from pytest_vibevideo.suite.measures import Captioned, Narrated

MIN_SPEECH_SHARE, MAX_GAP_S, MIN_LANGUAGE_SHARE = 0.5, 20, 0.9
"""What the published checks ask of a lesson."""
OUTER_S = 5
"""A gap is not counted this near to either end."""

_MOST_OF_THE_SPEECH = 0.75
_MADE_OUT = 0.7
"""The mean chance that Whisper gives its words."""
_CAPTION_REACH_S = 0.5
_CAPTIONED_SHARE = 0.85
"""The rest is left for words that are misheard or misread."""


def narrated(measure: Narrated, file: VideoFile) -> Answer:
    talk = keeps_talking(file.voice().spans, file.scan().duration_s, measure.min_share, measure.max_gap_s)
    if not talk.passed:
        return talk
    file = replace(file, language=file.language or measure.language)
    if not (language := in_language(file.languages(), measure.language, _MOST_OF_THE_SPEECH)).passed:
        return language
    if (sureness := mean([word.probability for word in file.transcript().words] or [0])) < _MADE_OUT:
        words = f"the speech model is only {sureness:.0%} sure of the words, so a listener must say if they are clear"
        raise NotMeasurableError(words, "nobody")
    pace = 60 * len(file.transcript().words) / file.voice().seconds
    if measure.max_words_per_minute and pace > measure.max_words_per_minute:
        raise NotMeasurableError(f"{pace:.0f} words a minute, so a listener must say if that is too quick", "nobody")
    return Answer(True, f"{talk.measured}; {language.measured}; {pace:.0f} words a minute", file.voice().spans)


def keeps_talking(
    speech: Sequence[Span], duration_s: float, min_share: float = MIN_SPEECH_SHARE, max_gap_s: float | None = MAX_GAP_S
) -> Answer:
    share = 1 - seconds_in(without([(0, duration_s)], speech)) / duration_s
    gaps = without([(OUTER_S, duration_s - OUTER_S)], speech)
    long_gaps = tuple((start, end) for start, end in gaps if max_gap_s and end - start > max_gap_s)
    longest = max((end - start for start, end in gaps), default=0)
    words = f"speech for {share:.1%}, longest gap {longest:.1f} s"
    return Answer(share >= min_share and not long_gaps, words, long_gaps)


def in_language(heard: Languages, language: str, min_share: float = MIN_LANGUAGE_SHARE) -> Answer:
    if not heard.passages:
        return Answer(False, "no speech")
    found = sorted({language} | {passage.language for passage in heard.passages}, key=lambda x: (-heard.share(x), x))
    foreign = tuple(part for passage in heard.passages if passage.language != language for part in passage.parts)
    words = ", ".join(f"{heard.share(each):.0%} {each}" for each in found)
    return Answer(heard.share(language) >= min_share, words, foreign)


def captioned(measure: Captioned, file: VideoFile) -> Answer:
    return _captioned(measure, file, closely=False) or _captioned(measure, file, closely=True)


def _captioned(measure: Captioned, file: VideoFile, *, closely: bool) -> Answer:
    if not (terms := spoken_terms(file.transcript().between(*file.within_video(measure.between)).words)):
        raise MissingContentError("no speech")
    shown = file.lines(measure.between, closely=closely)
    lines = [(line, set(map(rough_sound, written_terms(line.text)))) for line in shown]
    missed = [
        term
        for term in terms
        if not any(
            rough_sound(term.text) in words
            for line, words in lines
            if line.start_s - _CAPTION_REACH_S <= term.end_s and term.start_s <= line.end_s + _CAPTION_REACH_S
        )
    ]
    words = f"{len(terms) - len(missed)} of {len(terms)} words are on screen as they are said"
    passed = len(missed) <= (1 - _CAPTIONED_SHARE) * len(terms)
    spans = [(terms[0].start_s, terms[-1].end_s)] if passed else [(term.start_s, term.end_s) for term in missed]
    return Answer(passed, words, tuple(spans))
