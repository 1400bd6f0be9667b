"""A file or folder as a stream of GNU tar, which keeps links, holes and hard links as an agent left them."""

import os
import stat
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

MAX_PATH_BYTES = 2048
"""What lies deeper is left out, since its full path might not open on the other machine."""
_CHUNK_BYTES = 4 * 2**20  # Ray spends so much on each item that chunks of 1 MiB take twice the CPU time


def list_tree(root: Path, without: Collection[Path] = (), *, follow_links: bool = False) -> dict[str, os.stat_result]:
    """The files, folders and links that we may read, by their path from the root's parent. Folders come first."""
    listing = {}
    names = [root.name] if root.exists() else []
    for name in names:
        path = root.parent / name
        if path in without or len(os.fsencode(name)) > MAX_PATH_BYTES:
            continue
        status = path.stat(follow_symlinks=follow_links)
        if stat.S_ISLNK(status.st_mode) or (stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK)):
            listing[name] = status
        elif stat.S_ISDIR(status.st_mode) and os.access(path, os.R_OK | os.X_OK):
            listing[name] = status
            names += sorted(f"{name}/{child.name}" for child in path.iterdir())
    return listing


def pack(folder: Path, names: Iterable[str], *, follow_links: bool = False) -> Iterator[bytes]:
    options = ["--create", "--format=posix", "--sparse", "--no-recursion", *(["--dereference"] if follow_links else [])]
    with tempfile.NamedTemporaryFile() as listed:
        listed.writelines(os.fsencode(name) + b"\0" for name in names)
        listed.flush()
        with _tar(folder, *options, "--null", f"--files-from={listed.name}") as (_, output):
            yield from iter(lambda: output.read(_CHUNK_BYTES), b"")


@contextmanager
def unpacking(folder: Path) -> Iterator[Callable[[bytes], object]]:
    """Gives the function that takes each chunk."""
    folder.mkdir(parents=True, exist_ok=True)
    with _tar(folder, "--extract", "--no-same-owner", "--same-permissions") as (archive, _):
        yield archive.write


@contextmanager
def _tar(folder: Path, *options: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Its stdin and stdout. Raises `OSError` if it fails."""
    command = ["tar", "--file=-", f"--directory={folder}", *options]
    pipe, env = subprocess.PIPE, {"PATH": os.pathsep.join(os.get_exec_path())}
    with tempfile.TemporaryFile() as errors:
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, env=env) as tar,
        ):
            assert tar.stdin
            assert tar.stdout
            yield tar.stdin, tar.stdout
        if tar.returncode not in (0, 1):  # 1 says that a file changed while it was read
            errors.seek(0)
            raise OSError(errors.read(1000).decode(errors="replace").strip())
