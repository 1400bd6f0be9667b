"""Reads the letters on a row of tiles as one word. Alone in its frame, an I is overlooked and an O is a nought."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from pytest_vibevideo.media.text.frames import Frame, Pixels
from pytest_vibevideo.media.text.ocr import recognise
from pytest_vibevideo.media.text.patches import Patch
from pytest_vibevideo.media.text.search import Bounds

_SMALLEST_SIDE = 24
_EDGE_LEVELS = 12
_LEAST_FILL = 0.7
"""Of its bounding square, which a disc fills to 0.79."""
_FEWEST_TILES = 3
_LEGIBLE = 0.9
_LIKE_DIGITS = "OoIl"


def with_tiles_read(lines: Sequence[Patch], new: Sequence[Patch], frame: Frame) -> list[Patch]:
    """Where something `new` lies on a row of lettered tiles that was not read as a word, a line for each letter."""
    found = list(lines)
    for row in _rows(_tiles(frame.grey)) if new else ():
        corners = np.reshape([tile for tile, _ in row], (-1, 2))
        whole = Patch("", _corners((*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())), frame)
        if any(map(whole.covers, new)) and (word := _word([ink for _, ink in row])):
            on_row = [line for line in found if whole.covers(line)]
            if not any(word in line.text.replace(" ", "") for line in on_row):
                found = [line for line in found if line not in on_row]
                found += [Patch(letter, _corners(tile), frame) for letter, (tile, _) in zip(word, row, strict=True)]
    return found


def _tiles(grey: Pixels) -> Iterator[tuple[Bounds, Pixels]]:
    """The inside of each squarish shape that holds something, and a mask of what it holds."""
    is_flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) <= _EDGE_LEVELS
    contours, nesting = cv2.findContours(is_flat.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for contour, (_, _, first_hole, _) in zip(contours, nesting[0] if contours else (), strict=True):
        left, top, width, height = cv2.boundingRect(contour)
        is_squarish = min(width, height) >= max(_SMALLEST_SIDE, 0.7 * max(width, height))
        if first_hole >= 0 and is_squarish and cv2.contourArea(contour) >= _LEAST_FILL * width * height:
            face = grey[top : top + height, left : left + width].astype(np.int16)
            inside = cv2.fillPoly(np.zeros(face.shape, np.uint8), [contour], (1,), offset=(-left, -top)) > 0
            columns, rows = np.asarray(contour[:, 0], int).T
            ground = np.median(grey[rows, columns])
            contrast = np.abs(face - ground) * inside
            yield (left, top, left + width, top + height), contrast > contrast.max() / 2


def _rows(tiles: Iterator[tuple[Bounds, Pixels]]) -> list[list[tuple[Bounds, Pixels]]]:
    rows: list[list[tuple[Bounds, Pixels]]] = []
    for tile in sorted(tiles, key=lambda tile: tile[0]):
        if row := next((row for row in rows if _is_next(row[-1][0], tile[0])), None):
            row.append(tile)
        else:
            rows.append([tile])
    return [row for row in rows if len(row) >= _FEWEST_TILES]


def _is_next(before: Bounds, tile: Bounds) -> bool:
    side = tile[3] - tile[1]
    return max(abs(tile[1] - before[1]), abs(tile[3] - before[3])) < side / 8 and 0 <= tile[0] - before[2] < side


def _word(inks: Sequence[Pixels]) -> str:
    """Empty unless each tile has one Latin letter."""
    boxes = [cv2.boundingRect(ink.view(np.uint8)) for ink in inks]
    if not all(0 < width < 2 * height for _, _, width, height in boxes):
        return ""
    height = min(map(len, inks))
    space = np.zeros((height, max(box[3] for box in boxes) // 6), bool)
    letters = [
        np.hstack([ink[:height, x : x + width], space]) for ink, (x, _, width, _) in zip(inks, boxes, strict=True)
    ]
    strip = np.where(np.hstack([space, *letters]), 0, 255).astype(np.uint8)
    score, text = recognise(cv2.cvtColor(strip, cv2.COLOR_GRAY2BGR))
    word = text.replace(" ", "")
    is_word = word.isascii() and word.isalpha() and word.strip(_LIKE_DIGITS)
    return word if is_word and score >= _LEGIBLE and len(word) == len(inks) else ""


def _corners(bounds: Bounds) -> Pixels:
    left, top, right, bottom = bounds
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)
