"""The first process of a sandbox: it starts the agent, relays its output and its route, and ends what is left.

As process 1 of a PID namespace it takes no signal from the agent, not even SIGKILL, and when it exits the kernel
ends every other process there. It exits when the host is gone or stops renewing its lease. It is sent as source
to the sandbox's own Python, so it uses only the standard library and the modules sent with it.
"""

import collections
import contextlib
import ctypes
import itertools
import json
import math
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import IO, Any, NoReturn

from pytest_vibevideo.sandbox.quota import Quota, refuse_preallocation
from pytest_vibevideo.sandbox.sampler import Sampler, watched_folders
from pytest_vibevideo.sandbox.wire import (
    CHUNK_BYTES,
    STDIN_STREAM,
    FrameKind,
    Link,
    StartRequest,
    Stream,
    in_background,
)

_TICK_S = 0.25
_MAX_CONNECTIONS = 256  # more wait their turn, so that an agent cannot use up the host's descriptors
_CAPABILITY_VERSION = 0x20080522
_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36


class Supervisor:
    def __init__(self, link: Link, request: StartRequest) -> None:
        self.link = link
        self.lease_end: float = time.monotonic() + request.lease_s
        self.oom_counter = _open_oom_counter(request.oom_counter)
        self.recent_oom_kills = collections.deque([self.oom_kills()], maxlen=3)
        self.stdin = Stream(link, STDIN_STREAM)
        self.listener = socket.create_server(("127.0.0.1", request.port), backlog=1024) if request.port else None
        folders = watched_folders(request.folder, request.env)
        self.sampler = Sampler(folders, self.oom_kills, self.send_sample) if request.watched else None
        _confine(request)
        self.quota = Quota(_on_disk(folders), *request.quota) if request.quota else None
        if self.quota and os.getpid() == 1:
            refuse_preallocation()
        try:
            self.program = subprocess.Popen(
                request.command,
                cwd=request.folder,
                env={**os.environ, **request.env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                preexec_fn=_raise_oom_score,
            )
        except (OSError, ValueError) as error:
            link.send(FrameKind.REFUSED, str(error).encode(errors="replace"))
            os._exit(0)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # keeps the agent out of our memory and our link

    def run(self, messages: Iterator[tuple[FrameKind, int, bytes]]) -> NoReturn:
        self.link.send(FrameKind.STARTED)
        in_background(self.listen, messages)
        in_background(self.watch)
        in_background(self.feed, self.program.stdin)
        if self.quota:
            in_background(self.enforce, self.quota)
        if self.sampler:
            in_background(self.sampler.run)
        if self.listener:
            in_background(self.route, self.listener)
        relays = [
            in_background(self.relay, self.program.stdout, FrameKind.STDOUT),
            in_background(self.relay, self.program.stderr, FrameKind.STDERR),
        ]
        while (ended := os.wait())[0] != self.program.pid:
            pass  # an orphan
        status = os.waitstatus_to_exitcode(ended[1])
        code = 128 - status if status < 0 else status
        out_of_memory = code == 128 + signal.SIGKILL and self.oom_kills() > self.recent_oom_kills[0]
        if self.sampler:
            self.sampler.final_sample()
        self.end_all()
        breach = self.quota.final_check() if self.quota else None
        reason = "out_of_disk" if breach else "out_of_memory" if out_of_memory else "exited"
        for relay in relays:
            relay.join(None if os.getpid() == 1 else 2)  # without a namespace, a stray process may hold the pipe
        self.link.send(FrameKind.EXITED, json.dumps({"code": code, "reason": reason, "breach": breach}).encode())
        os._exit(0)

    def listen(self, messages: Iterator[tuple[FrameKind, int, bytes]]) -> None:
        for _, _, seconds in messages:
            self.lease_end = time.monotonic() + float(seconds)
        self.abort()

    def watch(self) -> None:
        while time.monotonic() < self.lease_end:
            time.sleep(_TICK_S)
            self.recent_oom_kills.append(self.oom_kills())
        self.abort()

    def enforce(self, quota: Quota) -> None:
        quota.wait_for_breach()
        self.kill_all()

    def send_sample(self, sample: dict[str, Any]) -> None:
        sample["spent_s"] += self.quota.spent_s if self.quota else 0
        self.link.send(FrameKind.SAMPLE, json.dumps(sample).encode())

    def feed(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            self.stdin.deliver_to(lambda chunk: (pipe.write(chunk), pipe.flush()))

    def relay(self, pipe: IO[bytes], kind: FrameKind) -> None:
        while chunk := os.read(pipe.fileno(), CHUNK_BYTES):
            self.link.send(kind, chunk)

    def route(self, listener: socket.socket) -> None:
        for number in itertools.count(STDIN_STREAM + 1):
            while len(self.link.streams) > _MAX_CONNECTIONS:
                time.sleep(0.01)
            try:
                connection, _ = listener.accept()
            except OSError:  # too many connections are open
                time.sleep(_TICK_S)
                continue
            stream = Stream(self.link, number)
            self.link.send(FrameKind.OPEN, stream=number)
            try:
                in_background(stream.splice, connection)
            except RuntimeError:  # the job has used up its processes
                stream.reset()
                connection.close()
                del self.link.streams[number]

    def oom_kills(self) -> int:
        words = [] if self.oom_counter is None else os.pread(self.oom_counter, 4096, 0).split()
        return int(words[words.index(b"oom_kill") + 1]) if b"oom_kill" in words else 0

    def kill_all(self) -> None:
        for target in [-1] if os.getpid() == 1 else [-self.program.pid, *_children()]:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(target, signal.SIGKILL)

    def end_all(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while True:
                self.kill_all()
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                time.sleep(0.002)

    def abort(self) -> NoReturn:
        self.link.send = lambda *_, **__: None  # type: ignore[method-assign]  # this end is not the program's exit
        self.end_all()
        os._exit(1)


def _on_disk(folders: list[str]) -> list[str]:
    """/dev/shm counts as memory, and a container's /var/tmp is a folder of its own."""
    return [folder for folder in folders if folder != "/dev/shm"] + ["/var/tmp"] * (os.getpid() == 1)


def _confine(request: StartRequest) -> None:
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        allowed = os.sched_getaffinity(0)
        cores = allowed.intersection(request.cores)
        os.sched_setaffinity(0, cores or sorted(allowed, key=lambda _: os.urandom(4))[: math.ceil(request.cpus)])
    if request.uid is not None:
        os.setgroups([])
        os.setgid(request.uid)
        os.setuid(request.uid)
        ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), bytes(24))  # the inheritable ones too


def _raise_oom_score() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)  # a change of user leaves /proc/self to root
        with contextlib.suppress(OSError):
            os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")


def _open_oom_counter(places: list[int | str]) -> int | None:
    """Each place is a file's path or an inherited descriptor."""
    for place in places:
        with contextlib.suppress(OSError):
            return os.dup(place) if isinstance(place, int) else os.open(place, os.O_RDONLY)
    return None


def _children() -> list[int]:
    with contextlib.suppress(OSError), open(f"/proc/self/task/{os.getpid()}/children") as file:  # noqa: PTH123
        return [int(pid) for pid in file.read().split()]
    return []


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 is deaf only to signals that it has no handler for
    output = sys.stdout.buffer
    link = Link(sys.stdin.buffer.read, lambda data: (output.write(data), output.flush()))
    messages = link.messages()
    _, _, payload = next(messages)
    Supervisor(link, StartRequest(*json.loads(payload))).run(messages)


if __name__ == "__main__":
    main()
