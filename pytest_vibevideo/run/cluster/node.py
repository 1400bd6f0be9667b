"""The work that an actor does on its node. Paths in arguments are the node's, unless a method says otherwise."""

import fcntl
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from pytest_vibevideo.agents.disk import require_disk_space
from pytest_vibevideo.checks.readiness import prepare_models
from pytest_vibevideo.errors import InfrastructureError, MachineLostError
from pytest_vibevideo.files import cache_folder
from pytest_vibevideo.media.speech import models
from pytest_vibevideo.run.cluster.archive import list_tree, pack, unpacking
from pytest_vibevideo.run.limits import capacity_of, clamp_share
from pytest_vibevideo.sandbox import scratch
from pytest_vibevideo.sandbox.admission import admitted
from pytest_vibevideo.sandbox.choose import choose_sandbox
from pytest_vibevideo.sandbox.protocol import (
    Deadline,
    Exit,
    Job,
    Sandbox,
    Share,
    StartedSupervisor,
    SupervisorSettings,
    SupportsGpu,
    Toolchain,
)
from pytest_vibevideo.store import Attempt
from pytest_vibevideo.suite.loader import BUNDLED, PACKAGE, SUITE_PARTS
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.trial.measure import Measurements, MeasureRequest, measure


class NodeWorker:
    def __init__(self, ray_folder: str) -> None:
        self._stack, self._upload = ExitStack(), ExitStack()
        self.folder = self._stack.enter_context(scratch.scratch_folder("cluster"))
        answers = [BUNDLED / part for part in (*SUITE_PARTS, ".git", ".env")]
        self._hidden = [PACKAGE, *answers, cache_folder("cluster"), Path(ray_folder), Path.home() / ".ray"]
        self._progress: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._sandbox: Sandbox | None = None

    def close(self) -> None:
        self._stack.close()

    def with_progress(self, method: Callable[..., Any], *arguments: object) -> Any:
        try:
            return method(self, *arguments)
        finally:
            self._progress.put(None)

    def progress(self) -> Iterator[str]:
        return iter(self._progress.get, None)

    def clock_and_speech_model(self) -> tuple[float, str]:
        require_disk_space(self.folder)
        return time.time(), models.chosen()

    def prepare_models(self, tasks: Sequence[Task]) -> None:
        prepare_models(tasks, self._progress.put)

    def open_sandbox(self, name: str, gpu: bool) -> Toolchain:
        self._sandbox = choose_sandbox(name)
        if gpu and isinstance(self._sandbox, SupportsGpu):
            self._sandbox = self._sandbox.with_gpu()
        return self._sandbox.prepare(self._progress.put)

    def admit(self, want: Share) -> Share:
        """Ray counts CPUs but names no cores, and knows nothing of runs that were started on the node itself."""
        capacity = capacity_of(self._sandbox)
        return self._stack.enter_context(admitted(want if self._sandbox else clamp_share(want, capacity), capacity))

    def sweep(self, sandbox: str, label: str) -> None:
        choose_sandbox(sandbox).sweep(label)
        with suppress(BlockingIOError), _cache_locked(fcntl.LOCK_EX | fcntl.LOCK_NB):  # unless a trial is using it
            for path in cache_folder("cluster").iterdir():
                scratch.remove(path)

    def cached_path(self, key: str) -> Path:
        """A place that all trials on the node share. No sweep removes it while this worker lives."""
        self._stack.enter_context(_cache_locked(fcntl.LOCK_SH))
        return cache_folder("cluster") / key

    def begin_upload(self, folder: Path, once: bool) -> bool:
        """Whether the files are needed. Those that are sent once appear whole or not at all."""
        self._write_chunk = self._upload.enter_context(_unpacking_once(folder) if once else unpacking(folder))
        return self._write_chunk is not None

    def upload_chunk(self, chunk: bytes) -> None:
        assert self._write_chunk
        self._write_chunk(chunk)

    def end_upload(self) -> None:
        self._upload.close()

    def list_files(self, root: Path) -> tuple[list[str], int]:
        """Their names, and the bytes that they take on the disk."""
        listing = list_tree(root)
        return list(listing), 512 * sum({status.st_ino: status.st_blocks for status in listing.values()}.values())

    def download(self, folder: Path, names: Sequence[str]) -> Iterator[bytes]:
        return pack(folder, names)

    def measure(self, request: MeasureRequest, share: Share) -> tuple[Measurements, list[str]]:
        """The measurements, and the files that measuring wrote, named as `list_tree` names them."""

        def files() -> set[tuple[str, int]]:
            listing = list_tree(request.folder, [Attempt(request.folder).workspace])
            return {(name, status.st_mtime_ns) for name, status in listing.items()}

        before, request = files(), replace(request, hidden=[*request.hidden, *self._hidden])
        measured = measure(request, share, choose_sandbox, self._progress.put)
        return measured, sorted(name for name, _ in files() - before)

    def start_job(self, job: Job) -> SupervisorSettings:
        assert self._sandbox, "the sandbox is opened first"
        self.job = _RelayedJob(self._sandbox, replace(job, hidden=[*job.hidden, *self._hidden]))
        self._stack.callback(self.job.finish)
        return self.job.supervisor.settings

    def read_frames(self) -> Iterator[bytes]:
        return (header + payload for header, payload in self.job.supervisor.link.frames())

    def write_frame(self, frame: bytes) -> None:
        self.job.supervisor.link.send_frame(frame)

    def stop_job(self) -> None:
        self.job.supervisor.stop()

    def finish_job(self) -> str:
        """What the sandbox itself wrote to stderr."""
        stderr = self.job.finish()
        try:
            require_disk_space(self.folder)
        except InfrastructureError as fault:
            raise MachineLostError(str(fault)) from None  # another node may have room
        return stderr

    def overwrite(self, path: Path, content: bytes) -> None:
        with path.open("r+b") as file:  # in place, because a mount does not follow a rename
            file.write(content)
            file.truncate()


class _RelayedJob:
    """A sandbox that is held open, in a thread, while the controller talks to its supervisor."""

    def __init__(self, sandbox: Sandbox, job: Job) -> None:
        started: Future[Any] = Future()
        self._released, self._stderr = threading.Event(), ""

        def hold(supervisor: StartedSupervisor) -> Exit:
            started.set_result(supervisor)
            self._released.wait()
            supervisor.stop()
            self._stderr = supervisor.stderr()
            return Exit("exited", None, 0)  # a placeholder: the controller has the real exit

        self._ended = ThreadPoolExecutor(1).submit(sandbox.run, replace(job, relay=hold), Deadline(0))
        [first, *_] = wait([started, self._ended], return_when=FIRST_COMPLETED).done
        self.supervisor: StartedSupervisor = first.result()  # raises if the sandbox did not start

    def finish(self) -> str:
        self._released.set()
        self._ended.result()
        return self._stderr


@contextmanager
def _unpacking_once(folder: Path) -> Iterator[Callable[[bytes], object] | None]:
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            yield None
            return
        with unpacking(draft := folder.with_suffix(".draft")) as write:
            yield write
        draft.chmod(0o700)
        draft.rename(folder)


@contextmanager
def _cache_locked(how: int) -> Iterator[None]:
    with (cache_folder("") / "cluster.lock").open("a+") as file:
        fcntl.flock(file, how)
        yield
