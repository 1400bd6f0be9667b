"""The selected trials, checked against the suite and the run so far. Nothing is installed, fetched or written."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from pytest_vibevideo.agents.system import System
from pytest_vibevideo.checks.builtin import verify_names
from pytest_vibevideo.checks.rubric import verify_files
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.records.run import Limits, Run
from pytest_vibevideo.run.executor import Executor
from pytest_vibevideo.run.limits import choose_limits, choose_run_sandbox
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.run.resume import MissingRollouts, VideoToJudge, missing_rollouts, videos_to_judge
from pytest_vibevideo.run.retrying import trials_to_retry
from pytest_vibevideo.run.run_dir import refuse_foreign_folder
from pytest_vibevideo.sandbox.protocol import Sandbox
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.suite.typos import stray_files


@dataclass(frozen=True)
class Selection:
    trials: list[Trial]
    tasks: list[Task]
    systems: list[System]
    earlier: Run | None
    """The run that is to be continued."""
    sandbox: Sandbox | None
    limits: Limits
    missing: MissingRollouts
    to_retry: list[Trial]
    """The trials named by `--retry-rollout`. They are also in `missing`."""

    @property
    def programs(self) -> list[System]:
        """The systems whose agents are still to run."""
        names = {trial.system for trial in self.missing.trials}
        return [system for system in self.systems if system.runs_code and system.name in names]

    def videos_to_judge(self, plan: Plan) -> list[VideoToJudge]:
        return list(videos_to_judge(plan, self.trials, set(self.missing.trials)))


def select(plan: Plan, trials: Sequence[Trial], executor: Executor) -> Selection:
    tasks = [plan.suite.tasks[name] for name in dict.fromkeys(trial.task for trial in trials)]
    systems = [plan.systems[name] for name in dict.fromkeys(trial.system for trial in trials)]
    _verify_tasks(tasks)
    for system in systems:
        system.verify(tasks)
    refuse_foreign_folder(plan.folder)

    earlier = Run.read_if_there(plan.folder.record)
    recorded = earlier.limits if earlier else None
    sandbox = choose_run_sandbox(plan.options, recorded, systems, executor.open_sandbox)
    limits = choose_limits(plan.options, recorded, systems, sandbox, executor.capacities(sandbox))
    missing = missing_rollouts(plan, trials, limits) if earlier else MissingRollouts(list(trials))
    to_retry = trials_to_retry(plan, trials)
    missing = MissingRollouts(list(dict.fromkeys([*missing.trials, *to_retry])), missing.outdated)
    return Selection(list(trials), tasks, systems, earlier, sandbox, limits, missing, to_retry)


def _verify_tasks(tasks: Sequence[Task]) -> None:
    faults, find_strays = [], cache(stray_files)
    for task in tasks:
        try:
            task.verify(find_strays)
            verify_names(task)
            verify_files(task)
        except InputError as fault:
            faults.append(str(fault))
    if faults:
        raise InputError("\n".join(faults))
