"""What the pixels of one line of text show: its height, its contrast, and whether it is cut or printed over."""

import math
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.media.defects.colour import Floats, linear, luminance
from pytest_vibevideo.media.frames import RGB
from pytest_vibevideo.media.inference import running
from pytest_vibevideo.media.text.ocr import Recognition, character_chances, recognise
from pytest_vibevideo.records.text import Box

_INK = 0.4
"""Of the strongest strokes."""
_NOISE_LEVELS = 12
_BLANK_RATIO = 1.08
_BLANK_PIECE = 0.3
_BETWEEN_LINES, _WITHIN_LINE = 0.25, 0.7
"""The upright strokes in a row of pixels, against those in the fullest row."""
_SAME_COLOUR_LEVELS = 80
_LETTER_GAP, _GAP_LIMITS = 0.15, (0.006, 0.012)
"""A cut can fall between two letters. It is a share of the line's height, within shares of the picture's."""
_WORD_GAP = 0.5
_READING_MARGIN = 0.6
_STEM = 2
"""Pixels. A cut may take only the tail of one letter."""
_FUSED = 1.2
"""No single character is this many times as wide as its line is high."""
_GARBLED = 0.06
_LEAST_WIDTH = 3
"""In heights. A squatter box that OCR hesitates over is usually a drawing."""


