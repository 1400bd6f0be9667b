"""A system's tallies as arrays over tasks, and the bootstrap of any metric of them.

Tasks are reweighted, not redrawn (Rubin's Bayesian bootstrap), so no draw loses a term. A lost video is a rare
outlier that a small sample often lacks, and resampling cannot see what is not there. So each draw also holds half a
task at the worst value and half at the best, which for a rate of yes and no is the Jeffreys interval.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.analysis.figures import Estimate
from pytest_vibevideo.analysis.metrics import (
    CheckCounts,
    Count,
    MetricTerm,
    check_points,
    figure,
    panel_tally,
    passes,
    program_tally,
    term_weights,
)
from pytest_vibevideo.analysis.result_set import ResultSet
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.run import TaskInfo
from pytest_vibevideo.trial.outcome import check_faults

Array = NDArray[np.floating]
Ends = tuple[float | None, float | None]

DRAWS = 10_000
SEED = 0
MIN_TASKS = 10

_SCALES = {"score": (1, 5), "score0": (0, 5)}
# In these metrics one lost video fails a whole task. In the others, the added halves weigh one check or less.
_WHOLE_TASK = ("score0", "strict", "strict_delivered", "quiz", "deliver", "playable", "compliance", "checks_rate")
_ADDED_SCORE = 0.5


@lru_cache(maxsize=4)
def _task_weights(tasks: int) -> Array:
    """Draws × tasks. Samples of the same tasks get the same weights, which pairs them."""
    return np.random.default_rng([SEED, 0]).standard_exponential((DRAWS, tasks), dtype=np.float32)


@lru_cache(maxsize=2)
def _end_weights(side: int) -> Array:
    return np.random.default_rng([SEED, 1, side]).standard_gamma(0.5, (2, DRAWS), dtype=np.float32)


def interval(draws: Array, value: float) -> tuple[float, float]:
    tail = len(draws) // 40
    low, high = np.sort(draws)[[tail, -1 - tail]]  # five times as quick as np.quantile, and a report takes thousands
    return min(round(float(low), 6), value), max(round(float(high), 6), value)


@dataclass(frozen=True)
class Sample:
    terms: Sequence[MetricTerm]
    trial_counts: Array
    """Trials × terms × the fields of a Count."""
    trial_tasks: tuple[int, ...]
    """Each trial's task, numbered from 0."""
    unanswered: Array | None = None
    """By term, on the trials that were left out as incomplete."""

    @cached_property
    def counts(self) -> Array:
        """Tasks × terms × the fields of a Count, with a task's repeats summed."""
        counts = np.zeros((max(self.trial_tasks, default=-1) + 1, *self.trial_counts.shape[1:]))
        np.add.at(counts, list(self.trial_tasks), self.trial_counts)
        return counts

    @cached_property
    def tally(self) -> dict[MetricTerm, Count]:
        totals = self.counts.sum(axis=0)
        if self.unanswered is not None:
            totals[:, 3] += self.unanswered
        return dict(zip(self.terms, map(Count._make, totals.tolist()), strict=True))

    def value(self, metric: str) -> float | None:
        return figure(metric, self.tally)

    def columns(self, metric: str) -> tuple[list[int], Array]:
        """Where the metric's terms are, and their weights."""
        weights = term_weights(metric, self.tally)
        return [self.terms.index(term) for term in weights], np.array(list(weights.values()))

    def by_task(self, metric: str) -> list[float | None]:
        columns, _ = self.columns(metric)
        terms = [self.terms[column] for column in columns]
        rows = self.counts[:, columns].tolist()
        return [figure(metric, dict(zip(terms, map(Count._make, row), strict=True))) for row in rows]

    def tasks_in(self, metric: str) -> int:
        return int(self.counts[:, self.columns(metric)[0], 1].any(axis=1).sum())

    @cached_property
    def _sums(self) -> Array:
        """Terms × (part, whole) × draws."""
        flat = self.counts[:, :, :2].reshape(len(self.counts), -1).astype(np.float32)
        return (flat.T @ _task_weights(len(flat)).T).reshape(len(self.terms), 2, DRAWS)

    def draws(self, metric: str, side: int = 0) -> Array:
        """The bootstrap draws.

        The two sides of a difference share the task weights, but not those of the added halves.
        """
        columns, weights = self.columns(metric)
        kind = self.terms[columns[0]].kind
        worst, best = _SCALES.get(kind, (0, 1))
        whole = self.counts[:, columns, 1]
        size = whole.sum(axis=0) / np.count_nonzero(whole, axis=0)
        if kind not in _WHOLE_TASK:
            size[:] = _ADDED_SCORE if kind == "score" else 1
        size = size.astype(np.float32)[:, None]
        at_worst, at_best = _end_weights(side)
        parts = self._sums[columns, 0] + size * (worst * at_worst + best * at_best)
        wholes = self._sums[columns, 1] + size * (at_worst + at_best)
        draws: Array = weights.astype(np.float32) @ (parts / wholes)
        return draws

    def estimate(self, metric: str) -> Estimate | None:
        if (value := self.value(metric)) is None:
            return None
        tasks = self.tasks_in(metric)
        return Estimate(
            value=value, interval=interval(self.draws(metric), value) if tasks >= MIN_TASKS else None, tasks=tasks
        )


