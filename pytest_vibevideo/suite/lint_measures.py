"""Lint rules for measured items: a video that meets the brief must be able to pass them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from pytest_vibevideo.errors import InputError
from pytest_vibevideo.suite.lint_rules import Faults
from pytest_vibevideo.suite.measures import (
    FILE_KEYS,
    LabelValues,
    Measure,
    PhraseSpoken,
    SpokenWhileShown,
    TextAbsent,
    TextInOrder,
    TextShown,
    TextsInRow,
    ValuesGiven,
)
from pytest_vibevideo.suite.scripts import READABLE, unreadable_script
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.suite.wording import plain
from pytest_vibevideo.userfiles import read_text

_NEED_SPEECH = ("phrase_spoken", "spoken_while_shown", "narration_in_sync", "narrated", "captioned")
_NEED_SOUND = ("sound_at", "sound_in_sync", "notes_at", "chords_at", "only_sound")


def measure_faults(task: Task) -> Faults:
    items = task.rubric.task_rubric if task.rubric else ()
    measures = {f"{item.id}.measure": item.measure for item in items if item.measure}
    supplied = _supplied_words(task) if measures else ""
    for where, measure in measures.items():
        for text in _texts(measure):
            if plain(text) not in supplied:
                yield "wording", f"{where}: {text!r} is in neither the brief nor its inputs. State it in the brief."
        for text in _texts_on_screen(measure):
            if script := unreadable_script(text):
                yield "wording", f"{where}: {text!r} is in {script}, and only {READABLE} can be read."
        if (key := FILE_KEYS.get(measure.kind)) and not _is_input(task, name := getattr(measure, key)):
            yield "wording", f"{where}.{key}: {name!r} is not a file of the task. Write inputs/NAME."
        yield from _time_faults(where, measure, task.spec.delivery.duration_s)
        if measure.kind in _NEED_SPEECH and task.audio_policy.narration != "required":
            yield "audio", f"{where}: listens for speech. Set audio_policy.narration to required, or remove it."
        if measure.kind in _NEED_SOUND and not task.needs_audio:
            yield "audio", f"{where}: listens for sound. Require a channel in audio_policy, or remove it."


def _time_faults(where: str, measure: Measure, duration_s: tuple[float, float]) -> Faults:
    shortest, longest = duration_s
    start, end = getattr(measure, "between", None) or (0, longest)
    hold = getattr(measure, "min_s", 0)
    if end > longest:
        yield "time", f"{where}.between: ends at {end:g} s, after the longest video ({longest:g} s). Shorten it."
    elif start >= min(end, shortest) or hold > min(end, shortest) - start + 1e-9:
        yield "time", f"{where}: cannot be met from {start:g} to {end:g} s of a {shortest:g} s video. Widen it."
    if (last := max(getattr(measure, "times_s", None) or (0,))) >= shortest > 0:
        yield "time", f"{where}.times_s: {last:g} s is past the end of a {shortest:g} s video. Move it."


def _texts(measure: Measure) -> list[str]:
    """Those that the brief must state. A label's values may have to be worked out."""
    phrases = [measure.phrase] if isinstance(measure, PhraseSpoken | SpokenWhileShown) else []
    return [] if measure.kind == "label_values" else [*_texts_on_screen(measure), *phrases]


def _texts_on_screen(measure: Measure) -> Sequence[str]:
    match measure:
        case TextShown() | TextAbsent() | SpokenWhileShown():
            return [measure.text]
        case TextInOrder():
            return measure.texts
        case TextsInRow():
            return *measure.texts, *measure.others
        case ValuesGiven():
            return *measure.values, *measure.names
        case LabelValues():
            return measure.values
    return []


def _is_input(task: Task, name: str) -> bool:
    path = PurePosixPath(name)
    return path.parts[:1] == ("inputs",) and ".." not in path.parts and (task.folder / path).is_file()


def _supplied_words(task: Task) -> str:
    texts = [task.brief]
    for path in (task.folder / "inputs").rglob("*"):
        with suppress(InputError):  # Folders, pictures and sounds hold no words.
            texts.append(read_text(path))
    return plain("\n".join(texts))
