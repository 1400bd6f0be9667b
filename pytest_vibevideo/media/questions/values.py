"""Figures that a video must give, on the screen or in its narration, each beside its name."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from pytest_vibevideo.media.answers import Answer, NotMeasurableError, at
from pytest_vibevideo.media.matching.phrases import spoken_terms
from pytest_vibevideo.media.matching.places import Place, are_paired, places_in_speech, places_on_screen
from pytest_vibevideo.media.questions.speech import phrase_spoken
from pytest_vibevideo.media.questions.text import TICK_S, require_readable
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.suite.measures import PhraseSpoken, ValuesGiven, quoted

_ONE_STATEMENT_S = 15
_ROUNDING_S = 0.002


def values_given(measure: ValuesGiven, file: VideoFile) -> Answer:
    """Values that are all there, but not together or not beside their names, may or may not be a fault."""
    for text in (*measure.values, *measure.names):
        require_readable(text)
    window, found = file.within_video(measure.between), set[str]()
    if not measure.on_screen and (said := _said(measure, file, window, found)):
        return Answer(True, f"said at {at([said])}", (said,))
    brief: list[Span] = []
    for skim_for in (measure.values[0], None):
        brief = []
        for span in _shown(measure, file, skim_for, found):
            if _is_long_enough(span, measure):
                return Answer(True, f"shown together from {span[0]:.1f} s", (span,), time_s=sum(span) / 2)
            brief.append(span)
    # OCR often overlooks a character that stands alone.
    if missing := [
        one for one in measure.values if one not in found and len(one) > 1 and not _is_misheard(one, measure, file)
    ]:
        words = f"{quoted(missing)} {'is' if len(missing) == 1 else 'are'} never shown"
        return Answer(False, words + ("" if measure.on_screen else " or said"), (window,))
    if brief:
        longest = max(brief, key=lambda span: span[1] - span[0])
        words = f"shown together for {longest[1] - longest[0]:.1f} s at most: {at(brief)}"
        return Answer(False, words, tuple(brief), time_s=sum(longest) / 2)
    if measure.min_s and not measure.names and found >= set(measure.values):
        return Answer(False, "each is shown, but they are never on screen together", (window,))
    beside = ", each beside its name" if measure.names else ""
    raise NotMeasurableError(
        f"no value is plainly missing, but they were not found together{beside}", "nobody", (window,)
    )


def _are_together(measure: ValuesGiven, places_of: Callable[[str], Sequence[Place]], found: set[str]) -> bool:
    """It adds the values that are there to `found`."""
    values = [places_of(value) for value in measure.values]
    found.update(value for value, places in zip(measure.values, values, strict=True) if places)
    if not all(values):
        return False
    names = [places_of(name) for name in measure.names]
    return not names or (all(names) and are_paired(names, values))


def _said(measure: ValuesGiven, file: VideoFile, window: Span, found: set[str]) -> Span | None:
    terms = spoken_terms(file.transcript().between(*window).words)
    for index, first in enumerate(terms):
        statement = [term for term in terms[index:] if term.start_s <= first.start_s + _ONE_STATEMENT_S]
        if _are_together(measure, partial(places_in_speech, [term.text for term in statement]), found):
            return first.start_s, statement[-1].end_s
    return None


def _shown(measure: ValuesGiven, file: VideoFile, skim_for: str | None, found: set[str]) -> Iterator[Span]:
    """The stretches in which they are together. Reading ends with the first that is long enough."""
    span: Span | None = None
    before, is_shown = None, False
    for time_s, lines in file.lines_by_tick(measure.between, skim_for=skim_for, closely=not skim_for):
        if lines != before:
            before, is_shown = lines, _are_together(measure, partial(places_on_screen, lines), found)
        if is_shown:
            span = span[0] if span else time_s, round(time_s + TICK_S, 3)
            if _is_long_enough(span, measure):
                break
        elif span:
            yield span
            span = None
    if span:
        yield span


def _is_long_enough(span: Span, measure: ValuesGiven) -> bool:
    return span[1] - span[0] >= measure.min_s - TICK_S - _ROUNDING_S


def _is_misheard(value: str, measure: ValuesGiven, file: VideoFile) -> bool:
    asked = PhraseSpoken(kind="phrase_spoken", phrase=value, between=measure.between)
    return not measure.on_screen and phrase_spoken(asked, file).passed
