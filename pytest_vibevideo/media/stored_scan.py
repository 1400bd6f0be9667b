"""A video's scan, kept in a folder and made again when any of its files is damaged or out of date."""

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Protocol

from pytest_vibevideo.media.text.screen import TextRequest
from pytest_vibevideo.records.base import DerivedRecord
from pytest_vibevideo.records.scan import Scan

if TYPE_CHECKING:
    import av

    from pytest_vibevideo.media.pictures import Display

_METHOD = 3
"""Raise it with any change to what a scan finds or writes."""
_MANIFEST_FILE = "manifest.json"


class FolderManifest(DerivedRecord):
    """Arrays, raw sound and pictures can be cut or garbled and still load, so each has a checksum."""

    method: int
    checksums: dict[str, int]


class Prefetch(Protocol):
    """Measures something in the frames that the scan decodes anyway."""

    def show(self, time_s: float, frame: "av.VideoFrame", display: "Display") -> None: ...

    def finish(self, duration_s: float) -> None: ...


def stored_scan(
    video: Path,
    folder: Path,
    *,
    for_judges: bool = False,
    text: Sequence[TextRequest] = (),
    speech: str | None = None,
    prefetches: Sequence[Prefetch] = (),
) -> Scan:
    """Fills `signals`, and with `for_judges` also `judge-media`, in `folder`. Raises as `scan` does.

    The other arguments say what will be asked next, and are unused if the scan is stored. `text` on screen and the
    `prefetches` then need no second decode. Speech in the language `speech` is transcribed while the picture decodes.
    """
    record, signals, judge_media = folder / "scan.json", folder / "signals", folder / "judge-media"
    facts = Scan.read_if_there(record)
    needs_signals = facts is None or not _is_intact(signals)
    needs_media = for_judges and not _is_intact(judge_media)
    if facts and not (needs_signals or needs_media):
        return facts

    from pytest_vibevideo.media.scan import scan
    from pytest_vibevideo.media.text.prefetch import TextPrefetch

    outdated = [part for part, needed in ((signals, needs_signals), (judge_media, needs_media)) if needed]
    for part in outdated:
        for path in part.glob("*"):
            path.unlink()
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as listener, ExitStack() as stack:
        stop = Event()
        stack.callback(stop.set)
        prefetches = [TextPrefetch(folder, text, reader), *prefetches]

        def show(time_s: float, frame: "av.VideoFrame", display: "Display") -> None:
            for prefetch in prefetches:
                prefetch.show(time_s, frame, display)

        facts = scan(
            video,
            signals=signals if needs_signals else None,
            judge_media=judge_media if needs_media else None,
            on_frame=show,
            on_sound=partial(listener.submit, _listen, folder, speech, stop) if speech else None,
        )
        for prefetch in prefetches:
            prefetch.finish(facts.duration_s)
        listener.shutdown()
    facts.write(record)
    for part in outdated:
        checksums = {path.name: _checksum(path) for path in sorted(part.iterdir())}
        FolderManifest(method=_METHOD, checksums=checksums).write(part / _MANIFEST_FILE)
    return facts


def _listen(folder: Path, language: str, stop: Event) -> None:
    """Nobody reads its outcome. The question that needs the words meets a fault again, and reports it."""
    from pytest_vibevideo.media.speech.measure import transcript

    transcript(folder, language, stop)


def _is_intact(folder: Path) -> bool:
    manifest = FolderManifest.read_if_there(folder / _MANIFEST_FILE)
    if manifest is None or manifest.method != _METHOD:
        return False
    files = {folder / name: checksum for name, checksum in manifest.checksums.items()}
    return all(path.is_file() and _checksum(path) == checksum for path, checksum in files.items())


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())
