"""Rubric items that a program decides. They have a column of their own, and leave the paper's metrics alone."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.checks.needs import measures, with_path_in
from pytest_vibevideo.checks.rule import Rule
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.questions.answering import lazy_answers
from pytest_vibevideo.media.questions.timing import is_silent_throughout
from pytest_vibevideo.records.scan import Scan
from pytest_vibevideo.suite.measures import (
    Captioned,
    LabelValues,
    Measure,
    NarrationInSync,
    SpokenWhileShown,
    TextAbsent,
    TextInOrder,
    TextShown,
    TextsInRow,
    ValuesGiven,
)
from pytest_vibevideo.suite.task import Task

TextMeasure = (
    LabelValues
    | TextShown
    | TextInOrder
    | TextAbsent
    | TextsInRow
    | ValuesGiven
    | SpokenWhileShown
    | NarrationInSync
    | Captioned
)


def core_measures(task: Task) -> set[str]:
    items = filter(task.rubric.is_measured, task.rubric.task_rubric) if task.rubric else ()
    return {item.id for item in items if item.criticality == "core"}


def verify_files(task: Task) -> None:
    """Raises InputError for an image or a track that a measure could not read, before a rollout is paid for."""
    for measure in measures(task).values():
        if measure.kind == "image_shown":
            from pytest_vibevideo.media.picture.template import load_image

            load_image(Path(measure.image))
        elif measure.kind == "only_sound":
            from pytest_vibevideo.media.questions.music import read_track

            read_track(Path(measure.sound))


def measured_rules(evidence: Evidence) -> Iterator[Rule]:
    core = core_measures(evidence.task)
    return (replace(rule, core=rule.id in core) for rule in _rules(measures(evidence.task), evidence))


def measured_rule(item_id: str, measure: Measure, evidence: Evidence) -> Rule:
    return next(_rules({item_id: with_path_in(evidence.task, measure)}, evidence))


def _rules(asked: Mapping[str, Measure], evidence: Evidence) -> Iterator[Rule]:
    """Nothing is measured until a rule is decided. Those that read the picture share the scan's decode, or one more."""
    answers = lazy_answers(list(asked.values()), lambda: evidence.video_file, evidence.prefetched)
    for (item_id, measure), answer in zip(asked.items(), answers, strict=True):
        yield Rule(item_id, measure.expected, partial(_read, measure, answer, evidence.task), "measured")


def _read(measure: Measure, answer: Callable[[], Answer], task: Task, scan: Scan) -> Answer:
    if measure.kind == "silent" and task.needs_audio and is_silent_throughout(scan, measure.below_dbfs):
        # Where the task asks for sound, a silence is a pause in it, and leaving all sound out makes none.
        return replace(answer(), passed=False)
    return answer()
