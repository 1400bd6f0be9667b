"""The supervisor's samples of what a job is doing, paced so that they cost it next to nothing."""

import os
import resource
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from pytest_vibevideo.sandbox.outputs import Outputs
from pytest_vibevideo.sandbox.processes import command_of, descendants, open_files

INTERVAL_S = 0.5
PAUSE_FACTOR = 400
"""A sample that took 1 ms of CPU is followed by a pause of 400 ms, however large the job grows."""
MAX_NAMED = 6


class Sampler:
    def __init__(self, roots: Sequence[str], oom_kills: Callable[[], int], send: Callable[[Any], None]) -> None:
        self.outputs = Outputs(roots)
        self.oom_kills = oom_kills
        self.send = send
        self.cpu_s: dict[int, float] = {}
        self.spent_s = 0.0
        self.job = os.urandom(8).hex()
        self.lock = threading.Lock()

    def run(self) -> None:
        next_search = 0.0
        while True:
            with self.lock:
                if time.monotonic() >= next_search:
                    next_search = PAUSE_FACTOR * self._timed(self.outputs.search) + time.monotonic()
                pause_s = PAUSE_FACTOR * self._timed(self._sample)
            time.sleep(max(INTERVAL_S, pause_s))

    def final_sample(self) -> None:
        """When the program has exited, and what it left behind is still running."""
        if self.lock.acquire(timeout=2):  # never released: this sample must stay the last
            self._timed(self.outputs.search)
            self._sample()

    def _timed(self, work: Callable[[], None]) -> float:
        before = time.thread_time()
        work()
        self.spent_s += (spent_s := time.thread_time() - before)
        return spent_s

    def _sample(self) -> None:
        outputs = self.outputs.describe()
        sample: dict[str, Any] = {"job": self.job, "outputs": outputs, "oom_kills": self.oom_kills()}
        reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
        if (processes := descendants()) is not None:
            earlier, self.cpu_s = self.cpu_s, {process.pid: process.cpu_s for process in processes}
            busiest = sorted(processes, key=lambda one: (earlier.get(one.pid, 0) - one.cpu_s, -one.pid))
            unfinished = {out["path"] for out in outputs if out["kind"] == "video" and "picture" not in out}
            sample |= {
                "cpu_s": reaped.ru_utime + reaped.ru_stime + sum(one.cpu_s + one.reaped_cpu_s for one in processes),
                "memory_bytes": sum(one.private_bytes for one in processes)
                + max((one.shared_bytes for one in processes), default=0),
                "commands": list(filter(None, (command_of(one.pid) for one in busiest[:MAX_NAMED]))),
                "held": sorted(unfinished & open_files(processes)) if unfinished else [],
            }
        self.send(sample | {"spent_s": self.spent_s})


def watched_folders(workspace: str, env: dict[str, str]) -> list[str]:
    folders = [workspace, env.get("HOME"), env.get("TMPDIR")]
    if os.getpid() == 1:  # these are the job's own only in a sandbox
        folders += ["/tmp", "/dev/shm"]
    return [folder for folder in folders if folder]
