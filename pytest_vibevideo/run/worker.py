"""What one process needs to run the trials of an open run."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

from pytest_vibevideo.agents.system import Environment
from pytest_vibevideo.gateway.speech.config import SpeechEngine
from pytest_vibevideo.judging.judge import Judge
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.records.run import Run
from pytest_vibevideo.run.environment import SPEECH_ENGINE, environment_for, system_environment
from pytest_vibevideo.run.executor import Executor
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.run.voice import agents_speech, needs_voice
from pytest_vibevideo.sandbox.protocol import Share
from pytest_vibevideo.trial.spec import Slot, TrialSpec, UserChecks


@dataclass
class Worker:
    plan: Plan
    run: Run
    user_checks: UserChecks
    judges: Sequence[Judge]
    executor: Executor

    @cached_property
    def _environment(self) -> Environment:
        assert self.run.limits
        sandbox = self.executor.open_sandbox(self.run.limits.sandbox or "none")
        return Environment(sandbox, sandbox.prepare(lambda _: None), self.run.id, self.plan.hidden)

    @cached_property
    def _agents_speech(self) -> SpeechEngine:
        return agents_speech(self.plan, self.run.conditions.get(SPEECH_ENGINE), lambda _: None)

    def spec_of(self, trial: Trial) -> TrialSpec:
        plan, limits, task = self.plan, self.run.limits, self.plan.suite.tasks[trial.task]
        assert limits, "an open run has limits"
        system = plan.systems[trial.system]

        def take_slot(for_agent: bool) -> AbstractContextManager[Slot]:
            environment = (
                system_environment(system, environment_for(task, self._environment, self.run)) if for_agent else None
            )
            if environment and needs_voice([system], [task]):
                environment = replace(environment, speech=self._agents_speech)
            return self.executor.slot(Share(limits.cpus, limits.memory_bytes), environment)

        return TrialSpec(
            trial=trial,
            task=task,
            system=system,
            folder=plan.folder,
            run=self.run,
            limits=limits,
            hidden=plan.hidden,
            max_cost_usd=plan.options.max_cost_usd,
            take_slot=take_slot,
            user_checks=self.user_checks,
            judges=self.judges,
            energy=plan.config.energy,
        )
