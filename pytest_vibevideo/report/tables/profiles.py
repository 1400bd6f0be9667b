"""Where each system is strong, and where it loses."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pytest_vibevideo.analysis.figures import SystemFigures, SystemPair
from pytest_vibevideo.analysis.leaderboard import Leaderboard
from pytest_vibevideo.analysis.metrics import MODALITY_RATES, mean
from pytest_vibevideo.report.formats import ABSENT, DIMENSION_NAMES, amount, correlated, percent, spaced, span
from pytest_vibevideo.report.text_table import Cell, TextTable, table_of

METRIC_NAMES = {"score0": "Score of all rollouts", "score": "Score of delivered videos", "checks_rate": "Checks passed"}
_MOST_CHECKS = 12


def pair_tables(board: Leaderboard) -> Iterator[TextTable]:
    if pairs := board.pairs:
        columns = {
            "first": [one.first for one in pairs],
            "second": [one.second for one in pairs],
            "difference": [amount(board.ranked_by, one.difference.value) for one in pairs],
            "95% interval": [span(board.ranked_by, one.difference) for one in pairs],
            "chance that the first leads": [chance(one.leads) for one in pairs],
            "tied": [tie_words(one) or ABSENT for one in pairs],
            "won": [str(one.wins) for one in pairs],
            "drawn": [str(one.draws) for one in pairs],
            "lost": [str(one.losses) for one in pairs],
        }
        yield table_of("Paired differences", columns)


def tie_words(pair: SystemPair) -> str:
    return "undecided" if pair.undecided else "tied" if pair.tied else ""


def chance(probability: float | None) -> str:
    """Never 0% or 100%, since a bootstrap cannot show certainty."""
    if probability is None:
        return ABSENT
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def profile_tables(board: Leaderboard) -> Iterator[TextTable]:
    yield from _by_group(board, board.ranked_by)
    dimensions = {f"{DIMENSION_NAMES[name]} ({name})": f"{name}0" for name in board.dimensions}
    yield from _by_metric(board, f"{METRIC_NAMES['score0']}, by dimension", dimensions)


def delivered_only_tables(board: Leaderboard) -> Iterator[TextTable]:
    dimensions = {f"{DIMENSION_NAMES[name]} ({name})": name for name in board.dimensions}
    yield from _by_metric(board, f"{METRIC_NAMES['score']}, by dimension", dimensions)
    modalities = {spaced(name): metric for name, metric in MODALITY_RATES.items()}
    yield from _by_metric(board, "Requirements met, by modality", modalities)
    yield from _by_group(board, "score")
    related = [f"Rank correlation with the score: {correlated(board.quiz_with_score)}."] * bool(board.quiz_with_score)
    yield from _by_metric(board, "Quiz, of all rollouts", {"right answers": "quiz"}, related)


def delivery_tables(board: Leaderboard) -> Iterator[TextTable]:
    metrics = {
        "delivered": "deliver",
        "playable": "playable",
        "L1, of videos": "l1_rate",
        "L1, of all rollouts": "compliance",
        "strict, of videos": "strict_delivered",
        "strict, of all rollouts": "strict",
    }
    columns = {"system": [row.system for row in board.systems]}
    for name, metric in metrics.items():
        columns[name] = [percent(row.figures[metric].value if metric in row.figures else None) for row in board.systems]
    note = "L1 is the delivery checks. In a figure of all rollouts, one without a video counts as failing everything."
    yield table_of("Delivery and compliance", columns, [note])
    totals = sum((Counter(row.failed_checks) for row in board.systems), Counter[str]())
    if totals:
        common = [check for check, _ in totals.most_common(_MOST_CHECKS)]
        columns = {"L1 check": common, "all systems": [str(totals[check]) for check in common]}
        columns |= {row.system: [str(row.failed_checks.get(check, 0)) for check in common] for row in board.systems}
        yield table_of("The L1 checks that delivered videos failed most often", columns)


def _cell(row: SystemFigures, metric: str) -> Cell:
    if not (estimate := row.figures.get(metric)):
        return Cell(ABSENT, None)
    return Cell(amount(metric, estimate.value), estimate.value, span(metric, estimate) if estimate.interval else "")


def _by_metric(
    board: Leaderboard, title: str, metrics: Mapping[str, str], notes: Sequence[str] = ()
) -> Iterator[TextTable]:
    columns = {name: [_cell(row, metric) for row in board.systems] for name, metric in metrics.items()}
    if len((one := table_of(title, {"system": [row.system for row in board.systems], **columns}, notes)).header) > 1:
        yield one


def _by_group(board: Leaderboard, metric: str) -> Iterator[TextTable]:
    for by in ("category", "set", "language"):
        columns, means = {}, {}
        for group in (one for one in board.breakdowns if one.by == by):
            rows = {row.system: row for row in group.systems}
            cells = [_cell(rows[row.system], metric) for row in board.systems]
            columns[f"{spaced(group.name)} ({group.ranked_tasks})"] = cells
            if (
                usual := mean(cell.value for cell, row in zip(cells, board.systems, strict=True) if row.rank)
            ) is not None:
                means[f"{spaced(group.name)} ({amount(metric, usual)})"] = usual
        if len(means) > 1:
            order = sorted(means, key=means.__getitem__)
            notes = [f"Task counts are in brackets. Over the ranked systems, lowest: {order[0]}; highest: {order[-1]}."]
            systems = {"system": [row.system for row in board.systems]}
            yield table_of(f"{METRIC_NAMES[metric]}, by {by}", {**systems, **columns}, notes)
