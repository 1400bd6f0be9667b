"""Judging the videos of a stored run: another panel, the gaps that an outage left, or an edited rubric."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pytest_vibevideo.checks.evidence import gather_evidence
from pytest_vibevideo.errors import InfrastructureError, InputError
from pytest_vibevideo.judging.judge import Judge, stored_judgement
from pytest_vibevideo.records.judgement import Judgement
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.records.run import TaskInfo
from pytest_vibevideo.records.scan import Scan
from pytest_vibevideo.report.explanation import explain_faults
from pytest_vibevideo.run.run_dir import copy_task_files, recorded_suite
from pytest_vibevideo.store import Attempt, RunFolder, StoredRun
from pytest_vibevideo.suite.loader import load_suite
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.threads import raise_worst, run_in_threads
from pytest_vibevideo.trial.judge import judge_video
from pytest_vibevideo.trial.outcome import stop_reason
from pytest_vibevideo.trial.results import record_exception, save_result

VIDEOS_AT_ONCE = 4


@dataclass(frozen=True)
class StoredVideo:
    """A playable video whose result lacks a panel's current judgement."""

    result: Result
    task: Task
    attempt: Attempt
    deliverables: Deliverables
    stored: dict[str, Judgement | None]
    """By panel. None where it has to be asked."""

    @property
    def file(self) -> Path:
        return self.attempt.path / (self.deliverables.video or "")

    @property
    def duration_s(self) -> float | None:
        """None until it is scanned, as after an import."""
        scan = Scan.read_if_there(self.attempt.path / "scan.json")
        return scan.duration_s if scan else None


@dataclass(frozen=True)
class Backlog:
    stored: StoredRun
    judges: Sequence[Judge]
    tasks: dict[str, Task]
    videos: list[StoredVideo]

    def awaiting(self, panel: str) -> list[StoredVideo]:
        """The videos that the panel has yet to judge."""
        return [video for video in self.videos if video.stored[panel] is None]


def find_backlog(stored: StoredRun, judges: Sequence[Judge], suite: Path | None, *, redo: bool) -> Backlog:
    """Writes nothing."""
    for panel in (judge.panel for judge in judges):
        if not redo and stored.run.panels.get(panel.name, panel).version != panel.version:
            raise InputError(
                f"{stored.path} was judged by a panel {panel.name} with other prompts, models or settings. Give "
                "this one another name, or add --redo to judge every video again. Earlier replies are kept."
            )
    tasks, videos = _tasks(stored, suite), []
    for result in stored.results.values():
        task, deliverables = tasks[result.trial.task], result.rollout and result.rollout.deliverables
        if result.playable and result.attempt and deliverables and task.is_judged:
            attempt, recorded = Attempt(stored.path / result.attempt), {one.panel: one for one in result.judgements}
            answers = {j.panel.name: stored_judgement(j, task, deliverables.video_digest, attempt) for j in judges}
            if any(answer is None or answer != recorded.get(name) for name, answer in answers.items()):
                videos.append(StoredVideo(result, task, attempt, deliverables, answers))
    return Backlog(stored, judges, tasks, videos)


def judge_backlog(backlog: Backlog, report: Callable[[Result, Sequence[str]], None]) -> None:
    """The caller holds the run's lock. `report` is given each video's result and its panels' faults."""
    folder, run, judges = RunFolder(backlog.stored.path), backlog.stored.run, backlog.judges
    if lost := [video.file for video in backlog.videos if not video.file.is_file()]:
        raise InputError(f"The run lacks {len(lost)} of its videos, such as {lost[0]}. Put them back to judge it.")
    for one in judges:
        if tasks := [video.task for video in backlog.awaiting(one.panel.name)]:
            one.verify(tasks)
    # Outdated judgements go first, so that an interrupt cannot leave them beside new ones.
    for video in backlog.videos:
        _drop_outdated(folder, video)
    panels = run.panels | {judge.panel.name: judge.panel for judge in judges}
    infos = {name: _with_rubric(task, run.tasks[name]) for name, task in backlog.tasks.items()}
    run.model_copy(update={"panels": panels, "tasks": infos}).write(folder.record)
    copy_task_files(list(backlog.tasks.values()), folder)
    stopped = threading.Event()

    def judge_one(video: StoredVideo) -> None:
        if stopped.is_set():
            return
        result = video.result
        with folder.trial_locked(result.trial):
            try:
                evidence = gather_evidence(
                    video.task, video.deliverables, video.file, video.attempt.path, for_judges=True
                )
                if evidence.scan is None:
                    raise InfrastructureError(f"{video.file} was playable and is now {evidence.problem}")
                judged = judge_video(judges, evidence, folder, result)
                result.judgements, result.faults = judged.judgements, judged.faults
            except Exception as error:  # noqa: BLE001 - it is this trial's error, and the others go on
                result.faults += tuple(
                    record_exception(folder, result.trial, error, "judging", panel) for panel in video.stored
                )
            save_result(folder, result)
        faults = [fault for fault in result.faults if fault.panel in video.stored]
        if stop_reason(faults):
            stopped.set()
        report(result, explain_faults(faults, folder.path))

    jobs = [partial(judge_one, video) for video in backlog.videos]
    raise_worst(run_in_threads(jobs, VIDEOS_AT_ONCE))


def _tasks(stored: StoredRun, named: Path | None) -> dict[str, Task]:
    """From the named or the recorded suite, so that an edited rubric is seen, and else from the run's copy."""
    copy = RunFolder(stored.path).suite
    recorded = recorded_suite(stored.path, stored.run)
    copies = load_suite(copy).tasks if (copy / "tasks").is_dir() else {}
    current = load_suite(named or recorded).tasks if named or recorded else {}
    tasks = copies | current
    if absent := [name for name in stored.run.tasks if name not in (current if named else tasks)]:
        raise InputError(
            f"{named or recorded or stored.run.suite} lacks the run's task {absent[0]}. Name its suite with --suite."
        )
    for name in stored.run.tasks:
        if name in copies and copies[name].brief != tasks[name].brief:
            raise InputError(
                f"The brief of {name} has changed since its videos were made, and they cannot be held to it. "
                f"Undo the change, or judge by the run's own copy with --suite {copy}."
            )
    return {name: tasks[name] for name in stored.run.tasks}


def _with_rubric(task: Task, recorded: TaskInfo) -> TaskInfo:
    rubric = {"has_rubric": task.is_judged, "has_quiz": task.quiz is not None, "rubric_key": task.rubric_key}
    return recorded.model_copy(update=rubric)


def _drop_outdated(folder: RunFolder, video: StoredVideo) -> None:
    """Replaces these panels' judgements and faults in the result with their current stored judgements, if any."""
    result = video.result
    others = [one for one in result.judgements if one.panel not in video.stored]
    result.judgements = (*others, *filter(None, video.stored.values()))
    result.faults = tuple(fault for fault in result.faults if fault.panel not in video.stored)
    save_result(folder, result)
