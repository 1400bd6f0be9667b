"""Finding the video, project, timing sheet and notes in a workspace."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from pytest_vibevideo.agents.workspace import host_path, resolve_inside, sanitize_workspace
from pytest_vibevideo.files import file_digest
from pytest_vibevideo.media.limits import FILE_BYTES
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.sandbox.outputs import VENDORED_FOLDERS, mp4_index
from pytest_vibevideo.store import Attempt, log_tail
from pytest_vibevideo.suite.spec import DeliverySpec

MAX_MANIFEST_BYTES = 2**20
REPLY_BYTES = 8192

_TIMELINE = re.compile(r"(timeline|storyboard|分镜|时间表).*\.(json|md|txt|csv|html)$", re.IGNORECASE)
_PARTS_FOLDER = "partial_movie_files"
"""Where Manim keeps a complete MP4 of each single animation."""


def collect(attempt: Attempt, last_reply: str | None = None, spec: DeliverySpec | None = None) -> Deliverables:
    """Follows the manifest, and without one takes the likeliest video. The video gets a fixed name."""
    workspace = attempt.workspace.resolve()
    files = sanitize_workspace(workspace, lambda name: name.lower().endswith(".mp4") or bool(_TIMELINE.search(name)))
    files = [path for path in files if VENDORED_FOLDERS.isdisjoint(path.relative_to(workspace).parts)]
    remarks: list[str] = []
    manifest = _read_manifest(workspace, remarks)

    def named(key: str, *, folder_too: bool = True) -> Path | None:
        if not isinstance(name := manifest.get(key), str) or not name:
            return None
        path = resolve_inside(workspace, host_path(workspace, name))
        if path and ((path.is_file() and path.stat().st_size) or (folder_too and path.is_dir())):
            return path
        remarks.append(f"submission.json names the {key} {name[:200]!r}, which is empty or not in the workspace")
        return None

    def relative(path: Path | None) -> str | None:
        return str(path.relative_to(attempt.path.resolve())) if path else None

    reply = log_tail(attempt.stdout, REPLY_BYTES) if last_reply is None else last_reply
    videos = [path for path in files if path.suffix.lower() == ".mp4"]
    video = named("video", folder_too=False) or _likeliest(videos, _mentioned(videos, reply, workspace), spec)
    if video is None and videos:
        remarks.append("the only MP4 files are empty")
    if video and video.stat().st_size > FILE_BYTES:
        remarks.append(f"{video.name} is larger than the limit of {FILE_BYTES / 1e9:g} GB")
        video = None
    if video:
        _keep(video, attempt.video)
    return Deliverables(
        video=attempt.video.name if video else None,
        video_digest=file_digest(video) if video else None,
        project=relative(named("project") if isinstance(manifest.get("project") or None, str) else workspace),
        timeline=relative(named("timeline") or _newest([path for path in files if _TIMELINE.search(path.name)])),
        notes=relative(named("notes")),
        remarks=tuple(remarks),
    )


def _read_manifest(workspace: Path, remarks: list[str]) -> dict[str, object]:
    path = resolve_inside(workspace, workspace / "submission.json")
    if path is None or not path.is_file():
        return {}
    try:
        manifest = json.loads(path.read_bytes()) if path.stat().st_size <= MAX_MANIFEST_BYTES else None
    except (ValueError, RecursionError):
        manifest = None
    if not isinstance(manifest, dict):
        remarks.append("submission.json is not a JSON object of at most 1 MiB")
        return {}
    return {key.lower(): value for key, value in manifest.items()}


def _mentioned(videos: list[Path], reply: str, workspace: Path) -> list[Path]:
    """The videos that the agent's reply names by their path, or else by their file name alone."""

    def said(name: str) -> bool:
        return name in reply and bool(re.search(rf"(?<![A-Za-z0-9_./-])(\S*/workspace/|\./)?{re.escape(name)}", reply))

    by_path = {path for path in videos if said(str(path.relative_to(workspace)))}
    taken = {path.name for path in by_path}
    return [path for path in videos if path in by_path or (path.name not in taken and said(path.name))]


def _likeliest(videos: list[Path], mentioned: list[Path], spec: DeliverySpec | None) -> Path | None:
    """The newest file is only the last resort: an unfinished render, a sound track or a single scene is often newer
    than the finished video.
    """

    def rank(path: Path) -> tuple[bool, bool, bool, int, Path]:
        index = mp4_index(str(path))
        is_whole = bool(index) and _PARTS_FOLDER not in path.parts
        return is_whole, path in named, is_whole and _fits(index, spec), path.stat().st_mtime_ns, path

    named = set(mentioned)
    return max((path for path in videos if path.stat().st_size), key=rank, default=None)


def _fits(index: dict[str, Any], spec: DeliverySpec | None) -> bool:
    """Whether the header has roughly the task's size and length. The real checks come later."""
    width, height, seconds = index["picture"]
    if spec is None:
        return True
    shortest, longest = spec.duration_s
    lasts = index["fragmented"] or 0.95 * shortest <= seconds <= 1.05 * longest
    return bool(lasts and abs(width - spec.width) <= 1 and abs(height - spec.height) <= 1)


def _newest(paths: list[Path]) -> Path | None:
    filled = [(status.st_mtime_ns, path) for path in paths if (status := path.stat()).st_size]
    return max(filled)[1] if filled else None


def _keep(video: Path, place: Path) -> None:
    place.unlink(missing_ok=True)
    try:
        os.link(video, place)
    except OSError:  # a file system without hard links
        shutil.copyfile(video, place)
