"""Writing files whole, naming them by content, and the user's cache."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> None:
    """A reader, or a crash, sees the old file or the new one and never a part."""
    with reserving_space(path, 0) as write:
        write(content)


@contextmanager
def reserving_space(path: Path, size: int) -> Iterator[Callable[[str | bytes], None]]:
    """Reserves disk space now for one atomic write later, so that the write succeeds even if the disk fills."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")

    def write(content: str | bytes) -> None:
        file.seek(0)
        file.write(content.encode() if isinstance(content, str) else content)
        file.truncate()
        os.fsync(file.fileno())
        draft.replace(path)

    try:
        with draft.open("wb") as file:
            file.write(bytes(size))
            file.flush()
            yield write
    finally:
        draft.unlink(missing_ok=True)


def remove_temporary_files(folder: Path, *, deep: bool = True) -> None:
    """Removes the temporary files that killed writers left. Call it only while nobody writes in the folder."""
    for draft in (folder.rglob if deep else folder.glob)(".*.????????.tmp"):
        draft.unlink(missing_ok=True)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_key(*parts: object) -> str:
    """A short name for JSON values: the same values always give the same key."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def cache_folder(name: str) -> Path:
    """Where downloads and installs are kept between runs. `VIBEVIDEO_CACHE` moves it."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("VIBEVIDEO_CACHE") or user_cache_path("pytest-vibevideo")).resolve() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
