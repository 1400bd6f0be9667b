"""The one definition of each metric. None means not measured, and is never a zero.

A trial adds a numerator and a denominator to some terms. A metric is the mean, over panels, of the mean of the
ratios of its terms. One video's figure, a system's, a breakdown's and a bootstrap draw differ only in what is summed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, get_args

from pytest_vibevideo.records.checks import Check
from pytest_vibevideo.records.judgement import DIMENSIONS, Dimension, ItemVerdict, Judgement, Modality, Panel
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.run import TaskInfo


class MetricTerm(NamedTuple):
    kind: str
    panel: str | None = None
    dimension: str | None = None


class Count(NamedTuple):
    part: float
    whole: float
    answered: float = 0
    """Videos that gave the term a value."""
    unanswered: float = 0
    """Videos that should have, and did not."""

    @property
    def is_measured(self) -> bool:
        """False if there are only the zeros of lost videos, while the delivered ones have no value for this term."""
        return self.whole > 0 and (self.answered > 0 or not self.unanswered)


Tally = Mapping[MetricTerm, Count]


class CheckCounts(NamedTuple):
    """How many checks a task has, which is how many a trial without a video fails."""

    l1: int = 0
    checks: int = 0


MODALITY_RATES = {modality: f"l2_{modality}" for modality in get_args(Modality)}
PROGRAM_METRICS = ("deliver", "playable", "l1_rate", "compliance", "measured_rate", "checks_rate")
_ONE_DIMENSION = {f"{name}{view}": (f"score{view}", name) for view in ("", "0") for name in DIMENSIONS}
JUDGED_METRICS = (
    *("score0", "score", "l2_rate", "strict", "strict_delivered", "quiz"),
    *_ONE_DIMENSION,
    *MODALITY_RATES.values(),
    "l2_decided",
)
METRICS = (*JUDGED_METRICS, *PROGRAM_METRICS)
POINT_METRICS = frozenset(("score0", "score", *_ONE_DIMENSION))
"""The metrics on the judges' scale. All others are rates from 0 to 1."""

_LOST, _UNANSWERED = Count(0, 1), Count(0, 0, unanswered=1)


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def passes(items: Iterable[Check | ItemVerdict]) -> Count:
    verdicts = [item.verdict for item in items]
    passed = verdicts.count("pass")
    decided = passed + verdicts.count("fail")
    return Count(passed, decided, decided > 0, decided == 0)


def pass_rate(items: Iterable[Check | ItemVerdict]) -> float | None:
    return ratio(*passes(items)[:2])


def check_points(result: Result, task: TaskInfo) -> Count:
    """What `checks_rate` counts. The checks of a gate earn nothing, and missing one of them loses all the others.

    On a generated task the L1 checks earn nothing either, since a blank video passes them. As in the task's score,
    each one that fails counts as one more miss. The task still weighs as much as it has measured checks.
    """
    counted = [
        check for check in result.checks if check.id not in task.gate and not (task.family and check.level == "l1")
    ]
    passed, decided, *_ = passes(counted)
    whole = decided + sum(check.owner == "agent" for check in counted)
    if any(check.id in task.gate and check.verdict == "fail" for check in result.checks):
        passed = 0
    elif task.family and passed:
        passed *= whole / (whole + len(result.missed))
    return Count(passed, whole, whole > 0, whole == 0)


def is_strict_success(judgement: Judgement) -> bool:
    core = {item.verdict for item in judgement.items if item.core}
    return "pass" in core and "fail" not in core


def judgement_by(panel: Panel, result: Result) -> Judgement | None:
    return next((judgement for judgement in result.judgements if judgement.panel == panel.name), None)


def comparable(panels: Iterable[Panel]) -> list[Panel]:
    """The panels that may be averaged: those that judge the fullest set of dimensions."""
    panels = list(panels)
    fullest = max((set(panel.dimensions) for panel in panels), key=len, default=None)
    return [panel for panel in panels if set(panel.dimensions) == fullest]


