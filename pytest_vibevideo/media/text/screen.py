"""The on-screen text of one video. Each second is read when it is first asked about, and kept in its folder."""

from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from pytest_vibevideo.media.inference import running
from pytest_vibevideo.records.base import Span
from pytest_vibevideo.records.text import TICKS_PER_S, ScreenText, Second

LOOKS_PER_S = 2

_FILE = "screen-text.json"
_METHOD = 4
"""Raise it with any change to what is read."""


class TextRequest(NamedTuple):
    """Text to read during the scan."""

    window: Span
    skim_for: str | None = None
    """None for every line."""
    looks: int = LOOKS_PER_S
    """0 for only the seconds that are read anyway."""
    until_seen: bool = False
    """Whether only the first appearance of `skim_for` matters."""
    closely: bool = False


def read_seconds(
    video: Path,
    folder: Path,
    seconds: range,
    looks: int = LOOKS_PER_S,
    skim_for: str | None = None,
    *,
    closely: bool = False,
) -> Generator[Second, None, None]:
    """Reads only as far as the caller goes. `looks` divides TICKS_PER_S. Raises ModelError when it cannot read.

    A second that was skimmed for the text `skim_for` will do too.
    """
    known, new, reader = stored_seconds(folder), [], None
    with ExitStack() as decoder:
        try:
            for start_s in seconds:
                second = known.get(start_s)
                if second and _is_enough(second, looks, skim_for, closely):
                    decoder.close()
                    reader = None
                    yield second
                else:
                    with running("Reading on-screen text"):
                        reader = reader or decoder.enter_context(closing(_read_from(video, start_s, looks, closely)))
                        new.append(next(reader))
                    yield new[-1]
        finally:
            store_seconds(folder, new)


def stored_seconds(folder: Path) -> dict[int, Second]:
    stored = ScreenText.read_if_there(folder / _FILE)
    return {second.start_s: second for second in stored.seconds} if stored and stored.method == _METHOD else {}


def store_seconds(folder: Path, new: Iterable[Second]) -> None:
    if added := {second.start_s: second for second in new}:
        from pytest_vibevideo.media.text.ocr import MODEL

        seconds = tuple(second for _, second in sorted((stored_seconds(folder) | added).items()))
        ScreenText(model=MODEL, method=_METHOD, seconds=seconds).write(folder / _FILE)


def _is_enough(second: Second, looks: int, skim_for: str | None, closely: bool) -> bool:
    if second.skimmed_for:
        return skim_for in second.skimmed_for
    return second.looks >= looks and (second.closely or not closely)


def _read_from(video: Path, first_s: int, looks: int, closely: bool) -> Generator[Second, None, None]:
    from pytest_vibevideo.media.text.follow import TextReader
    from pytest_vibevideo.media.text.frames import frames_from

    with closing(frames_from(video, first_s * TICKS_PER_S)) as source:
        frames = [next(source)]
        reader = TextReader(frames[0], closely=closely)
        for start_s in count(first_s):
            frames = [frames[-1], *islice(source, TICKS_PER_S)]
            yield reader.read_second(start_s, frames, looks)
