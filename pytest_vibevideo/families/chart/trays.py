"""Pictures of bean pods heaped on a tray."""

import math
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.palette import BLACK, WHITE, Rgb, blend

Spine = NDArray[np.float64]
"""Evenly spaced points along the middle of a pod."""

_POINTS = 30
_ZOOM = 1.5
"""Pixels of the picture for each unit of a heap."""
_GREENS, _YELLOWS = ((74, 132, 52), (112, 160, 64)), ((196, 184, 84), (220, 204, 104))
_BLIGHT = (104, 58, 30)


def draw_tray(rng: Random, sound: int, blighted: int = 0, yellow: int = 0) -> Canvas:
    """That many sound green pods, green ones with spots, and yellow ones. The tray grows with the heap."""
    kinds = ["sound"] * sound + ["blighted"] * blighted + ["yellow"] * yellow
    rng.shuffle(kinds)
    spread = max(1, math.sqrt(len(kinds) / 36))
    width, height = round(720 * spread * _ZOOM), round(540 * spread * _ZOOM)
    canvas = Canvas.filled(width, height, (120, 96, 72))
    canvas.box((20, 20, width - 20, height - 20), (214, 208, 194), 44)
    for _ in range(rng.randint(3, 6)):
        _draw_leaf(canvas, rng)
    spines, hidden = heap(rng, len(kinds), spread)
    for kind, spine, is_hidden in zip(kinds, spines, hidden, strict=True):
        _draw_pod(canvas, _ZOOM * spine, blend(*(_YELLOWS if kind == "yellow" else _GREENS), rng.random()))
        in_view = np.flatnonzero(~is_hidden[2:-2]) + 2
        for index in rng.sample(in_view.tolist(), rng.randint(1, 3)) if kind == "blighted" else ():
            canvas.disc(_ZOOM * spine[index], 4.5, _BLIGHT)
    return canvas


def heap(rng: Random, pods: int, spread: float) -> tuple[list[Spine], NDArray[np.bool]]:
    """The spines from the bottom up, and which of their points are covered. Each shows its tips and half its length."""
    size = np.array([720, 540]) * spread
    spines: list[Spine] = []
    below, hidden = np.zeros((0, _POINTS, 2), int), np.zeros((0, _POINTS), bool)
    while len(spines) < pods:
        spine = _random_spine(rng) + size * (rng.gauss(0.5, 0.1), rng.gauss(0.5, 0.1))
        if (spine < 34).any() or (spine > size - 34).any():
            continue
        cover = np.zeros(size[::-1].astype(int), np.uint8)
        cv2.polylines(cover, [spine.astype(np.int32)], False, (1,), 17)
        now_hidden = hidden | (cover[below[..., 1], below[..., 0]] > 0)
        if not now_hidden[:, [0, 1, -2, -1]].any() and (now_hidden.mean(axis=1) <= 0.5).all():
            spines.append(spine)
            below, hidden = np.array(spines, int), np.vstack([now_hidden, np.zeros(_POINTS, bool)])
    return spines, hidden


def _random_spine(rng: Random) -> Spine:
    """Centred on the origin. Its curvature changes evenly along it, so it may be a C, a J or an S."""
    step = rng.uniform(130, 280) / _POINTS
    curvature = np.linspace(rng.uniform(-1, 1), rng.uniform(-1, 1), _POINTS) / 70
    headings = rng.uniform(0, math.tau) + step * curvature.cumsum()
    spine = step * np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(axis=0)
    return np.asarray(spine - spine.mean(axis=0))


def _draw_pod(canvas: Canvas, spine: Spine, skin: Rgb) -> None:
    across = np.gradient(spine, axis=0)[:, ::-1] * (1, -1)
    taper = np.sin(np.linspace(0.05, math.pi - 0.05, len(spine))) ** 0.4
    across *= (taper / np.linalg.norm(across, axis=1))[:, None]
    for half_width, color in ((9.5, blend(skin, BLACK, 0.6)), (7, skin), (1.2, blend(skin, WHITE, 0.2))):
        canvas.polygon(np.concatenate([spine + half_width * across, (spine - half_width * across)[::-1]]), color)


def _draw_leaf(canvas: Canvas, rng: Random) -> None:
    height, width = canvas.pixels.shape[:2]
    centre = np.array([rng.uniform(130, width - 130), rng.uniform(130, height - 130)])
    angle = rng.uniform(0, math.tau)
    turn = np.array([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))])
    along = np.linspace(-1, 1, 20)
    edge = np.column_stack([70 * along, 40 * (1 - along**2)])
    canvas.polygon(centre + np.concatenate([edge, -edge]) @ turn, (118, 158, 88))
    canvas.line(centre + np.array([(-66, 0), (66, 0)]) @ turn, 1, (176, 200, 140))
