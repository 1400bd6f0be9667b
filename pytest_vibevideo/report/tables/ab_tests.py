"""A system against the one that it extends."""

from collections.abc import Iterator

from pytest_vibevideo.analysis.ab_tests import AbTest
from pytest_vibevideo.analysis.leaderboard import Leaderboard
from pytest_vibevideo.analysis.sample import MIN_TASKS
from pytest_vibevideo.report.formats import ABSENT, amount, clock, counted, dollars, span
from pytest_vibevideo.report.text_table import TextTable

_NAMES = {"l2_rate": "L2", "checks_rate": "checks", "deliver": "delivered"}


def ab_tables(board: Leaderboard) -> Iterator[TextTable]:
    for test in board.ab_tests:
        rows = [
            [
                _NAMES.get(one.metric, one.metric),
                amount(one.metric, one.base),
                amount(one.metric, one.value),
                "+" * (one.difference.value > 0) + amount(one.metric, one.difference.value),
                span(one.metric, one.difference),
            ]
            for one in test.metrics
        ]
        if rows:
            rows += [
                ["time", *map(clock, test.wall_s), ABSENT, ABSENT],
                ["cost", *map(dollars, test.cost_usd), ABSENT, ABSENT],
            ]
        header = ["figure", test.base, test.system, "difference", "95% interval"]
        title = f"{test.system} against {test.base}, paired on {counted(test.paired_tasks, 'task')}"
        differs = f"It differs in {', '.join(test.differences)}." if test.differences else "They are set up alike."
        used = [
            f"It used the {name} in {count} of {counted(had, 'rollout')}." for name, (count, had) in test.used.items()
        ]
        yield TextTable(
            title, header, rows, [differs, *used, _finding(test, _NAMES.get(board.ranked_by, board.ranked_by))]
        )


def _finding(test: AbTest, metric: str) -> str:
    missing = counted(test.planned_tasks - test.paired_tasks, "task")
    verdict = {
        "better": f"{test.system} is better in {metric}, beyond noise.",
        "worse": f"{test.system} is worse in {metric}, beyond noise.",
        "within_noise": f"The difference in {metric} is within noise.",
        "too_few_tasks": f"The difference may be chance: at least {MIN_TASKS} tasks are needed to tell.",
        "results_missing": f"The results still missing on {missing} could decide it either way. Continue the run.",
    }[test.verdict]
    if not test.planned_tasks:
        return "They have no task in common."
    level = test.paired_tasks - test.wins - test.losses
    return f"{verdict} By task it won {test.wins}, lost {test.losses} and drew {level}."
