"""The results of one or more runs, grouped into the rows of a leaderboard."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from pytest_vibevideo.analysis.metrics import Scores, check_points, comparable, judgement_by, ratio, video_scores
from pytest_vibevideo.analysis.task_texts import TaskTexts, read_task_texts
from pytest_vibevideo.analysis.verdicts import ItemVerdicts, verdicts_by_item
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.run import SystemInfo, TaskInfo
from pytest_vibevideo.records.vote import Choice, read_votes
from pytest_vibevideo.store import StoredRun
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
    """Those that are averaged: the fullest of the panels that every judged run has."""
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
        """Of one of its own results, from the averaged panels. A report asks several times."""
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
        """A playable video in the metric that ranks."""
        if not (result.playable and self.is_complete(result)):
            return None
        if self.ranking_panels:
            return self.scores(result).score
        return ratio(*check_points(result, self.tasks[result.trial.task])[:2])

    def complete_tasks(self, system: SystemResults) -> set[str]:
        """A task is complete only when all its repeats are."""
        incomplete = {result.trial.task for result in system.results if not self.is_complete(result)}
        return {result.trial.task for result in system.results} - incomplete


def gather_results(runs: Sequence[StoredRun]) -> ResultSet:
    """Runs that split a system's trials make one row. Runs that repeat any of them make a row each."""
    runs = list({stored.path.resolve(): stored for stored in runs}.values())
    labels = _labels([stored.path.resolve() for stored in runs])
    runs = _with_panels_apart(_without_empty_copies(runs), labels)
    planned = Counter(trial for stored in runs for trial in stored.results)
    repeated = {trial.system for trial, count in planned.items() if count > 1}
    systems: dict[str, SystemResults] = {}
    votes, lapsed, damaged = [], 0, []
    for stored, label in zip(runs, labels, strict=True):
        names = {system: f"{system}@{label}" if system in repeated else system for system in stored.run.systems}
        for trial, result in stored.results.items():
            name = names[trial.system]
            system = systems.setdefault(name, SystemResults(name, stored.run.systems[trial.system], [], []))
            system.results.append(result)
            system.folders.append(stored.path)
        cast = read_votes(stored.path)
        damaged += cast.damaged
        for vote in cast.votes:
            if vote.is_about(stored.results):
                left, right = stored.results[vote.left.trial], stored.results[vote.right.trial]
                rows = names[left.trial.system], names[right.trial.system]
                votes.append(CountedVote(rows, (left, right), vote.choice, vote.rater))
            else:
                lapsed += 1
    tasks = {name: task for stored in runs for name, task in stored.run.tasks.items()}
    panels = list({name: panel for stored in runs for name, panel in stored.run.panels.items()}.values())
    judged = [stored.run.panels for stored in runs if stored.run.panels]
    common = [panel for panel in panels if all(panel.name in its_panels for its_panels in judged)]
    return ResultSet(
        list(systems.values()), tasks, panels, comparable(common), votes, lapsed, damaged, _shard_faults(runs)
    )


def _labels(paths: Sequence[Path]) -> list[str]:
    """As little of the paths as tells them apart, since the labels get published."""
    tails = (["/".join(path.parts[-depth:]) for path in paths] for depth in itertools.count(1))
    return next(labels for labels in tails if len(set(labels)) == len(paths))


def _without_empty_copies(runs: Sequence[StoredRun]) -> list[StoredRun]:
    """A trial that a run planned and did not make is no repeat of the same trial in another run."""
    taken = {trial for stored in runs for trial, result in stored.results.items() if result.rollout}
    disjoint = len(taken) == sum(bool(result.rollout) for stored in runs for result in stored.results.values())
    kept = []
    for stored in runs:
        results = {trial: one for trial, one in stored.results.items() if one.rollout or trial not in taken}
        taken |= results.keys()
        kept.append(replace(stored, results=results))
    return kept if disjoint else list(runs)


def _with_panels_apart(runs: Sequence[StoredRun], labels: Sequence[str]) -> list[StoredRun]:
    """Panels of one name that differ in models or version are each renamed after the first run that has them."""
    namesakes: dict[str, dict[Panel, str]] = defaultdict(dict)
    for stored, label in zip(runs, labels, strict=True):
        for panel in stored.run.panels.values():
            namesakes[panel.name].setdefault(panel, f"{panel.name}@{label}")
    renamed = {panel: name for group in namesakes.values() if len(group) > 1 for panel, name in group.items()}
    return [
        _renamed(stored, {one.name: renamed.get(one, one.name) for one in stored.run.panels.values()})
        if renamed
        else stored
        for stored in runs
    ]


def _renamed(stored: StoredRun, names: dict[str, str]) -> StoredRun:
    def rename(result: Result) -> Result:
        judgements = (one.model_copy(update={"panel": names.get(one.panel, one.panel)}) for one in result.judgements)
        calls = {names.get(panel, panel): costs for panel, costs in result.judge_calls_usd.items()}
        return result.model_copy(update={"judgements": tuple(judgements), "judge_calls_usd": calls})

    panels = {names[one.name]: one.model_copy(update={"name": names[one.name]}) for one in stored.run.panels.values()}
    results = {trial: rename(result) for trial, result in stored.results.items()}
    return StoredRun(stored.path, stored.run.model_copy(update={"panels": panels}), results)


def _shard_faults(runs: Sequence[StoredRun]) -> list[str]:
    """The gaps and overlaps that keep a set of shards from adding up to their experiment."""
    shards = [(stored.run, stored.run.shard) for stored in runs if stored.run.shard]
    held = Counter(trial for run, _ in shards for trial in run.trials)
    faults = []
    if gaps := [trial for _, shard in shards for trial in shard.elsewhere if trial not in held]:
        places = {(shard.number, shard.count) for _, shard in shards}
        every = {(number, count) for _, count in places for number in range(1, count + 1)}
        names = ", ".join(f"{number}/{count}" for number, count in sorted(every - places))
        why = f"they are in shard {names}" if names else "the shards were given different selections"
        faults.append(f"{len(set(gaps))} rollout(s) are left out, such as {gaps[0]}: {why}")
    if overlaps := [trial for trial, times in held.items() if times > 1]:
        faults.append(f"{len(overlaps)} rollout(s) are in more than one shard, such as {overlaps[0]}")
    return faults