class Lettering:
    def __init__(self, picture: RGB, box: Box) -> None:
        height, width = picture.shape[:2]
        left, top, right, bottom = (round(edge * height) for edge in box)
        self._size = max(2, min(right - left, bottom - top))
        # OCR's box can stop short of the frame's edge, at the last character that it could read.
        left, right = 0 if left < self._size else left, width if right > width - self._size else right
        top, bottom = 0 if top < self._size / 4 else top, height if bottom > height - self._size / 4 else bottom
        self._edges = {"left": left == 0, "right": right == width, "top": top == 0, "bottom": bottom == height}
        self._pixels = picture[min(top, height - 2) : bottom, min(left, width - 2) : right].copy()
        self._picture_side = min(height, width)

    def is_unchanged_from(self, earlier: "Lettering") -> bool:
        is_same_shape = self._pixels.shape == earlier._pixels.shape
        return is_same_shape and cv2.norm(self._pixels, earlier._pixels, cv2.NORM_INF) <= _NOISE_LEVELS

    def likeness(self, other: "Lettering") -> float:
        """Of the strokes in the same box at another time. It is 1 if they are the same, and less if fainter."""
        shared, mine, theirs = self._products(other)
        return shared / (max(mine, theirs) + 1)

    def agreement(self, other: "Lettering") -> float:
        """Like `likeness`, however faint either is."""
        shared, mine, theirs = self._products(other)
        return shared / (math.sqrt(mine * theirs) + 1)

    def _products(self, other: "Lettering") -> tuple[float, float, float]:
        """Of the two sets of strokes, and of each with itself."""
        if self._pixels.shape != other._pixels.shape:
            return 0, 0, 0
        mine, theirs = (one._strokes - one._strokes.mean() for one in (self, other))
        return float((mine * theirs).sum()), float(np.square(mine).sum()), float(np.square(theirs).sum())

    @cached_property
    def reading(self) -> Recognition:
        """Without the slack that OCR leaves around small print, in which it reads poorly."""
        rows = np.flatnonzero(self._body)
        margin = round(_READING_MARGIN * len(rows))
        with running("Reading on-screen text"):
            return recognise(
                np.ascontiguousarray(self._pixels[max(0, rows[0] - margin) : rows[-1] + margin + 1, :, ::-1])
            )

    @cached_property
    def contrast(self) -> float:
        """WCAG's ratio between the upright strokes and what lies right beside them, so an outline or a plate counts."""
        light = luminance(linear(self._pixels[self._body > 0.5])) + np.float32(0.05)
        opened, closed = (cv2.morphologyEx(light, how, self._kernel[:1]) for how in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE))
        ratios = np.maximum(light / opened, closed / light)
        by_row = np.maximum.reduceat(ratios, np.arange(0, ratios.shape[1], max(1, self._size // 2)), axis=1)
        by_character = np.percentile(by_row, 70, axis=0)  # a neighbour can reach into a few rows
        inked = by_character[by_character > _BLANK_RATIO]
        return float(np.percentile(inked, 30)) if len(inked) else 1.0

    @property
    def height_share(self) -> float:
        """Of an average character, as a share of the picture's shorter side."""
        return float(self._body.sum() / self._picture_side)

    @cached_property
    def _body(self) -> Floats:
        """For each row, how much of the line's upright strokes it holds, from 0 to 1.

        Each piece of the line has an equal say, so scenery behind a few characters has little. A rule has no upright
        strokes, and stripes add the same to every row.
        """
        edges = np.abs(np.diff(self._pixels.astype(np.int16), axis=1)).max(axis=2)
        pieces = np.add.reduceat(edges, np.arange(0, edges.shape[1], self._size), axis=1, dtype=np.float32)
        pieces -= pieces.min(axis=0)
        middle = slice(len(pieces) // 3, len(pieces) - len(pieces) // 3)
        levels = np.percentile(pieces[middle], 70, axis=0)
        is_inked = levels >= _BLANK_PIECE * np.median(levels)
        shares = np.minimum(pieces[:, is_inked] / (levels[is_inked] + 1), 1)
        body = np.mean(np.percentile(shares, (30, 50, 70), axis=1), axis=0)
        fullest = middle.start + int(body[middle].argmax())
        body = ((body / (body[fullest] + 1e-6) - _BETWEEN_LINES) / (_WITHIN_LINE - _BETWEEN_LINES)).clip(0, 1)
        body[fullest] = 1
        lines = np.cumsum(body == 0)
        return np.asarray(body * (lines == lines[fullest]), np.float32)

    @cached_property
    def cut_edge(self) -> str | None:
        """The edge of the frame that the strokes run into."""
        if not (any(self._edges.values()) and self._ink[self._rows].any()):
            return None
        gap = max(2, round(self._picture_side * np.clip(_LETTER_GAP * self._size / self._picture_side, *_GAP_LIMITS)))
        colours = self._pixels[self._rows].astype(np.int16)
        is_own_colour = (
            np.abs(colours - np.median(colours[self._ink[self._rows]], axis=0)).max(axis=2) < _SAME_COLOUR_LEVELS
        )
        is_border = self._ink.all(axis=0)  # no letter fills the box's margins, both above and below
        ink = self._ink[self._rows] & is_own_colour & ~is_border
        touches = {
            "left": self._runs_up_to_start(ink, gap),
            "right": self._runs_up_to_start(ink[:, ::-1], gap),
            "top": self._rows.start == 0 and ink[0].sum() >= _STEM,
            "bottom": self._rows.stop == len(self._ink) and ink[-1].sum() >= _STEM,
        }
        return next((edge for edge, is_near in self._edges.items() if is_near and touches[edge]), None)

    def _runs_up_to_start(self, ink: NDArray[np.bool_], gap: int) -> bool:
        """Strokes at the edge that stand well apart from the line are scenery."""
        steps = np.diff(np.flatnonzero(ink[:, : 2 * self._size].any(axis=0)))
        return bool(ink[:, :gap].any(axis=1).mean() > 0.05 and steps.max(initial=0) <= _WORD_GAP * self._size)

    @cached_property
    def is_overprinted(self) -> bool:
        """OCR sees two overlapping texts as one line. It gives them away by hesitating where the strokes are fused."""
        if self._pixels.shape[1] < _LEAST_WIDTH * len(self._pixels):
            return False
        fused = self._fused_columns()
        return (
            bool(fused.any()) and float(np.median([self._doubt(fused, scale) for scale in (0.65, 1, 1.4)])) > _GARBLED
        )

    def _doubt(self, columns: NDArray[np.bool_], width_scale: float) -> float:
        """The chance that OCR gives to other characters than its first two choices, summed over these columns.

        A plain character leaves two at most, such as O and 0. OCR can see through an overlap at one width.
        """
        bgr = cv2.resize(self._pixels[..., ::-1], None, fx=width_scale, fy=1, interpolation=cv2.INTER_AREA)
        with running("Reading on-screen text"):
            chances = character_chances(bgr)[:, 1:-1]  # without the blank and the space
        doubts = chances.sum(axis=1) - np.partition(chances, -2, axis=1)[:, -2:].sum(axis=1)
        return float(doubts[columns[np.linspace(0, len(columns) - 1, len(doubts)).astype(int)]].sum())

    def _fused_columns(self) -> NDArray[np.bool_]:
        """Where there is no gap between the strokes for longer than an icon or a foreign letter could be wide."""
        inked = self._ink[self._rows].any(axis=0)
        changes = np.flatnonzero(np.diff(inked, prepend=False, append=False))
        fused, height = np.zeros_like(inked), self._rows.stop - self._rows.start
        for start, stop in zip(changes[::2], changes[1::2], strict=True):
            if stop - start > _FUSED * height:
                fused[max(0, start - height // 2) : stop + height // 2] = True
        return fused

    @property
    def _kernel(self) -> NDArray[np.uint8]:
        """Wider than any stroke."""
        return np.ones((self._size // 2 | 1,) * 2, np.uint8)

    @cached_property
    def _strokes(self) -> Floats:
        """How far each pixel of a thin shape stands out. The gaps between letters are thin too, but are background."""
        lighter, darker = (
            cv2.morphologyEx(self._pixels, how, self._kernel) for how in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
        )
        from_background = self._pixels - np.median(self._pixels[::2, ::2], axis=(0, 1)).astype(np.float32)
        red, green, blue = np.moveaxis(
            np.maximum(np.minimum(lighter, from_background), np.minimum(darker, -from_background)), 2, 0
        )
        return np.asarray(np.maximum(np.maximum(red, green), blue), np.float32)

    @cached_property
    def _ink(self) -> NDArray[np.bool_]:
        return np.asarray(self._strokes > _INK * np.percentile(self._strokes, 98))

    @cached_property
    def _rows(self) -> slice:
        """Those of the line itself, without its neighbours or the edge of a plate."""
        crossings = np.count_nonzero(np.diff(self._ink, axis=1), axis=1)
        changes = np.flatnonzero(np.diff(crossings >= 2, prepend=False, append=False)).tolist()
        bands = [slice(start, stop) for start, stop in zip(changes[::2], changes[1::2], strict=True)]
        return max(bands, key=lambda band: crossings[band].sum(), default=slice(0, len(crossings)))
