"""Writing the pages of a report."""

import multiprocessing
import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import zip_longest
from pathlib import Path

from pytest_vibevideo.files import write_atomically
from pytest_vibevideo.report.headline import headline
from pytest_vibevideo.report.site.names import ASSETS, INDEX, PAGE_PATTERNS, PAGES, task_file
from pytest_vibevideo.report.site.review import task_page
from pytest_vibevideo.report.site.sections import render_sections
from pytest_vibevideo.report.site.stamps import has_stamp, stamp_of
from pytest_vibevideo.report.site.templating import FOLDER, fragment
from pytest_vibevideo.report.site.views import PageContext, ReportView, RolloutPage

_ROLLOUTS_PER_PROCESS = 100
_BATCH = 20

_forked_report: ReportView
"""In a helper process, which inherits the report and so needs no copy of it."""


@contextmanager
def writing_site(report: ReportView, processes: int = 1) -> Iterator[None]:
    """The pages are all there when the block ends. Of an earlier report, only current pages of rollouts stay.

    With several `processes`, helpers start on the rollouts' pages while this one builds the leaderboard, which those
    pages do not need. The helpers are forked, so the caller must have no threads.
    """
    folder, pages = pages_folder(report), report.unranked_rollouts
    current = {page.file for page in pages if not report.public}  # no private page may outlive --public
    for path in [path for pattern in PAGE_PATTERNS for path in folder.glob(pattern)]:
        if path.name not in current:
            path.unlink()

    batches = [slice(start, start + _BATCH) for start in range(0, len(pages), _BATCH)]
    with ExitStack() as stack:
        shared: list[Future[None]] = []
        if (helpers := min(processes, len(pages) // _ROLLOUTS_PER_PROCESS) - 1) > 0:
            pool = ProcessPoolExecutor(helpers, multiprocessing.get_context("fork"), _inherit, (report,))
            stack.callback(pool.shutdown, cancel_futures=True)
            shared = [pool.submit(_write_inherited_batch, batch) for batch in batches]
        yield
        _write_front_page(report)
        for its_pages in report.by_task.values():
            (folder / task_file(its_pages[0].task.id)).write_bytes(task_page(its_pages).encode(errors="replace"))
        # From the far end, this process takes the batches that no helper has begun.
        for batch, future in reversed(list(zip_longest(batches, shared))):
            if future is None or future.cancel():
                _write_batch(report, batch)
            else:
                future.result()


def _inherit(report: ReportView) -> None:
    global _forked_report
    _forked_report = report
    # Once glibc has freed one large block, it reuses memory for pages and stops mapping it anew for each.
    bytes(2**24)


def _write_inherited_batch(batch: slice) -> None:
    _write_batch(_forked_report, batch)


def _write_batch(report: ReportView, batch: slice) -> None:
    for page in report.unranked_rollouts[batch]:
        write_rollout_page(page, report.folder / PAGES)


def _write_front_page(report: ReportView) -> None:
    sections = render_sections(report)
    text = fragment("layout/front.html", report=report, root="", headline=headline(report.board), sections=sections)
    write_atomically(report.folder / INDEX, text.encode(errors="replace"))


def pages_folder(context: PageContext) -> Path:
    """Creates the folder, with the style sheet and the scripts in it."""
    folder = context.folder / PAGES
    if folder.is_symlink():
        folder.unlink()
    for name in ASSETS:
        write_atomically(folder / name, (FOLDER / "assets" / name).read_bytes())
    return folder


def write_rollout_page(page: RolloutPage, folder: Path) -> None:
    path, stamp = folder / page.file, stamp_of(page)
    if has_stamp(path, stamp):
        return
    text = fragment("layout/rollout.html", root="../", page=page, sections=render_sections(page))
    path.unlink(missing_ok=True)  # it may be a link
    path.write_bytes(text.encode(errors="replace") + stamp)
    if page.context.public and page.video:
        shutil.copyfile(page.video, path.with_suffix(".mp4"))
