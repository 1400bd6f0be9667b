"""From marks to video frames, repainting only where the marks changed."""

from collections.abc import Iterable

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from .canvas import Mark, overlap, shifted
from .stencils import Box


class Screen:
    def __init__(self, ground: Image.Image) -> None:
        self._ground = ground.convert("RGB")
        self._whole = (0, 0, *ground.size)
        self._shown: set[Mark] = set()
        self._converter = VideoReformatter()
        self._pixels = np.empty((ground.height * 3 // 2, ground.width), np.uint8)
        self._repaint(self._whole, [])

    def show(self, marks: list[Mark]) -> av.VideoFrame:
        """The frame shares this screen's memory, so encode it before showing another."""
        shown = set(marks)
        changed = (overlap(mark.box, self._whole) for mark in self._shown ^ shown)
        for area in _merged(self._padded(box) for box in changed if box):
            self._repaint(area, marks)
        self._shown = shown
        return av.VideoFrame.from_numpy_buffer(self._pixels, format="yuv420p")

    def _padded(self, box: Box) -> Box:
        """With even edges, since colour is stored per 2 × 2, and a margin, since FFmpeg miscolours a 2-row picture."""
        left, top, right, bottom = (edge - edge % 2 for edge in box)
        return max(0, left - 4), max(0, top - 4), min(self._whole[2], right + 6), min(self._whole[3], bottom + 6)

    def _repaint(self, area: Box, marks: list[Mark]) -> None:
        patch = self._ground.crop(area)
        for mark in marks:
            if shared := overlap(mark.box, area):
                patch.paste(mark.paint(shared), shifted(shared, area), mark.mask(shared))
        padded = np.frombuffer(patch.tobytes("raw", "RGBX"), np.uint8).reshape(patch.height, patch.width, 4)
        converted = self._converter.reformat(
            av.VideoFrame.from_numpy_buffer(padded, format="rgba"),
            format="yuv420p",
            dst_colorspace="ITU709",
            dst_color_range="MPEG",
            interpolation="AREA",
            threads=1,
        )
        width, height = self._ground.size
        targets = (self._pixels[:height], *self._pixels[height:].reshape(2, height // 2, width // 2))
        for plane, target, step in zip(converted.planes, targets, (1, 2, 2), strict=True):
            left, top, right, bottom = (edge // step for edge in area)
            rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
            target[top:bottom, left:right] = rows[: plane.height, : plane.width]


def _merged(boxes: Iterable[Box]) -> list[Box]:
    """Areas that cover the boxes without overlapping."""
    areas: list[Box] = []
    for area in boxes:
        while other := next((other for other in areas if overlap(area, other)), None):
            areas.remove(other)
            area = (min(area[0], other[0]), min(area[1], other[1]), max(area[2], other[2]), max(area[3], other[3]))
        areas.append(area)
    return areas
