"""summary.md: what a CI job's page should say. It stays short, whatever the size of the run."""

from collections.abc import Iterator

from pytest_vibevideo.report.comparison import comparison_tables
from pytest_vibevideo.report.headline import headline
from pytest_vibevideo.report.leaderboard_files import markdown_table, markdown_text
from pytest_vibevideo.report.site.views import ReportView, RolloutPage
from pytest_vibevideo.report.standings import main_table, side_tables
from pytest_vibevideo.report.text_table import TextTable

_MOST_ROWS = 30
_MOST_CHARACTERS = 160


def summary(report: ReportView) -> str:
    parts = [f"## {markdown_text(headline(report.board))}\n"]
    tables = [main_table(report.board), *side_tables(report.board), *_shortfalls(report), *_missed_core(report)]
    if report.comparison:
        parts.append(f"**The comparison {'passed' if report.comparison.passed else 'did not pass'}.**\n")
        tables[:0] = comparison_tables(report.comparison)
    return "\n".join([*parts, *(markdown_table(one, "###") for one in tables)])


def _shortfalls(report: ReportView) -> Iterator[TextTable]:
    pages = [page for page in report.rollouts if page.outcome not in ("passed", "not run")]
    if pages:
        rows = [[page.system, page.task.id, page.outcome, _why(page)[:_MOST_CHARACTERS]] for page in pages]
        yield _shortened("Failures and errors", ["system", "task", "outcome", "why"], rows)


def _missed_core(report: ReportView) -> Iterator[TextTable]:
    """Such an item can be green, since only L1 checks fail it."""
    if pages := [page for page in report.rollouts if page.result.missed_core]:
        rows = [[one.system, one.task.id, ", ".join(check.id for check in one.result.missed_core)] for one in pages]
        yield _shortened("Videos that miss core requirements", ["system", "task", "measured as missed"], rows)


def _shortened(title: str, header: list[str], rows: list[list[str]]) -> TextTable:
    more = [f"And {len(rows) - _MOST_ROWS:,} more."] * (len(rows) > _MOST_ROWS)
    return TextTable(f"{title}: {len(rows):,}", header, rows[:_MOST_ROWS], more)


def _why(page: RolloutPage) -> str:
    result = page.result
    if page.outcome == "failed":
        return f"missed {', '.join(check.id for check in result.missed)}"
    if page.outcome == "error":
        return "not the agent's fault" if page.context.public else str(page.faults[0])
    return page.cause
