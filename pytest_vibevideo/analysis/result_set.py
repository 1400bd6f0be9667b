"""The results of one or more runs, grouped into the rows of a leaderboard."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from pytest_vibevideo.analysis.metrics import Scores, check_points, judgement_by, ratio, video_scores
from pytest_vibevideo.analysis.task_texts import TaskTexts, read_task_texts
from pytest_vibevideo.analysis.verdicts import ItemVerdicts, verdicts_by_item
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.run import SystemInfo, TaskInfo
from pytest_vibevideo.records.vote import Choice
from pytest_vibevideo.trial.outcome import check_faults


@dataclass(frozen=True)
class SystemResults:
    name: str
    info: SystemInfo
    results: list[Result]
    """One for each planned trial."""
    folders: list[Path]
    """The run folder of each result."""


@dataclass(frozen=True)
class CountedVote:
    """A vote, with the rows and the results that it is about."""

    systems: tuple[str, str]
    results: tuple[Result, Result]
    choice: Choice
    rater: str


@dataclass(frozen=True)
class ResultSet:
    systems: list[SystemResults]
    tasks: dict[str, TaskInfo]
    panels: list[Panel]
    ranking_panels: list[Panel]
    """The panels that are averaged: of those that every judged run has, the ones that score the most dimensions."""
    votes: Sequence[CountedVote] = ()
    lapsed_votes: int = 0
    damaged_votes: Sequence[str] = ()
    shard_faults: Sequence[str] = ()
    _scores: dict[int, Scores] = field(default_factory=dict, init=False)
    _verdicts: dict[int, dict[str, ItemVerdicts]] = field(default_factory=dict, init=False)

    @property
    def contestants(self) -> list[SystemResults]:
        return [system for system in self.systems if system.info.contestant]

    @property
    def results(self) -> list[Result]:
        return [result for system in self.systems for result in system.results]

    @property
    def split_by_renderer(self) -> set[str]:
        """The tasks that prefer a GPU, and that the contestants made on different renderers, unknown being one."""
        bound = {name for name, task in self.tasks.items() if task.prefers_gpu}
        results = (one for system in self.contestants if bound for one in system.results if one.trial.task in bound)
        used = {(one.trial.task, one.rollout.conditions.renderer) for one in results if one.rollout}
        return {task for task, count in Counter(task for task, _ in used).items() if count > 1}

    def harness_of(self, name: str) -> str:
        return next(system.info.harness for system in self.systems if system.name == name)

    def judged_by(self, panels: Sequence[Panel]) -> "ResultSet":
        return replace(self, ranking_panels=list(panels))

    def is_complete(self, result: Result) -> bool:
        """Whether all that the ranking needs was measured. An error of ours leaves a trial incomplete."""
        if result.playable is None:
            return False
        needed = (check for check in result.checks if check.level == "l1" or not self.ranking_panels)
        if check_faults(needed):
            return False
        if not result.playable or not self.tasks[result.trial.task].has_rubric:
            return True
        return all(judgement_by(panel, result) for panel in self.ranking_panels)

    def scores(self, result: Result) -> Scores:
        """The averaged panels' scores for one of this set's results.

        They are cached, since a report asks several times.
        """
        if id(result) not in self._scores:
            self._scores[id(result)] = video_scores(result, self.ranking_panels)
        return self._scores[id(result)]

    def verdicts(self, result: Result) -> dict[str, ItemVerdicts]:
        if id(result) not in self._verdicts:
            self._verdicts[id(result)] = verdicts_by_item(result)
        return self._verdicts[id(result)]

    @cached_property
    def texts(self) -> Callable[[Path, str], TaskTexts]:
        """By run folder and task."""
        return cache(read_task_texts)

    def video_figure(self, result: Result) -> float | None:
        """One playable video's value in the ranking metric."""
        if not (result.playable and self.is_complete(result)):
            return None
        if self.ranking_panels:
            return self.scores(result).score
        return ratio(*check_points(result, self.tasks[result.trial.task])[:2])

    def complete_tasks(self, system: SystemResults) -> set[str]:
        """A task is complete only when all its repeats are."""
        incomplete = {result.trial.task for result in system.results if not self.is_complete(result)}
        return {result.trial.task for result in system.results} - incomplete
