"""The files in which the teacher hands over a construction."""

from pathlib import Path
from random import Random

from pytest_vibevideo.families.derivation.construction import COLUMNS, ROWS, Construction, ConstructionStep
from pytest_vibevideo.families.kit.briefs import write_csv
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.photo import PAPER, PENCIL, photograph_sheet
from pytest_vibevideo.families.kit.tangle import label_place, tangle
from pytest_vibevideo.families.kit.tearing import photograph_three_sheets


def write_inputs(rng: Random, construction: Construction, level: int, inputs: Path) -> None:
    given, steps = construction.given, construction.steps
    if level < 4:
        write_csv(inputs / "points.csv", ("point", "x", "y"), [(name, *place) for name, place in given.items()])
    elif level == 4:
        photograph_sheet(_sketch(rng, given, 470), rng, inputs / "sketch.jpg", curl=5)
    else:
        letterings = [{name: name for name in given}]
        for number in (2, 3):
            shuffled = zip(given, rng.sample(list(given), len(given)), strict=True)
            letterings.append({name: f"{letter}{number}" for name, letter in shuffled})
        sketches = [_sketch(rng, {names[name]: at for name, at in given.items()}, 930) for names in letterings]
        photograph_three_sheets(sketches, rng, inputs, "sketch")
        steps = [_relettered(step, letterings[index * 3 // len(steps)]) for index, step in enumerate(steps)]
    listed = rng.sample(steps, len(steps)) if level >= 3 else steps
    (inputs / "steps.txt").write_text("".join(f"{step}\n" for step in listed), encoding="utf-8")


def _relettered(step: ConstructionStep, names: dict[str, str]) -> ConstructionStep:
    return step.model_copy(update={"uses": [names.get(name, name) for name in step.uses]})


def _sketch(rng: Random, given: dict[str, tuple[int, int]], length: float) -> Canvas:
    """The given points on squared paper, each with a long leader line to its letter."""
    side, left, top = 56, 110, 90
    area = left, top, right, bottom = left, top, left + side * COLUMNS, top + side * ROWS
    sheet = Canvas.filled(right + left, bottom + top, PAPER)
    for x in range(left, right + 1, side):
        sheet.line([(x, top), (x, bottom)], 1, (150, 184, 200))
    for y in range(top, bottom + 1, side):
        sheet.line([(left, y), (right, y)], 1, (150, 184, 200))
    sheet.line([(left, top), (left, bottom), (right, bottom)], 3, (110, 150, 176))
    starts = [(left + side * x, bottom - side * y) for x, y in given.values()]
    for name, start, leader in zip(given, starts, tangle(rng, starts, area, length), strict=True):
        sheet.line(leader, 2, PENCIL)
        sheet.disc(start, 7, PENCIL)
        sheet.text(name, label_place(leader, area, 22), 30, PENCIL)
    return sheet
