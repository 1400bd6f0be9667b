"""The sheet panel's tables."""

from collections.abc import Iterator

from pytest_vibevideo.analysis.figures import RoundFigures, SheetRow, SheetTable
from pytest_vibevideo.report.formats import ABSENT, dollars_or_unknown, number
from pytest_vibevideo.report.text_table import TextTable, table_of


def renderer_words(renderer: str | None) -> str:
    return f"renderer {renderer or 'unknown'}"


def sheet_table(sheet: SheetTable) -> TextTable:
    rows = sheet.contenders
    repeats = any(row.repeat > 1 for row in rows)
    columns = {
        "#": [str(row.rank or ABSENT) for row in rows],
        "system": [f"{row.system} r{row.repeat}" if repeats else row.system for row in rows],
        "gate": [_gate(row) for row in rows],
        "points": [number(row.points, "g") for row in rows],
        **{f"by {judge}": [number(row.totals.get(judge), "g") for row in rows] for judge in sheet.judges},
        "spread": [number(row.spread, "g") for row in rows],
        "drift": [number(row.drift, "+g") for row in rows],
        **{
            f"{one.id} /{one.points}": [number(row.categories.get(one.id), "g") for row in rows]
            for one in sheet.categories
        },
    }
    return table_of(f"Sheet panel: {sheet.task}, {renderer_words(sheet.renderer)}", columns, list(_notes(sheet)))


def rounds_table(sheet: SheetTable) -> TextTable:
    rounds = sheet.rounds
    columns = {
        "round": [str(one.number) for one in rounds],
        "videos": [str(one.videos) for one in rounds],
        "mean spread": [number(one.mean_spread, ".1f") for one in rounds],
        "mean drift": [number(one.mean_drift, ".1f") for one in rounds],
        "rank stability (ρ)": [number(one.rank_stability.rho if one.rank_stability else None, ".2f") for one in rounds],
    }
    return table_of("Every round", columns)


def _gate(row: SheetRow) -> str:
    if not row.playable:
        return "no video" if row.playable is False else "not checked"
    return f"fails {', '.join(row.gate_missed)}" if row.gate_missed else "pass"


def _notes(sheet: SheetTable) -> Iterator[str]:
    if sheet.rounds:
        most, cost = sum(one.points for one in sheet.categories), sheet.cost_usd
        yield f"Points of {most}: the median of the judges' totals. They compare only within this table."
        yield f"{_round_words(sheet.rounds[-1])}. Cost of all rounds: {dollars_or_unknown(cost)}."
    if any(row.points is not None and row.gate_missed for row in sheet.contenders):
        yield "A video that fails the gate is judged and not ranked."
    if waiting := sum(bool(row.playable) and row.points is None for row in sheet.contenders):
        yield f"{waiting} video(s) not judged. Continue the run with --sheet-panel."


def _round_words(one: RoundFigures) -> str:
    words = f"Round {one.number}: mean spread {one.mean_spread:.1f}"
    words += "" if one.mean_drift is None else f", mean drift {one.mean_drift:.1f}"
    return words + (f", rank stability ρ {one.rank_stability.rho:.2f}" if one.rank_stability else "")
