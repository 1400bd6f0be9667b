"""What answers each kind of measure, and with which type of answer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from pytest_vibevideo.media.answers import Answer, PhraseAnswer, SilenceAnswer, SyncAnswer, TextAnswer, TimesAnswer
from pytest_vibevideo.media.picture_answers import (
    ColorAnswer,
    ImageAnswer,
    LabelAnswer,
    MotionAnswer,
    ObjectsAnswer,
    PathAnswer,
    PitchAnswer,
)
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.suite.measures import Measure

if TYPE_CHECKING:
    from pytest_vibevideo.media.watching import FrameQuestion


class Answerer(NamedTuple):
    name: str
    """As `module:name` in this package, so that it is imported only when something must be measured."""
    answer_type: type[Answer] = Answer


# Each takes the measure and the VideoFile.
_FUNCTIONS = {
    "text_shown": Answerer("text:text_shown", TextAnswer),
    "text_in_order": Answerer("text:text_in_order"),
    "text_absent": Answerer("text:text_absent"),
    "texts_in_row": Answerer("rows:texts_in_row"),
    "values_given": Answerer("values:values_given"),
    "narrated": Answerer("narration:narrated"),
    "captioned": Answerer("narration:captioned"),
    "phrase_spoken": Answerer("speech:phrase_spoken", PhraseAnswer),
    "spoken_while_shown": Answerer("speech:spoken_while_shown"),
    "sound_at": Answerer("timing:sound_at", TimesAnswer),
    "cut_at": Answerer("timing:cut_at", TimesAnswer),
    "cuts_on_beat": Answerer("timing:cuts_on_beat"),
    "silent": Answerer("timing:silent", SilenceAnswer),
    "sound_in_sync": Answerer("sync:sound_in_sync", SyncAnswer),
    "narration_in_sync": Answerer("sync:narration_in_sync", SyncAnswer),
    "chords_at": Answerer("music:chords_at"),
    "only_sound": Answerer("music:only_sound"),
    "notes_at": Answerer("pitch:notes_at", PitchAnswer),
}
# Each is a `watching.Question`, made from the measure. They share one decode.
_WATCHERS = {
    "image_shown": Answerer("images:ImageQuestion", ImageAnswer),
    "color_shown": Answerer("colors:ColorQuestion", ColorAnswer),
    "objects_shown": Answerer("colors:ObjectsQuestion", ObjectsAnswer),
    "bars_in_proportion": Answerer("colors:BarsQuestion", ObjectsAnswer),
    "object_path": Answerer("paths:PathQuestion", PathAnswer),
    "moves": Answerer("motion:MovesQuestion", MotionAnswer),
    "travels": Answerer("travel:TravelQuestion", TimesAnswer),
    "still": Answerer("motion:StillQuestion", MotionAnswer),
    "seamless_loop": Answerer("motion:LoopQuestion"),
    "label_values": Answerer("labels:LabelQuestion", LabelAnswer),
}


def answer_type(measure: Measure) -> type[Answer]:
    return (_FUNCTIONS | _WATCHERS)[measure.kind].answer_type


def frame_questions(measures: Iterable[Measure]) -> "dict[Measure, FrameQuestion]":
    """For those that read the picture."""
    return {
        measure: resolve_name(f"{__package__}.{_WATCHERS[measure.kind].name}")(measure)
        for measure in measures
        if measure.kind in _WATCHERS
    }


def lazy_answers(
    measures: Sequence[Measure], open_file: Callable[[], VideoFile], prefetched: Mapping[Measure, Callable[[], Answer]]
) -> list[Callable[[], Answer]]:
    """Each measures when it is called, and raises what kept it from being measured."""

    @cache
    def watched() -> "dict[Measure, FrameQuestion]":
        from pytest_vibevideo.media.watching import watch

        questions = frame_questions(measure for measure in measures if measure not in prefetched)
        watch(open_file().path, list(questions.values()))
        return questions

    def answer(measure: Measure) -> Answer:
        if measure.kind in _WATCHERS:
            return watched()[measure].answer()
        found: Answer = resolve_name(f"{__package__}.{_FUNCTIONS[measure.kind].name}")(measure, open_file())
        return found

    return [prefetched.get(measure) or partial(answer, measure) for measure in measures]
