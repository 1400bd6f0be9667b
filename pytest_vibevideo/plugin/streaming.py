"""Under `-s`, showing an agent's output as it comes."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.store import RunFolder
from pytest_vibevideo.tables import for_log

_MAX_LINE_BYTES = 2**16
_MAX_READ_BYTES = 2**20
"""For each log and each poll. An agent that writes faster has its whole output only in its log."""


@contextmanager
def streaming(folder: RunFolder, trial: Trial) -> Iterator[None]:
    """It follows the logs of new attempts, so it works in any sandbox, and shows no secret that they leave out."""
    earlier, stopped = set(folder.attempts(trial)), threading.Event()
    offsets: dict[Path, int] = {}

    def show(*, to_the_end: bool) -> None:
        for attempt in set(folder.attempts(trial)) - earlier:
            for log in (attempt.stdout, attempt.stderr):
                with suppress(OSError):
                    text, offsets[log] = _new_lines(log, offsets.get(log, 0), to_the_end=to_the_end)
                    # Of a worker's two streams, xdist passes on only stderr.
                    sys.stderr.write("".join(f"[{trial}] {for_log(line)}\n" for line in text.splitlines()))
                    sys.stderr.flush()

    def follow() -> None:
        while not stopped.wait(0.2):
            show(to_the_end=False)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
        show(to_the_end=True)


def _new_lines(log: Path, offset: int, *, to_the_end: bool) -> tuple[str, int]:
    """The log's new whole lines, and the offset to read from next time."""
    size = log.stat().st_size
    offset = min(max(offset, size - _MAX_READ_BYTES), size)
    with log.open("rb") as file:
        file.seek(offset)
        data = file.read(size - offset)
    whole = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    end = len(data) if to_the_end or len(data) - whole > _MAX_LINE_BYTES else whole
    return data[:end].decode(errors="replace"), offset + end
