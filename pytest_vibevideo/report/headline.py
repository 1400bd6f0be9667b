"""The one sentence that sums a leaderboard up."""

from collections.abc import Sequence

from pytest_vibevideo.analysis.leaderboard import Leaderboard, Row
from pytest_vibevideo.report.formats import (
    amount,
    counted,
)


def headline(board: Leaderboard) -> str:
    """It claims a lead only if the intervals support it and missing results cannot reverse it."""
    ranked = [row for row in board.systems if row.rank]
    if not ranked:
        return "No system is ranked"
    waiting = [row.system for row in board.systems if row.contestant and not row.rank]
    return _lead(board, ranked) + (f"; {_listed(waiting)} cannot be ranked yet" if waiting else "")


def _lead(board: Leaderboard, ranked: Sequence[Row]) -> str:
    best, tasks = ranked[0], counted(len(board.ranked_tasks), "task")
    if len(ranked) == 1:
        figure = amount(board.ranked_by, best.figures[board.ranked_by].value)
        return f"{best.system} {f'scores {figure}' if board.panels else f'passes {figure} of the checks'} over {tasks}"
    if undecided := [pair.second for pair in board.pairs if pair.first == best.system and pair.undecided]:
        return f"Missing results leave the lead open between {_listed(sorted([best.system, *undecided]))}"
    if best.tied_with:
        tied = "are tied at the top" if board.panels else "are tied on checks passed"
        return f"{_listed([best.system, *best.tied_with])} {tied} over {tasks}"
    has = "has the highest mean score" if board.panels else "passes the most checks"
    too_few = any(pair.difference.interval is None for pair in board.pairs)
    return f"{best.system} {has} over {tasks}" + (", too few to rule out chance" if too_few else "")


def _listed(systems: Sequence[str]) -> str:
    if len(systems) > 3:
        return f"{len(systems)} systems"
    return " and ".join(filter(None, (", ".join(systems[:-1]), systems[-1])))
