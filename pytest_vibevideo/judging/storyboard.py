"""A video as still images chosen by what happens in it, on under half the pixels of the published protocol."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pytest_vibevideo.checks.evidence import Evidence
from pytest_vibevideo.judging.second_look import LookRequest
from pytest_vibevideo.media import sampling
from pytest_vibevideo.media.frames import frame_at, frames_at
from pytest_vibevideo.media.jpeg import to_jpeg
from pytest_vibevideo.media.key_frames import MotionProfile, look_alike
from pytest_vibevideo.media.picture.pixels import RGB
from pytest_vibevideo.records.checks import Region
from pytest_vibevideo.records.scan import Scan
from pytest_vibevideo.suite.task import Task

Content = list[str | bytes]
"""Captions and JPEG files, in order."""

_SHEETS_SHARE = 0.55
"""The share of the first look's images that may be sheets. The rest are whole frames."""
_LABEL_HEIGHT, _GAP = 20, 4
_COMPARED_SIDE = 426
_NAMED_TIME = re.compile(
    r"(?:\b(?:at|from|to|by|until|of|and)|[,第到至在])\s*(\d+(?:\.\d+)?)\s*(?=s\b|秒|,| and\b| to\b)"
)


@dataclass(frozen=True)
class _Tile:
    start_s: float
    end_s: float
    """The last time at which the picture was seen to be the same."""
    rgb: RGB

    @property
    def label(self) -> str:
        return f"{self.start_s:.2f} s" + (f", same at {self.end_s:.2f}" if self.end_s > self.start_s else "")


def first_look(evidence: Evidence, events_s: Sequence[float], max_images: int) -> Content:
    """Sheets of small frames that follow the motion, and between them whole frames for the detail."""
    assert evidence.video
    scan = evidence.video_file.scan()
    edge = sampling.plan_stills(scan.duration_s).edge
    images = max(2, min(max_images, int(sampling.FIRST_LOOK_SHARE * sampling.plan_stills(scan.duration_s).count)))
    grid = 3 if edge >= 1280 else 2
    activity = MotionProfile.read(evidence.video_file.scanned_folder() / "signals")

    moments = activity.moments(max(1, int(_SHEETS_SHARE * images)) * grid**2, [*events_s, *named_times(evidence.task)])
    tiles = _tiles(evidence.video, moments, None, _tile_side(scan, edge, grid))
    sheets = [tiles[start : start + grid**2] for start in range(0, len(tiles), grid**2)]
    shown = [(sheet[0].start_s, _sheet_content(sheet, grid)) for sheet in sheets]
    shown += _whole_frames(evidence.video, activity.rests(images - len(sheets)), edge)
    return [part for _, content in sorted(shown, key=lambda pair: pair[0]) for part in content]


def closer_looks(evidence: Evidence, looks: Sequence[LookRequest], max_images: int) -> Content:
    """One sheet or one enlargement for each look. If there are few looks, a long window gets more sheets."""
    assert evidence.video
    scan = evidence.video_file.scan()
    plan = sampling.plan_stills(scan.duration_s)
    images = max(1, min(max_images, int(sampling.SECOND_LOOK_SHARE * plan.count)))
    activity = MotionProfile.read(evidence.video_file.scanned_folder() / "signals")
    looks = list(dict.fromkeys(looks))[:images]
    content: Content = []
    for look in looks:
        content.append(f"You asked for {look}.")
        if look.end_s - look.start_s < 1 / (scan.fps or 1):
            content.append(
                to_jpeg(Image.fromarray(frame_at(evidence.video, look.start_s).crop(look.region, plan.edge)))
            )
            continue
        within = (activity.times_s >= look.start_s) & (activity.times_s <= look.end_s)
        part = MotionProfile(activity.times_s[within] - look.start_s, activity.changed_cells[within])
        count = 9 * min(3, images // len(looks))
        times_s = [look.start_s + time_s for time_s in part.moments(count, ())] if within.any() else [look.start_s]
        tiles = _tiles(evidence.video, times_s, look.region, _tile_side(scan, plan.edge, 3, look.region))
        content += [one for start in range(0, len(tiles), 9) for one in _sheet_content(tiles[start : start + 9], 3)]
    return content


def named_times(task: Task) -> list[float]:
    """The times that the rubric's conditions name. Mistaking a duration for a time only costs a few frames."""
    conditions = (str(item.pass_condition) for item in (task.rubric.task_rubric if task.rubric else ()))
    return sorted({float(number) for text in conditions for number in _NAMED_TIME.findall(text)})


def _tile_side(scan: Scan, edge: int, grid: int, region: Region | None = None) -> int:
    """The long side at which a full sheet, labels included, has the area of one whole frame."""
    left, top, right, bottom = region or (0, 0, 1, 1)
    width, height = (right - left) * scan.width, (bottom - top) * scan.height
    area = math.prod(sampling.fit(scan.width, scan.height, edge)) / grid**2
    fitting = (
        side
        for side in range(edge, 16, -2)
        if (side * width / max(width, height) + _GAP + 1) * (side * height / max(width, height) + _LABEL_HEIGHT + 1)
        <= area
    )
    return max(next(fitting, 0), min(160, max(scan.width, scan.height)))


def _tiles(video: Path, times_s: Sequence[float], region: Region | None, side: int) -> list[_Tile]:
    tiles: list[_Tile] = []
    for frame in frames_at(video, times_s):
        rgb = frame.crop(region, side)
        if tiles and look_alike(tiles[-1].rgb, rgb):
            tiles[-1] = replace(tiles[-1], end_s=frame.time_s)
        else:
            tiles.append(_Tile(frame.time_s, frame.time_s, rgb))
    return tiles


def _whole_frames(video: Path, times_s: Sequence[float], edge: int) -> Iterator[tuple[float, Content]]:
    shown: list[RGB] = []
    for frame in frames_at(video, times_s):
        if not (shown and look_alike(shown[-1], frame.scaled(_COMPARED_SIDE))):
            shown = [frame.scaled(_COMPARED_SIDE)]
            yield (
                frame.time_s,
                [f"The whole frame at {frame.time_s:.2f} s:", to_jpeg(Image.fromarray(frame.scaled(edge)))],
            )


def _sheet_content(tiles: Sequence[_Tile], columns: int) -> Content:
    height, width = np.add(tiles[0].rgb.shape[:2], (_LABEL_HEIGHT, _GAP)).tolist()
    sheet = Image.new("RGB", (width * min(columns, len(tiles)), height * math.ceil(len(tiles) / columns)), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for place, tile in enumerate(tiles):
        left, top = width * (place % columns), height * (place // columns)
        draw.text((left + 2, top + 2), tile.label, "black", font)
        sheet.paste(Image.fromarray(tile.rgb), (left, top + _LABEL_HEIGHT))
    return [f"Small frames at {_listed(tile.start_s for tile in tiles)} s, in rows:", to_jpeg(sheet)]


def _listed(times_s: Iterable[float]) -> str:
    return ", ".join(f"{time_s:.2f}" for time_s in times_s)
