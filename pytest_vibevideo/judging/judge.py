"""A judge, built in or a user's, and the store of its answers that keeps any from being paid for twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.errors import DamagedRecordError, InfrastructureError
from pytest_vibevideo.files import content_key
from pytest_vibevideo.judging.claims import ClaimReader
from pytest_vibevideo.judging.rubric import RubricAnswer, decides_nothing
from pytest_vibevideo.llm.ask import ASKS, NoValidAnswerError
from pytest_vibevideo.records.judgement import Judgement, Panel
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.threads import run_in_threads


@dataclass(frozen=True)
class Judge:
    panel: Panel
    assess: Callable[[Evidence], Judgement]
    """Called once for each playable video. It raises when it cannot answer, and never makes a score up."""
    version: str = ""
    """Change it when the judge changes. It stands in for a version that `panel` lacks."""
    verify: Callable[[Sequence[Task]], None] = lambda tasks: None
    """Called before the first rollout with the tasks still to be judged. It raises `InputError` to stop the run."""
    ceiling_usd: Callable[[Task], float | None] = lambda task: None
    """The most that judging one video of the task can cost. None when that is unknown."""
    claim_reader: ClaimReader | None = None
    """Checks what the agent claimed about its video. The run uses the first judge that has one."""
    reads_transcript: Callable[[Task], bool] = lambda task: False
    """Whether it needs the transcript. If so, that is made with the scan, on the rollout's share of the machine."""
    likely_usd: Callable[[Task], float | None] = lambda task: None
    """What judging one video of the task will probably cost, for `--dry-run`."""
    probe: Callable[[], float | None] = lambda: None
    """Called before rollouts that cost money, to try the judge's provider. It raises `InputError` to stop the run.
    It may return what it cost in USD, which then counts toward `--max-cost`."""

    def __post_init__(self) -> None:
        if not self.panel.version:
            object.__setattr__(self, "panel", self.panel.model_copy(update={"version": self.version}))

    def key(self, task: Task, video_digest: str | None) -> str:
        judge = self.panel.models, self.panel.version, self.version
        return content_key(video_digest, task.brief, task.rubric_key, judge)


def claim_reader(judges: Sequence[Judge]) -> ClaimReader | None:
    return next((judge.claim_reader for judge in judges if judge.claim_reader), None)


def stored_judgement(judge: Judge, task: Task, video_digest: str | None, attempt: Attempt) -> Judgement | None:
    """For planning a run. A damaged judgement counts as absent here; `ask_judges` later reports it as an error."""
    try:
        return _read(attempt.judgement(judge.panel.name, judge.key(task, video_digest)))
    except DamagedRecordError:
        return None


def ask_judges(judges: Sequence[Judge], evidence: Evidence, attempt: Attempt) -> list[Judgement | Exception]:
    """Each judge's answer or exception. One panel's outage does not lose the answers of the others."""

    def ask(judge: Judge) -> Judgement:
        path = attempt.judgement(judge.panel.name, judge.key(evidence.task, evidence.deliverables.video_digest))
        try:
            if judgement := _read(path):
                return judgement
        except DamagedRecordError as error:
            raise DamagedRecordError(
                f"{error} Remove it and continue the run, to have the panel asked again."
            ) from None
        stamp = {"version": judge.panel.version, "rubric_key": evidence.task.rubric_key}
        judgement = _assess(judge, evidence).model_copy(update=stamp)
        if judgement.panel != judge.panel.name:
            raise InfrastructureError(f"its judgement names the panel {judgement.panel!r}")
        judgement.write(path)
        return judgement

    return run_in_threads([partial(ask, judge) for judge in judges])


def _assess(judge: Judge, evidence: Evidence) -> Judgement:
    """Asks again after a blank answer. Our own panels retry by themselves, so this matters only for a hook's judge."""
    for _ in range(ASKS):
        if not _is_blank(judgement := judge.assess(evidence)):
            return judgement
    raise NoValidAnswerError(f"it decided no item and scored no dimension, {ASKS} times over")


def _read(path: Path) -> Judgement | None:
    judgement = Judgement.read_if_there(path)
    return None if judgement is None or _is_blank(judgement) else judgement


def _is_blank(judgement: Judgement) -> bool:
    answers: list[RubricAnswer] = [*judgement.items, *judgement.dimensions]
    return decides_nothing(answers) if answers else judgement.quiz is None
