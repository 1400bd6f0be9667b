"""Setting up a run folder: refusing one that holds other files, and copying each task's files into it."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pytest_vibevideo.checks.rubric import core_measures
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.records.run import Run, TaskInfo
from pytest_vibevideo.store import RunFolder
from pytest_vibevideo.suite.loader import BUNDLED
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.userfiles import path_from

_MOST_PICTURES = 12
"""How many of a task's input pictures are copied, for reviewers and raters to see."""


def refuse_foreign_folder(folder: RunFolder) -> None:
    """pytest skips everything below a run folder, so a project must never become one."""
    if folder.path.is_file():
        raise InputError(f"--run-dir {folder.path} is a file. Name a folder.")
    if folder.path.is_dir() and not folder.record.exists():
        others = [
            entry for entry in folder.path.iterdir() if entry.is_dir() or entry.suffix in (".py", ".toml", ".json")
        ]
        if others:
            raise InputError(
                f"--run-dir {folder.path} is not a run folder and holds {others[0].name}. Name a new folder."
            )


def recorded_suite(run_dir: Path, run: Run) -> Path | None:
    """Where the run's suite is now, if the run, or the whole project, was moved. None if it cannot be found."""
    if run.suite is None:
        return BUNDLED
    places = (path_from(run_dir, name) for name in (run.suite_from_run, run.suite) if name)
    return next((root for root in places if any((root / "tasks" / task).is_dir() for task in run.tasks)), None)


def task_info(task: Task) -> TaskInfo:
    generation = task.rubric and task.rubric.generation
    return TaskInfo(
        id=task.id,
        title=task.spec.title,
        category=task.category,
        language=task.language,
        education=task.is_education,
        has_rubric=task.is_judged,
        has_quiz=task.quiz is not None,
        rubric_key=task.rubric_key,
        prefers_gpu=task.spec.prefers_gpu,
        gate=task.spec.gate,
        has_sheets=task.spec.contact_sheet is not None,
        family=generation.family if generation else None,
        level=generation.level if generation else None,
        core_items=sum(item.criticality == "core" for item in task.rubric.task_rubric) if task.rubric else 0,
        measured_core_items=len(core_measures(task)),
    )


def copy_task_files(tasks: Sequence[Task], folder: RunFolder) -> None:
    for task in tasks:
        root = task.folder.parent.parent
        sides = (task.side_file(kind) for kind in ("rubrics", "tags", "quiz"))
        for source in (
            task.folder / "task.json",
            task.folder / "prompt.txt",
            *sides,
            *task.input_pictures()[:_MOST_PICTURES],
        ):
            copy = folder.suite / source.relative_to(root)
            if not source.exists():
                copy.unlink(missing_ok=True)
            elif source != copy:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)
