"""Continuing a run: what it still lacks, and what has changed since it began."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pytest_vibevideo.agents.system import System
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.judging.judge import Judge, stored_judgement
from pytest_vibevideo.llm.prices import LIST_PRICE
from pytest_vibevideo.records.mounts import MountedFiles
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.records.rollout import BUNDLED_CODE
from pytest_vibevideo.records.run import Limits, Run
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.trial.history import History

_WORDS = {
    "system": "system config",
    "mounts": "mounted files",
    "disk": "disk limit",
    BUNDLED_CODE: "code of the baseline or reference",
    "files": "files that it starts with",
    "mcp_servers": "MCP servers",
    "tool_models": "tool models",
    "args": "harness's arguments",
    "pass_env": "variables in pass_env",
    "packages": "the list of packages of {}",
    "image_id": "the image of {}",
    "speech_engine": "the speech engine",
    "gpu_renderer": "the renderer for GPU tasks",
    "price": "the price of {}",
    "api_base": "the api_base of {}",
    "cost_cap": "the cost cap of {}",
    "abilities": "what {} is told of its model",
    "harness": "the harness of {}",
    "panel": "panel {}",
}
"""For the parts of a rollout's key and a run's conditions. Any other key reads well as it is."""


@dataclass(frozen=True)
class MissingRollouts:
    trials: list[Trial]
    outdated: dict[str, list[Trial]] = field(default_factory=dict)
    """Those of them that were bought before, by the part of their key that changed."""


def missing_rollouts(plan: Plan, trials: Sequence[Trial], limits: Limits) -> MissingRollouts:
    """A trial whose attempt is damaged is not among them: it is bought again only when the user says so."""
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
    """It has no attempt while it is yet to be made or found."""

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


def record_mounts(plan: Plan, systems: Sequence[System]) -> None:
    for system in systems:
        if digests := system.mounted_files(plan.hidden):
            MountedFiles(digests=digests).write(plan.folder.mounted_files(system.name))


def _changed_files(plan: Plan, system: str) -> str:
    before = MountedFiles.read_if_there(plan.folder.mounted_files(system))
    now = MountedFiles(digests=plan.systems[system].mounted_files(plan.hidden))
    names = sorted({name for name, _ in before.digests.items() ^ now.digests.items()}) if before else []
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return f": {', '.join(names[:5])}{more}" if names else ""


def refuse_changes(plan: Plan, earlier: Run, run: Run, outdated: dict[str, list[Trial]]) -> None:
    folder, reasons = plan.folder, []
    if any(History.of(folder, trial).counted for trial in earlier.trials):  # else there is nothing to mix with
        before, now = _conditions(earlier), _conditions(run)
        # The first release recorded a list price as its rates, which cannot be told from a price of the user's.
        changed = [key for key, was in before.items() if now[key] not in (was, LIST_PRICE)]
        reasons += [f"{_words(key)} was {before[key]} and is now {now[key]}" for key in changed]
    for part, trials in outdated.items():
        if part == BUNDLED_CODE and not run.panels:  # making them again costs nothing
            continue
        files = _changed_files(plan, trials[0].system) if part == "mounts" else ""
        reasons.append(f"the {_words(part)} changed for {len(trials)} finished rollout(s), such as {trials[0]}{files}")
    if reasons:
        raise InputError(
            f"Continuing {folder.path} would mix conditions or buy rollouts again:\n"
            + "".join(f"  - {reason}\n" for reason in reasons)
            + "Undo the change, leave out --run-dir to start a new run, or add --redo to go ahead. "
            "Earlier attempts are kept either way."
        )


def _conditions(run: Run) -> dict[str, object]:
    conditions: dict[str, object] = dict(run.limits) if run.limits and run.limits.sandbox else {}
    if run.toolchain:
        conditions["toolchain"] = run.toolchain
    conditions |= run.conditions
    conditions |= {f"harness:{name}": system.harness_version for name, system in run.systems.items()}
    return conditions | {f"panel:{name}": (*panel.models, panel.version) for name, panel in run.panels.items()}


def _words(key: str) -> str:
    kind, _, name = key.partition(":")
    return _WORDS.get(kind, kind).format(name)
