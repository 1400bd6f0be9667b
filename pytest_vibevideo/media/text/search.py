"""Finds the lines of text that are new in a frame, at a small part of the cost of searching all of it.

Only where the picture has changed does the detector run, and on a coarse copy. That is enough to notice even small
print, unless it lies among clutter. It then runs on a copy twice the size, around what it noticed, for exact boxes.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from pytest_vibevideo.media.text.frames import Frame, Pixels
from pytest_vibevideo.media.text.ocr import STRIDE, find_lines, text_chances

Bounds = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

_COARSE_PIXELS = 384 * 216
_EDGE = 10
"""Levels of 255. An encoder's noise stays below it, and the faintest legible text does not."""
_NOTICED = 0.2
_WORD_ASPECT = 1.6
_MOSTLY = 0.5
_CONTEXT = 12
"""Coarse rows that the detector sees above and below a change."""


class LineSearch:
    """Give it frames of one size. It remembers what it has searched.

    `only_words` passes over lone characters, and with them most of the shapes in a picture that look like text.
    `closely` also searches a still larger copy where nothing was found, at several times the cost.
    """

    def __init__(
        self, frame: Frame, *, only_altered: bool = False, only_words: bool = False, closely: bool = False
    ) -> None:
        self._only_words, self._closely = only_words, closely
        size = np.array(frame.size)
        scale = min(0.5, (_COARSE_PIXELS / size.prod()) ** 0.5)
        self._width, self._height = (max(1, round(side * scale / STRIDE)) * STRIDE for side in size.tolist())
        self._to_coarse = (self._width, self._height) / size
        self._searched_edges = np.zeros((self._height, self._width), np.uint8)
        if only_altered:
            self._searched_edges = _edges(frame.resized(self._width, self._height))
        self._last_changed = np.zeros((self._height, self._width), bool)

    def new_lines(self, frame: Frame, known: Sequence[Bounds], altered: Sequence[Bounds]) -> Iterator[Pixels]:
        """The corners of each. `known` are the lines that still stand, and `altered` the earlier ones that do not."""
        coarse = frame.resized(self._width, self._height)
        edges = _edges(coarse)
        unsearched = self._changes(edges)
        for lines, value in ((known, False), (altered, True)):
            for bounds in lines:
                self._part(unsearched, np.reshape(bounds, (2, 2)))[:] = value
        inked = edges > _EDGE
        unsearched &= _grown(inked, 2)
        if not unsearched.any():
            return
        unexplained = unsearched.copy()
        for corners in self._noticed_lines(frame, coarse, inked, unsearched):
            self._part(unexplained, corners)[:] = False
            yield corners
        for corners in self._lines_within(frame, 3, _bands(unexplained) if self._closely else ()):
            if self._part(unexplained, corners).sum() > _MOSTLY * self._part(inked, corners).sum():
                yield corners

    def _noticed_lines(self, frame: Frame, coarse: Pixels, inked: Pixels, unsearched: Pixels) -> Iterator[Pixels]:
        cores = _cores(coarse, unsearched)
        noticed = [core for core in _components(cores) if _is_long(core) or not self._only_words]
        for corners in self._lines_within(frame, 2, _surroundings(noticed, cores.shape)):
            if self._part(cores, corners).any() and self._part(unsearched, corners).any():
                yield corners
        for square in () if self._only_words else _squares_around_bars(coarse, inked, unsearched):
            yield (square / self._to_coarse).astype(np.float32)

    def _lines_within(self, frame: Frame, zoom: int, parts: Sequence[Bounds]) -> Iterator[Pixels]:
        """In a copy `zoom` times the size of the coarse one, in whose pixels the `parts` are given."""
        if not parts:
            return
        fine = frame.resized(zoom * self._width, zoom * self._height)
        for left, top, right, bottom in parts:
            columns = whole_strides(zoom * left, zoom * right, fine.shape[1])
            rows = whole_strides(zoom * top, zoom * bottom, len(fine))
            for found in find_lines(fine[rows, columns]):
                corners = (found + np.array([columns.start, rows.start])) / zoom
                # A box that is centred elsewhere is a piece of a neighbour.
                if ((left, top) <= corners.mean(axis=0)).all() and (corners.mean(axis=0) <= (right, bottom)).all():
                    yield (corners / self._to_coarse).astype(np.float32)

    def _changes(self, edges: Pixels) -> Pixels:
        """A change is searched twice, since the first time may catch it half way."""
        changed = cv2.absdiff(edges, self._searched_edges) > _EDGE
        self._searched_edges[changed] = edges[changed]
        unsearched, self._last_changed = changed | self._last_changed, changed
        return np.asarray(unsearched)

    def _part(self, mask: Pixels, corners: Pixels) -> Pixels:
        left, top = np.floor(corners.min(axis=0) * self._to_coarse).clip(0).astype(int)
        right, bottom = np.ceil(corners.max(axis=0) * self._to_coarse).astype(int)
        return mask[top:bottom, left:right]


