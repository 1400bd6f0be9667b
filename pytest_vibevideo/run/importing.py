"""Turning an experiment of the reference pipeline into a run folder. What it does not hold stays unknown."""

import shutil
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from pytest_vibevideo.errors import InputError
from pytest_vibevideo.records.base import printable
from pytest_vibevideo.records.checks import Check
from pytest_vibevideo.records.judgement import DimensionScore, ItemVerdict, Judgement, Panel
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.records.rollout import Deliverables, Rollout
from pytest_vibevideo.records.run import Run, TaskInfo
from pytest_vibevideo.run.experiment_files import (
    ExperimentChecks,
    ExperimentJudgement,
    ExperimentQuiz,
    ExperimentResult,
    Precheck,
    Terminal,
    panel_named,
    system_named,
)
from pytest_vibevideo.run.run_dir import copy_task_files, refuse_foreign_folder, task_info
from pytest_vibevideo.store import Attempt, RunFolder
from pytest_vibevideo.suite.loader import Suite
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.userfiles import read_json

Kind = TypeVar("Kind", bound=ExperimentResult)

_ATTEMPT = "attempt-001"


@dataclass(frozen=True)
class Imported:
    rollouts: int
    videos: int
    """How many video files were copied. A shared copy of an experiment may have none."""
    dropped: dict[str, list[str]]
    """By reason, paths in the experiment."""


def import_experiment(source: Path, suite: Suite, folder: RunFolder) -> Imported:
    """All is read before anything is written."""
    experiment = _Experiment(source, folder)
    found = sorted({(path.parts[-3], path.parts[-2]) for path in source.glob("runs/[!_]*/*/terminal.json")})
    if not found:
        raise InputError(f"{source} is no reference experiment: it has no runs/<system>/<task>/terminal.json.")
    for system, task in found:
        if task not in suite.tasks:
            experiment.dropped["the suite has no such task"].append(f"runs/{system}/{task}")
    if not (found := [(system, task) for system, task in found if task in suite.tasks]):
        raise InputError(f"No task of {source} is in the suite {suite.root}. Name the experiment's own with --suite.")
    systems = {system: system_named(system) for system, _ in found}
    if len({info.name for info in systems.values()}) < len(systems):
        raise InputError(
            f"{source / 'runs'} has one system under its reference name and under its preset's. Rename one."
        )
    tasks = [suite.tasks[name] for name in sorted({task for _, task in found})]
    results = {(system, task): experiment.result(system, suite.tasks[task]) for system, task in found}
    experiment.drop_orphans()

    refuse_foreign_folder(folder)
    with folder.locked():
        earlier = Run.read_if_there(folder.record)
        if earlier and earlier.limits:
            raise InputError(f"{folder.path} holds a run that was not imported. Name a new folder.")
        results = {where: _joined(folder, result) for where, result in results.items()}
        base = earlier or Run(id=uuid.uuid4().hex[:12], created_at=time.time(), release="")
        panels = {panel.name: panel for panel in map(panel_named, experiment.panels)}
        if clash := [name for name, panel in panels.items() if base.panels.get(name, panel) != panel]:
            raise InputError(f"{folder.path} has since been judged by another panel {clash[0]}. Name a new folder.")
        planned = (Trial(system=info.name, task=task.id) for info in systems.values() for task in tasks)
        update = {
            "release": version("pytest-vibevideo"),
            "suite": str(suite.root),
            "systems": base.systems | {info.name: info for info in systems.values()},
            "tasks": base.tasks | {task.id: experiment.task_info(task) for task in tasks},
            "panels": base.panels | panels,
            "trials": tuple(dict.fromkeys((*base.trials, *planned))),
        }
        base.model_copy(update=update).write(folder.record)
        copy_task_files(tasks, folder)
        videos = sum(_store(result, source.joinpath("runs", *where), folder) for where, result in results.items())
    return Imported(len(results), videos, dict(experiment.dropped))


def _joined(folder: RunFolder, result: Result) -> Result:
    """A second import replaces no rollout, and keeps the judgements that were added since the first."""
    earlier = Result.read_if_there(folder.result(result.trial))
    if not (earlier and earlier.rollout):
        return result
    if earlier.rollout.started_at != _rollout_of(result).started_at:
        raise InputError(f"{folder.path} holds another rollout of {result.trial}. Name a new folder.")
    if not result.rollout:
        return result
    judgements = {one.panel: one for one in (*earlier.judgements, *result.judgements)}
    playable = earlier.playable if result.playable is None else result.playable
    kept = {"judgements": tuple(judgements.values()), "checks": result.checks or earlier.checks, "playable": playable}
    return earlier.model_copy(update=kept)


def _rollout_of(result: Result) -> Rollout:
    rollout = result.rollout or result.spoiled_rollout
    assert rollout, "every imported result has one"
    return rollout


def _store(result: Result, origin: Path, folder: RunFolder) -> bool:
    attempt, video = Attempt(folder.trial(result.trial) / _ATTEMPT), origin / "collected/video.mp4"
    _rollout_of(result).write(attempt.record)
    is_there = video.is_file() and video.resolve().is_relative_to(origin.resolve())  # an agent's link is not followed
    if result.delivered and is_there and not attempt.video.exists():
        Path(shutil.copyfile(video, attempt.video.with_suffix(".part"))).replace(attempt.video)
    result.write(folder.result(result.trial))
    return attempt.video.exists()


