"""`Video`, the public face of all that is measured. docs/reference/video.md is its manual.

A method states its question as a measure (suite/measures.py), and `questions/answering.py` finds what answers it.
A result that no rubric asks for comes from `self._results.get`. Heavy libraries are imported only by what measures.
"""

import errno
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pytest_vibevideo.media.answers import (
    Answer,
    MissingContentError,
    PhraseAnswer,
    SilenceAnswer,
    SyncAnswer,
    TextAnswer,
    TimesAnswer,
)
from pytest_vibevideo.media.cache import digest
from pytest_vibevideo.media.compare.answer import MatchAnswer
from pytest_vibevideo.media.compare.match import match
from pytest_vibevideo.media.defects.answer import Defects, find_defects
from pytest_vibevideo.media.picture.objects import TrackPoint
from pytest_vibevideo.media.picture_answers import (
    ColorAnswer,
    ImageAnswer,
    LabelAnswer,
    LabelValue,
    MotionAnswer,
    ObjectsAnswer,
    PathAnswer,
    PitchAnswer,
)
from pytest_vibevideo.media.questions.answering import answer_type, lazy_answers
from pytest_vibevideo.media.result_cache import ResultCache, naming_the_cause
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.checks import Region
from pytest_vibevideo.records.scan import AudioFacts, Scan
from pytest_vibevideo.records.speech import Languages, Transcript, Voice
from pytest_vibevideo.records.sync import Sync
from pytest_vibevideo.records.text import Line
from pytest_vibevideo.suite.colors import MIN_AREA, TOLERANCE, Color
from pytest_vibevideo.suite.measures import FILE_KEYS, Measure, check_region, during, in_order, parse_measure

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from pytest_vibevideo.media.frames import TimedFrame
    from pytest_vibevideo.media.stutter import Stutter

AnyAnswer = TypeVar("AnyAnswer", bound=Answer)


