"""The leaderboard's tables and footnotes."""

from collections.abc import Iterator, Sequence

from pytest_vibevideo.analysis.figures import Breakdown, Humans, SystemFigures
from pytest_vibevideo.analysis.leaderboard import CoreItems, Leaderboard, Row
from pytest_vibevideo.analysis.sample import MIN_TASKS
from pytest_vibevideo.records.judgement import DIMENSIONS
from pytest_vibevideo.report.formats import (
    ABSENT,
    amount,
    clock,
    counted,
    dollars,
    percent,
    span,
)
from pytest_vibevideo.report.tables.ab_tests import ab_tables
from pytest_vibevideo.report.tables.families import family_table
from pytest_vibevideo.report.tables.sheet_panel import sheet_table
from pytest_vibevideo.report.text_table import TextTable, table_lines, table_of

_JUDGED_NOTE = "score0 is the judges' mean score, with a lost video as 0. L2 is the share of decided requirements met."
_COUNTS = ("zero", "one", "two", "three", "four")


def place(row: Row) -> str:
    """`2-3` for a system that cannot be told from a neighbour."""
    return "-".join(map(str, dict.fromkeys(row.rank_range))) if row.rank_range else ABSENT


def _standings(rows: Sequence[SystemFigures], metrics: dict[str, str]) -> dict[str, list[str]]:
    """The first metric is the one that ranks, and has its interval beside it."""
    columns = {
        "#": [place(row) if isinstance(row, Row) else str(row.rank or ABSENT) for row in rows],
        "system": [row.label if isinstance(row, Row) else row.system for row in rows],
        "coverage": [f"{row.complete}/{row.planned}" for row in rows],
    }
    for name, metric in metrics.items():
        estimates = [row.figures.get(metric) for row in rows]
        columns[name] = [amount(metric, one.value if one else None) for one in estimates]
        columns.setdefault("95% interval", [span(metric, one) for one in estimates])
    return columns


_JUDGED = {
    "score0": "score0",
    "score": "score",
    "L2": "l2_rate",
    "L2 decided": "l2_decided",
    "strict": "strict",
    "quiz": "quiz",
}
_CHECKED = {"checks": "checks_rate", "delivered": "deliver", "L1": "l1_rate", "measured": "measured_rate"}


def main_table(board: Leaderboard) -> TextTable:
    judged = _JUDGED | {"delivered": "deliver", "checks": "checks_rate"}
    columns = _standings(board.systems, judged if board.panels else _CHECKED)
    columns["time"] = [clock(row.wall_s) for row in board.systems]
    columns["cost"] = [dollars(row.cost_usd, row.cost_at_least_usd) for row in board.systems]
    return table_of("Leaderboard", columns, list(footnotes(board)))


def dimensions_label(dimensions: Sequence[str]) -> str:
    """Empty for all five."""
    if len(dimensions) >= len(DIMENSIONS):
        return ""
    return f" ({_COUNTS[len(dimensions)]}-dimensional: no {', '.join(d for d in DIMENSIONS if d not in dimensions)})"


def _panel_table(board: Leaderboard, breakdown: Breakdown) -> TextTable:
    panel = next(panel for panel in board.all_panels if panel.name == breakdown.name)
    apart = "" if panel.name in board.panels else ", not averaged"
    title = (
        f"Panel {panel.name}{dimensions_label(panel.dimensions)}{apart}, on {counted(breakdown.ranked_tasks, 'task')}"
    )
    return table_of(title, _standings(breakdown.systems, _JUDGED))


def panel_tables(board: Leaderboard, *, averaged: bool = True) -> Iterator[TextTable]:
    """A table for each panel. A single averaged panel gets none, since that would repeat the leaderboard."""
    panels = (one for one in board.breakdowns if one.by == "panel" and (one.name in board.panels) == averaged)
    return (_panel_table(board, one) for one in panels if not averaged or len(board.panels) > 1)


