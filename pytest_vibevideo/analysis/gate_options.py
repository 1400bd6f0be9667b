"""The options of a comparison, as both front ends take them. Light, since every pytest start imports it."""

import math
from argparse import ArgumentTypeError
from collections.abc import Sequence
from typing import NamedTuple

MIN_COVERAGE = 0.9

METRIC_HELP = "A metric that must not drop. Repeatable. Default: the one that ranks."
COVERAGE_HELP = f"The share of tasks that must be complete in both runs. Default: {MIN_COVERAGE}."
DROP_HELP = "Also fail on any drop larger than this, noise or not, such as 0.3 or strict=10%%. Repeatable."


class MaxDrop(NamedTuple):
    metric: str | None
    """None is for every metric that is compared."""
    amount: float
    is_percent: bool


class GateOptions(NamedTuple):
    """None for an option that was not given."""

    metrics: Sequence[str] | None = None
    min_coverage: float | None = None
    max_drops: Sequence[MaxDrop] | None = None


def coverage_share(text: str) -> float:
    if not 0 <= (share := _number(text)) <= 1:
        raise ArgumentTypeError(f"give a share from 0 to 1, such as 0.9, not {text}")
    return share


def max_drop(text: str) -> MaxDrop:
    metric, _, amount = (part.strip() for part in text.rpartition("="))
    if not 0 <= _number(amount) < math.inf:
        raise ArgumentTypeError(f"give a drop of 0 or more, such as 0.3, 5% or strict=10%, not {text}")
    return MaxDrop(metric or None, _number(amount), amount.endswith("%"))


def _number(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan
