"""Merging stored runs, such as shards or reruns, into one `ResultSet`."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pytest_vibevideo.analysis.metrics import comparable
from pytest_vibevideo.analysis.result_set import CountedVote, ResultSet, SystemResults
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.vote import read_votes
from pytest_vibevideo.store import StoredRun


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
    """The shortest ends of the paths that tell them apart, since the labels get published."""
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
