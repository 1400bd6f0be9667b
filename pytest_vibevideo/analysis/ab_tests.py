"""Each system against the one that it extends, paired by task."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pytest_vibevideo.analysis.caveats import differing_conditions
from pytest_vibevideo.analysis.cost import cost_per_rollout
from pytest_vibevideo.analysis.figures import Estimate
from pytest_vibevideo.analysis.metrics import mean
from pytest_vibevideo.analysis.order import Bounded
from pytest_vibevideo.analysis.ranking import Ranking
from pytest_vibevideo.analysis.result_set import SystemResults
from pytest_vibevideo.analysis.sample import difference
from pytest_vibevideo.records.base import Facts
from pytest_vibevideo.records.result import Result

_METRICS = ("score0", "score", "l2_rate", "checks_rate", "deliver")

AbVerdict = Literal["better", "worse", "within_noise", "too_few_tasks", "results_missing"]


class PairedMetric(Facts):
    metric: str
    base: float
    value: float
    difference: Estimate


class AbTest(Facts):
    system: str
    base: str
    differences: tuple[str, ...]
    """How the two are set up differently, and any condition that differs."""
    used: dict[str, tuple[int, int]]
    """For each of the system's skills and MCP servers, the rollouts that used it and those that had it."""
    planned_tasks: int
    paired_tasks: int
    """How many tasks are complete for both. Every figure is over these tasks."""
    metrics: tuple[PairedMetric, ...]
    """The ranking metric comes first. The verdict, the wins and the losses refer to it."""
    verdict: AbVerdict
    wins: int
    losses: int
    cost_usd: tuple[float | None, float | None]
    wall_s: tuple[float | None, float | None]
    """These two are the mean of a rollout, for the base and for the system."""


def ab_tests(ranking: Ranking) -> Iterator[AbTest]:
    rows = {system.name: system for system in ranking.result_set.systems}
    for system in rows.values():
        run_label = system.name.removeprefix(system.info.name)
        if (name := system.info.extends) and (base := rows.get(name + run_label) or rows.get(name)):
            yield _ab_test(ranking, base, system)


def _ab_test(ranking: Ranking, base: SystemResults, system: SystemResults) -> AbTest:
    result_set, sides = ranking.result_set, (base, system)
    planned = set.intersection(*({result.trial.task for result in side.results} for side in sides))
    planned -= result_set.split_by_renderer
    paired = planned.intersection(*map(result_set.complete_tasks, sides))
    before, after = (ranking.trials[side.name].sample(paired, ranking.panels) for side in sides)
    metrics = []
    for metric in dict.fromkeys((ranking.metric, *_METRICS)) if paired else ():
        then, now, gap = before.value(metric), after.value(metric), difference(after, before, metric)
        if then is not None and now is not None and gap:
            metrics.append(PairedMetric(metric=metric, base=then, value=now, difference=gap[0]))
    by_task = ((ranking.grid[base.name][task], ranking.grid[system.name][task]) for task in paired)
    margins = [round(now - then, 9) for then, now in by_task if then is not None and now is not None]
    results = [[result for result in side.results if result.trial.task in paired] for side in sides]
    wall_s = [mean(result.rollout.wall_s for result in side if result.rollout) for side in results]
    ranks = next((one for one in metrics if one.metric == ranking.metric), None)
    is_open = not ranks or (paired != planned and _could_reverse(ranking, base, system, ranks, planned))
    return AbTest(
        system=system.name,
        base=base.name,
        differences=(*_setup_differences(base, system), *differing_conditions(base, system)),
        used=_used(results[1]),
        planned_tasks=len(planned),
        paired_tasks=len(paired),
        metrics=tuple(metrics),
        verdict=_verdict(ranks.difference) if ranks and not is_open else "results_missing",
        wins=sum(margin > 0 for margin in margins),
        losses=sum(margin < 0 for margin in margins),
        cost_usd=(cost_per_rollout(results[0]), cost_per_rollout(results[1])),
        wall_s=(wall_s[0], wall_s[1]),
    )


def _used(results: Sequence[Result]) -> dict[str, tuple[int, int]]:
    seen = [result.rollout.used for result in results if result.rollout]
    names = dict.fromkeys(name for used in seen for name in used)
    return {name: (sum(used.get(name, False) for used in seen), sum(name in used for used in seen)) for name in names}


def _verdict(gap: Estimate) -> AbVerdict:
    if not gap.interval:
        return "too_few_tasks"
    low, high = gap.interval
    return "better" if low > 0 else "worse" if high < 0 else "within_noise"


def _could_reverse(
    ranking: Ranking, base: SystemResults, system: SystemResults, figures: PairedMetric, planned: set[str]
) -> bool:
    def bounded(side: SystemResults, value: float) -> Bounded:
        needed = [not ranking.result_set.is_complete(result) for result in side.results]
        return Bounded.of(value, *ranking.trials[side.name].bounds(ranking.metric, planned, ranking.panels, needed))

    before, after = bounded(base, figures.base), bounded(system, figures.value)
    return not (after.is_above(before) or before.is_above(after))


def _setup_differences(base: SystemResults, system: SystemResults) -> Iterator[str]:
    if base.info.harness != system.info.harness:
        yield f"harness {base.info.harness} to {system.info.harness}"
    for key in dict.fromkeys((*system.info.setup, *base.info.setup)):
        before, after = base.info.setup.get(key, ()), system.info.setup.get(key, ())
        changes = [f"with {item}" for item in after if item not in before]
        changes += [f"without {item}" for item in before if item not in after]
        if changes or len(_digests(base, key) | _digests(system, key)) > 1:
            yield f"{key} ({', '.join(changes) or 'other content'})"


def _digests(system: SystemResults, key: str) -> set[str]:
    return {result.rollout.key.get(key, "") for result in system.results if result.rollout}
