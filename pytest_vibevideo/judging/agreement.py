"""How often a panel agrees with the program that measured the same rubric item on the same video."""

from collections import defaultdict
from collections.abc import Iterable

from pytest_vibevideo.records.base import Facts, Text
from pytest_vibevideo.records.checks import Check
from pytest_vibevideo.records.judgement import ItemVerdict
from pytest_vibevideo.records.result import Result, Trial


class Dispute(Facts):
    trial: Trial
    judged: ItemVerdict
    measured: Check


class CheckAgreement(Facts):
    """Counts over the items that a program passed or failed. Neither the judge nor the program is assumed right."""

    panel: Text
    both_pass: int
    both_fail: int
    only_judge_passes: int
    only_check_passes: int
    judge_undecided: int
    """Unknown or not applicable. They are left out of the rate."""
    rate: float | None
    """The share of the items that both decided on which they agree. None when there is none."""
    disputes: tuple[Dispute, ...]


def agreement_with_checks(results: Iterable[Result]) -> list[CheckAgreement]:
    """One for each panel that answered an item which a program decided, in order of name."""
    pairs: dict[str, list[tuple[Trial, ItemVerdict, Check]]] = defaultdict(list)
    for result in results:
        checks = {c.id: c for c in result.checks if c.level == "measured" and c.verdict in ("pass", "fail")}
        for judgement in result.judgements:
            pairs[judgement.panel] += [
                (result.trial, one, checks[one.id]) for one in judgement.items if one.id in checks
            ]
    return [_tally(panel, its_pairs) for panel, its_pairs in sorted(pairs.items()) if its_pairs]


def _tally(panel: str, pairs: list[tuple[Trial, ItemVerdict, Check]]) -> CheckAgreement:
    decided = [(trial, item, check) for trial, item, check in pairs if item.verdict in ("pass", "fail")]
    verdicts = [(item.verdict, check.verdict) for _, item, check in decided]
    disputes = tuple(
        Dispute(trial=trial, judged=item, measured=check)
        for trial, item, check in decided
        if item.verdict != check.verdict
    )
    return CheckAgreement(
        panel=panel,
        both_pass=verdicts.count(("pass", "pass")),
        both_fail=verdicts.count(("fail", "fail")),
        only_judge_passes=verdicts.count(("pass", "fail")),
        only_check_passes=verdicts.count(("fail", "pass")),
        judge_undecided=len(pairs) - len(decided),
        rate=1 - len(disputes) / len(decided) if decided else None,
        disputes=disputes,
    )
