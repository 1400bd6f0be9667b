"""Splitting a selection among machines that never talk to each other."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from pytest_vibevideo.agents.system import time_budget_s
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.records.run import Run, Shard
from pytest_vibevideo.run.plan import Plan

PIXELS_A_SECOND = 3e8
"""About what one core draws and checks."""
MIN_TASKS_A_SHARD = 8
"""With fewer tasks for each shard, single trials are assigned, since whole tasks would not balance."""


def shard_of(plan: Plan, selected: Sequence[Trial]) -> Shard | None:
    """A continued run keeps its shard, and only the trials that are new to it are split among the shards."""
    earlier = Run.read_if_there(plan.folder.record)
    was, place = earlier.shard if earlier else None, plan.options.shard
    recorded = (was.number, was.count) if was else None
    if earlier and place and place != recorded:
        held = f"shard {was.number}/{was.count}" if was else "a run that is no shard"
        raise InputError(f"{plan.folder.path} holds {held}. Give shard {place[0]}/{place[1]} a --run-dir of its own.")
    if not (place := place or recorded):
        return None
    number, count = place
    elsewhere = was.elsewhere if was else ()
    shards = split_into_shards(plan, set(selected) - {*elsewhere, *(earlier.trials if earlier else ())}, count)
    others = (trial for other, shard in enumerate(shards, 1) if other != number for trial in shard)
    return Shard(number=number, count=count, elsewhere=(*elsewhere, *others))


def split_into_shards(plan: Plan, trials: set[Trial], count: int) -> list[list[Trial]]:
    """Assigns the longest first, each to the shard with the least work so far.

    A task's trials stay together when there are enough tasks, so that each shard can rank the systems.
    """
    by_task = len({trial.task for trial in trials}) >= MIN_TASKS_A_SHARD * count
    groups = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: (trial.task, trial.system, trial.repeat)):
        is_compared = plan.suite.tasks[trial.task].spec.contact_sheet  # its panel needs all videos in one place
        groups[trial.task if by_task or is_compared else trial].append(trial)
    weighed = [(sum(expected_s(plan, trial) for trial in group), group) for group in groups.values()]
    shards: list[list[Trial]] = [[] for _ in range(count)]
    loads = [(0.0, place) for place in range(count)]
    for seconds, group in sorted(weighed, key=lambda entry: -entry[0]):
        load, place = loads[0]
        shards[place] += group
        heapq.heapreplace(loads, (load + seconds, place))
    return shards


def expected_s(plan: Plan, trial: Trial) -> float:
    """It uses only the plan, so that every machine computes the same split.

    An agent is taken to use its whole budget.
    """
    task, system = plan.suite.tasks[trial.task], plan.systems[trial.system]
    thinks = system.runs_code and not system.bundled
    return task.spec.delivery.pixels / PIXELS_A_SECOND + thinks * time_budget_s(task, plan.options.time_budget_s)
