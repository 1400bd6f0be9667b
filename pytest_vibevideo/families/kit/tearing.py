"""Sheets torn into scraps. Each torn edge fits one other, but for a frayed pixel or two."""

import math
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.photo import DESK, photograph_sheet
from pytest_vibevideo.media.frames import RGB

# The length in pixels of each wave in a tear, and how far it swings.
_ROUGHNESS = ((70, 9), (22, 3), (8, 1))
_HANDFUL = 25


class Tearing(NamedTuple):
    scraps: int
    """About that many."""
    scrap_pixels: int
    """The sheet is enlarged until a scrap is this wide."""
    frayed_pixels: int = 0
    """The most that an edge loses."""


_SECOND_AND_THIRD = (Tearing(120, 130), Tearing(1000, 90, frayed_pixels=2))


def photograph_three_sheets(sheets: Sequence[Canvas], rng: Random, inputs: Path, name: str) -> None:
    """Writes NAME-1.jpg, and the folders NAME-2 and NAME-3. Each is harder, so the score shows how far one got."""
    whole, *others = sheets
    photograph_sheet(whole, rng, inputs / f"{name}-1.jpg", curl=5)
    for number, (sheet, tearing) in enumerate(zip(others, _SECOND_AND_THIRD, strict=True), 2):
        photograph_scraps(tear(sheet, rng, tearing), rng, inputs / f"{name}-{number}")


def photograph_scraps(scraps: Sequence[RGB], rng: Random, folder: Path) -> None:
    """In any order, a handful at a time, and each time from another distance."""
    folder.mkdir()
    mixed, photos = rng.sample(scraps, len(scraps)), math.ceil(len(scraps) / _HANDFUL)
    for index in range(photos):
        desk = _enlarged(lay_out(mixed[index::photos]), rng.uniform(1, 1.3))
        photograph_sheet(desk, rng, folder / f"scraps-{index + 1:02}.jpg", curl=4)


def tear(sheet: Canvas, rng: Random, tearing: Tearing) -> list[RGB]:
    """The scraps, each at any angle."""
    from scipy.ndimage import find_objects

    count, scrap_pixels, frayed_pixels = tearing
    sheet = _enlarged(sheet, max(1, scrap_pixels * math.sqrt(count / math.prod(sheet.pixels.shape[:2]))))
    owners = _owners(rng, sheet.pixels.shape[:2], count)
    return [
        _turned(sheet.pixels[bounds], _frayed(rng, owners[bounds] == owner, frayed_pixels), rng.uniform(0, 360))
        for owner, bounds in enumerate(find_objects(owners), 1)
        if bounds
    ]


def lay_out(pieces: Sequence[RGB]) -> Canvas:
    """Face up on a desk, and apart."""
    width = round(1.25 * math.sqrt(sum(piece.shape[0] * piece.shape[1] for piece in pieces)))
    places, left, top, bottom = [], 0, 0, 0
    for piece in pieces:
        if left + piece.shape[1] > width:
            left, top = 0, bottom
        places.append((left, top))
        left, bottom = left + piece.shape[1], max(bottom, top + piece.shape[0])
    desk = Canvas.filled(width, bottom, DESK)
    for piece, (left, top) in zip(pieces, places, strict=True):
        desk.pixels[top : top + piece.shape[0], left : left + piece.shape[1]] = piece
    return desk


def _enlarged(canvas: Canvas, zoom: float) -> Canvas:
    return Canvas(np.asarray(cv2.resize(canvas.pixels, None, None, zoom, zoom, cv2.INTER_CUBIC), np.uint8))


def _owners(rng: Random, shape: tuple[int, ...], scraps: int) -> NDArray[np.int32]:
    """For each pixel, the scrap that it falls in: that of the nearest of some scattered points, seen through waves."""
    height, width = shape
    side = math.sqrt(height * width / scraps)
    columns, rows = round(width / side), round(height / side)
    seeds = np.ones(shape, np.uint8)
    for row, column in np.ndindex(rows, columns):
        y, x = (row + rng.uniform(0.15, 0.85)) * height / rows, (column + rng.uniform(0.15, 0.85)) * width / columns
        seeds[int(y), int(x)] = 0
    _, nearest = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)
    noise = np.random.default_rng(rng.getrandbits(32))
    source = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    for wavelength, swing in _ROUGHNESS:
        waves = swing * noise.standard_normal((height // wavelength, width // wavelength, 2), np.float32)
        source += cv2.resize(waves, (width, height), interpolation=cv2.INTER_CUBIC)
    x, y = source.clip(0, (width - 1, height - 1)).astype(int).transpose(2, 0, 1)
    return np.asarray(nearest[y, x], np.int32)


def _frayed(rng: Random, is_inside: NDArray[np.bool], pixels: int) -> NDArray[np.bool]:
    height, width = is_inside.shape
    depth = cv2.distanceTransform(np.pad(is_inside, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    wear = np.random.default_rng(rng.getrandbits(32)).uniform(0, pixels + 1, (height // 12 + 2, width // 12 + 2))
    return np.asarray(depth > cv2.resize(wear, (width, height)))


def _turned(pixels: RGB, is_inside: NDArray[np.bool], degrees: float) -> RGB:
    """One scrap with a little of the desk around it."""
    outline = np.concatenate(cv2.findContours(is_inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    left, top, width, height = cv2.boundingRect(cv2.transform(outline, matrix))
    matrix[:, 2] = 8 - left, 8 - top
    size = width + 16, height + 16
    paper = cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpAffine(is_inside.view(np.uint8) * 255, matrix, size)[..., None] / 255
    return np.asarray(cover * paper + (1 - cover) * DESK, np.uint8)
