"""A run against an earlier one, task by task: a CI gate, or an ablation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_vibevideo.analysis.caveats import differing_conditions
from pytest_vibevideo.analysis.gate_options import MIN_COVERAGE, GateOptions, MaxDrop
from pytest_vibevideo.analysis.gates import FALSE_ALARMS, Gate, MetricChange, change_in, gate_on
from pytest_vibevideo.analysis.gathering import gather_results
from pytest_vibevideo.analysis.metrics import JUDGED_METRICS, METRICS, POINT_METRICS, comparable
from pytest_vibevideo.analysis.permutation import smallest_p
from pytest_vibevideo.analysis.result_set import ResultSet, SystemResults
from pytest_vibevideo.analysis.sample import Sample, TrialCounts, checks_asked
from pytest_vibevideo.errors import InputError, unknown_name
from pytest_vibevideo.records.base import Facts, Record
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.store import StoredRun

_ALWAYS_SHOWN = ("score0", "score", "l2_rate", "strict", "checks_rate", "playable")


class SystemComparison(Facts):
    system: str
    baseline_system: str
    planned_tasks: int
    """How many tasks both runs planned."""
    paired_tasks: int
    """How many of them are complete in both runs."""
    differences: tuple[str, ...]
    """The conditions that differ, with their values."""
    changes: tuple[MetricChange, ...]
    gates: tuple[Gate, ...]


class Comparison(Record):
    baseline: str
    """The name of its folder."""
    panels: tuple[str, ...]
    min_coverage: float
    alpha: float
    """The chance that one metric's gate fails an unchanged system."""
    systems: tuple[SystemComparison, ...]
    unmatched: tuple[str, ...]
    """Systems that the baseline has no counterpart for."""

    @property
    def passed(self) -> bool:
        return all(gate.verdict == "pass" for system in self.systems for gate in system.gates)


@dataclass(frozen=True)
class ComparisonPlan:
    """What will be compared, which is known before any rollout."""

    baseline: ResultSet
    counterparts: dict[str, SystemResults]
    max_drops: dict[str, float | None]
    """By each metric that has a gate."""
    min_coverage: float

    @property
    def alpha(self) -> float:
        return FALSE_ALARMS / (len(self.counterparts) * len(self.max_drops))

    def is_covered(self, complete: set[str], planned: set[str]) -> bool:
        return bool(complete) and len(complete) >= self.min_coverage * len(planned) - 1e-9


def require_another(run_folder: Path, baseline: StoredRun) -> None:
    if run_folder.resolve() == baseline.path.resolve():
        raise InputError(f"{baseline.path} is this run itself, and cannot differ from it. Name another run.")


def plan_comparison(
    baseline: StoredRun, systems: Sequence[str], panels: Sequence[Panel], options: GateOptions
) -> ComparisonPlan:
    """Systems are matched by name, or else all with the baseline's only one."""
    if not systems:
        raise InputError("This run has no contestant, so there is nothing to compare.")
    earlier = gather_results([baseline])
    by_name = {system.name: system for system in earlier.contestants}
    counterparts = {system: by_name[system] for system in systems if system in by_name}
    if not counterparts and len(by_name) == 1:
        counterparts = dict.fromkeys(systems, earlier.contestants[0])
    if not counterparts:
        raise InputError(
            f"{baseline.path} has none of the systems {', '.join(systems)}. It has {', '.join(by_name) or 'none'}."
        )
    common = comparable(panel for panel in earlier.panels if panel in panels)
    max_drops = _max_drops(options, default_metric="score0" if panels or earlier.panels else "checks_rate")
    for metric in max_drops:
        if metric in JUDGED_METRICS and not common:
            raise InputError(
                f"{metric} cannot be compared: this run and {baseline.path} share no panel with the same models and "
                "version. Judge both with one panel, or add --compare-metric=checks_rate."
            )
    min_coverage = MIN_COVERAGE if options.min_coverage is None else options.min_coverage
    return ComparisonPlan(earlier.judged_by(common), counterparts, max_drops, min_coverage)


def _max_drops(options: GateOptions, default_metric: str) -> dict[str, float | None]:
    """A limit that names a metric gives that metric a gate too."""
    named = {_metric_named(one.metric): one for one in options.max_drops or () if one.metric}
    general = next((one for one in reversed(options.max_drops or ()) if not one.metric), None)
    limits = dict.fromkeys(map(_metric_named, options.metrics or [default_metric]), general) | named
    if general and len({metric in POINT_METRICS for metric in limits if metric not in named}) > 1:
        raise InputError("--max-drop cannot be one amount for both scores and rates. Write NAME=AMOUNT for each.")
    return {metric: _amount(metric, limit) if limit else None for metric, limit in limits.items()}


