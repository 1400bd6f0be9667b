"""A random rig that is fair to simulate, and the files that describe it."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path
from random import Random

import numpy as np

from pytest_vibevideo.families.kit.briefs import write_csv
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.encoding import Encoder
from pytest_vibevideo.families.kit.palette import HEIGHT, PALETTE, WIDTH, Color
from pytest_vibevideo.families.kit.photo import hand_held
from pytest_vibevideo.families.physics.simulation import BOX, DURATION_S, RADIUS, Ball, Rig, Simulation, simulate

COLORS: tuple[Color, ...] = ("red", "blue", "green", "yellow", "purple", "cyan")
NOTES = {"C5": 72, "E5": 76, "G5": 79, "A5": 81, "D5": 74, "B5": 83}
STRETCHES = 6
FOOTAGE_S = {4: (0.0, 3.6), 5: (5.2, 7.8)}
"""The times of the experiment that the footage covers."""
LOST_TILTS_S = (1.2, 2.2, 3.2)
"""When the case is tilted at level 5, by amounts that the brief does not give."""

_BALLS = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6}
_BOUNCES = (0.75, 0.8, 0.85, 0.9, 0.95)
_SLATS = {4: (), 5: (130, 290, 450)}


def random_rig(rng: Random, level: int) -> Rig:
    while True:
        balls = [
            Ball(
                position=(rng.randrange(80, 561, 10), rng.randrange(80, 221, 10)),
                velocity=(rng.choice((-1, 1)) * rng.randrange(60, 261, 10), rng.randrange(-160, 161, 10)),
                bounce=rng.choice(_BOUNCES),
                mass=rng.randint(1, 3),
            )
            for _ in range(_BALLS[level])
        ]
        gravity = [(0.0, 0.0, float(rng.randrange(260, 401, 20)))]
        if level >= 3:
            times_s = (*LOST_TILTS_S * (level == 5), 4.0, 6.2)
            gravity += [(time_s, rng.randrange(-200, 201, 50), rng.randrange(-300, 301, 150)) for time_s in times_s]
        rig = Rig(balls=balls, gravity=gravity, balls_collide=level >= 3)
        if _is_fair(rig, level):
            return rig


def _is_fair(rig: Rig, level: int) -> bool:
    """It has no faint impacts, forgives small errors of arithmetic, and its footage tells all that is not listed."""
    if any(abs(complex(*a.position) - complex(*b.position)) < 3 * RADIUS for a, b in combinations(rig.balls, 2)):
        return False
    flight = simulate(rig)
    impacts = [impact for impact in flight.impacts if impact.time_s < DURATION_S]
    if not flight.is_whole or min(impact.speed for impact in impacts) < 15:
        return False
    inner = (impact.time_s * STRETCHES / DURATION_S for impact in impacts)
    if len({int(place) for place in inner if 0.2 < place % 1 < 0.8}) < STRETCHES:
        return False
    if level == 5 and not _is_well_mixed(flight, *FOOTAGE_S[level]):
        return False
    # Each collision magnifies an error, so only exact arithmetic survives level 5. Its brief says so.
    for sign in (-1e-7, 1e-7) if level == 5 else (-0.001, 0.001):
        nudged = rig.model_copy(deep=True)
        for index, ball in enumerate(nudged.balls):
            ball.position = ball.position[0] + sign * (-1) ** index, ball.position[1] + sign
        if _farthest_apart(flight, simulate(nudged), 0, DURATION_S) > 2:
            return False
    rivals = _near_misses(rig, level) if level in FOOTAGE_S else ()
    return all(_farthest_apart(flight, simulate(rival), *FOOTAGE_S[level]) > 6 for rival in rivals)


def _is_well_mixed(flight: Simulation, start_s: float, end_s: float) -> bool:
    """Many balls collide before the film starts. By its end collisions link them all, and so tell their masses."""
    pairs = [(one, other) for one, other in pairwise(flight.impacts) if one.time_s == other.time_s < end_s]
    linked = {0}
    for _ in flight.states[0].positions:
        linked = linked.union(*({one.ball, other.ball} for one, other in pairs if {one.ball, other.ball} & linked))
    return len(linked) == len(flight.states[0].positions) and sum(one.time_s < start_s for one, _ in pairs) >= 12


def _near_misses(rig: Rig, level: int) -> Iterator[Rig]:
    """The rig with one unlisted figure changed by one notch."""
    for index, ball in enumerate(rig.balls):
        x, y = ball.velocity
        rivals = []
        for sign in (-1, 1):
            rivals.append(ball.model_copy(update={"velocity": (x + 10 * sign, y)}))
            rivals.append(ball.model_copy(update={"velocity": (x, y + 10 * sign)}))
            rivals.append(ball.model_copy(update={"bounce": ball.bounce + 0.05 * sign}))
            if level == 5 and 1 <= ball.mass + sign <= 3:
                rivals.append(ball.model_copy(update={"mass": ball.mass + sign}))
        for rival in rivals:
            yield rig.model_copy(update={"balls": [*rig.balls[:index], rival, *rig.balls[index + 1 :]]})
    for index, (time_s, x, y) in enumerate(rig.gravity):
        for across, down in ((-50, 0), (50, 0), (0, -150), (0, 150)) if time_s in LOST_TILTS_S else ():
            tilt = time_s, x + across, y + down
            yield rig.model_copy(update={"gravity": [*rig.gravity[:index], tilt, *rig.gravity[index + 1 :]]})


def _farthest_apart(first: Simulation, second: Simulation, start_s: float, end_s: float) -> float:
    times = np.linspace(start_s, end_s, 30)
    return max(float(np.abs(np.subtract(first.positions(time_s), second.positions(time_s))).max()) for time_s in times)


def write_inputs(rig: Rig, level: int, inputs: Path) -> None:
    header = ["ball", "note", "x", "y", *["vx", "vy", "bounce"] * (level < 4), *["mass"] * (level in (3, 4))]
    rows = []
    for color, name, ball in zip(COLORS, NOTES, rig.balls, strict=False):
        launch = [*map(round, ball.velocity), ball.bounce] * (level < 4)
        rows.append([color, name, *map(round, ball.position), *launch, *[ball.mass] * (level in (3, 4))])
    write_csv(inputs / "balls.csv", header, rows)
    if level in FOOTAGE_S:
        _film(simulate(rig), level, inputs / "trial.mp4")


def _film(flight: Simulation, level: int, path: Path) -> None:
    start_s, end_s = FOOTAGE_S[level]
    left, top, right, bottom = BOX
    bench = Canvas.filled(WIDTH, HEIGHT, (92, 86, 80))
    bench.box((left - 8, top - 8, right + 8, bottom + 8), (52, 42, 34))
    bench.box((left, top, right - 0.5, bottom - 0.5), (196, 192, 180))
    for x in range(left + 40, right, 80):
        for y in range(top + 45, bottom, 100):
            bench.disc((x, y), 9, (132, 132, 134))

    def draw(time_s: float) -> Canvas:
        canvas = bench.copy()
        for color, position in zip(COLORS, flight.positions(start_s + time_s), strict=False):
            canvas.disc((position.real, position.imag), RADIUS, PALETTE[color] if level == 5 else (104, 108, 116))
            canvas.disc((position.real - 4, position.imag - 5), 4, (214, 218, 224))
        for x in _SLATS[level]:
            canvas.box((x, top - 20, x + 56, bottom + 14), (110, 102, 96))
        return hand_held(canvas, time_s, sway=2 * level - 4)

    Encoder().write(path, end_s - start_s, draw)
