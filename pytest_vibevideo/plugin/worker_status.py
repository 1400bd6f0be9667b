"""A scratch folder in which the workers tell the main process what they selected and what they are doing."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.records.run import Shard
from pytest_vibevideo.store import Attempt


@dataclass(frozen=True)
class Activity:
    pid: int
    name: str
    phase: str
    since: float
    folder: str
    """The trial's folder."""

    @property
    def idle_since(self) -> float | None:
        with suppress(OSError, ValueError):
            return Attempt(max(Path(self.folder).glob("attempt-*"))).idle_marker.stat().st_mtime
        return None


@dataclass(frozen=True)
class WorkerStatus:
    folder: Path

    def post_selection(self, trials: dict[str, Trial]) -> None:
        self._post("selection", {node_id: dict(trial) for node_id, trial in trials.items()})

    def selection(self) -> dict[str, Trial]:
        """By node id. Empty when no item is a trial."""
        path = self.folder / "selection"
        return (
            {node_id: Trial(**trial) for node_id, trial in json.loads(path.read_bytes()).items()}
            if path.exists()
            else {}
        )

    def post_shard(self, shard: Shard) -> None:
        self._post("shard", shard.model_dump())

    def shard(self) -> Shard | None:
        path = self.folder / "shard"
        return Shard.model_validate_json(path.read_bytes()) if path.exists() else None

    def post_activity(self, name: str, phase: str, folder: Path) -> None:
        with suppress(OSError):  # a failed progress display must not fail the trial
            self._post(f"busy-{os.getpid()}", vars(Activity(os.getpid(), name, phase, time.time(), str(folder))))

    def clear_activity(self, pid: int) -> None:
        (self.folder / f"busy-{pid}").unlink(missing_ok=True)

    def forget(self, name: str) -> None:
        """Removes the activity of a worker that died, since its pid may be reused by another process."""
        for activity in self.activities():
            if activity.name == name:
                self.clear_activity(activity.pid)

    def activities(self) -> list[Activity]:
        found = []
        for path in self.folder.glob("busy-*"):
            with suppress(FileNotFoundError):
                found.append(Activity(**json.loads(path.read_bytes())))
        return sorted(found, key=lambda activity: activity.since)

    def _post(self, name: str, value: object) -> None:
        draft = self.folder / f"draft-{os.getpid()}"
        draft.write_text(json.dumps(value))
        draft.replace(self.folder / name)
