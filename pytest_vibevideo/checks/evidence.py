"""What checks and judges are given: a task, a video and what was measured of it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pytest_vibevideo.checks.needs import measures, needs_speech_model, text_requests
from pytest_vibevideo.media.answers import Answer, MissingContentError
from pytest_vibevideo.media.limits import UnplayableVideo
from pytest_vibevideo.media.questions.prefetch import PicturePrefetch
from pytest_vibevideo.media.stored_scan import stored_scan
from pytest_vibevideo.media.text.screen import TextRequest
from pytest_vibevideo.media.video import Video
from pytest_vibevideo.media.video_file import VideoFile
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.records.scan import Scan
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.measures import Measure
from pytest_vibevideo.suite.task import Task


@dataclass(frozen=True)
class Evidence:
    """It names no system, so a judge that uses it is blind."""

    task: Task
    deliverables: Deliverables
    video: Path | None
    scan: Scan | None
    """None when there is no playable video."""
    problem: str | None
    """Why there is none."""
    folder: Path
    """Where measurements of this video are kept."""
    prefetched: Mapping[Measure, Callable[[], Answer]] = field(default_factory=dict)
    """For the measures that were shown the scan's frames."""

    def handed_in(self, name: str) -> Path | None:
        """The non-empty file of that name in the project, or else in the workspace. No link leads out of either."""
        workspace = Attempt(self.folder).workspace
        places = (self.folder / (self.deliverables.project or workspace.name) / name, workspace / name)
        return next((path for path in places if path.is_file() and path.stat().st_size), None)

    def open_video(self) -> Video:
        """The delivered video, to ask questions of. It shares the measurements that the built-in checks made."""
        if not (self.video and self.scan):
            raise MissingContentError(str(self.problem))
        return Video(self.video, language=self.task.language, folder=self.folder)

    @property
    def video_file(self) -> VideoFile:
        assert self.video, "only a delivered video can be measured"
        return VideoFile(self.video, self.folder, self.task.language, self.scan)

    @property
    def judge_media(self) -> Path:
        """The judges' frames and proxies. They are there when a judge is called."""
        return self.folder / "judge-media"


def gather_evidence(
    task: Task,
    deliverables: Deliverables,
    video: Path | None,
    folder: Path,
    *,
    for_judges: bool = False,
    all_text: bool = False,
) -> Evidence:
    """Scans the video, unless `folder` holds its scan already. `all_text` when every line will be asked for."""
    if video is None:
        return Evidence(task, deliverables, None, None, "; ".join(("no video", *deliverables.remarks)), folder)
    text = [*text_requests(task), *([TextRequest((0, math.inf))] if all_text else [])]
    picture, language = PicturePrefetch(measures(task).values()), task.language if needs_speech_model(task) else None
    try:
        facts = stored_scan(video, folder, for_judges=for_judges, text=text, speech=language, prefetches=[picture])
    except UnplayableVideo as problem:
        return Evidence(task, deliverables, video, None, f"not playable: {problem}", folder)
    return Evidence(task, deliverables, video, facts, None, folder, picture.answers)