def _edges(bgr: Pixels) -> Pixels:
    blue, green, red = cv2.split(cv2.morphologyEx(bgr, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
    return np.asarray(cv2.max(cv2.max(blue, green), red))


def _grown(mask: Pixels, reach: int) -> Pixels:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)).view(bool)


def _bands(unsearched: Pixels) -> list[Bounds]:
    """The rows that have something unsearched, across the whole picture."""
    rows = _components(_grown(np.max(unsearched, axis=1, keepdims=True), _CONTEXT))
    return [(0, top, unsearched.shape[1], bottom) for _, top, _, bottom in rows]


def _cores(coarse: Pixels, unsearched: Pixels) -> Pixels:
    """The cores of the lines that reach into what is unsearched."""
    noticed = np.zeros(unsearched.shape, np.uint8)
    for _, top, _, bottom in _bands(unsearched):
        rows = whole_strides(top, bottom, len(coarse))
        noticed[rows] |= text_chances(coarse[rows]) > _NOTICED
    labels = cv2.connectedComponents(noticed)[1]
    return np.isin(labels, labels[unsearched & (labels > 0)], kind="table")


def _is_long(bounds: Bounds) -> bool:
    left, top, right, bottom = bounds
    return max(right - left, bottom - top) >= _WORD_ASPECT * min(right - left, bottom - top)


def _surroundings(cores: Sequence[Bounds], shape: tuple[int, ...]) -> list[Bounds]:
    """Rectangles that do not overlap, and hold each line with a margin."""
    covered, parts = np.zeros(shape, bool), []
    for left, top, right, bottom in cores:
        size = min(right - left, bottom - top)
        across, down = 8 + 2 * size, 4 + size
        parts.append((max(0, left - across), max(0, top - down), right + across, bottom + down))
    while True:
        for left, top, right, bottom in parts:
            covered[top:bottom, left:right] = True
        if len(merged := _components(covered)) == len(parts):
            return merged
        parts = merged


def _squares_around_bars(coarse: Pixels, inked: Pixels, unsearched: Pixels) -> Iterator[Pixels]:
    """The character 一 is a bare stroke. The detector passes it by, and it can be read only with space around it."""
    for left, top, right, bottom in _components(inked):
        width, middle = right - left, (top + bottom) // 2
        if width >= 10 and 3 <= width / (bottom - top) <= 14 and unsearched[top:bottom, left:right].any():
            x0, x1, y0, y1 = left - width // 6, right + width // 6, middle - 2 * width // 3, middle + 2 * width // 3
            is_inside = min(x0, y0) >= 0 and x1 <= inked.shape[1] and y1 <= len(inked)
            # Beside a title, it is an ornament.
            around = inked[y0:y1, max(0, left - width) : right + width]
            is_solid = np.ptp(coarse[middle, left + width // 4 : right - width // 4], axis=0).max() <= 2 * _EDGE
            if is_inside and is_solid and around.sum() == inked[top:bottom, left:right].sum():
                yield np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])


def _components(mask: Pixels) -> list[Bounds]:
    stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].tolist()
    return [(left, top, left + width, top + height) for left, top, width, height, _ in stats]


def whole_strides(start: int, stop: int, limit: int) -> slice:
    """Widened to a length that the detector takes. `limit` is such a length."""
    length = min(limit, -((start - stop) // STRIDE) * STRIDE)
    first = min(max(0, (start + stop - length) // 2), limit - length)
    return slice(first, first + length)
