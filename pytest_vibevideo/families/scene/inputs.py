"""A random district, and the list, the log or the photographs that describe it."""

from collections import Counter
from itertools import product
from pathlib import Path
from random import Random

import cv2
import numpy as np

from pytest_vibevideo.families.kit.briefs import write_csv
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.palette import Color
from pytest_vibevideo.families.kit.photo import PAPER, PENCIL, photograph_sheet, save_photo
from pytest_vibevideo.families.kit.tearing import Tearing, photograph_scraps, tear
from pytest_vibevideo.families.scene.drawing import draw_ground, draw_plot_names, draw_towers
from pytest_vibevideo.families.scene.model import Camera, District, Pose, Tower

COLORS: tuple[Color, ...] = ("red", "yellow", "green", "blue", "purple")
DURATION_S, TALLEST = 7.2, 6

_SIDES = {1: 3, 2: 4, 3: 4, 4: 5, 5: 12}
_SPANS = {4: 8, 5: 3.2}
"""The plots across a photograph: the whole model, or a close-up."""


def random_district(rng: Random, level: int) -> District:
    side = _SIDES[level]
    towers = [
        Tower(column=column, row=row, storeys=rng.randint(1, TALLEST if level > 1 else 4), color=rng.choice(COLORS))
        for row, column in product(range(side), repeat=2)
    ]
    azimuth, way, path = rng.randrange(360), rng.choice((-1, 1)), []
    for time_s in (0, DURATION_S) if level == 1 else (0, 2.4, 4.8, DURATION_S):
        distance = round(4 + 1.55 * side + rng.uniform(0, 1), 1)
        path.append((time_s, Pose(azimuth + way * round(50 * time_s), rng.randint(28, 46), distance)))
    return District(side=side, towers=towers, path=path)


def write_inputs(rng: Random, district: District, level: int, inputs: Path) -> None:
    write_csv(inputs / "camera.csv", ("time_s", *Pose._fields), [(time_s, *pose) for time_s, pose in district.path])
    if level >= 4:
        _write_photos(rng, district, level, inputs)
        return
    towers = [tower.model_copy() for tower in district.towers]
    if level > 1:
        changes = [_undo_a_change(rng, towers) for _ in range(8 * level - 10)]
        (inputs / "changes.txt").write_text("".join(f"{change}\n" for change in reversed(changes)), encoding="utf-8")
    write_csv(
        inputs / "towers.csv", ("plot", "storeys", "colour"), [(one.plot, one.storeys, one.color) for one in towers]
    )


def _write_photos(rng: Random, district: District, level: int, inputs: Path) -> None:
    """At level 5 the prints have curled, and those of the northern half are torn up and mixed."""
    scraps = []
    for number, camera in enumerate(_viewpoints(rng, district, _SPANS[level]), 1):
        canvas, path = Canvas.filled(*camera.size, (168, 160, 150)), inputs / f"model-{number:02}.jpg"
        draw_ground(canvas, camera, district.side, PAPER, (130, 130, 136))
        draw_plot_names(canvas, camera, district.side, PENCIL)
        draw_towers(canvas, camera, camera.far_to_near(district.towers), floor_lines=level == 4, edges=level == 4)
        if level == 4:
            save_photo(canvas.pixels, rng, path)
        elif camera.target[1] < district.side / 2:
            photograph_sheet(canvas, rng, path, curl=16)
        else:
            scraps += tear(canvas, rng, Tearing(scraps=60, scrap_pixels=90, frayed_pixels=2))
    if scraps:
        photograph_scraps(scraps, rng, inputs / "torn")


def _undo_a_change(rng: Random, towers: list[Tower]) -> str:
    """The log is made backwards from the finished district. Returns the line that makes the change again."""
    first, second = rng.sample(towers, 2)
    kind = rng.choice(("swap", "paint", "move", "mirror"))
    if kind == "paint":
        words = f"Paint the tower on {first.plot} {first.color}."
        first.color = rng.choice(COLORS)
        return words
    if kind == "move" and first.storeys > 1:
        count = rng.randint(1, first.storeys - 1)
        first.storeys, second.storeys = first.storeys - count, second.storeys + count
        return f"Move {count} of the storeys on {second.plot} to {first.plot}, where they take that tower's colour."
    row = [tower for tower in towers if tower.row == first.row]
    for one, other in zip(row[: len(row) // 2], row[::-1], strict=False) if kind == "mirror" else [(first, second)]:
        one.storeys, one.color, other.storeys, other.color = other.storeys, other.color, one.storeys, one.color
    if kind == "mirror":
        return f"Reverse the order of the towers in row {first.row + 1}."
    return f"Exchange the towers on {first.plot} and {second.plot}."


def _viewpoints(rng: Random, district: District, span: float) -> list[Camera]:
    """Photographs about `span` plots wide, until each roof is at least half in view in two of them.

    Each shares three roofs with those before it, so that it can be placed without the names of the plots.
    """
    cameras: list[Camera] = []
    views = Counter[str]()
    while wanting := [tower for tower in district.towers if views[tower.plot] < 2]:
        distance = district.side * rng.uniform(1.6, 2.2) + 2
        # Each is far round from the one before, so that two views of a roof tell its height.
        pose = Pose(
            137 * len(cameras) + rng.uniform(0, 40),
            rng.uniform(38, 56) + min(len(cameras) * 5 / district.side, 25),
            distance,
        )
        reach = max(0, district.side - span) / 2 + 0.3
        aim = (rng.choice(wanting).middle - district.target[:2]).clip(-reach, reach)
        target, roll = district.target + np.append(aim, 0), rng.uniform(-0.3, 0.3)
        camera = Camera(target, pose, (800, 640), 640 * distance / span, roll)
        roofs = _roofs_in_view(camera, district.towers)
        if len(views.keys() & roofs) >= 3 if cameras else len(roofs) >= 5:
            cameras.append(camera)
            views.update(roofs)
    return cameras


def _roofs_in_view(camera: Camera, towers: list[Tower]) -> list[str]:
    ranks, plots = np.pad(camera.depth_ranks(towers), 1), []
    for rank, tower in enumerate(camera.far_to_near(towers), 1):
        corners = camera.project(tower.corners(0, tower.storeys)[4:]).astype(np.float32)
        spread = cv2.resize(corners[[0, 1, 3, 2]].reshape(2, 2, 2), (4, 4)).reshape(-1, 2)
        x, y = (0.85 * spread + 0.15 * corners.mean(axis=0) + 1).clip(0, np.array(camera.size) + 1).astype(int).T
        if (ranks[y, x] == rank).mean() >= 0.5:
            plots.append(tower.plot)
    return plots