def program_tally(result: Result, asked: CheckCounts, task: TaskInfo) -> dict[MetricTerm, Count]:
    l1 = passes(check for check in result.checks if check.level == "l1")
    tally = {
        MetricTerm("deliver"): Count(result.delivered, 1),
        MetricTerm("playable"): Count(bool(result.playable), 1),
        MetricTerm("compliance"): l1 if result.delivered else Count(0, l1.whole or asked.l1),
        MetricTerm("measured_rate"): passes(check for check in result.checks if check.level == "measured"),
        MetricTerm("checks_rate"): check_points(result, task) if result.playable else Count(0, asked.checks),
    }
    return tally | {MetricTerm("l1_rate"): l1} if result.delivered else tally


def panel_tally(result: Result, panel: Panel, has_quiz: bool = False) -> dict[MetricTerm, Count]:
    name, judgement = panel.name, judgement_by(panel, result)
    zeroed = [MetricTerm("strict", name), *(MetricTerm("score0", name, dimension) for dimension in panel.dimensions)]
    tally = dict.fromkeys(zeroed + [MetricTerm("quiz", name)] * has_quiz, _UNANSWERED if result.playable else _LOST)
    if not (result.playable and judgement):
        return tally
    if panel.programs_decide:
        judgement = judgement.with_program_verdicts(result.checks)
    for entry in judgement.dimensions:
        if entry.score is not None and entry.id in panel.dimensions:
            tally[MetricTerm("score", name, entry.id)] = tally[MetricTerm("score0", name, entry.id)] = Count(
                entry.score, 1, 1
            )
    strict = Count(is_strict_success(judgement), 1, bool(judgement.items), not judgement.items)
    tally[MetricTerm("strict", name)] = tally[MetricTerm("strict_delivered", name)] = strict
    tally[MetricTerm("l2_rate", name)] = met = passes(judgement.items)
    unknown = [item.verdict for item in judgement.items].count("unknown")
    tally[MetricTerm("l2_decided", name)] = Count(met.whole, met.whole + unknown, 1)
    by_modality = defaultdict(list)
    for item in judgement.items:
        by_modality[item.modality].append(item)
    tally |= {
        MetricTerm(MODALITY_RATES[modality], name): passes(items) for modality, items in by_modality.items() if modality
    }
    if judgement.quiz is not None:
        tally[MetricTerm("quiz", name)] = Count(judgement.quiz, 1, 1)
    return tally


def term_weights(metric: str, tally: Tally) -> dict[MetricTerm, float]:
    """The weight of each term's ratio in the metric. Empty when it was not measured."""
    kind, dimension = _ONE_DIMENSION.get(metric, (metric, None))
    terms = [
        term for term in tally if term.kind == kind and dimension in (None, term.dimension) and tally[term].is_measured
    ]
    per_panel = Counter(term.panel for term in terms)
    return {term: 1 / (len(per_panel) * per_panel[term.panel]) for term in terms}


def figure(metric: str, tally: Tally) -> float | None:
    by_panel: dict[str | None, list[float]] = defaultdict(list)
    for term in term_weights(metric, tally):
        by_panel[term.panel].append(tally[term].part / tally[term].whole)
    return mean(map(fmean, by_panel.values()))  # the weighted sum, in an order that keeps round figures round


@dataclass(frozen=True)
class Scores:
    dimensions: dict[Dimension, float | None]
    score: float | None
    l2_rate: float | None
    strict: float | None
    quiz: float | None
    l2_decided: float | None


def video_scores(result: Result, panels: Iterable[Panel]) -> Scores:
    """The scores are None until every panel has answered, since a mean of some panels would not compare."""
    panels = comparable(panels)
    if not all(judgement_by(panel, result) for panel in panels):
        panels = []
    tally = {term: count for panel in panels for term, count in panel_tally(result, panel).items()}
    return Scores(
        {name: figure(name, tally) for panel in panels[:1] for name in panel.dimensions},
        *(figure(metric, tally) for metric in ("score", "l2_rate", "strict", "quiz", "l2_decided")),
    )