def difference(first: Sample, second: Sample, metric: str) -> tuple[Estimate, Array] | None:
    """First minus second, and its draws. The samples hold the same tasks."""
    one, other = first.value(metric), second.value(metric)
    if one is None or other is None:
        return None
    draws = first.draws(metric) - second.draws(metric, side=1)
    tasks, value = min(first.tasks_in(metric), second.tasks_in(metric)), round(one - other, 9)
    return Estimate(value=value, interval=interval(draws, value) if tasks >= MIN_TASKS else None, tasks=tasks), draws


def checks_asked(tasks: Mapping[str, TaskInfo], results: Iterable[Result]) -> dict[str, CheckCounts]:
    """The most checks that any trial of a task was held to: users' own checks run only on a playable video."""
    asked: dict[str, CheckCounts] = {}
    for result in results:
        most = asked.get(result.trial.task, CheckCounts())
        l1 = passes(check for check in result.checks if check.level == "l1")
        every = check_points(result, tasks[result.trial.task])
        asked[result.trial.task] = CheckCounts(max(most.l1, int(l1.whole)), max(most.checks, int(every.whole)))
    return asked


class TrialCounts:
    """Every trial of one system, tallied once."""

    def __init__(self, result_set: ResultSet, results: Sequence[Result], asked: dict[str, CheckCounts]) -> None:
        self.results, self._result_set, self._asked = results, result_set, asked
        columns: dict[MetricTerm, int] = {}
        rows = []
        for result in results:
            task = result_set.tasks[result.trial.task]
            tally = {} if result.playable is None else program_tally(result, asked[task.id], task)
            for panel in result_set.panels if tally and task.has_rubric else ():
                tally |= panel_tally(result, panel, task.has_quiz)
            where = [columns.setdefault(term, len(columns)) for term in tally]
            rows.append((where, np.fromiter(chain.from_iterable(tally.values()), float).reshape(-1, 4)))
        self.terms = list(columns)
        self.counts = np.zeros((len(results), len(columns), 4))
        for row, (where, counts) in enumerate(rows):
            self.counts[row, where] = counts

    def sample(
        self, tasks: Collection[str], panels: Sequence[Panel], scope: Collection[str] = (), repeat: int | None = None
    ) -> Sample:
        """`tasks` are the complete ones among `scope`."""
        names = {None, *(panel.name for panel in panels)}
        columns = [column for column, term in enumerate(self.terms) if term.panel in names]
        places = {task: place for place, task in enumerate(sorted(tasks))}
        rows, left_out = [], []
        for row, result in enumerate(self.results):
            if result.trial.task in places and repeat in (None, result.trial.repeat):
                rows.append(row)
            elif result.trial.task in scope:
                left_out.append(row)
        return Sample(
            [self.terms[column] for column in columns],
            self.counts[rows][:, columns],
            tuple(places[self.results[row].trial.task] for row in rows),
            self.counts[left_out][:, columns, 3].sum(axis=0),
        )

    def bounds(self, metric: str, tasks: Collection[str], panels: Sequence[Panel], needed: Sequence[bool]) -> Ends:
        """The ranking metric on `tasks`, if each trial that is still `needed` turns out at its worst, or its best."""
        known = self.sample(tasks, panels).tally
        waiting = [row for row, result in enumerate(self.results) if needed[row] and result.trial.task in tasks]
        lowest, highest = {}, {}
        for term in term_weights(metric, known):
            low = high = known[term].part
            whole = known[term].whole
            for row in waiting:
                result, count = self.results[row], Count(*self.counts[row, self.terms.index(term)])
                task = self._result_set.tasks[result.trial.task]
                if metric == "checks_rate":
                    missing = max(1, self._asked[task.id].checks - count.whole, len(check_faults(result.checks)))
                    low -= count.part if task.gate or task.family else 0  # a miss there takes from what has passed
                    high += missing
                else:
                    missing = task.has_rubric and not count.whole
                    worst, best = _SCALES["score" if result.playable else "score0"]
                    low, high = low + worst * missing, high + best * missing
                whole += missing
            lowest[term], highest[term] = Count(low, whole), Count(high, whole)
        return figure(metric, lowest), figure(metric, highest)
