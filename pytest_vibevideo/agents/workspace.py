"""Making what an agent left safe to read, copy and publish."""

import os
import stat
import tempfile
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from pytest_vibevideo.sandbox import scratch
from pytest_vibevideo.sandbox.protocol import WORKSPACE

MAX_PATH_BYTES = 512
TRIMMED_BYTES = 16 * 2**20
TRIMMED_FILES = 1000


def sanitize_workspace(workspace: Path, is_wanted: Callable[[str], bool] = bool) -> list[Path]:
    """Leave only readable plain files, folders and links that stay inside. Returns the files of wanted names.

    An archiver or a CI upload would follow a link to the host's own files, and hang on a pipe.
    """
    files, links, folders = [], [], [workspace]
    while folders:
        folder = folders.pop()
        folder.chmod(0o755)
        for name in os.listdir(folder):  # noqa: PTH208 - a million paths would take half a gigabyte
            mode = os.lstat(f"{folder}/{name}").st_mode
            if stat.S_ISREG(mode):
                if stat.S_IMODE(mode) != (plain := 0o755 if mode & 0o100 else 0o644):
                    (folder / name).chmod(plain)
                if is_wanted(name):
                    files.append(folder / name)
                continue
            path = folder / name
            if stat.S_ISDIR(mode) and _room_below(path, workspace):
                folders.append(path)
            elif stat.S_ISLNK(mode):
                links.append(path)
            elif stat.S_ISDIR(mode):
                # Nothing is lost, and no path outgrows what the host can open.
                path.chmod(0o755)
                folders.append(path.replace(tempfile.mkdtemp(prefix="too-deep-", dir=workspace)))
            else:
                path.unlink()
    for link in links:
        _make_relative(link, workspace)
    for link in [link for link in links if resolve_inside(workspace, link) is None]:
        link.unlink()
    return files


def trim(workspace: Path, keep: Collection[Path] = ()) -> None:
    """Frees the disk after a runaway rollout. Only `keep` and the small files nearest the top stay."""
    room, places, folders = TRIMMED_BYTES, TRIMMED_FILES, deque([workspace])
    kept = {str(place) for path in keep for place in (path, *path.parents)}
    doomed = Path(tempfile.mkdtemp(prefix="trimmed-", dir=workspace))
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            sizes = sorted((entry.stat(follow_symlinks=False).st_size, entry.path) for entry in entries)
            for size, path in (pair for pair in sizes if pair[1] != str(doomed)):
                is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
                if path in kept or (places > 0 and (is_folder or size <= room)):
                    room, places = room - size * (path not in kept and not is_folder), places - 1
                    folders.extend([Path(path)] * is_folder)
                elif is_folder:
                    Path(path).replace(tempfile.mkdtemp(dir=doomed))
                else:
                    Path(path).unlink()
    scratch.remove(doomed)


def resolve_inside(workspace: Path, path: Path) -> Path | None:
    """Where a path really leads, if that exists and is in the workspace."""
    try:
        real = Path(os.path.realpath(path, strict=True))
    except (OSError, ValueError, RecursionError):
        return None
    return real if real.is_relative_to(workspace.resolve()) else None


def host_path(workspace: Path, name: str) -> Path:
    """A path as the agent would write it: relative to the workspace, or absolute below it."""
    path = Path(name)
    return workspace / (path.relative_to(WORKSPACE) if path.is_relative_to(WORKSPACE) else path)


def _room_below(folder: Path, workspace: Path) -> bool:
    return len(bytes(folder)) - len(bytes(workspace)) < MAX_PATH_BYTES


def _make_relative(link: Path, workspace: Path) -> None:
    target = link.readlink()
    if target.is_absolute():
        link.unlink()
        link.symlink_to(os.path.relpath(host_path(workspace, str(target)), link.parent))
