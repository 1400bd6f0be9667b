"""`--retry-rollout`: making a finished rollout again, on purpose."""

from collections.abc import Sequence

from pytest_vibevideo.errors import InputError, unknown_name
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.trial.history import History


def trials_to_retry(plan: Plan, selected: Sequence[Trial]) -> list[Trial]:
    """The trials that the option names by their item ids."""
    ids = {plan.item_id(trial): trial for trial in selected}
    for name in plan.options.retry:
        if name not in ids:
            raise InputError(f"--retry-rollout: {unknown_name('item', name, ids)}")
        if not (plan.systems[ids[name].system].runs_code and History.of(plan.folder, ids[name]).counted):
            raise InputError(f"--retry-rollout: no agent has finished {name} in {plan.folder.path}. Check --run-dir.")
    return [ids[name] for name in dict.fromkeys(plan.options.retry)]


def set_aside(plan: Plan, trial: Trial) -> None:
    """Its attempts stay in the run folder, and their cost stays in the report."""
    with plan.folder.trial_locked(trial):
        for attempt, rollout in History.of(plan.folder, trial).counted:
            rollout.retried = True
            rollout.write(attempt.record)
