"""Starting or continuing a run that has passed its preflight."""

import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version

from pytest_vibevideo.errors import InputError
from pytest_vibevideo.files import remove_temporary_files
from pytest_vibevideo.judging.judge import Judge
from pytest_vibevideo.llm.budget import Budget
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.records.run import Limits, Run, Shard
from pytest_vibevideo.run.changes import record_mounts, refuse_changes
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.run.preflight import Preflight, Probe
from pytest_vibevideo.run.resume import missing_rollouts
from pytest_vibevideo.run.retrying import set_aside
from pytest_vibevideo.run.run_dir import copy_task_files, task_info
from pytest_vibevideo.run.selection import Selection
from pytest_vibevideo.suite.loader import BUNDLED
from pytest_vibevideo.threads import run_all_in_threads
from pytest_vibevideo.trial.results import save_result


def run_record(
    plan: Plan, selection: Selection, checked: Preflight, judges: Sequence[Judge], shard: Shard | None
) -> Run:
    """Raises `InputError` if it would mix conditions with the run that it continues."""
    base = selection.earlier or Run(id=uuid.uuid4().hex[:12], created_at=time.time(), release="")
    run = Run(
        id=base.id,
        created_at=base.created_at,
        release=version("pytest-vibevideo"),
        suite=None if plan.suite.root == BUNDLED else str(plan.suite.root),
        suite_from_run=None if plan.suite.root == BUNDLED else os.path.relpath(plan.suite.root, plan.folder.path),
        outputs=tuple(os.path.relpath(path, plan.folder.path) for path in plan.outputs),
        limits=selection.limits,
        toolchain=checked.toolchain,
        conditions=base.conditions | checked.conditions,
        paper_conditions=base.paper_conditions or plan.options.paper_conditions,
        systems=base.systems | {system.name: system.info for system in selection.systems},
        tasks=base.tasks | {task.id: task_info(task) for task in selection.tasks},
        panels=base.panels | {judge.panel.name: judge.panel for judge in judges},
        trials=tuple(dict.fromkeys((*base.trials, *selection.trials))),
        shard=shard,
    )
    if selection.earlier and not plan.options.redo:
        refuse_changes(plan, selection.earlier, run, selection.missing.outdated)
    return run


@contextmanager
def open_run(plan: Plan, selection: Selection, run: Run, probes: Sequence[Probe]) -> Iterator[None]:
    """Holds the run's lock. On the way out it removes whatever dead workers left running."""
    folder, sandbox = plan.folder, selection.sandbox
    budget = Budget(folder.path, plan.options.max_cost_usd)
    # With the budget spent, no rollout will be bought that a probe could save.
    is_spent = selection.earlier and budget.limit_usd is not None and budget.spent_usd() >= budget.limit_usd
    probes_usd = 0 if is_spent else sum(filter(None, run_all_in_threads(probes)))
    with folder.locked():
        if Run.read_if_there(folder.record) != selection.earlier:
            raise InputError(f"Another command has just changed {folder.path}. Try again.")
        run.write(folder.record)
        if probes_usd:
            budget.charge(probes_usd)
        copy_task_files(selection.tasks, folder)
        record_mounts(plan, selection.programs)
        remove_temporary_files(folder.path, deep=False)
        remove_temporary_files(folder.path / "report")
        for trial in selection.to_retry:
            set_aside(plan, trial)
        for trial in selection.missing.trials:
            _withdraw(plan, trial, selection.limits)
        if sandbox and selection.earlier:
            sandbox.sweep(run.id)
        try:
            yield
        finally:
            if sandbox:
                sandbox.sweep(run.id)


def _withdraw(plan: Plan, trial: Trial, limits: Limits) -> None:
    """Clears the result of a trial that is to be run again, so that it is not reported meanwhile.

    The cost of its earlier attempts is kept.
    """
    if plan.folder.trial(trial).exists():
        with plan.folder.trial_locked(trial):
            # Another command, or a worker that outlived its controller, may have finished it since the preflight.
            if missing_rollouts(plan, [trial], limits).trials:
                save_result(plan.folder, Result(trial=trial))