class _Experiment:
    def __init__(self, path: Path, folder: RunFolder) -> None:
        self.path, self.folder = path, folder
        self.panels = sorted({found.parts[-4] for found in path.glob("judge_results/*/*/*/result.json")})
        self.dropped: dict[str, list[str]] = defaultdict(list)
        self._seen: set[Path] = set()

    def result(self, system: str, task: Task) -> Result:
        where = f"{system}/{task.id}"
        terminal = read_json(self.path / "runs" / where / "terminal.json", Terminal)
        checked = self._fresh(f"l1_results/{where}", ExperimentChecks, terminal)
        quizzed = self._fresh(f"quiz_results/{where}", ExperimentQuiz, terminal)
        answers = {
            name: self._fresh(f"judge_results/{name}/{where}", ExperimentJudgement, terminal) for name in self.panels
        }
        scorings = {one.scoring for one in answers.values() if one}
        playable = _playable(terminal, scorings, checked)
        trial, rollout = Trial(system=system_named(system).name, task=task.id), _rollout(terminal)
        if not playable and (error := self._abnormal_end(where, terminal)):
            return Result(trial=trial, spoiled_rollout=rollout.model_copy(update={"status": "error", "error": error}))
        quiz = quizzed.score if quizzed and not quizzed.no_video else None
        judgements = []
        for name, answer in answers.items():
            if answer and (playable or answer.scoring != "no_video_zero"):
                if fault := _fault(answer, task, playable):
                    self.dropped[fault].append(f"judge_results/{name}/{where}")
                else:
                    judgements.append(_judgement(panel_named(name), answer, task, quiz))
        if quiz is not None and not judgements:
            self.dropped["a quiz score is kept with a judgement, and there is none"].append(f"quiz_results/{where}")
        return Result(
            trial=trial,
            attempt=str(self.folder.trial(trial).relative_to(self.folder.path) / _ATTEMPT),
            rollout=rollout,
            playable=playable,
            checks=tuple(
                Check(
                    id=one.id,
                    verdict=one.verdict,
                    expected=f"a pass by {one.by or 'the reference'}",
                    measured=one.reason,
                    owner="nobody",
                )
                for one in (checked.items if checked else ())
            ),
            judgements=tuple(judgements),
        )

    def task_info(self, task: Task) -> TaskInfo:
        """A lost video scores 0 in a quiz that others took, even if the suite lacks the questions."""
        quizzed = any(self.path.glob(f"quiz_results/*/{task.id}/result.json"))
        return task_info(task).model_copy(update={"has_quiz": quizzed or task.quiz is not None})

    def _abnormal_end(self, where: str, terminal: Terminal) -> str | None:
        """Why the infrastructure ended the rollout, if it did.

        The reference pipeline leaves such a rollout unscored.
        """
        found = self._fresh(f"judge_results/_precheck/{where}", Precheck, terminal, "precheck.json")
        if not (found and found.verdict == "abnormal"):
            return None
        self.dropped["the reference's pre-check blames the infrastructure, so it is an error"].append(f"runs/{where}")
        return printable(
            f"The reference's pre-check found that it ended abnormally ({found.category or 'no category'})."
        )

    def _fresh(self, where: str, kind: type[Kind], terminal: Terminal, name: str = "result.json") -> Kind | None:
        path = self.path / where / name
        if not path.exists():
            return None
        self._seen.add(path)
        if (outcome := read_json(path, kind)).belongs_to(terminal):
            return outcome
        self.dropped["stale: its run_started is not that of the rollout"].append(where)
        return None

    def drop_orphans(self) -> None:
        for pattern in ("judge_results/*", "l1_results", "quiz_results"):
            for path in sorted(set(self.path.glob(f"{pattern}/*/*/result.json")) - self._seen):
                self.dropped["its rollout was not imported"].append(str(path.parent.relative_to(self.path)))


def _rollout(terminal: Terminal) -> Rollout:
    return Rollout(
        key={"imported": terminal.started.isoformat()},
        status="timed_out" if terminal.status == "timed_out" else "finished",
        started_at=terminal.started.timestamp(),
        wall_s=terminal.elapsed_s,
        deliverables=Deliverables(video="video.mp4" if terminal.video else None),
    )


def _playable(terminal: Terminal, scorings: set[str], checked: ExperimentChecks | None) -> bool | None:
    if not terminal.video:
        return False
    if scorings & {"judged", "no_video_zero"}:
        return "judged" in scorings
    return None if not checked or checked.no_video is None else not checked.no_video


def _fault(answer: ExperimentJudgement, task: Task, playable: bool | None) -> str | None:
    if answer.scoring != "judged" or not (answer.items or answer.dimensions):
        return "the panel gave no judgement"
    if not playable:
        return "it judges a video that the rollout did not deliver"
    if not task.rubric or {item.id for item in answer.items} - {item.id for item in task.rubric.task_rubric}:
        return "it has items that the suite's rubric lacks"
    if any(mark.score is not None and not 1 <= mark.score <= 5 for mark in answer.dimensions):
        return "it has a score outside 1 to 5"
    return None


def _judgement(panel: Panel, answer: ExperimentJudgement, task: Task, quiz: float | None) -> Judgement:
    rubric = {item.id: item for item in (task.rubric.task_rubric if task.rubric else ())}
    return Judgement(
        panel=panel.name,
        version=panel.version,
        items=tuple(
            ItemVerdict(
                id=item.id,
                verdict=item.verdict,
                core=rubric[item.id].criticality == "core",
                modality=rubric[item.id].modality,
                reason=item.reason,
            )
            for item in answer.items
        ),
        dimensions=tuple(DimensionScore(id=one.id, score=one.score, reason=one.reason) for one in answer.dimensions),
        quiz=quiz,
    )
