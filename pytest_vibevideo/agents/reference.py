"""The system that runs a suite's reference solutions: `reference/<task id>/main.py`, or a generated task's family."""

import inspect
import time
from collections.abc import Sequence
from pathlib import Path

from pytest_vibevideo.agents.digests import digest_of, task_key, tree_key
from pytest_vibevideo.agents.program import ProgramSystem, baseline_system
from pytest_vibevideo.agents.system import RolloutRequest, System
from pytest_vibevideo.families.solving import SolvedTask
from pytest_vibevideo.files import content_key, file_digest
from pytest_vibevideo.records.rollout import BUNDLED_CODE, Deliverables, Rollout
from pytest_vibevideo.records.run import Limits, SystemInfo
from pytest_vibevideo.suite.loader import BUNDLED, PACKAGE
from pytest_vibevideo.suite.task import Task


class ReferenceSystem(System):
    info = SystemInfo(name="reference", harness="reference", contestant=False)

    def accepts(self, task: Task) -> bool:
        return _is_generated(task) or (_solution(task) / "main.py").is_file()

    def verify(self, tasks: Sequence[Task]) -> None:
        # A downloaded suite brings solutions of its own, which must not run without a sandbox unasked.
        self.bundled = all(_is_generated(task) or _solution(task).parent == BUNDLED / "reference" for task in tasks)

    def key(self, task: Task, limits: Limits, hidden: Sequence[Path]) -> dict[str, str]:
        if not _is_generated(task):
            return self._program(task).key(task, limits, hidden)
        # Our families share their drawing code. A project's own family lies in a file of its own.
        family_file = Path(inspect.getfile(type(SolvedTask.of(task).family)))
        return {
            "task": task_key(task),
            BUNDLED_CODE: content_key(tree_key(PACKAGE / "families", ()), digest_of(family_file)),
        }

    def roll_out(self, request: RolloutRequest) -> Rollout:
        return _render(request) if _is_generated(request.task) else self._program(request.task).roll_out(request)

    def _program(self, task: Task) -> ProgramSystem:
        """It sees this task's solution alone, the kit, and our own programs for their speech."""
        solution, baseline = _solution(task), baseline_system()
        own_kit = solution.parent / "kit"
        kit = own_kit if own_kit.is_dir() else BUNDLED / "reference" / "kit"
        return ProgramSystem(
            self.info,
            command=("python3", "/opt/agent/solution/main.py"),
            mounts={"/opt/agent/solution": solution, "/opt/agent/kit": kit.resolve(), **baseline.mounts},
            env={"PYTHONPATH": f"/opt/agent/kit/..:{baseline.env['PYTHONPATH']}"},
            origin=str(solution),
            bundled=solution.parent == BUNDLED / "reference",
        )


def _render(request: RolloutRequest) -> Rollout:
    """Renders a generated task from its stored solution.

    This runs on the host, since no solution may enter a sandbox.
    """
    attempt, started_at = request.attempt, time.time()
    SolvedTask.of(request.task).render(attempt.video)
    found = Deliverables(video=attempt.video.name, video_digest=file_digest(attempt.video), bare=True)
    rollout = Rollout(key=request.key, status="finished", started_at=started_at, deliverables=found)
    rollout.write(attempt.record)
    return rollout


def _is_generated(task: Task) -> bool:
    return bool(task.rubric and task.rubric.generation)


def _solution(task: Task) -> Path:
    return task.folder.parent.parent / "reference" / task.id
