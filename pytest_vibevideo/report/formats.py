"""Figures as words. One that was not measured is a dash."""

import math

from pytest_vibevideo.analysis.figures import Correlation, Estimate, Spend
from pytest_vibevideo.analysis.metrics import POINT_METRICS
from pytest_vibevideo.clock import minutes_and_seconds

ABSENT = "-"
DIMENSION_NAMES = {
    "VQ": "image quality",
    "VA": "aesthetics",
    "CL": "content and clarity",
    "TM": "motion and timing",
    "AQ": "audio and sync",
}


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def number(value: float | None, form: str = ".2f") -> str:
    return ABSENT if value is None else format(value, form)


def significant(value: float, digits: int = 3) -> str:
    """Never with an exponent, and with all of its whole part."""
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".") if decimals else f"{value:,.0f}"


def energy(watt_hours: float) -> str:
    return f"{significant(watt_hours * 1000, 2)} mWh" if 0 < watt_hours < 0.1 else f"{significant(watt_hours)} Wh"


def correlated(found: Correlation | None) -> str:
    return f"{found.rho:.2f} (p = {significant(found.p_value, 2)}, n = {found.systems})" if found else ABSENT


def percent(rate: float | None) -> str:
    return ABSENT if rate is None else f"{rate:.1%}"


def points(score: float | None) -> str:
    return ABSENT if score is None else f"{score:.2f}"


def dollars(cost: float | None, at_least: float | None = None) -> str:
    """`at_least` is shown in place of a cost that is unknown."""
    if cost is None and at_least:
        return f"at least {dollars(at_least)}"
    return ABSENT if cost is None else f"${cost:,.{4 if 0 < cost < 0.01 else 2}f}"


def clock(seconds: float | None) -> str:
    return ABSENT if seconds is None else minutes_and_seconds(seconds)


def amount(metric: str, value: float | None) -> str:
    return points(value) if metric in POINT_METRICS else percent(value)


def span(metric: str, estimate: Estimate | None) -> str:
    if not estimate or not estimate.interval:
        return ABSENT
    low, high = (amount(metric, end) for end in estimate.interval)
    return f"{low.removesuffix('%')} to {high}"


def spent(spend: Spend) -> str:
    return "unknown" if spend.usd is None and not spend.known_usd else dollars(spend.usd, spend.known_usd)


def dollars_or_unknown(usd: float | None) -> str:
    return "unknown" if usd is None else dollars(usd)
