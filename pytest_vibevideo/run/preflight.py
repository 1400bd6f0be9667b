"""Checking the keys, models, judges and sandbox before anything is paid for. Nothing is written to the run here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pytest_vibevideo.agents.preflight import probe_workspace
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.judging.judge import Judge
from pytest_vibevideo.records.costs import total
from pytest_vibevideo.run.environment import (
    conditions_of,
    gpu_environment,
    prepare_environment,
    require_browser,
    system_environment,
)
from pytest_vibevideo.run.executor import Executor
from pytest_vibevideo.run.forecast import judging_expenses, rollout_expenses
from pytest_vibevideo.run.limits import require_room
from pytest_vibevideo.run.models import model_notices, require_keys_and_prices
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.run.resume import VideoToJudge
from pytest_vibevideo.run.selection import Selection
from pytest_vibevideo.run.sheet_panel import sheet_panels

Probe = Callable[[], float | None]
"""Returns what it cost in USD, if it knows."""


@dataclass(frozen=True)
class Preflight:
    toolchain: str | None
    conditions: dict[str, str]
    ceiling_usd: float | None
    """The most that what is missing can cost. None when a price is unknown."""
    unenforced: tuple[str, ...] = ()
    """The limits that the sandbox cannot hold."""
    probes: Sequence[Probe] = ()
    """Still to be made. They cost money, so they come after every check that is free."""


def preflight(
    plan: Plan, selection: Selection, judges: Sequence[Judge], executor: Executor, say: Callable[[str], None]
) -> Preflight:
    """Raises `InputError` for whatever would spoil a rollout or its judging."""
    earlier, programs, missing = selection.earlier, selection.programs, selection.missing
    sandbox, limits = selection.sandbox, selection.limits
    require_keys_and_prices(plan, programs)
    executor.prepare(selection.tasks, programs, say)
    videos = selection.videos_to_judge(plan) if judges else []
    awaited = _verify_judges(plan, selection, judges, videos)
    expenses = [
        *rollout_expenses(plan, selection),
        *judging_expenses(plan, selection, judges, videos, with_likely=False),
    ]

    toolchain, conditions = earlier.toolchain if earlier else None, {}
    unenforced: tuple[str, ...] = ()
    if sandbox and programs:
        require_room(limits, executor.capacities(sandbox), executor.largest)
        to_make = [plan.suite.tasks[trial.task] for trial in missing.trials if plan.systems[trial.system].runs_code]
        environment = prepare_environment(plan, sandbox, programs, to_make, say)
        unenforced = probe_workspace(environment)
        for system in programs:
            system.prepare(system_environment(system, environment), say)
        require_browser(environment, to_make)
        toolchain, conditions = environment.toolchain.id, conditions_of(environment, programs, limits, to_make, say)
        if gpu_environment(environment, conditions) is not environment:
            require_room(limits, executor.capacities(sandbox, gpu=True), f"{executor.largest} with a GPU")
    for line in model_notices(plan, programs, judges):
        say(line)
    is_paid = any(system.ceiling_usd(plan.speech) != 0 for system in programs)
    probes = _judge_probes(plan, selection, awaited) if is_paid else []
    return Preflight(toolchain, conditions, total(one.most_usd for one in expenses), unenforced, probes)


def _verify_judges(
    plan: Plan, selection: Selection, judges: Sequence[Judge], videos: Sequence[VideoToJudge]
) -> list[Judge]:
    """Returns the judges that still have a video to judge."""
    if plan.options.panels and not any(task.is_judged for task in selection.tasks):
        raise InputError(
            f"--panel has nothing to judge: no selected task has a rubric for judges in {plan.suite.root}."
        )
    awaited = []
    for judge in judges:
        if tasks := [video.task for video in videos if video.awaits(judge)]:
            judge.verify(tasks)
            awaited.append(judge)
    return awaited


def _judge_probes(plan: Plan, selection: Selection, judges: Sequence[Judge]) -> list[Probe]:
    """A small call to each, so that no rollout is paid for that could not be scored."""
    sheet_tasks = {trial.task for trial in selection.missing.trials}
    sheets = [panel for panel in sheet_panels(plan, selection.trials) if panel.task.id in sheet_tasks]
    return [*(judge.probe for judge in judges), *(panel.probe for panel in sheets[:1])]