class Video:
    """A video file to ask questions of. Nothing is measured until it is asked for, and nothing twice.

    Times are seconds from the first frame, and `between` is a window of them. A region is (left, top, right, bottom)
    in fractions of the picture. A question that cannot be answered raises NotMeasurableError.

    `language` is the code of the language that is spoken, such as "zh"; without it, each question's own words tell.
    `folder` keeps the measurements there, and not in the user's cache. It must serve this video alone.
    """

    def __init__(self, path: str | os.PathLike[str], *, language: str | None = None, folder: Path | None = None):
        self.path = Path(path)
        self._absolute = self.path.expanduser().absolute()
        if not self._absolute.is_file():
            raise FileNotFoundError(errno.ENOENT, "There is no such video file", str(self._absolute))
        self._results = ResultCache(self._absolute, language, folder)

    def __repr__(self) -> str:
        return f"Video({str(self.path)!r})"

    # The file

    @property
    def facts(self) -> Scan:
        """All that one decode shows: the container, codec, bitrates, decode errors, black and frozen stretches."""
        return self._results.get("scan", Scan, VideoFile.scan)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as displayed, after rotation and pixel aspect."""
        facts = self.facts
        return facts.width, facts.height

    @property
    def fps(self) -> float:
        """The mean rate of the decoded frames, to three decimals."""
        if (fps := self.facts.fps) is None:
            raise MissingContentError(f"{self.path} has a single frame, and so no frame rate")
        return round(fps, 3)

    @property
    def duration_s(self) -> float:
        """How long the decoded frames last, to the millisecond."""
        return round(self.facts.duration_s, 3)

    @property
    def frame_count(self) -> int:
        return self.facts.frame_count

    @property
    def audio(self) -> AudioFacts | None:
        """The sound's codec, rate, channels, peak and loudness. None without an audio stream."""
        return self.facts.audio

    # Text on screen

    def shows(
        self, text: str, *, min_s: float = 0, between: Span | None = None, region: Region | None = None
    ) -> TextAnswer:
        """Whether the text is on screen, for `min_s` without a break. Case and punctuation do not count."""
        return self._ask(
            TextAnswer, {"kind": "text_shown", "text": text, "min_s": min_s, "between": between, "region": region}
        )

    def shows_in_order(self, *texts: str, between: Span | None = None, region: Region | None = None) -> Answer:
        """Whether each text first appears after the one before it."""
        return self._ask(Answer, {"kind": "text_in_order", "texts": texts, "between": between, "region": region})

    def text(self, *, between: Span | None = None, region: Region | None = None) -> list[Line]:
        """Every line, in order of appearance: its `text`, `start_s`, `end_s` and `box`, which is a region."""

        def measure(file: VideoFile) -> list[Line]:
            window = file.within_video(between and in_order(between))
            lines = file.lines(window, region and check_region(region), closely=True)
            return [line.model_copy(update={"box": file.region_of([line])}) for line in lines]

        return self._results.get(("text", between, region), list[Line], measure)

    # Speech

    def says(self, phrase: str, *, between: Span | None = None) -> PhraseAnswer:
        """Whether the phrase is said, however it is spelt: "sixty km/h" is "60 kilometres per hour"."""
        return self._ask(PhraseAnswer, {"kind": "phrase_spoken", "phrase": phrase, "between": between})

    def says_while_showing(self, phrase: str, text: str, *, tolerance_s: float = 0.5) -> Answer:
        """Whether the text is on screen at some moment of the phrase, or that near to one."""
        return self._ask(
            Answer, {"kind": "spoken_while_shown", "phrase": phrase, "text": text, "tolerance_s": tolerance_s}
        )

    def transcript(self) -> Transcript:
        """Its `text`, and its `words` with their times. It has no words when nobody speaks."""
        return self._results.get("transcript", Transcript, VideoFile.transcript)

    def speech(self) -> tuple[Span, ...]:
        """When somebody speaks. This needs no speech model."""
        return self._results.get("voice", Voice, VideoFile.voice).spans

    def language_share(self, language: str) -> float:
        """How much of the speech is in this language, from 0 to 1."""
        heard = self._results.get("languages", Languages, VideoFile.languages)
        if not heard.passages:
            raise MissingContentError(f"{self.path} has no speech")
        return heard.share(language.lower())

    # Sounds, cuts and sync

    def in_sync(self, *, max_offset_ms: float | None = None) -> SyncAnswer:
        """Whether sounds meet their visual events (within 70 ms), or narration meets its words on screen (300 ms)."""
        kind = "narration_in_sync" if self.sync().basis == "narration" else "sound_in_sync"
        limit = {} if max_offset_ms is None else {"max_offset_ms": max_offset_ms}
        if self.sync().uncertainty_ms:  # there are no captions to hold the words against one by one
            from pytest_vibevideo.media.questions.sync import rough_narration_in_sync

            measure = parse_measure({"kind": kind, **limit})
            return replace(
                rough_narration_in_sync(measure, self.sync()), expected=measure.expected, video=self._absolute
            )
        return self._ask(SyncAnswer, {"kind": kind, **limit})

    def sync(self) -> Sync:
        """The offset of the sound against the picture, with its drift, or the reason that there is none."""

        def measure(file: VideoFile) -> Sync:
            from pytest_vibevideo.media.questions.sync import sync_figure

            return sync_figure(file)

        return self._results.get("sync", Sync, measure)

    def has_sound_at(self, *times_s: float, tolerance_s: float = 0.1) -> TimesAnswer:
        """Whether a sound starts at each time."""
        return self._ask(TimesAnswer, {"kind": "sound_at", "times_s": times_s, "tolerance_s": tolerance_s})

    def has_cut_at(self, *times_s: float, tolerance_s: float = 0.1) -> TimesAnswer:
        """Whether the picture changes abruptly at each time."""
        return self._ask(TimesAnswer, {"kind": "cut_at", "times_s": times_s, "tolerance_s": tolerance_s})

    def cuts_on_beat(
        self,
        bpm: float,
        *,
        first_beat_s: float = 0,
        min_cuts: int = 4,
        tolerance_s: float = 0.07,
        between: Span | None = None,
    ) -> Answer:
        """Whether there are at least `min_cuts` cuts, and each falls on a beat."""
        beat = {"bpm": bpm, "first_beat_s": first_beat_s, "tolerance_s": tolerance_s}
        return self._ask(Answer, {"kind": "cuts_on_beat", "min_cuts": min_cuts, "between": between, **beat})

    def is_silent(self, *, between: Span | None = None, below_dbfs: float = -50) -> SilenceAnswer:
        """Whether the sound stays below this level."""
        window = between or (0, self.duration_s)
        return self._ask(SilenceAnswer, {"kind": "silent", "between": window, "below_dbfs": below_dbfs})

    def sound_starts(self) -> tuple[float, ...]:
        """The time at which each distinct sound starts."""
        return self._results.get("events", Sync, VideoFile.events).onsets_s

    def cuts(self) -> tuple[float, ...]:
        """The time of each frame that replaces three tenths of the picture or more."""
        return self._results.get("events", Sync, VideoFile.events).cuts_s

    def stutter(self) -> "Stutter":
        """The numbers of the frames that are `repeated` in the middle of a movement, and of those that `jumps`."""
        from pytest_vibevideo.media.stutter import Stutter

        return self._results.get("stutter", Stutter, VideoFile.stutter)

    def plays(self, *notes: str | float, times_s: Sequence[float], tolerance_cents: float = 50) -> PitchAnswer:
        """Whether each note, a name such as "C#4" or a number of hertz, starts at its time."""
        return self._ask(
            PitchAnswer, {"kind": "notes_at", "notes": notes, "times_s": times_s, "tolerance_cents": tolerance_cents}
        )

    def pitch(self, time_s: float) -> float:
        """In hertz, of the sound that starts at this time, or else of the one that is held then."""
        if (hertz := self.plays("A4", times_s=[time_s]).hertz[0]) is None:
            raise MissingContentError(f"no sound with a pitch at {time_s:g} s")
        return hertz

    # The picture

    def shows_image(
        self,
        image: str | os.PathLike[str],
        *,
        min_s: float = 0,
        between: Span | None = None,
        region: Region | None = None,
        min_visible: float = 0.65,
    ) -> ImageAnswer:
        """Whether the image, which may be an SVG, is on screen. It may be moved, scaled, turned and partly hidden."""
        where = {"min_s": min_s, "between": between, "region": region}
        return self._ask(
            ImageAnswer, {"kind": "image_shown", "image": os.fspath(image), "min_visible": min_visible, **where}
        )

    def shows_color(
        self,
        color: Color,
        *,
        min_share: float = 0.01,
        min_s: float = 0,
        between: Span | None = None,
        region: Region | None = None,
        tolerance: float = TOLERANCE,
    ) -> ColorAnswer:
        """Whether the colour covers at least `min_share` of the region."""
        where = {"min_s": min_s, "between": between, "region": region, "tolerance": tolerance}
        return self._ask(ColorAnswer, {"kind": "color_shown", "color": color, "min_share": min_share, **where})

    def shows_objects(
        self,
        color: Color,
        *,
        count: int | None = None,
        width: tuple[float, float] | None = None,
        height: tuple[float, float] | None = None,
        min_area: float = MIN_AREA,
        min_s: float = 0,
        between: Span | None = None,
        region: Region | None = None,
        tolerance: float = TOLERANCE,
    ) -> ObjectsAnswer:
        """Whether exactly `count` objects, or any if that is absent, have this colour and a size in these ranges."""
        objects = {"color": color, "count": count, "width": width, "height": height, "min_area": min_area}
        where = {"min_s": min_s, "between": between, "region": region, "tolerance": tolerance}
        return self._ask(ObjectsAnswer, {"kind": "objects_shown", **objects, **where})

    def shows_bars(
        self,
        values: Sequence[float],
        *colors: Color,
        max_error: float = 0.03,
        min_s: float = 0,
        between: Span | None = None,
        region: Region | None = None,
        tolerance: float = TOLERANCE,
    ) -> ObjectsAnswer:
        """Whether the bars of these colours have lengths in proportion to the values."""
        bars = {"values": values, "colors": colors, "max_error": max_error}
        where = {"min_s": min_s, "between": between, "region": region, "tolerance": tolerance}
        return self._ask(ObjectsAnswer, {"kind": "bars_in_proportion", **bars, **where})

    def follows_path(
        self,
        color: Color,
        points: Sequence[tuple[float, float]],
        *,
        times_s: Sequence[float] | None = None,
        within: float = 0.03,
        tolerance_s: float = 0.1,
        between: Span | None = None,
        region: Region | None = None,
        tolerance: float = TOLERANCE,
    ) -> PathAnswer:
        """Whether the largest object of the colour passes each (x, y) in order, and at `times_s` if they are given."""
        path = {"color": color, "points": points, "times_s": times_s, "within": within, "tolerance_s": tolerance_s}
        where = {"between": between, "region": region, "tolerance": tolerance}
        return self._ask(PathAnswer, {"kind": "object_path", **path, **where})

    def track(
        self, color: Color, *, between: Span | None = None, region: Region | None = None, tolerance: float = TOLERANCE
    ) -> list[TrackPoint]:
        """The place and size of the largest object of the colour, in each frame that has one."""

        def measure(file: VideoFile) -> list[TrackPoint]:
            from pytest_vibevideo.media.questions.paths import Tracker

            return Tracker(color, between, region, tolerance).watch(file.path).track

        return self._results.get(("track", color, between, region, tolerance), list[TrackPoint], measure)

    def moves(
        self,
        *,
        between: Span | None = None,
        region: Region | None = None,
        max_still_s: float | None = None,
        min_share: float = 0,
    ) -> MotionAnswer:
        """Whether something moves, with no pause longer than `max_still_s`. Cuts between stills are no movement.

        With `min_share`, the movement must reach across that much of the picture, as when the camera moves.
        """
        how = {"max_still_s": max_still_s, "min_share": min_share}
        return self._ask(MotionAnswer, {"kind": "moves", "between": between, "region": region, **how})

    def is_still(self, *, between: Span | None = None, region: Region | None = None) -> MotionAnswer:
        """Whether nothing changes."""
        return self._ask(MotionAnswer, {"kind": "still", "between": between, "region": region})

    def loops(self, *, region: Region | None = None) -> Answer:
        """Whether the last frame runs on into the first without a jump."""
        return self._ask(Answer, {"kind": "seamless_loop", "region": region})

    def label_reads(self, *values: str | float, region: Region, between: Span | None = None) -> LabelAnswer:
        """Whether the label that fills the region reads each value in turn, and no other."""
        return self._ask(LabelAnswer, {"kind": "label_values", "values": values, "region": region, "between": between})

    def label_values(self, region: Region, *, between: Span | None = None) -> tuple[LabelValue, ...]:
        """Each `text` that the label in the region shows in turn, with its `start_s` and `end_s`."""

        def measure(file: VideoFile) -> tuple[LabelValue, ...]:
            from pytest_vibevideo.media.questions.labels import LabelReader

            return LabelReader(region, between).watch(file.path).values()

        return self._results.get(("label", region, between), tuple[LabelValue, ...], measure)

    # The video as a whole

    def matches(self, approved: str | os.PathLike[str]) -> MatchAnswer:
        """Whether the picture and sound are those of the approved video, but for what encoders change.

        Under `pytest --approve-videos` it is true, and a video that is new or changed becomes the approved one.
        """
        __tracebackhide__ = True
        return match(self._absolute, Path(approved).expanduser().absolute(), self._results)

    def defects(self, *, ignore: str | Iterable[str] = ()) -> Defects:
        """Text that cannot be read, flashing, cut narration and clipping. `ignore` names kinds to leave out."""
        return find_defects(self._absolute, self._results, ignore)

    # Frames, and many questions at once

    def frame(self, time_s: float) -> "TimedFrame":
        """The one that is on screen at this time."""
        (frame,) = self.frames_at([time_s])
        return frame

    def frames_at(self, times_s: Sequence[float]) -> Iterator["TimedFrame"]:
        """The one that is on screen at each time, in one pass. The times are in order."""
        from pytest_vibevideo.media.frames import frames_at

        with naming_the_cause(self._absolute):
            for time_s, frame in zip_longest(times_s, frames_at(self._absolute, times_s)):
                if frame is None:
                    raise MissingContentError(f"{self.path} has no frame at {time_s:g} s")
                yield frame

    def frames(self, *, between: Span | None = None) -> Iterator["TimedFrame"]:
        """Every frame in order. One whose pixels go unused costs only its decoding."""
        from pytest_vibevideo.media.frames import read_frames

        with naming_the_cause(self._absolute):
            frames = read_frames(self._absolute, between)
            if (first := next(frames, None)) is None:  # a loop over no frames would pass whatever it asserts
                raise MissingContentError(f"{self.path} has no frame{during(between)}")
            yield first
            yield from frames

    def samples(self) -> "NDArray[np.float32]":
        """The sound in mono at 16 kHz, from -1 to 1. Sample 0 plays with the first frame. Empty without sound."""
        import numpy as np

        from pytest_vibevideo.media.signals import load_signals

        with self._results.measuring() as file:
            audio = load_signals(file.scanned_folder() / "signals").audio
        return np.zeros(0, np.float32) if audio is None else audio

    def check(self, measure: Measure | Mapping[str, object]) -> Answer:
        """Answers a measure, written as in a rubric."""
        return self.check_all([measure])[0]

    def check_all(self, measures: Sequence[Measure | Mapping[str, object]]) -> list[Answer]:
        """Answers many measures. Those that read the picture share one decode."""
        asked = [parse_measure(measure) if isinstance(measure, Mapping) else measure for measure in measures]
        answers = self._results.get_all(
            [(_key(measure), answer_type(measure)) for measure in asked],
            lambda file, missing: [
                answer() for answer in lazy_answers([asked[index] for index in missing], lambda: file, {})
            ],
        )
        return [
            replace(answer, expected=measure.expected, video=self._absolute)
            for measure, answer in zip(asked, answers, strict=True)
        ]

    def _ask(self, kind: type[AnyAnswer], measure: Mapping[str, object]) -> AnyAnswer:
        answer = self.check(measure)
        assert isinstance(answer, kind)
        return answer


def _key(measure: Measure) -> object:
    """A file that it names counts by its content, as the video does."""
    key = FILE_KEYS.get(measure.kind)
    return measure.model_dump(mode="json"), key and digest(Path(getattr(measure, key)).expanduser())
