"""Telling whether a rollout's page is current, which takes far less time than making it again."""

import hashlib
import os
from functools import cache
from pathlib import Path

from pytest_vibevideo.report.site.sections import rollout_section_files
from pytest_vibevideo.report.site.views import RolloutPage

_PACKAGE = Path(__file__).parents[2]


def stamp_of(page: RolloutPage) -> bytes:
    """A digest of all that the page is made from, for its last line."""
    context, folder = page.context, page.attempt_folder
    files = sorted(map(_state, os.scandir(folder))) if folder else None
    parts = (
        _code(),
        rollout_section_files(),
        context.public,
        context.result_set.ranking_panels,
        page.task,
        page.texts.digest,
    )
    digest = hashlib.sha256(repr((parts, page.system, page.video_url, files)).encode())
    digest.update(page.result.model_dump_json().encode())
    return f"<!-- {digest.hexdigest()} -->\n".encode()


def has_stamp(path: Path, stamp: bytes) -> bool:
    try:
        with path.open("rb") as file:
            file.seek(-len(stamp), os.SEEK_END)
            return file.read() == stamp
    except OSError:
        return False


@cache
def _code() -> str:
    files = sorted(_state(path) for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".html"))
    return hashlib.sha256(repr(files).encode()).hexdigest()


def _state(file: Path | os.DirEntry[str]) -> tuple[str, int, int, int]:
    """Copying a file changes its inode and ctime, so a page that came with a stranger's run is always made anew."""
    found = os.lstat(file)
    return file.name, found.st_size, found.st_ino, found.st_ctime_ns
