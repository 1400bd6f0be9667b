"""The requirements that fail most, those in dispute, and those that nobody meets."""

from collections.abc import Iterator, Mapping, Sequence

from pytest_vibevideo.analysis.figures import RequirementFigures
from pytest_vibevideo.analysis.leaderboard import Leaderboard
from pytest_vibevideo.report.formats import ABSENT
from pytest_vibevideo.report.text_table import RequirementName, TextTable, table_of

_MOST_ROWS = 12
_MOST_SYSTEMS = 4


def requirement_tables(board: Leaderboard) -> Iterator[TextTable]:
    if failed := [one for one in board.requirements if one.failed]:
        columns = {
            "videos failed": [f"{one.failed} of {one.videos}" for one in failed],
            "in dispute": [str(one.disputes or ABSENT) for one in failed],
            "systems": [_listed(one.failed_by) for one in failed],
        }
        note = "The requirement that the most videos failed comes first."
        if any(one.disputes for one in failed):
            note += " A video on which judges, or a judge and a program, disagree is in dispute, and counts as half."
        yield _table("Most failed", failed, columns, note)
    if everywhere := [one for one in board.requirements if one.failed_by_all]:
        columns = {
            "videos": [str(one.videos) for one in everywhere],
            "that a judge passed": [str(one.disputes or ABSENT) for one in everywhere],
        }
        note = "These may be too hard, or the brief or the check may be at fault."
        yield _table("Failed by every system", everywhere, columns, note)
    if disputed := sorted((one for one in board.requirements if one.disputes), key=lambda one: -one.disputes):
        columns = {
            "judges disagree": [
                f"{one.judges_split} of {one.videos}" if one.judges_split else ABSENT for one in disputed
            ],
            "judge against program": [
                f"{one.program_disputed} of {one.videos}" if one.program_disputed else ABSENT for one in disputed
            ],
            "systems": [_listed(one.disputed_for) for one in disputed],
        }
        yield _table("Most disputed", disputed, columns, "Counts are of videos. Either side can be wrong.")


def _table(
    title: str, rows: Sequence[RequirementFigures], columns: Mapping[str, Sequence[str]], note: str
) -> TextTable:
    shown = rows[:_MOST_ROWS]
    all_columns: dict[str, Sequence[str]] = {
        "requirement": [RequirementName(one) for one in shown],
        **{name: cells[:_MOST_ROWS] for name, cells in columns.items()},
        "task": [one.task for one in shown],
        "kind": ["delivery check" if one.level == "l1" else "core" if one.core else "detail" for one in shown],
    }
    more = f" The first {len(shown)} of {len(rows):,} are shown; requirements.csv has all." if rows[_MOST_ROWS:] else ""
    return table_of(title, all_columns, [note + more])


def _listed(systems: Sequence[str]) -> str:
    return ", ".join(systems) if len(systems) <= _MOST_SYSTEMS else f"{len(systems)} systems"
