"""Finds still text that is too small or too faint for the quick search that other questions use."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from pytest_vibevideo.media.defects.lettering import Lettering
from pytest_vibevideo.media.frames import RGB
from pytest_vibevideo.media.inference import running
from pytest_vibevideo.media.text.frames import Pixels
from pytest_vibevideo.media.text.ocr import STRIDE, find_lines
from pytest_vibevideo.media.text.search import whole_strides
from pytest_vibevideo.records.text import Box

_SHORT_SIDE, _MOST_LONG_SIDE = 576, 1344
_EDGE_LEVELS = 8
_LINE_SHAPE = (40, 8)
_LINE_FILL = 0.25
"""The smallest line that matters fills this much of a rectangle of that shape with edges."""
_LEAST_WIDTH = 1.3
"""In heights. Fewer than three characters are not examined."""
_LEGIBLE, _REPEATING = 0.6, 0.6
_MARGIN = 24
_REACH = 128
"""A line in large, thin type is dense in a few places only."""
_SLIVER_SHAPE, _SLIVER_FILL, _SLIVER_HEIGHTS = (16, 5), 0.6, (3, 11)
_MOST_SLIVERS = 4
_BOOST = (128 + 110 * np.tanh(np.arange(-255, 256) / 12)).astype(np.uint8)


class FinePrintSearch:
    """Give it frames at even steps. It searches each still part of the picture once."""

    def __init__(self, still_frames: int) -> None:
        self._recent_edges: deque[Pixels] = deque(maxlen=still_frames)
        self._searched_edges: Pixels | None = None

    def new_lines(self, picture: RGB, known: Sequence[Box]) -> Iterator[tuple[str, Box]]:
        """The text and box of what has stood for the last `still_frames`, outside the `known` boxes."""
        height, width = picture.shape[:2]
        scale = min(1.5, _SHORT_SIDE / min(width, height), _MOST_LONG_SIDE / max(width, height))
        size = [max(1, round(side * scale / STRIDE)) * STRIDE for side in (width, height)]
        small = cv2.cvtColor(cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR), cv2.COLOR_RGB2BGR)
        to_small = np.array(size) / (width, height)
        unsearched = self._unsearched(small)
        for box in known:
            _part(unsearched, np.reshape(box, (2, 2)) * height * to_small)[:] = 0
        with running("Reading on-screen text"):
            found = [corners for corners in _lines(small, unsearched) if not _repeats(_part(small, corners))]
        for corners in found:
            (x0, y0), (x1, y1) = (
                np.round(end(corners / to_small, axis=0) / height, 3).tolist() for end in (np.min, np.max)
            )
            if (reading := Lettering(picture, (x0, y0, x1, y1)).reading).score >= _LEGIBLE:
                yield reading.text, (x0, y0, x1, y1)

    def _unsearched(self, small: Pixels) -> Pixels:
        """1 where there is an edge that has stood still, and was not there at the last search."""
        edges = cv2.morphologyEx(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        self._recent_edges.append(edges)
        if self._searched_edges is None:
            self._searched_edges = np.zeros_like(edges)
        if len(self._recent_edges) != self._recent_edges.maxlen:
            return np.zeros(edges.shape, np.float32)
        leeway = _EDGE_LEVELS // 2 + edges // 4
        # The background may change behind still text, and with it the strength of the text's edges.
        is_still = np.max(self._recent_edges, axis=0) // 3 <= np.min(self._recent_edges, axis=0)
        is_new = is_still & (edges > _EDGE_LEVELS) & (cv2.absdiff(edges, self._searched_edges) > leeway)
        np.copyto(self._searched_edges, edges, where=is_still)
        return np.asarray(is_new, np.float32)


def _lines(small: Pixels, unsearched: Pixels) -> Iterator[Pixels]:
    """The corners of each. They are taken out of `unsearched`."""
    for rows, columns in _dense_parts(unsearched):
        origin, edges = np.array((columns.start, rows.start)), unsearched[rows, columns]
        for corners in find_lines(_boosted(small[rows, columns])):
            part, (width, height) = _part(edges, corners), np.ptp(corners, axis=0)
            if part.mean() > _LINE_FILL / 4 and width > _LEAST_WIDTH * height:
                yield corners + origin
            part[:] = 0
        yield from (corners + origin for corners in islice(_slivers(edges), _MOST_SLIVERS))


def _slivers(edges: Pixels) -> Iterator[Pixels]:
    """The detector overlooks the smallest print among other things. It is a low strip that is nearly all edges."""
    is_full = (cv2.blur(edges, _SLIVER_SHAPE) > _SLIVER_FILL).astype(np.uint8)
    outlines = cv2.findContours(is_full, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    for left, top, width, height in sorted(map(cv2.boundingRect, outlines), key=lambda strip: -strip[2]):
        is_solid = is_full[top : top + height, left : left + width].mean() > 0.5
        if (
            is_solid
            and _SLIVER_HEIGHTS[0] <= height <= _SLIVER_HEIGHTS[1]
            and width >= max(_SLIVER_SHAPE[0], 3 * height)
        ):
            x0, x1, y0, y1 = left - 6, left + width + 6, top - 4, top + height + 4
            yield np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]).clip(0, edges.shape[::-1])


def _repeats(part: Pixels) -> bool:
    """A row of dots, windows or bars looks like a line, and is told from one for far less than reading it."""
    steps = np.diff(part.mean(axis=(0, 2)))
    echoes = np.correlate(steps, steps, "full")[len(steps) - 1 :] if len(steps) else steps
    return bool((echoes[3:] > _REPEATING * echoes[:1]).any())


def _boosted(bgr: Pixels) -> Pixels:
    """Only thin strokes are left, on grey, and faint ones are nearly as strong as the scenery's."""
    bgr = np.ascontiguousarray(bgr)
    return np.asarray(_BOOST.take(bgr.astype(np.int16) - cv2.medianBlur(bgr, 9) + 255))


def _part(mask: Pixels, corners: Pixels) -> Pixels:
    left, top = corners.min(axis=0).clip(0, np.array(mask.shape[1::-1]) - 1).astype(int)
    right, bottom = corners.max(axis=0).astype(int)
    return mask[top : max(top, bottom) + 1, left : max(left, right) + 1]


def _dense_parts(unsearched: Pixels) -> Iterator[tuple[slice, slice]]:
    """The rows and columns that hold all that could be a line, in sizes that the detector takes."""
    is_dense = cv2.blur(unsearched, _LINE_SHAPE) > _LINE_FILL
    near = np.convolve(is_dense.any(axis=1), np.ones(2 * _MARGIN + 1))[_MARGIN:-_MARGIN] > 0
    changes = np.flatnonzero(np.diff(near, prepend=False, append=False)).tolist()
    for top, bottom in zip(changes[::2], changes[1::2], strict=True):
        columns = np.flatnonzero(is_dense[top:bottom].any(axis=0)).tolist()
        yield (
            whole_strides(top, bottom, len(near)),
            whole_strides(columns[0] - _REACH, columns[-1] + _REACH, is_dense.shape[1]),
        )
