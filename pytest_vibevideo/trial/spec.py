"""What one trial is given."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from pytest_vibevideo.agents.system import Environment, System
from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.judging.judge import Judge
from pytest_vibevideo.records.checks import Check
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.records.run import Limits, Run
from pytest_vibevideo.sandbox.protocol import Share
from pytest_vibevideo.store import Attempt, RunFolder
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.trial.explain.energy import EnergyFactors
from pytest_vibevideo.trial.measure import EnterStage, Measurements, MeasureRequest

UserChecks = Callable[[Evidence], Sequence[Check]]


@dataclass(frozen=True)
class Slot:
    """A share of one machine, held for a rollout and its measurements."""

    share: Share
    environment: Environment | None
    """None when no agent is to run."""
    measure: Callable[[MeasureRequest, EnterStage], Measurements]


@dataclass(frozen=True)
class TrialSpec:
    trial: Trial
    task: Task
    system: System
    folder: RunFolder
    run: Run
    limits: Limits
    hidden: Sequence[Path]
    """What no agent may see."""
    max_cost_usd: float | None
    take_slot: Callable[[bool], AbstractContextManager[Slot]]
    """Waits for a slot. The argument says whether an agent is to run in it."""
    user_checks: UserChecks
    judges: Sequence[Judge]
    energy: EnergyFactors

    def measure_request(self, attempt: Attempt, deliverables: Deliverables) -> MeasureRequest:
        return MeasureRequest(
            task=self.task,
            deliverables=deliverables,
            folder=attempt.path,
            for_judges=bool(self.judges),
            transcribe=self.task.is_judged and any(judge.reads_transcript(self.task) for judge in self.judges),
            sandbox=self.limits.sandbox or "none",
            label=self.run.id,
            hidden=self.hidden,
        )
