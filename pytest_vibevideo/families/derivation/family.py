"""The construction's task, its verifier and its reference video."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.families.derivation.construction import (
    COLUMNS,
    ROWS,
    Construction,
    StepResult,
    random_construction,
)
from pytest_vibevideo.families.derivation.inputs import write_inputs
from pytest_vibevideo.families.family import Family, GeneratedTask, Requirement
from pytest_vibevideo.families.kit.briefs import write_brief
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.palette import PALETTE, Point, around
from pytest_vibevideo.families.kit.screen import LABELS, Screen, centre, first_miss, frame_times, miss
from pytest_vibevideo.families.kit.style import Style
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.video import Video

UNIT, ORIGIN = 20, (40, 330)
FIRST_STEP_S, STEP_S, STROKE_S, AT_REST_S = 0.8, 1.2, 0.6, 0.96

_SHEET = (40, 50, 600, 330)
_GIVEN_AND_STEPS = {1: (4, 6), 2: (5, 8), 3: (6, 10), 4: (7, 10), 5: (14, 12)}


class DerivationFamily(Family[Construction]):
    name, category, solution_type = "derivation", "explainers", Construction
    faults = {
        "strokes_appear_whole": "stroke",
        "stroke_stops_short": "stroke",
        "point_off_by_half_a_unit": "point",
        "earlier_points_vanish": "point",
        "steps_swapped": "point",
    }

    def generate(self, rng: Random, level: int, language: str, inputs: Path) -> GeneratedTask[Construction]:
        construction = random_construction(rng, *_GIVEN_AND_STEPS[level], level)
        steps = construction.steps
        write_inputs(rng, construction, level, inputs)
        requirements = []
        for number, step in enumerate(steps, 1):
            requirements += [
                Requirement(f"stroke-{number}", f"the stroke for {step.name} growing in step {number}"),
                Requirement(f"point-{number}", f"{step.name} marked in step {number}, with the earlier points"),
            ]
        duration_s = _duration_s(construction)
        brief = write_brief(__file__, language, level=level, steps=len(steps), duration_s=duration_s, has_sound=False)
        return GeneratedTask(brief.splitlines()[0], brief, requirements, construction, duration_s)

    def verify(self, solution: Construction, video: Video) -> Mapping[str, Answer]:
        screen, points, answers = Screen(video), solution.given_points, {}
        for number, (step, outcome) in enumerate(zip(solution.steps, solution.outcomes(), strict=True), 1):
            points[step.name] = outcome.point
            start_s = _start_s(number)
            answers[f"stroke-{number}"] = first_miss(_stroke_misses(screen, start_s, outcome, points))
            answers[f"point-{number}"] = first_miss(_point_misses(screen, start_s + AT_REST_S, step.name, points))
        return answers

    def render(self, solution: Construction, inputs: Path, target: Path, rng: Random, fault: str | None = None) -> None:
        style, shown = Style.random(rng), list(zip(solution.steps, solution.outcomes(), strict=True))
        spoilt = rng.randrange(1, len(shown))
        step, (point, stroke) = shown[spoilt]
        if fault == "point_off_by_half_a_unit":
            shown[spoilt] = step, StepResult(point + 0.5, stroke)
        elif fault == "stroke_stops_short":
            shown[spoilt] = step, StepResult(point, stroke[:28])
        elif fault == "steps_swapped":
            shown[spoilt - 1 : spoilt + 1] = shown[spoilt], shown[spoilt - 1]
        sheets, width = [_draw_grid(style)], rng.randint(4, 6)
        for _, outcome in shown:
            sheets.append(sheets[-1].copy())
            sheets[-1].line(_pixels(outcome.stroke), 1, style.tint(0.4))

        def draw(time_s: float) -> Canvas:
            done = min(max(0, math.floor((time_s - FIRST_STEP_S) / STEP_S + 0.001)), len(shown) - 1)
            canvas, (step, outcome), start_s = sheets[done].copy(), shown[done], _start_s(done + 1)
            if time_s >= start_s:
                share = 1 if fault == "strokes_appear_whole" else style.progress(time_s, start_s, STROKE_S)
                canvas.line(_pixels(outcome.stroke)[: 1 + round(64 * share)], width, PALETTE["blue"])
                canvas.text(str(step).split(" Stroke")[0], (320, 346), 14, style.ink)
                style.caption(canvas, f"Step {done + 1} of {len(shown)}")
            points = solution.given_points
            if fault != "earlier_points_vanish":
                points |= {earlier.name: made.point for earlier, made in shown[:done]}
            if time_s >= start_s + STROKE_S:
                points[step.name] = outcome.point
            for name, point in points.items():
                canvas.text(name, _pixel(point + 0.6 + 0.55j), 13, style.ink)
            for name, point in points.items():
                style.ball(canvas, _pixel(point), 6.5, "red" if name == step.name else "green")
            return canvas

        style.encoder.write(target, _duration_s(solution), draw)


def _start_s(number: int) -> float:
    return FIRST_STEP_S + (number - 1) * STEP_S


def _duration_s(construction: Construction) -> float:
    return round(_start_s(len(construction.steps) + 1) + 0.4, 2)


def _pixel(point: complex) -> Point:
    return ORIGIN[0] + UNIT * point.real, ORIGIN[1] - UNIT * point.imag


def _pixels(points: NDArray[np.complex128]) -> NDArray[np.float64]:
    return np.array([_pixel(point) for point in points])


def _point_misses(screen: Screen, time_s: float, newest: str, points: dict[str, complex]) -> Iterator[Answer]:
    others = np.isin(screen.labels(time_s), (LABELS["red"], LABELS["green"]))
    for name, point in reversed(points.items()):
        box = left, top, right, bottom = around(_pixel(point), 13)
        dot = screen.find(time_s, "red" if name == newest else "green", box, least_pixels=12)
        if not dot or math.dist(centre(dot), _pixel(point)) > 4.5:
            words = (
                f"no {'red' if name == newest else 'green'} dot marks {name} at ({point.real:.2f}, {point.imag:.2f})"
            )
            yield miss(words, time_s, box)
        others[round(top) : round(bottom), round(left) : round(right)] = False
    if np.count_nonzero(others[_SHEET[1] : _SHEET[3], _SHEET[0] : _SHEET[2]]) > 60:
        yield miss("a dot marks a place that is not derived yet", time_s)


def _stroke_misses(screen: Screen, start_s: float, outcome: StepResult, points: dict[str, complex]) -> Iterator[Answer]:
    stroke, rest_s = _pixels(outcome.stroke), start_s + AT_REST_S
    dots = np.array([_pixel(point) for point in points.values()])
    uncovered = stroke[np.linalg.norm(stroke[:, None] - dots, axis=2).min(axis=1) > 10].round().astype(int)

    def drawn_share(time_s: float) -> float:
        is_blue = screen.labels(time_s) == LABELS["blue"]
        return sum(bool(is_blue[y - 4 : y + 4, x - 4 : x + 4].any()) for x, y in uncovered) / len(uncovered)

    length = np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum()
    if (share := drawn_share(rest_s)) < 0.85:
        yield miss(f"only {share:.0%} of the right stroke is blue", rest_s)
    elif screen.count(rest_s, "blue", _SHEET) > 10 * length + 200:
        yield miss("much is blue besides the stroke", rest_s)
    elif not any(0.15 < drawn_share(time_s) < 0.8 for time_s in frame_times(start_s, start_s + STROKE_S)):
        yield miss("the stroke is never seen half drawn", start_s + STROKE_S / 2)


def _draw_grid(style: Style) -> Canvas:
    canvas = style.background("A construction, step by step")
    for x in range(COLUMNS + 1):
        canvas.line([_pixel(complex(x, 0)), _pixel(complex(x, ROWS))], 1, style.tint(0.07))
    for y in range(ROWS + 1):
        canvas.line([_pixel(complex(0, y)), _pixel(complex(COLUMNS, y))], 1, style.tint(0.07))
    return canvas


FAMILY = DerivationFamily()
