"""From the sheet panel's rounds to its tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median

from pytest_vibevideo.analysis.correlation import spearman
from pytest_vibevideo.analysis.figures import RoundFigures, SheetRow, SheetTable
from pytest_vibevideo.analysis.metrics import mean
from pytest_vibevideo.analysis.order import Bounded, ranks
from pytest_vibevideo.analysis.result_set import ResultSet, SystemResults
from pytest_vibevideo.records.costs import total
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.run import TaskInfo
from pytest_vibevideo.records.sheets import SheetEntry, SheetRound, by_renderer, read_rounds

SystemAndResult = tuple[SystemResults, Result]


def sheet_tables(result_set: ResultSet) -> Iterator[SheetTable]:
    """Points are given by comparison within a round, so those of different runs or renderers never meet."""
    groups: dict[tuple[Path, str], dict[str, SystemResults]] = defaultdict(dict)
    results = defaultdict(list)
    for system in result_set.systems:
        for result, folder in zip(system.results, system.folders, strict=True):
            if result_set.tasks[result.trial.task].has_sheets:
                groups[folder, result.trial.task][result.trial.system] = system
                results[folder, result.trial.task].append(result)
    for (folder, task), systems in groups.items():
        rounds = read_rounds(folder, task)
        for renderer, its_results in by_renderer(results[folder, task]).items():
            videos = [(systems[result.trial.system], result) for result in its_results]
            yield _table(result_set.tasks[task], renderer, videos, [one for one in rounds if one.renderer == renderer])


def _table(
    task: TaskInfo, renderer: str | None, videos: Sequence[SystemAndResult], rounds: Sequence[SheetRound]
) -> SheetTable:
    complete = [one for one in rounds if one.is_complete]
    earlier = [
        before.scores if before and before.terms == one.terms else {}
        for before, one in zip([None, *complete], complete, strict=False)
    ]
    last = complete[-1] if complete else None
    rows = [_row(task, system.name, result, last, earlier[-1] if last else {}) for system, result in videos]
    points = {
        str(index): Bounded.of(row.points)
        for index, (row, (system, _)) in enumerate(zip(rows, videos, strict=True))
        if system.info.contestant and not row.gate_missed and row.points is not None
    }
    places = ranks(points)
    rows = [row.model_copy(update={"rank": places.get(str(index))}) for index, row in enumerate(rows)]
    return SheetTable(
        task=task.id,
        renderer=renderer,
        judges=last.judges if last else {},
        categories=last.categories if last else (),
        contenders=tuple(sorted(rows, key=lambda row: (row.rank is None, row.rank, row.system, row.repeat))),
        rounds=tuple(map(_round_figures, complete, earlier)),
        cost_usd=total(one.cost_usd for one in rounds),
    )


def _row(
    task: TaskInfo, name: str, result: Result, last: SheetRound | None, before: dict[SheetEntry, float]
) -> SheetRow:
    passed = {check.id for check in result.checks if check.verdict == "pass"}
    missed = tuple(check for check in task.gate if check not in passed)
    row = SheetRow(system=name, repeat=result.trial.repeat, playable=result.playable, gate_missed=missed)
    entry = SheetEntry.of(result)
    letter = next((letter for letter, judged in (last.key if last else {}).items() if judged == entry), None)
    if not (last and letter and entry):
        return row
    totals, points = last.totals(letter), last.scores[entry]
    marks = [by_letter[letter].points for by_letter in last.marks.values()]
    return row.model_copy(
        update={
            "points": float(points),
            "totals": totals,
            "categories": {one.id: float(median(mark[one.id] for mark in marks)) for one in last.categories},
            "spread": _spread(last, letter),
            "drift": float(points - before[entry]) if entry in before else None,
        }
    )


def _spread(one: SheetRound, letter: str) -> int:
    totals = one.totals(letter).values()
    return max(totals) - min(totals)


def _round_figures(one: SheetRound, before: dict[SheetEntry, float]) -> RoundFigures:
    now = {entry: score for entry, score in one.scores.items() if entry in before}
    return RoundFigures(
        number=one.number,
        videos=len(one.key),
        mean_spread=fmean(_spread(one, letter) for letter in one.key),
        mean_drift=mean(abs(score - before[entry]) for entry, score in now.items()),
        rank_stability=spearman(
            {entry.attempt: score for entry, score in now.items()}, {entry.attempt: before[entry] for entry in now}
        ),
    )
