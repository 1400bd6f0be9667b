"""Whether a system got worse on these tasks, in one metric."""

from typing import Literal

from pytest_vibevideo.analysis.figures import Estimate
from pytest_vibevideo.analysis.permutation import shuffle_test
from pytest_vibevideo.analysis.sample import Sample, difference
from pytest_vibevideo.records.base import Facts

FALSE_ALARMS = 0.04
"""The chance that a comparison fails an unchanged system, over all its gates.

It is above 1/32, so that a drop on each of five tasks is significant.
"""
POWER = 0.8
LARGE_DROP = 0.25
"""A share of the baseline's figure. A larger drop that the test is too weak to confirm is `unknown`, not a pass."""

Reason = Literal["no_drop", "within_noise", "within_limit", "beyond_noise", "over_limit", "unconfirmed", "too_few"]
GateVerdict = Literal["pass", "fail", "unknown"]

_VERDICTS: dict[Reason, GateVerdict] = {
    "no_drop": "pass",
    "within_noise": "pass",
    "within_limit": "pass",
    "beyond_noise": "fail",
    "over_limit": "fail",
    "unconfirmed": "unknown",
    "too_few": "unknown",
}


class MetricChange(Facts):
    metric: str
    before: float
    after: float
    difference: Estimate
    """After minus before, paired by task. Its interval is for tasks like these, and the gate does not use it."""
    p_value: float
    """Two-sided, from shuffling the two runs' rollouts within tasks."""
    p_drop: float
    """One-sided, which is what the gate tests."""
    detectable_drop: float | None
    """The drop, spread evenly over the tasks, that the gate would catch about four times in five. None when the
    rollouts are too few for any."""


class Gate(Facts):
    name: str
    """A metric, or `coverage`."""
    verdict: GateVerdict
    """`unknown` is a gate that could not have caught the drop, which is never a pass."""
    reason: Reason | None = None
    """None for coverage."""
    max_drop: float | None = None
    worse_tasks: tuple[str, ...] = ()
    """The tasks on which the metric fell, the largest drop first."""


def change_in(metric: str, after: Sample, before: Sample, alpha: float) -> MetricChange | None:
    from scipy.special import stdtrit  # Student's t quantile, without the slow import of scipy.stats

    now, then = after.value(metric), before.value(metric)
    if now is None or then is None or not (paired := difference(after, before, metric)):
        return None
    test = shuffle_test(metric, after, before)
    deviations = float(stdtrit(test.degrees_of_freedom, [1 - alpha, POWER]).sum())
    return MetricChange(
        metric=metric,
        before=then,
        after=now,
        difference=paired[0],
        p_value=min(1, 2 * test.p_drop, 2 * test.p_rise),
        p_drop=test.p_drop,
        detectable_drop=deviations * test.noise if test.smallest_p <= alpha else None,
    )


def gate_on(
    metric: str, change: MetricChange | None, alpha: float, max_drop: float | None, worse_tasks: tuple[str, ...] = ()
) -> Gate:
    reason = _reason(change, alpha, max_drop) if change else "too_few"
    return Gate(name=metric, verdict=_VERDICTS[reason], reason=reason, max_drop=max_drop, worse_tasks=worse_tasks)


def _reason(change: MetricChange, alpha: float, max_drop: float | None) -> Reason:
    drop, can_detect = -change.difference.value, change.detectable_drop is not None
    if max_drop is not None and drop > max_drop + 1e-9:
        return "over_limit"
    if drop > 0 and can_detect and change.p_drop <= alpha:
        return "beyond_noise"
    if max_drop is not None:
        return "within_limit" if drop > 0 else "no_drop"
    if not can_detect:
        return "too_few"
    if drop > LARGE_DROP * change.before + 1e-9:
        return "unconfirmed"
    return "within_noise" if drop > 0 else "no_drop"
