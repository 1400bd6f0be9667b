"""Drawing the district, for the reference video and for the client's photographs."""

import math
from string import ascii_uppercase

import numpy as np

from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.palette import BLACK, PALETTE, WHITE, Rgb, blend
from pytest_vibevideo.families.scene.model import Camera, Tower

_SHADE = (0.12, 0.3, 0.38, 0.22)


def draw_ground(canvas: Canvas, camera: Camera, side: int, board: Rgb, lines: Rgb) -> None:
    low, high = -0.25, side + 0.25
    canvas.polygon(camera.project(np.array([(low, low, 0), (high, low, 0), (high, high, 0), (low, high, 0)])), board)
    for step in range(side + 1):
        for ends in ([(step, 0, 0), (step, side, 0)], [(0, step, 0), (side, step, 0)]):
            canvas.line(camera.project(np.array(ends, float)), 1, lines)


def draw_towers(canvas: Canvas, camera: Camera, towers: list[Tower], *, floor_lines: bool, edges: bool) -> None:
    """In the order given."""
    for tower in towers:
        rgb = PALETTE[tower.color]
        for outline, side in camera.faces(tower):
            shade = blend(rgb, WHITE, 0.15) if side == 4 else blend(rgb, BLACK, _SHADE[side])
            canvas.polygon(outline, shade)
            if edges:
                canvas.line(outline[[0, 1, 2, 3, 0]], 1, blend(shade, BLACK, 0.4))
            for floor in range(1, tower.storeys) if floor_lines and side < 4 else ():
                ends = tower.corners(floor, floor)[[side, (side + 1) % 4]]
                canvas.line(camera.project(ends), 1, blend(shade, BLACK, 0.3))


def draw_plot_names(canvas: Canvas, camera: Camera, side: int, ink: Rgb) -> None:
    """Letters beside the south and north edges, and numbers beside the west and east ones."""
    for index in range(side):
        for edge in (-0.6, side + 0.6):
            for words, place in (
                (ascii_uppercase[index], (index + 0.5, edge, 0)),
                (str(index + 1), (edge, index + 0.5, 0)),
            ):
                size = round(0.33 * camera.focal_length / math.dist(place, camera.position))
                canvas.text(words, camera.project(np.array([place]))[0], size, ink)
