"""Reading the code and the words that an agent left. `sanitize_workspace` has run by then."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

from pytest_vibevideo.agents.workspace import resolve_inside
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.sandbox.outputs import VENDORED_FOLDERS
from pytest_vibevideo.store import Attempt

MAX_SOURCE_BYTES = 2**20
"""A larger file was generated or copied."""
MAX_CODE_BYTES = 64 * 2**20
MAX_WORDS_BYTES = 2**17

_NOT_SOURCE = VENDORED_FOLDERS | {"dist"}
"""A video in `dist` may be the delivery, but code there was built."""
_REPORTS = ("report.md", "notes.md", "notes.txt")


def source_files(workspace: Path, is_wanted: Callable[[str], bool]) -> Iterator[tuple[PurePath, str]]:
    room = MAX_CODE_BYTES
    for folder, folders, names in os.walk(workspace):
        is_environment = "pyvenv.cfg" in names
        folders[:] = sorted(name for name in folders if not (is_environment or name in _NOT_SOURCE or name[0] == "."))
        for path in (Path(folder, name) for name in sorted(filter(is_wanted, names))):
            if room <= 0:
                return
            if not path.is_symlink() and (size := path.stat().st_size) <= min(room, MAX_SOURCE_BYTES):
                room -= max(size, 4096)
                yield path.relative_to(workspace), path.read_text(encoding="utf-8-sig", errors="replace")


def written_reports(attempt: Attempt, deliverables: Deliverables) -> dict[str, str]:
    """The notes that the manifest names, and those in the usual places, by their path in the workspace."""
    workspace = attempt.workspace.resolve()
    folders = [workspace, *([attempt.path / deliverables.project] if deliverables.project else [])]
    paths = [attempt.path / deliverables.notes] if deliverables.notes else []
    for folder in filter(Path.is_dir, folders):
        with os.scandir(folder) as entries:
            paths += sorted(folder / entry.name for entry in entries if entry.name.lower() in _REPORTS)
    reports = {}
    for path in filter(None, (resolve_inside(workspace, path) for path in paths)):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                reports[str(path.relative_to(workspace))] = file.read(MAX_WORDS_BYTES)
    return reports