def _amount(metric: str, limit: MaxDrop) -> float:
    if metric in POINT_METRICS and limit.is_percent:
        raise InputError(f"--max-drop: {metric} is in points from 0 to 5. Give points, such as 0.3, not a percentage.")
    if metric not in POINT_METRICS and limit.amount >= 1:
        raise InputError(f"--max-drop: {metric} is a rate from 0 to 1. Give less than 1, such as 0.05 or 5%.")
    return limit.amount


def _metric_named(name: str) -> str:
    spelled = {metric.lower(): metric for metric in METRICS}
    if not (metric := spelled.get(name.lower().replace("-", "_"))):
        raise unknown_name("metric", name, METRICS)
    return metric


def require_decidable(plan: ComparisonPlan, trials: Iterable[Trial]) -> None:
    """Refuses a gate that the baseline alone keeps from passing. `trials` are those to be run."""
    baseline = plan.baseline
    asked, repeats = checks_asked(baseline.tasks, baseline.results), Counter((one.system, one.task) for one in trials)
    for system, earlier in plan.counterparts.items():
        earlier_repeats = Counter(result.trial.task for result in earlier.results)
        planned = {task for task in earlier_repeats if repeats[system, task]}
        complete = planned & baseline.complete_tasks(earlier)
        if not plan.is_covered(complete, planned):
            raise InputError(
                f"The old run has {len(complete)} of the {len(planned)} selected tasks complete for {earlier.name}, "
                f"and --min-coverage needs {plan.min_coverage:.0%}. Continue that run on these tasks first."
            )
        sample = TrialCounts(baseline, earlier.results, asked).sample(complete, baseline.ranking_panels)
        for metric, max_drop in plan.max_drops.items():
            values = zip(sorted(complete), sample.by_task(metric), strict=True)
            sizes = [(repeats[system, task], earlier_repeats[task]) for task, value in values if value is not None]
            if not sizes or (max_drop is None and smallest_p(sizes) > plan.alpha):
                raise InputError(
                    f"The old run has {metric} for {earlier.name} on {len(sizes)} of the selected tasks, too few to "
                    f"tell any drop from noise. Add tasks{' or --repeats, or set --max-drop' if sizes else ''}."
                )


def compare(run: StoredRun, baseline: StoredRun, options: GateOptions) -> Comparison:
    require_another(run.path, baseline)
    result_set = gather_results([run])
    names = [system.name for system in result_set.contestants]
    plan = plan_comparison(baseline, names, result_set.panels, options)
    result_set = result_set.judged_by(plan.baseline.ranking_panels)
    return Comparison(
        baseline=baseline.path.resolve().name,
        panels=tuple(panel.name for panel in result_set.ranking_panels),
        min_coverage=plan.min_coverage,
        alpha=plan.alpha,
        systems=tuple(
            _compare_system(result_set, system, plan)
            for system in result_set.systems
            if system.name in plan.counterparts
        ),
        unmatched=tuple(name for name in names if name not in plan.counterparts),
    )


def _compare_system(result_set: ResultSet, system: SystemResults, plan: ComparisonPlan) -> SystemComparison:
    earlier = plan.counterparts[system.name]
    planned = {one.trial.task for one in system.results} & {one.trial.task for one in earlier.results}
    paired = result_set.complete_tasks(system) & plan.baseline.complete_tasks(earlier)
    asked = checks_asked(plan.baseline.tasks | result_set.tasks, (*system.results, *earlier.results))
    after, before = (
        TrialCounts(its_set, one.results, asked).sample(paired, result_set.ranking_panels, planned)
        for its_set, one in ((result_set, system), (plan.baseline, earlier))
    )
    shown = dict.fromkeys((*plan.max_drops, *_ALWAYS_SHOWN))
    changes = {metric: change for metric in shown if (change := change_in(metric, after, before, plan.alpha))}
    gates = [
        gate_on(metric, changes.get(metric), plan.alpha, max_drop, _worse_tasks(metric, paired, after, before))
        for metric, max_drop in plan.max_drops.items()
    ]
    return SystemComparison(
        system=system.name,
        baseline_system=earlier.name,
        planned_tasks=len(planned),
        paired_tasks=len(paired),
        differences=tuple(differing_conditions(earlier, system)),
        changes=tuple(changes.values()),
        gates=(*gates, Gate(name="coverage", verdict="pass" if plan.is_covered(paired, planned) else "fail")),
    )


def _worse_tasks(metric: str, tasks: set[str], after: Sample, before: Sample) -> tuple[str, ...]:
    values = zip(sorted(tasks), after.by_task(metric), before.by_task(metric), strict=True)
    changes = sorted((round(now - then, 9), task) for task, now, then in values if now is not None and then is not None)
    return tuple(task for change, task in changes if change < 0)
