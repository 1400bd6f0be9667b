"""Finding the defects of a suite that a program can see."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pytest_vibevideo.errors import InputError
from pytest_vibevideo.suite.lint_measures import measure_faults
from pytest_vibevideo.suite.lint_rules import quiz_faults, rubric_faults, spec_faults
from pytest_vibevideo.suite.loader import Suite, load_readable
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.suite.typos import SIDE_FOLDERS
from pytest_vibevideo.suite.wording import near_duplicates


@dataclass(frozen=True)
class LintProblem:
    task: str
    rule: str
    message: str
    """Names the file, the field and the fix."""


def lint_suite(root: Path | None = None, verify: Callable[[Task], None] = lambda task: None) -> list[LintProblem]:
    """`verify` raises InputError for what only the checks can tell."""
    suite, unreadable = load_readable(root)
    defects = [LintProblem(name, "malformed", fault) for name, fault in unreadable.items()]
    briefs = {}
    for task in suite.tasks.values():
        try:
            brief, _ = task.brief, task.route
            if not (task.rubric and task.rubric.generation):  # the briefs of one family are meant to be alike
                briefs[task.id] = brief
            defects += lint_task(task)
            verify(task)
        except InputError as error:
            defects.append(LintProblem(task.id, "malformed", str(error)))
    for name, other in near_duplicates(briefs, run=3, share=0.5):
        path = suite.tasks[name].folder / "prompt.txt"
        defects.append(
            LintProblem(name, "duplicate", f"{path}: is nearly the brief of {other}. Rewrite or remove one.")
        )
    return defects + list(_orphans(suite, {*suite.tasks, *unreadable}))


def lint_task(task: Task) -> list[LintProblem]:
    """The defects of one task. A file that cannot be read at all raises InputError."""
    faults_by_file = (
        (task.folder / "task.json", spec_faults(task)),
        (task.side_file("rubrics"), rubric_faults(task)),
        (task.side_file("rubrics"), measure_faults(task)),
        (task.side_file("quiz"), quiz_faults(task)),
    )
    defects = [
        LintProblem(task.id, rule, f"{path}: {text}") for path, faults in faults_by_file for rule, text in faults
    ]
    is_generated = bool(task.rubric and task.rubric.generation)
    return [defect for defect in defects if not (is_generated and defect.rule == "duplicate")]


def _orphans(suite: Suite, task_ids: set[str]) -> Iterator[LintProblem]:
    for kind in SIDE_FOLDERS:
        for path in sorted((suite.root / kind).glob("[!.]*.json")):
            if path.stem not in task_ids:
                yield LintProblem(path.stem, "orphan", f"{path}: no task has this id, so it is never used. Rename it.")
