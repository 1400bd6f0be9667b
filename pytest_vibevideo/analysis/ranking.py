"""Ranking the systems on some tasks under some panels: the leaderboard itself, and each of its breakdowns."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from pytest_vibevideo.analysis.figures import Breakdown, RankingMetric, SystemFigures, SystemPair
from pytest_vibevideo.analysis.metrics import JUDGED_METRICS, METRICS
from pytest_vibevideo.analysis.order import Bounded, ranks
from pytest_vibevideo.analysis.result_set import ResultSet, SystemResults
from pytest_vibevideo.analysis.sample import Sample, TrialCounts, checks_asked, difference
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.records.result import Result


def _can_be_ranked(system: SystemResults, complete: set[str]) -> bool:
    """A system is not ranked while only its lost videos are complete, since that would narrow every system to those
    tasks.
    """
    videos = {result.trial.task for result in system.results if result.playable}
    return bool(videos & complete if videos else complete)


class Ranking:
    def __init__(
        self, result_set: ResultSet, trials: Mapping[str, TrialCounts], panels: Sequence[Panel] | None = None
    ) -> None:
        """`result_set` says which trials are complete. `panels` give the scores, and default to its ranking panels."""
        self.result_set, self.trials = result_set, trials
        self.panels = result_set.ranking_panels if panels is None else panels
        self.metric: RankingMetric = "score0" if self.panels else "checks_rate"
        complete = {system.name: result_set.complete_tasks(system) for system in result_set.systems}
        contestants = {one.name for one in result_set.contestants if _can_be_ranked(one, complete[one.name])}
        self.shared: set[str] = set.intersection(*(complete[name] for name in contestants)) if contestants else set()
        self.shared -= result_set.split_by_renderer
        self.ranked = contestants if self.shared else set()
        self.covered = {name: self.shared if name in self.ranked else tasks for name, tasks in complete.items()}

    @classmethod
    def of(cls, result_set: ResultSet) -> "Ranking":
        asked = checks_asked(result_set.tasks, result_set.results)
        asked |= checks_asked(result_set.tasks, (one for system in result_set.contestants for one in system.results))
        return cls(result_set, {one.name: TrialCounts(result_set, one.results, asked) for one in result_set.systems})

    def sample(self, system: str, scope: set[str] | None = None, panels: Sequence[Panel] | None = None) -> Sample:
        scope = set(self.result_set.tasks) if scope is None else scope
        return self.trials[system].sample(self.covered[system] & scope, panels or self.panels, scope)

    @cached_property
    def samples(self) -> dict[str, Sample]:
        return {system: self.sample(system) for system in self.trials}

    def values(self, metric: str, panels: Sequence[Panel] | None = None) -> dict[str, float | None]:
        """The metric of each ranked system."""
        return {
            system: (self.sample(system, panels=panels) if panels else self.samples[system]).value(metric)
            for system in sorted(self.ranked)
        }

    @cached_property
    def _planned(self) -> set[str]:
        """The tasks that the ranking will cover when nothing is missing."""
        ranked = (system for system in self.result_set.systems if system.name in self.ranked)
        tasks = ({result.trial.task for result in system.results} for system in ranked)
        return set(self.result_set.tasks).intersection(*tasks) - self.result_set.split_by_renderer

    def _bounded(self, system: str, value: float, scope: set[str] | None = None) -> Bounded:
        tasks = self._planned if scope is None else self._planned & scope
        if tasks <= self.shared:
            return Bounded.of(value)
        trials = self.trials[system]
        needed = [not self.result_set.is_complete(result) for result in trials.results]
        return Bounded.of(value, *trials.bounds(self.metric, tasks, self.panels, needed))

    @cached_property
    def bounded(self) -> dict[str, Bounded]:
        """The ranking metric of each ranked system."""
        values = self.values(self.metric)
        return {system: self._bounded(system, value) for system, value in values.items() if value is not None}

    def results(self, system: SystemResults) -> list[Result]:
        """The system's results on the tasks that its figures cover."""
        return [result for result in system.results if result.trial.task in self.covered[system.name]]

    def standings(self, scope: set[str] | None = None, metrics: Sequence[str] = METRICS) -> list[SystemFigures]:
        rows = []
        for system in self.result_set.systems:
            sample = self.samples[system.name] if scope is None else self.sample(system.name, scope)
            results = [result for result in system.results if scope is None or result.trial.task in scope]
            rows.append(
                SystemFigures(
                    system=system.name,
                    planned=len(results),
                    complete=sum(map(self.result_set.is_complete, results)),
                    tasks=len(sample.counts),
                    figures={metric: estimate for metric in metrics if (estimate := sample.estimate(metric))},
                )
            )
        bounded = {
            row.system: self._bounded(row.system, row.figures[self.metric].value, scope)
            for row in rows
            if row.system in self.ranked and self.metric in row.figures
        }
        places = ranks(bounded)
        rows = [row.model_copy(update={"rank": places.get(row.system)}) for row in rows]
        return sorted(rows, key=lambda row: (-bounded[row.system].value if row.rank else math.inf, row.system))

    @cached_property
    def grid(self) -> dict[str, dict[str, float | None]]:
        """The ranking metric by system and task, on each system's own complete tasks."""
        grid = {}
        for system in self.result_set.systems:
            tasks = sorted(self.result_set.complete_tasks(system))
            sample = self.trials[system.name].sample(tasks, self.panels)
            grid[system.name] = dict(zip(tasks, sample.by_task(self.metric), strict=True))
        return grid

    def pairs(self, order: Sequence[str]) -> Iterator[SystemPair]:
        for first, second in itertools.combinations(order, 2):
            paired = difference(self.samples[first], self.samples[second], self.metric)
            assert paired, "a ranked system has a figure"
            gap, draws = paired
            by_task = ((self.grid[first][task], self.grid[second][task]) for task in self.shared)
            margins = [round(one - other, 9) for one, other in by_task if one is not None and other is not None]
            low, high = gap.interval or (gap.value, gap.value)
            above, below = self.bounded[first], self.bounded[second]
            undecided = not (above.is_above(below) or above.is_level_with(below))
            yield SystemPair(
                first=first,
                second=second,
                difference=gap,
                leads=float((draws > 0).mean()) if gap.interval and not undecided else None,
                tied=undecided or low <= 0 <= high,
                undecided=undecided,
                wins=sum(margin > 0 for margin in margins),
                draws=margins.count(0),
                losses=sum(margin < 0 for margin in margins),
            )

    def for_panel(self, panel: Panel) -> "Ranking":
        """An averaged panel keeps the leaderboard's tasks, so that the panels' figures average to it."""
        return Ranking(
            self.result_set if panel in self.panels else self.result_set.judged_by([panel]), self.trials, [panel]
        )

    def breakdowns(self) -> Iterator[Breakdown]:
        tasks = self.result_set.tasks.values()
        groupings = {
            "set": {task.id: "education" if task.education else "main" for task in tasks},
            "category": {task.id: task.category for task in tasks},
            "language": {task.id: task.language for task in tasks},
        }
        for by, groups in groupings.items():
            for name in sorted(set(groups.values())):
                yield self._breakdown(by, name, {task for task, group in groups.items() if group == name}, METRICS)
        for panel in self.result_set.panels:
            yield self.for_panel(panel)._breakdown("panel", panel.name, set(self.result_set.tasks), JUDGED_METRICS)

    def _breakdown(self, by: str, name: str, scope: set[str], metrics: Sequence[str]) -> Breakdown:
        counts = {"planned_tasks": len(scope), "ranked_tasks": len(scope & self.shared)}
        return Breakdown.model_validate({"by": by, "name": name, "systems": self.standings(scope, metrics), **counts})
