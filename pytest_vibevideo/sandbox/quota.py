"""Holding a job to its disk limit and to its share of the disk. It runs in the supervisor, on the standard library.

A job's share is a multiple of what is still free. So the largest job meets it first, while the others still have
room, and no job needs to know of another. Reading the free space costs next to nothing and counting files does not,
so they are counted only now and then, and when the fall in free space could mean that a bound has been passed.
"""

# ruff: noqa: PTH101, PTH116, PTH208 - pathlib would cost more than the counting itself
import contextlib
import ctypes
import os
import stat
import struct
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pytest_vibevideo.sandbox.processes import descendants

MIN_FREE_BYTES = 32 * 2**20
MIN_FREE_FILES = 100
"""With less, a disk is full."""
SHARE_OF_FREE = 4
TOLERANCE = 1 / 8
"""Of the free space: how much a job may still add once others' writing has left it over its share."""
PAUSE_FACTOR = 1000
"""A routine count that took 1 ms of CPU is followed by a pause of a second."""

_FASTEST_BYTES_PER_S = 10e9
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.005, 0.25
_UNCOUNTED = 2**62
_FALLOCATE = {"x86_64": 285, "aarch64": 47}


class Breach(NamedTuple):
    kind: Literal["limit", "share", "full"]
    """Only `limit` is the agent's fault. The other two depend on how large and how full the disk is."""
    usage: str


class _Gauge:
    """The bytes, or the files, of one disk."""

    def __init__(self, free: int) -> None:
        self.free = self.free_at_count = self.free_at_start = free
        self.held = self.at_most = 0
        self.tolerated: float | None = None

    def read(self, free: int) -> None:
        self.at_most += max(0, self.free - free)
        self.free = free

    def count(self, held: int) -> None:
        self.held = self.at_most = held
        self.free_at_count = self.free
        if held <= SHARE_OF_FREE * self.free:
            self.tolerated = None
        elif self.tolerated is None:
            self.tolerated = held + TOLERANCE * self.free

    @property
    def is_over(self) -> bool:
        if self.free <= 0:
            return self.held > self.free_at_start / 2 > 0
        return self.tolerated is not None and self.held > self.tolerated

    @property
    def may_be_over(self) -> bool:
        # What others remove can hide what this job writes, but not a halving.
        return self.at_most > (self.tolerated or SHARE_OF_FREE * self.free) or self.free < self.free_at_count / 2


class Quota:
    def __init__(self, roots: Sequence[str], max_bytes: int, max_files: int) -> None:
        self.limits = (max_bytes, max_files)
        self.roots = list(dict.fromkeys(filter(os.path.isdir, map(os.path.realpath, roots))))
        # A path could be renamed or closed, and a descriptor cannot.
        self.disks = {os.stat(root).st_dev: os.open(root, os.O_RDONLY) for root in self.roots}
        self.gauges = {device: [_Gauge(free) for free in _free(disk)] for device, disk in self.disks.items()}
        self.next_count = time.monotonic() + 1
        self.breach: Breach | None = None
        self.lock = threading.Lock()
        self.spent_s = 0.0

    def wait_for_breach(self) -> None:
        while not self.check():
            self.spent_s = time.thread_time()
            least = min(space.free for space, _ in self.gauges.values())
            time.sleep(min(max(least / _FASTEST_BYTES_PER_S, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S))

    def check(self) -> Breach | None:
        with self.lock:
            self.breach = self.breach or self._find_breach()
            return self.breach

    def final_check(self) -> Breach | None:
        """The check after the job has exited.

        Being over its share no longer counts then, if the disk still has room.
        """
        earlier, breach = self.breach, self.check()
        has_room = all(gauge.free > 0 for gauges in self.gauges.values() for gauge in gauges)
        return None if breach and not earlier and breach.kind == "share" and has_room else breach

    def _find_breach(self) -> Breach | None:
        for device, disk in self.disks.items():
            for gauge, free in zip(self.gauges[device], _free(disk), strict=True):
                gauge.read(free)
        kinds = list(zip(*self.gauges.values(), strict=True))
        gauges = [gauge for kind in kinds for gauge in kind]
        is_full = any(gauge.free <= 0 for gauge in gauges)
        is_near = any(sum(one.at_most for one in kind) > most for kind, most in zip(kinds, self.limits, strict=True))
        if not (is_full or is_near or any(one.may_be_over for one in gauges) or time.monotonic() > self.next_count):
            return None
        size, files = self._count()
        usage = f"{size / 2**30:.3g} GiB in {files:,} files"
        if size > self.limits[0] or files > self.limits[1]:
            return Breach("limit", usage)
        if any(gauge.is_over for gauge in gauges):
            return Breach("share", usage)
        return Breach("full", usage) if is_full else None

    def _count(self) -> tuple[int, int]:
        before, total = time.thread_time(), 0
        held: dict[int, list[int]] = defaultdict(lambda: [0, 0])
        seen = set()
        for status in _files(self.roots):
            if status.st_nlink == 1 or (status.st_dev, status.st_ino) not in seen:
                held[status.st_dev][0] += status.st_blocks * 512
            if status.st_nlink != 1:
                seen.add((status.st_dev, status.st_ino))
            held[status.st_dev][1] += 1
            if (total := total + 1) > 2 * self.limits[1]:
                break
        for device, gauges in self.gauges.items():
            for gauge, amount in zip(gauges, held[device], strict=True):
                gauge.count(amount)
        self.next_count = time.monotonic() + max(1, PAUSE_FACTOR * (time.thread_time() - before))
        return sum(held[device][0] for device in self.disks), sum(held[device][1] for device in self.disks)


def refuse_preallocation() -> None:
    """`fallocate` can take a whole disk between two checks. Programs do without, as many file systems lack it."""
    if number := _FALLOCATE.get(os.uname().machine):
        # For seccomp: load the call's number, and if it is this one return EOPNOTSUPP, else allow it.
        rules = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (0x06, 0, 0, 0x5005F), (0x06, 0, 0, 0x7FFF0000)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
        set_seccomp, as_filter = 22, 2
        ctypes.CDLL(None).prctl(set_seccomp, as_filter, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0)


def _free(disk: int) -> tuple[int, int]:
    """Bytes and files. Some file systems count no files, and some count nothing."""
    status = os.statvfs(disk)
    return (
        status.f_bavail * status.f_frsize - MIN_FREE_BYTES if status.f_blocks else _UNCOUNTED,
        status.f_favail - MIN_FREE_FILES if status.f_files else _UNCOUNTED,
    )


def _files(roots: Sequence[str]) -> Iterator[os.stat_result]:
    """All that lie there, and those that are removed and still open."""
    folders = list(roots)
    while folders:
        folder = folders.pop()
        with contextlib.suppress(OSError):
            if not os.access(folder, os.R_OK | os.X_OK):
                os.chmod(folder, stat.S_IMODE(os.stat(folder).st_mode) | stat.S_IRUSR | stat.S_IXUSR)
            with os.scandir(folder) as entries:
                for entry in entries:
                    try:
                        status = entry.stat(follow_symlinks=False)
                    except OSError:  # it has just been removed
                        continue
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(entry.path)
                    yield status
    for process in descendants() or ():
        with contextlib.suppress(OSError):
            for number in os.listdir(folder := f"/proc/{process.pid}/fd"):
                with contextlib.suppress(OSError):
                    if (status := os.stat(f"{folder}/{number}")).st_nlink == 0:
                        yield status
