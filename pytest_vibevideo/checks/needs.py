"""What a task's checks are sure to measure, so that it can be prepared for."""

from collections.abc import Iterator

from pytest_vibevideo.media.text.screen import LOOKS_PER_S, TextRequest
from pytest_vibevideo.suite.measures import (
    FILE_KEYS,
    Captioned,
    Measure,
    Narrated,
    NarrationInSync,
    PhraseSpoken,
    SpokenWhileShown,
    TextAbsent,
    TextInOrder,
    TextShown,
    TextsInRow,
    ValuesGiven,
)
from pytest_vibevideo.suite.task import Task

_Spoken = PhraseSpoken | SpokenWhileShown | NarrationInSync | Narrated | Captioned

_OPENING = (0.0, 120.0)
"""A text that may come anywhere is looked for only until it is found, which in a long video can be far from the end."""


def measures(task: Task) -> dict[str, Measure]:
    """By the rubric item's id."""
    items = task.rubric.task_rubric if task.rubric else ()
    return {item.id: with_path_in(task, item.measure) for item in items if item.measure}


def with_path_in(task: Task, measure: Measure) -> Measure:
    key = FILE_KEYS.get(measure.kind)
    return measure.model_copy(update={key: str(task.folder / getattr(measure, key))}) if key else measure


def text_requests(task: Task) -> Iterator[TextRequest]:
    for measure in measures(task).values():
        match measure:
            case TextShown():
                # A text that may stand anywhere mostly stands for longer than it must.
                is_brief = measure.min_s < 1 and measure.between
                yield TextRequest(measure.between or _OPENING, measure.text, LOOKS_PER_S if is_brief else 1)
            case TextInOrder():
                window = measure.between or _OPENING
                yield from (TextRequest(window, text, until_seen=not measure.region) for text in measure.texts)
            case SpokenWhileShown():
                yield TextRequest(_OPENING, measure.text, looks=0)
            case TextAbsent():
                yield TextRequest(measure.between or _OPENING, closely=True)
            case TextsInRow():
                yield from (
                    TextRequest(measure.between or _OPENING, text) for text in (*measure.texts, *measure.others)
                )
            case ValuesGiven():
                window, looks = measure.between or _OPENING, 1 if measure.on_screen else 0
                yield from (TextRequest(window, text, looks) for text in (*measure.values, *measure.names))
            case NarrationInSync() | Captioned():
                yield TextRequest(_OPENING)


def needs_speech_model(task: Task) -> bool:
    """Whether a video that meets the brief is transcribed. One that speaks where it must not is transcribed too."""
    proposals = task.rubric.program_check_proposals if task.is_education and task.rubric else ()
    return (
        task.audio_policy.narration == "required"
        or any(isinstance(one, _Spoken) for one in measures(task).values())
        or any(isinstance(one, ValuesGiven) and not one.on_screen for one in measures(task).values())
        or any(proposal.id.upper().endswith("P07") for proposal in proposals)
    )
