"""The rollout stage: a new attempt within the run's budget, and what it handed in.

The agent itself is run by `agents/rollout.py`.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_vibevideo.agents.deliverables import collect
from pytest_vibevideo.agents.layout import prompt_for
from pytest_vibevideo.agents.system import Environment, RolloutRequest, time_budget_s
from pytest_vibevideo.agents.trajectory import last_reply, write_trajectory
from pytest_vibevideo.agents.workspace import trim
from pytest_vibevideo.errors import DamagedRecordError, TransientError
from pytest_vibevideo.llm.budget import Budget, BudgetExhaustedError
from pytest_vibevideo.records.calls import read_calls
from pytest_vibevideo.records.rollout import Deliverables, Rollout
from pytest_vibevideo.records.trajectory import Trajectory
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.trial.spec import Slot, TrialSpec

RETRY_PAUSES_S = (0.5, 2.0)


def roll_out(spec: TrialSpec, slot: Slot, key: dict[str, str]) -> tuple[Attempt, Rollout]:
    """A temporary fault is retried, unless that would spend money twice."""
    pauses_s = list(RETRY_PAUSES_S)
    while True:
        with _funded_attempt(spec, slot.environment) as (attempt, granted_usd):
            request = RolloutRequest(spec.task, attempt, key, spec.limits, slot.share, slot.environment, granted_usd)
            try:
                return attempt, spec.system.roll_out(request)
            except TransientError:
                if not pauses_s or read_calls(attempt.calls):
                    raise
        time.sleep(pauses_s.pop(0))


@contextmanager
def _funded_attempt(spec: TrialSpec, environment: Environment | None) -> Iterator[tuple[Attempt, float | None]]:
    """A new attempt, and what it may spend if that is less than its own cap. Waits for the run's budget."""
    system, attempt = spec.system, spec.folder.new_attempt(spec.trial)
    if environment is None or system.ceiling_usd(environment.speech) == 0:
        yield attempt, None
        return
    try:
        budget = Budget(spec.folder.path, spec.max_cost_usd)
        with budget.reserve(system.cost_cap_usd, attempt.calls, kind=system.name) as held:
            yield attempt, held.granted_usd if held.granted_usd < system.cost_cap_usd else None
    except BudgetExhaustedError:
        attempt.path.rmdir()
        raise


def collect_deliverables(spec: TrialSpec, attempt: Attempt, rollout: Rollout) -> Deliverables:
    """The workspace is searched once, and what was found goes into the rollout's record."""
    _repair_trajectory(spec, attempt, rollout)
    if (found := rollout.deliverables) is None:
        found = rollout.deliverables = collect(attempt, last_reply(attempt), spec.task.spec.delivery)
        rollout.write(attempt.record)
    if rollout.status == "out_of_disk":
        trim(attempt.workspace, [attempt.path / name for name in (found.project, found.timeline, found.notes) if name])
    return found


def _repair_trajectory(spec: TrialSpec, attempt: Attempt, rollout: Rollout) -> None:
    """Moves a damaged trajectory aside, and writes a new one from the agent's log alone."""
    try:
        Trajectory.read_if_there(attempt.trajectory)
    except DamagedRecordError:
        attempt.trajectory.replace(attempt.trajectory.with_suffix(".damaged"))
        prompt = prompt_for(spec.task, time_budget_s(spec.task, spec.limits.time_budget_s))
        write_trajectory(attempt, spec.system.info, prompt, (), rollout)
