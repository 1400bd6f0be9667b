"""Writing all the files of a report."""

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from pytest_vibevideo.analysis.comparison import Comparison
from pytest_vibevideo.analysis.gathering import gather_results
from pytest_vibevideo.analysis.leaderboard import Leaderboard
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.files import write_atomically
from pytest_vibevideo.records.result import Result
from pytest_vibevideo.records.run import Run
from pytest_vibevideo.report.comparison import comparison_markdown
from pytest_vibevideo.report.leaderboard_files import markdown, requirements_spreadsheet, spreadsheet
from pytest_vibevideo.report.site.names import ASSETS, INDEX, PAGES
from pytest_vibevideo.report.site.views import PageContext, ReportView, RolloutPage
from pytest_vibevideo.report.site.writing import pages_folder, write_rollout_page, writing_site
from pytest_vibevideo.report.summary import summary
from pytest_vibevideo.store import StoredRun

_TABLES: dict[str, Callable[[ReportView], str]] = {
    "leaderboard.json": lambda report: report.board.as_text(),
    "leaderboard.md": lambda report: markdown(report.board),
    "leaderboard.csv": lambda report: spreadsheet(report.board),
    "requirements.csv": lambda report: requirements_spreadsheet(report.board),
    "summary.md": summary,
}
_COMPARISON_FILES = {"comparison.json", "comparison.md"}
_LIST = ".report-files"
"""Names the files that a report wrote in a folder of the user's choice."""


def write_report(report: ReportView, processes: int = 1) -> Path:
    """Into a folder that may hold the user's own files too. Returns the front page."""
    folder = report.folder
    names = [
        *_TABLES,
        *(sorted(_COMPARISON_FILES) if report.comparison else ()),
        INDEX,
        *(f"{PAGES}/{asset}" for asset in ASSETS),
    ]
    earlier = _written_earlier(folder, names)
    taken = [name for name in names if name not in earlier and os.path.lexists(folder / name)]
    taken += [PAGES] if (folder / PAGES).is_symlink() or (folder / PAGES).is_file() else []
    if taken:
        raise InputError(
            f"A report would replace {folder / taken[0]}, which no report wrote. Move it, or change --out."
        )
    _remove(folder, _COMPARISON_FILES.intersection(earlier))
    write_atomically(folder / _LIST, "\n".join(names))
    with writing_site(report, processes):
        _write(folder, _tables(report))
    return folder / INDEX


def write_run_report(run: StoredRun, board: Leaderboard, comparison: Comparison | None = None) -> Path:
    report = ReportView(gather_results([run]), report_folder(run.path), False, board, comparison)
    return write_into_run(report)


def write_into_run(report: ReportView, processes: int = 1) -> Path:
    """The report in the run's `report` folder, and its tables at the top of the run too."""
    with writing_site(report, processes):
        tables = _tables(report)
        for folder in (report.folder.parent, report.folder):
            _remove(folder, _COMPARISON_FILES)  # an earlier verdict would be taken for one on the present figures
            _write(folder, tables)
    return report.folder / INDEX


def write_early_page(run_folder: Path, run: Run, result: Result) -> None:
    """Writes a rollout's page as soon as it finishes, so that the report at the end of a large run is quick."""
    with suppress(Exception):  # no fault of the trial's: the report tries again, and says what went wrong
        result_set = gather_results([StoredRun(run_folder, run, {result.trial: result})])
        context = PageContext(result_set, report_folder(run_folder), public=False)
        write_rollout_page(RolloutPage(context, result.trial.system, result, run_folder), pages_folder(context))


def report_folder(run_folder: Path) -> Path:
    return run_folder.resolve() / "report"


def _tables(report: ReportView) -> dict[str, str]:
    tables = {name: text_of(report) for name, text_of in _TABLES.items()}
    if comparison := report.comparison:
        tables |= {"comparison.json": comparison.as_text(), "comparison.md": comparison_markdown(comparison)}
    return tables


def _written_earlier(folder: Path, names: Collection[str]) -> Collection[str]:
    if (folder / _LIST).is_file():
        return (folder / _LIST).read_text(errors="replace").split()
    is_a_report = all((folder / name).exists() for name in ("leaderboard.json", f"{PAGES}/report.js"))
    return [*names, *_COMPARISON_FILES] if is_a_report else []  # copying a folder often loses its hidden files


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        write_atomically(folder / name, text)


def _remove(folder: Path, names: Collection[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
