"""Continuing a run: the rollouts and judgements that it still lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pytest_vibevideo.judging.judge import Judge, stored_judgement
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.records.run import Limits
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.trial.history import History


@dataclass(frozen=True)
class MissingRollouts:
    trials: list[Trial]
    outdated: dict[str, list[Trial]] = field(default_factory=dict)
    """The missing trials that have an outdated rollout, grouped by the part of its key that changed."""


def missing_rollouts(plan: Plan, trials: Sequence[Trial], limits: Limits) -> MissingRollouts:
    """A trial with a damaged attempt does not count as missing, so that it is never paid for again unasked."""
    missing, outdated = [], defaultdict(list)
    for trial in trials:
        history, system = History.of(plan.folder, trial), plan.systems[trial.system]
        key = system.key(plan.suite.tasks[trial.task], limits, plan.hidden) if history.counted else {}
        if not history.damaged and not history.reusable(key):
            missing.append(trial)
            for change in history.changes(key) if system.runs_code else ():
                outdated[change].append(trial)
    return MissingRollouts(missing, outdated)


@dataclass(frozen=True)
class VideoToJudge:
    """`attempt` is None while the video has yet to be made or found."""

    task: Task
    by_agent: bool
    attempt: Attempt | None = None
    digest: str | None = None

    def awaits(self, judge: Judge) -> bool:
        return not (self.attempt and stored_judgement(judge, self.task, self.digest, self.attempt))

    @property
    def has_unread_claims(self) -> bool:
        return self.by_agent and not (self.attempt and self.attempt.model_claims.exists())


def videos_to_judge(plan: Plan, trials: Sequence[Trial], missing: set[Trial]) -> Iterator[VideoToJudge]:
    for trial in (trial for trial in trials if plan.suite.tasks[trial.task].is_judged):
        task, by_agent = plan.suite.tasks[trial.task], plan.systems[trial.system].runs_code
        result = None if trial in missing else Result.read_if_there(plan.folder.result(trial))
        if not (result and result.attempt and result.rollout and result.rollout.deliverables):
            yield VideoToJudge(task, by_agent)
        elif result.playable is not False:
            attempt = Attempt(plan.folder.path / result.attempt)
            yield VideoToJudge(task, by_agent, attempt, result.rollout.deliverables.video_digest)