def footnotes(board: Leaderboard) -> Iterator[str]:
    yield from (f"Not the whole experiment: {fault}." for fault in board.shard_faults)
    yield from (f"{task} is left out: different renderers are never compared." for task in board.split_by_renderer)
    if not board.ranked_tasks and any(row.contestant for row in board.systems):
        yield f"Not ranked: no {'other ' * bool(board.split_by_renderer)}task is complete for every system."
    elif board.ranked_tasks:
        judges = f"{', '.join(board.panels)}{dimensions_label(board.dimensions)}"
        figure = f"score0 from {judges}"
        why = "the runs share no panel" if board.all_panels else "not judged"
        figure = figure if board.panels else f"the share of checks passed ({why})"
        yield f"Ranked by {figure}, on the {counted(len(board.ranked_tasks), 'task')} complete for every ranked system."
        yield _JUDGED_NOTE if board.panels else _compliance_note(board.core_items)
    if any(pair.undecided for pair in board.pairs):
        yield "Missing results could reverse the order of systems that share a place. Continue the run to settle it."
    if any(pair.difference.interval is None for pair in board.pairs):
        yield "Too few tasks for intervals, so the order may be chance."
    elif any(pair.tied and not pair.undecided for pair in board.pairs):
        yield "A range of places is a tie: the paired difference is within noise."
    for row in board.systems:
        if row.errors:
            yield f"{row.system}: {counted(row.errors, 'error')}; what was left unmeasured is in no figure"
        if row.cost_at_least_usd:
            unknown = counted(row.cost.agent.unknown, "rollout")
            yield f"{row.system}: its cost is a lower bound, since {unknown} had a call that was cut or has no price"
    yield from (f"{row.system}: {'; '.join(row.caveats)}" for row in board.systems if row.caveats)


def _compliance_note(core: CoreItems | None) -> str:
    limit = "Checks measure compliance, and do not say which system makes better videos."
    if core is None:
        return limit
    share = percent(core.measured / core.total)
    return f"Programs decide {core.measured:,} of {counted(core.total, 'core requirement')} ({share}). {limit}"


def repeats_table(board: Leaderboard) -> TextTable | None:
    repeated = {row.system: row.reliability for row in board.systems if row.reliability and row.reliability.repeats > 1}
    if not repeated:
        return None
    rows = repeated.values()
    columns = {
        "system": list(repeated),
        "k": [str(one.repeats) for one in rows],
        "mean": [amount(board.ranked_by, one.mean) for one in rows],
        "spread": [amount(board.ranked_by, one.spread) for one in rows],
        "pass@k": [percent(one.pass_at_k[-1] if one.pass_at_k else None) for one in rows],
        "pass^k": [percent(one.pass_all_k[-1] if one.pass_all_k else None) for one in rows],
        "did not finish": [percent(one.did_not_finish) for one in rows],
        "cost of a pass": [dollars(one.usd_per_pass) for one in rows],
    }
    return table_of("Repeats", columns)


def ratings_table(board: Leaderboard) -> TextTable | None:
    if not (humans := board.humans):
        return None
    ratings = humans.ratings
    intervals = [one.elo and one.elo.interval for one in ratings]
    columns = {
        "system": [one.system for one in ratings],
        "Elo": [f"{one.elo.value:.0f}" if one.elo else ABSENT for one in ratings],
        "95% interval": [f"{ends[0]:.0f} to {ends[1]:.0f}" if ends else ABSENT for ends in intervals],
        "won": [str(one.wins) for one in ratings],
        "lost": [str(one.losses) for one in ratings],
        "tied": [str(one.ties) for one in ratings],
        "both bad": [str(one.both_bad) for one in ratings],
    }
    title = f"Ratings from {counted(humans.votes, 'vote')} by {counted(humans.raters, 'rater')}"
    return table_of(title, columns, list(_vote_notes(humans)))


def _vote_notes(humans: Humans) -> Iterator[str]:
    if humans.votes and not all(rating.elo and rating.elo.interval for rating in humans.ratings):
        yield f"Too few votes: a rating has no interval, and may be chance, until its votes cover {MIN_TASKS} tasks."
    if humans.lapsed:
        yield f"{counted(humans.lapsed, 'vote')} lapsed, because a video was made again after the vote."
    if humans.damaged:
        files = ", ".join(humans.damaged[:3]) + (" and more" if len(humans.damaged) > 3 else "")
        yield (
            f"Left out {counted(len(humans.damaged), 'damaged vote')}: {files}. "
            "Restore each file from a copy, or delete it and vote again with `vibevideo vote`."
        )


def side_tables(board: Leaderboard) -> Iterator[TextTable]:
    """The tables that only some runs have, and that the main one says nothing of."""
    yield from ab_tables(board)
    yield from map(sheet_table, board.contests)
    yield from panel_tables(board, averaged=False)
    yield from filter(None, (family_table(board), repeats_table(board), ratings_table(board)))


def terminal_lines(board: Leaderboard) -> list[str]:
    lines = table_lines(main_table(board))
    for one in side_tables(board):
        lines += ["", one.title, *table_lines(one)]
    return lines
