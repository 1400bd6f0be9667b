"""A trial's user properties."""

from collections.abc import Sequence
from pathlib import Path

from pytest_vibevideo.analysis.metrics import pass_rate, video_scores
from pytest_vibevideo.analysis.process import process_figures
from pytest_vibevideo.records.base import printable
from pytest_vibevideo.records.costs import total
from pytest_vibevideo.records.judgement import Panel
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.run import TaskInfo
from pytest_vibevideo.report.defects import defect_properties

Scalar = str | bool | int | float


def properties(result: Result, task: TaskInfo, panels: Sequence[Panel], run_folder: Path) -> list[tuple[str, Scalar]]:
    """Flat, absent when not measured, and of exactly the built-in types, since no others cross to the controller."""
    trial, rollout = result.trial, result.rollout
    values: dict[str, object] = {
        "system": trial.system,
        "task": trial.task,
        "category": task.category,
        "language": task.language,
        "repeat": trial.repeat,
        "status": rollout.status if rollout else "error",
    }
    if rollout:
        values |= {
            "delivered": result.delivered if rollout.deliverables else None,
            "failure_cause": result.failure and result.failure.cause,
            "video": result.video and run_folder / result.video,
            "wall_s": rollout.wall_s,
            "cost_usd": rollout.cost_usd,
        }
    if costs := result.judge_costs_usd:
        values["judge_cost_usd"] = total(costs)
    values |= _checks(result) | result.figures | _scores(result, panels) | process_figures(result)
    values |= defect_properties(result)
    return [(printable(name), _scalar(value)) for name, value in values.items() if value is not None]


def _checks(result: Result) -> dict[str, object]:
    values: dict[str, object] = {}
    for level in ("l1", "measured"):
        decided = [check for check in result.checks if check.level == level and check.verdict in ("pass", "fail")]
        if decided:
            values[f"{level}.passed"] = sum(check.verdict == "pass" for check in decided)
            values[f"{level}.total"] = len(decided)
    values["measured.missed_core"] = ", ".join(check.id for check in result.missed_core) or None
    values["measured.rate"] = pass_rate(check for check in result.checks if check.level == "measured")
    return values


def _scores(result: Result, panels: Sequence[Panel]) -> dict[str, object]:
    scores = video_scores(result, panels)
    return {
        "l2.rate": scores.l2_rate,
        "l2.strict": scores.strict,
        **{f"l3.{name}": score for name, score in scores.dimensions.items()},
        "l3.overall": scores.score,
        "quiz": scores.quiz,
    }


def _scalar(value: object) -> Scalar:
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return round(float(value), 6)
    return printable(f"{value}")
