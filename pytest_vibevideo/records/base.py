"""What all records share."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import from_json

from pytest_vibevideo.errors import DamagedRecordError, InputError
from pytest_vibevideo.files import write_atomically
from pytest_vibevideo.records.migrations import migrate

FORMAT = 2

Span = tuple[float, float]
"""Start and end in seconds, counted from the first frame."""

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def frame_spans(frames: Iterable[int], fps: float) -> tuple[Span, ...]:
    """One for each stretch of these frames, which are in order."""
    stretches: list[list[int]] = []
    for frame in frames:
        if stretches and stretches[-1][1] == frame:
            stretches[-1][1] += 1
        else:
            stretches.append([frame, frame + 1])
    return tuple((round(start / fps, 3), round(end / fps, 3)) for start, end in stretches)


def without(spans: Sequence[Span], holes: Sequence[Span]) -> list[Span]:
    """Both are in order."""
    left = []
    for start, end in spans:
        for hole_start, hole_end in holes:
            if hole_start < end and hole_end > start:
                left.append((start, hole_start))
                start = hole_end
        left.append((start, end))
    return [(start, end) for start, end in left if start < end]


def seconds_in(spans: Sequence[Span]) -> float:
    return sum(end - start for start, end in spans)


def printable(text: str) -> str:
    """Untrusted text, made fit for a terminal, XML and UTF-8."""
    return text if text.isprintable() else _UNPRINTABLE.sub("\ufffd", text)  # the test is several times as quick


Text = Annotated[str, BeforeValidator(lambda value: printable(value) if isinstance(value, str) else value)]
"""For a field that can hold the words of an agent, a judge or a file's metadata."""


class Facts(BaseModel):
    """A part of a record. A field added later needs a default, so that stored runs still open."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Record(Facts):
    """One JSON file in a run folder."""

    format: int = FORMAT

    def write(self, path: Path) -> None:
        write_atomically(path, self.as_text())

    def as_text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        """A record of an earlier format is migrated in memory."""
        try:
            stored = from_json(path.read_bytes())
            stored_format = stored.get("format", 1)
            if stored_format > FORMAT:
                raise InputError(f"{path} has format {stored_format}, from a later release. Upgrade pytest-vibevideo.")
            return cls.model_validate(migrate(cls.__name__, stored, stored_format) | {"format": FORMAT})
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            why = error.errors()[0] if isinstance(error, ValidationError) else {"loc": (), "msg": "it is not a record"}
            raise DamagedRecordError(f"{path} is damaged: {' '.join(map(str, (*why['loc'], why['msg'])))}.") from None

    @classmethod
    def read_if_there(cls, path: Path) -> Self | None:
        return cls.read(path) if path.exists() else None


class DerivedRecord(Record):
    """A record that can be made again at no cost, so a damaged file is treated as absent."""

    @classmethod
    def read_if_there(cls, path: Path) -> Self | None:
        try:
            return super().read_if_there(path)
        except DamagedRecordError:
            return None
