"""Lint rules for task.json, rubrics and quizzes. Each fault is a rule's name and `field: cause. Fix.`"""

import difflib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pydantic import JsonValue

from pytest_vibevideo.records.judgement import DIMENSIONS
from pytest_vibevideo.suite.rubric import OpenModel, Rubric
from pytest_vibevideo.suite.spec import CATEGORIES
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.suite.typos import misspelt_keys
from pytest_vibevideo.suite.wording import near_duplicates

Faults = Iterator[tuple[str, str]]

PLACEHOLDER = "TODO:"
QUIZ_LENGTH = 12
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def uses_our_keys(task: Task) -> bool:
    """Only a task that gives `audio_policy` is asked for the other keys that the published dataset lacks."""
    return task.spec.audio_policy is not None and task.spec.audio is None


def spec_faults(task: Task) -> Faults:
    spec, policy = task.spec, task.audio_policy
    for name in task.missing_inputs():
        yield "input", f"inputs: {name} is not there. Put it under {task.folder / 'inputs'}."
    for name in task.inputs:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            yield "input", f"inputs: {name} is outside inputs/, where an agent cannot see it. Move it there."
    if spec.delivery.audio_required and set(policy.rules) == {"forbidden"}:
        yield "audio", "delivery.audio_required: is true, yet every channel is forbidden. Change one of them."
    if spec.delivery.audio_required is False and "required" in policy.rules:
        yield "audio", "delivery.audio_required: is false, yet a channel is required. Change one of them."
    if not spec.title.strip():
        yield "incomplete", "title: is empty. Write one."
    if PLACEHOLDER in task.brief or PLACEHOLDER in spec.title:
        yield "unfinished", f"title or prompt.txt: still holds {PLACEHOLDER!r}. Write that part."
    if (sheet := spec.contact_sheet) and (sheet.columns * sheet.rows - 1) * sheet.step_s > spec.delivery.duration_s[0]:
        yield "time", "contact_sheet.step_s: the last frame falls after the end of the shortest video. Lower it."
    if not uses_our_keys(task):
        return
    listed = spec.inputs or []
    if not isinstance(listed, list) or not all(isinstance(name, str) for name in listed):
        yield "input", 'inputs: write a list of paths, such as ["data.csv"]; nothing else is looked for.'
    if close := difflib.get_close_matches(task.category, CATEGORIES.keys() - {task.category}, n=1, cutoff=0.85):
        yield "misspelt", f"category: {task.category!r} is a category of its own. Did you mean {close[0]!r}?"
    if spec.creative_freedom not in (None, "low", "medium", "high"):
        yield "misspelt", f"creative_freedom: write low, medium or high, not {spec.creative_freedom!r}."


def rubric_faults(task: Task) -> Faults:
    if (rubric := task.rubric) is None:
        yield "incomplete", "is missing, so no judge can score the task. Add it."
        return
    yield from _misspelt_keys("the file", rubric)
    if bool(rubric.sheet_categories) != bool(task.spec.contact_sheet):
        yield "incomplete", "sheet_categories: goes with contact_sheet in task.json. Give both or neither."
    brief = _unwrapped(task.brief)
    for item in rubric.task_rubric:
        yield from _misspelt_keys(item.id, item)
        for quote in item.quote if isinstance(item.quote, list) else [item.quote]:
            if isinstance(quote, str) and _unwrapped(quote) not in brief:
                yield "quote", f"{item.id}.quote: {quote!r} is not in prompt.txt. Copy the brief's own words."
    if not rubric.is_for_judges:
        return
    for dimension in rubric.quality_rubric:
        yield from _misspelt_keys(dimension.id, dimension)
    if absent := [name for name in DIMENSIONS if name not in {entry.id for entry in rubric.quality_rubric}]:
        yield "anchors", f"quality_rubric: lacks {', '.join(absent)}. Give all five dimensions."
    if not any(item.criticality == "core" for item in rubric.task_rubric):
        yield "incomplete", "task_rubric: has no core item, so no video can be a strict success. Add one."
    checks = {item.id: f"{item.title} {item.pass_condition}" for item in rubric.task_rubric}
    for name, other in near_duplicates(checks, run=2, share=0.9):
        yield "duplicate", f"{name}: is nearly the same check as {other}. Reword or remove one."
    if uses_our_keys(task):
        yield from _incomplete_rubric(task, rubric)


def quiz_faults(task: Task) -> Faults:
    questions = task.quiz.questions if task.quiz else ()
    for name, count in Counter(question.id for question in questions).items():
        if count > 1:
            yield "quiz", f"questions: the id {name!r} is given {count} times. Give each its own."
    if not uses_our_keys(task):
        return
    if task.is_education and len(questions) != QUIZ_LENGTH:
        yield "quiz", f"questions: a lesson or paper needs {QUIZ_LENGTH}, and has {len(questions)}."
    for question in questions:
        if not _has_texts(question.options, "ABCD"):
            yield "quiz", f"{question.id}.options: give four different texts, under A, B, C and D."
        if question.answer not in "ABCD":
            yield "quiz", f"{question.id}.answer: must be A, B, C or D, not {question.answer!r}."
    for letter, count in Counter(question.answer for question in questions).items():
        if count > max(2, len(questions) / 2):
            yield "quiz", f"questions: {count} answers are {letter}, which rewards guessing. Reorder the options."


def _incomplete_rubric(task: Task, rubric: Rubric) -> Faults:
    if PLACEHOLDER in rubric.model_dump_json():
        yield "unfinished", f"still holds {PLACEHOLDER!r}. Write those parts."
    for item in rubric.task_rubric:
        for key in ("title", "quote", "modality", "pass_condition", "fail_condition", "unknown_condition"):
            if not str(getattr(item, key) or "").strip():
                yield "incomplete", f"{item.id}.{key}: is missing; add it."
    for dimension in rubric.quality_rubric:
        if not _has_texts(dimension.anchors, "135"):
            yield "anchors", f'{dimension.id}.anchors: give three different texts, under "1", "3" and "5".'
        if not dimension.observation_items:
            yield "anchors", f"{dimension.id}.observation_items: is missing; list what the judge should look at."
    moments = sum(item.sync_moment for item in rubric.task_rubric)
    if task.is_education and not 4 <= moments <= 6:
        yield "sync", f"task_rubric: a lesson or paper needs 4 to 6 items with sync_moment, and has {moments}."


def _has_texts(table: JsonValue, keys: str) -> bool:
    if not isinstance(table, dict) or sorted(table) != list(keys):
        return False
    return len({str(text).strip() for text in table.values() if text is not None} - {""}) == len(keys)


def _unwrapped(text: str) -> str:
    """An editor may curl a brief's quotation marks and wrap it anywhere, in Chinese without spaces."""
    return "".join(text.translate(_STRAIGHT_QUOTES).split())


def _misspelt_keys(where: str, table: OpenModel) -> Faults:
    for key, meant in misspelt_keys(table):
        yield "misspelt", f"{where}: the key {key!r} has no effect. Did you mean {meant!r}?"
