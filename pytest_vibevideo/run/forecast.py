"""What a selection will cost and how long it will take: at most, and going by earlier runs."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pytest_vibevideo.agents.system import System, time_budget_s
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.judging.judge import Judge, claim_reader
from pytest_vibevideo.marker import RUN_FILE
from pytest_vibevideo.records.costs import total
from pytest_vibevideo.records.result import Result, Trial
from pytest_vibevideo.records.rollout import Rollout
from pytest_vibevideo.records.run import Run, SystemInfo
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.run.resume import VideoToJudge
from pytest_vibevideo.run.selection import Selection
from pytest_vibevideo.run.sheet_panel import sheet_panels
from pytest_vibevideo.sandbox.protocol import Share
from pytest_vibevideo.store import RunFolder
from pytest_vibevideo.suite.task import Task


@dataclass(frozen=True)
class Expense:
    """One system's rollouts, or one panel's judgements. A figure is None when it is unknown."""

    name: str
    count: int
    likely_usd: float | None
    most_usd: float | None


@dataclass(frozen=True)
class Duration:
    """How long the rollouts take, without measuring and judging."""

    at_once: int
    likely_s: float | None
    most_s: float


class EarlierRollouts:
    """What the plan's systems cost and took before, in the project's runs and in the runs beside this one."""

    def __init__(self, plan: Plan) -> None:
        self.counts = Counter[str]()
        """By system."""
        self.cost_usd, self.wall_s = _Means(), _Means()
        for trial, rollout in _earlier_rollouts(plan):
            self.counts[trial.system] += 1
            self.cost_usd.add(trial, rollout.cost_usd)
            self.wall_s.add(trial, rollout.wall_s)


class _Means:
    """Of one figure, by system and task. The task None stands for all of a system's tasks."""

    def __init__(self) -> None:
        self._sums: dict[tuple[str, str | None], float] = defaultdict(float)
        self._counts = Counter[tuple[str, str | None]]()

    def add(self, trial: Trial, value: float | None) -> None:
        if value is not None:
            for task in (trial.task, None):
                self._sums[trial.system, task] += value
                self._counts[trial.system, task] += 1

    def expected(self, trial: Trial) -> float | None:
        """The system's mean on this task, or else on all."""
        key = trial.system, trial.task if (trial.system, trial.task) in self._counts else None
        return self._sums[key] / self._counts[key] if key in self._counts else None


def rollout_expenses(plan: Plan, selection: Selection, earlier: EarlierRollouts | None = None) -> Iterator[Expense]:
    for system in selection.programs:
        trials = [trial for trial in selection.missing.trials if trial.system == system.name]
        most = system.ceiling_usd(plan.speech)
        likely = 0 if most == 0 else total(map(earlier.cost_usd.expected, trials)) if earlier else None
        yield Expense(system.name, len(trials), likely, most and most * len(trials))


def judging_expenses(
    plan: Plan, selection: Selection, judges: Sequence[Judge], videos: Sequence[VideoToJudge], *, with_likely: bool
) -> Iterator[Expense]:
    """Each task is priced once for each judge, since that builds all of its requests."""
    missing = selection.missing.trials
    for judge in judges:
        counts = Counter(video.task.id for video in videos if video.awaits(judge))
        tasks = [(plan.suite.tasks[name], count) for name, count in counts.items()]
        likely = _cost_of_videos(judge.likely_usd, tasks) if with_likely else None
        yield Expense(f"panel {judge.panel.name}", counts.total(), likely, _cost_of_videos(judge.ceiling_usd, tasks))
    for panel in sheet_panels(plan, selection.trials):
        calls = list(panel.prepare(selection.trials, missing))
        yield Expense(f"sheets of {panel.task.id}", len(calls), None, total(calls))
    if (reader := claim_reader(judges)) and (count := sum(video.has_unread_claims for video in videos)):
        yield Expense("reading claims", count, None, reader.ceiling_usd and reader.ceiling_usd * count)


def _cost_of_videos(price: Callable[[Task], float | None], tasks: Sequence[tuple[Task, int]]) -> float | None:
    return total((usd := price(task)) and usd * count for task, count in tasks)


def duration(plan: Plan, selection: Selection, capacities: Sequence[Share], earlier: EarlierRollouts) -> Duration:
    limits = selection.limits
    room = sum(int(min(one.cpus / limits.cpus, one.memory_bytes / limits.memory_bytes)) for one in capacities)
    at_once = max(min(plan.options.workers, room), 1)
    trials = [trial for trial in selection.missing.trials if plan.systems[trial.system].runs_code]
    budgets = [time_budget_s(plan.suite.tasks[trial.task], limits.time_budget_s) for trial in trials]
    usual = [earlier.wall_s.expected(trial) for trial in trials]
    likely = [min(one, budget) for one, budget in zip(usual, budgets, strict=True) if one is not None]
    return Duration(at_once, None if None in usual else _makespan(likely, at_once), _makespan(budgets, at_once))


def _makespan(lengths_s: Iterable[float], workers: int) -> float:
    """The time until all are done, if each goes to the first free worker as in our scheduler."""
    ends = [0.0] * workers
    for length_s in lengths_s:
        heapq.heapreplace(ends, ends[0] + length_s)
    return max(ends)


def _earlier_rollouts(plan: Plan) -> Iterator[tuple[Trial, Rollout]]:
    """A damaged run or result is passed over. Only the results of the plan's systems are read, one at a time."""
    homes = {plan.folder.path.parent, plan.options.project.resolve() / "runs"}
    for record in sorted(found for home in homes for found in home.glob(f"*/{RUN_FILE}")):
        with suppress(InputError):
            run, folder = Run.read(record), RunFolder(record.parent)
            same = {name for name, then in run.systems.items() if _is_same_system(then, plan.systems.get(name))}
            for trial in (trial for trial in run.trials if trial.system in same):
                if (result := Result.read_if_there(folder.result(trial))) and result.rollout:
                    yield trial, result.rollout


def _is_same_system(then: SystemInfo, now: System | None) -> bool:
    """The harness's version aside."""
    return now is not None and then.model_copy(update={"harness_version": now.info.harness_version}) == now.info
