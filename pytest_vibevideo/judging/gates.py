"""The thresholds that a user can set for each video. When the figure is missing, the verdict is unknown."""

from collections.abc import Sequence

from pytest_vibevideo.records.checks import Check, Verdict
from pytest_vibevideo.records.judgement import ItemVerdict
from pytest_vibevideo.records.result import Result


def score_gate(result: Result, score: float | None, min_score: float) -> Check:
    """`score` is the mean over the panels."""
    measured = "no score" if score is None else "\n".join([f"{score:.2f}", *_failed_by_judges(result)])
    expected = f"l3.overall of {min_score:g} or more"
    return Check(id="min_score", verdict=_verdict(score, min_score), expected=expected, measured=measured)


def strict_gate(result: Result, strict: float | None, *, is_judged: bool) -> Check:
    """`strict` is the mean over the panels. A core item that a program failed fails it, whatever they say."""
    by_programs = [
        f"core check {one.id} failed: expected {one.expected}, measured {one.measured}" for one in result.missed_core
    ]
    failed = [*by_programs, *_failed_by_judges(result)]
    if by_programs:
        verdict: Verdict = "fail"
    elif is_judged:
        verdict = _verdict(strict, 1)
    else:
        verdict = _by_programs_alone([check for check in result.checks if check.core])
    words = {"unknown": "no score", "pass": "none failed"}.get(verdict, "none passed")
    measured = "\n".join([f"{len(failed)} failed", *failed]) if failed else words
    return Check(id="l2_strict", verdict=verdict, expected="a passed core check and no failed one", measured=measured)


def defects_gate(result: Result) -> Check:
    if result.defects is None:
        return Check(id="defects", verdict="unknown", expected="no defects", measured=str(result.defects_error))
    measured = "\n".join([f"{len(result.defects)} found", *map(str, result.defects)])
    return Check(id="defects", verdict="fail" if result.defects else "pass", expected="no defects", measured=measured)


def _by_programs_alone(core: Sequence[Check]) -> Verdict:
    verdicts = {check.verdict for check in core}
    return "fail" if "fail" in verdicts else "pass" if "pass" in verdicts else "unknown"


def _verdict(value: float | None, bar: float) -> Verdict:
    return "unknown" if value is None else "pass" if round(value, 9) >= bar else "fail"


def _failed_by_judges(result: Result) -> list[str]:
    items = ((one.panel, item) for one in result.judgements for item in one.items)
    return [_account(panel, item) for panel, item in items if item.core and item.verdict == "fail"]


def _account(panel: str, item: ItemVerdict) -> str:
    times = ", ".join(f"{span.start_s:g} to {span.end_s:g} s" for span in item.evidence)
    return f"core check {item.id} failed{f' at {times}' if times else ''} ({panel}): {item.reason}"
