"""Six glass beads in smoked grooves. Everything is a function of the laps, so the loop has no seam."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

from kit.canvas import Canvas, blend
from kit.delivery import deliver
from kit.film import Film
from kit.motion import Point, arc, during, on_dial

SECONDS, CENTRE, SPACING, TAIL = 12, (640, 360), 53, 0.13
NIGHT, PEARL = "#06070b", "#efe9dc"
COLOURS = ("#ff5a3c", "#ff9a3d", "#ffdc6b", "#86e8b4", "#4cc6f5", "#7583ff")
WORDS = (("Thirds", 3.3, 4.7), ("Halves", 5.3, 6.7), ("Thirds", 7.3, 8.7))


class Bead(NamedTuple):
    centre: Point
    tail: Canvas
    glass: Canvas


def ground(c: Canvas) -> None:
    c.box((0, 0), (1280, 720), NIGHT)
    c.glow(CENTRE, 640, "#1b2140", 0.55)
    c.glow(CENTRE, 200, COLOURS[0], 0.1)
    for laps, colour in enumerate(COLOURS, 1):
        for width, opacity in ((20, 0.25), (14, 0.3), (8, 0.35)):
            c.ring(CENTRE, SPACING * laps, width, "#000000", opacity)
        c.ring(CENTRE, SPACING * laps, 1.5, blend(colour, PEARL, 0.35), 0.24)
    c.text("Six Orbits", (64, 662), 42, PEARL, 0.92, serif=True)


def draw(c: Canvas, t: float) -> None:
    beads = [bead(laps, round(laps * t / SECONDS % 1, 6)) for laps in range(1, len(COLOURS) + 1)]
    c.marks += [mark for each in beads for mark in each.tail.marks]
    for thread in pairwise(each.centre for each in beads):
        c.line(thread, 1.6, PEARL, 0.8)
    c.marks += [mark for each in beads for mark in each.glass.marks]
    for word, start, end in WORDS:
        c.text(word, (1216, 90), 42, PEARL, 0.92 * during(t, start, end, 0.18), align="right", serif=True)


@cache
def bead(laps: int, turns: float) -> Bead:
    """Each lap looks like the one before, and is drawn once."""
    radius, colour = SPACING * laps, COLOURS[laps - 1]
    drawn = Bead(on_dial(CENTRE, radius, turns), Canvas(), Canvas())
    tail = arc(CENTRE, radius, turns - TAIL, turns, 6 + 2 * laps)
    drawn.tail.glow(drawn.centre, 84, colour, 0.42)
    drawn.tail.line(tail, 13, colour, 0.75, taper=True)
    drawn.tail.line(tail[len(tail) // 2 :], 4, blend(colour, "#ffffff", 0.7), 0.9, taper=True)
    glass(drawn.glass, drawn.centre, colour)
    return drawn


def glass(c: Canvas, centre: Point, colour: str) -> None:
    """Lit from the upper left: a glint there, and the light gathered on the far side."""
    x, y = centre
    c.disc(centre, 14, blend(colour, "#ffffff", 0.3))
    c.disc(centre, 12.8, blend(colour, NIGHT, 0.3))
    for step in range(1, 6):
        c.disc((x + 0.7 * step, y + 0.9 * step), 12.8 - 1.6 * step, blend(colour, "#ffffff", 0.15 * (step - 1)), 0.55)
    c.disc((x - 4.6, y - 5.6), 2.6, "#ffffff", 0.95)


CUES = [
    (0, "All six beads at twelve o'clock"),
    *((start, f'"{word}" until {end} s') for word, start, end in WORDS),
    (4, "Three spokes"),
    (6, "One vertical line"),
    (8, "Three spokes, two of them exchanged"),
    (SECONDS, "Home: the first frame again"),
]

deliver(Film(SECONDS, ground, draw, CUES))
