"""Puts questions about the picture to the frames that the scan decodes anyway."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from pytest_vibevideo.errors import VibeVideoError
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.questions.answering import frame_questions
from pytest_vibevideo.suite.measures import Measure

if TYPE_CHECKING:
    import av

    from pytest_vibevideo.media.frames import FrameTimer, TimedFrame
    from pytest_vibevideo.media.pictures import Display
    from pytest_vibevideo.media.watching import FrameQuestion


class PicturePrefetch:
    """A `Prefetch` for the measures that read the picture. Nothing is loaded unless there is a scan to make.

    A fault only ends the watching. The question that needs the frames meets it again, and reports it.
    """

    def __init__(self, measures: Iterable[Measure]) -> None:
        self._measures = measures
        self.answers: dict[Measure, Callable[[], Answer]] = {}
        """Filled by `finish`."""

    def show(self, time_s: float, frame: "av.VideoFrame", display: "Display") -> None:
        if not all(question.is_done for question in self._questions.values()):
            self._watch(self._timer.add(time_s, frame, display))

    def finish(self, duration_s: float) -> None:
        if self._questions:
            self._watch(self._timer.last)
        self.answers = {measure: question.answer for measure, question in self._questions.items()}

    @cached_property
    def _questions(self) -> "dict[Measure, FrameQuestion]":
        return frame_questions(self._measures)

    @cached_property
    def _timer(self) -> "FrameTimer":
        from pytest_vibevideo.media.frames import FrameTimer

        return FrameTimer()

    def _watch(self, frame: "TimedFrame | None") -> None:
        try:
            for question in self._questions.values():
                if frame:
                    question.show(frame)
        except VibeVideoError:
            self._questions.clear()
