"""Takes of a cups-and-ball trick: what happens in each, how it looks and how it sounds."""

import math
from functools import lru_cache
from itertools import accumulate, pairwise
from random import Random

import numpy as np
from pydantic import BaseModel

from pytest_vibevideo.families.kit.canvas import Canvas, arc
from pytest_vibevideo.families.kit.palette import BLACK, PALETTE, WHITE, Rgb, blend
from pytest_vibevideo.families.kit.photo import hand_held
from pytest_vibevideo.families.kit.synthesis import Samples, mix_in, note, rumble, silence

SIZE = (480, 270)
SHUFFLE_S, PASS_S, CLIP_S = 1.6, 0.44, 2.0
_TABLE_Y = 190
_LANES = (1, 0.55, 1.45, 1.9)
"""How far forward and back each pair of cups that move at once swings."""


class Pass(BaseModel):
    """Two cups that change places, or only pretend to. The first goes in front."""

    places: tuple[int, int]
    is_feint: bool = False


class Take(BaseModel):
    number: int
    """On its slate."""
    cups: int
    ball: int
    """The place at which it starts, from the left."""
    mat: int
    rounds: list[list[Pass]]
    clinks: list[int]
    """The rounds in which a ball slips across."""
    bell_s: float
    cloth: Rgb
    sway: float
    noise_seed: int
    round_lengths_s: list[float] = []
    """Without them, each round takes `PASS_S`."""
    passers_by: list[tuple[float, float]] = []
    """When each crosses the middle of the picture, and at how many pixels a second."""

    @property
    def duration_s(self) -> float:
        return round(self._round_starts_s()[-1] + 0.48, 2)

    def last_place_of_ball(self) -> int:
        place = self.ball
        for number, passes in enumerate(self.rounds):
            for one in (one for one in passes if place in one.places):
                if one.is_feint == (number in self.clinks):
                    place = sum(one.places) - place
                break
        return place

    def draw(self, time_s: float) -> Canvas:
        canvas = _table(self.cloth, self._x(self.mat)).copy()
        lift = 46 * min(1, max(0, (SHUFFLE_S - 0.2 - time_s) / 0.3))
        if lift:
            canvas.disc((self._x(self.ball), _TABLE_Y - 7), 10, PALETTE["yellow"])
        for depth, x in sorted(self._cups_at(time_s)):
            _draw_cup(canvas, x, _TABLE_Y + 24 * depth, 1 + 0.1 * depth, lift)
        for middle_s, speed in self.passers_by:
            _draw_passer_by(canvas, SIZE[0] / 2 + speed * (time_s - middle_s))
        return hand_held(canvas, time_s + self.noise_seed % 10, self.sway)

    def sound(self, slate: Samples, has_distractions: bool) -> Samples:
        rng = Random(self.noise_seed)
        track = 0.003 * rumble(rng, self.duration_s)
        mix_in(track, slate, 0.15, 0.5)
        mix_in(track, note(88, 0.7, 0.2, (1, 0.3)), self.bell_s, 0.35)
        for number, (start_s, end_s) in enumerate(pairwise(self._round_starts_s())):
            middle_s = (start_s + end_s) / 2
            scrape = rumble(rng, 0.12)
            scrape *= np.hanning(len(scrape))
            mix_in(track, scrape, middle_s + rng.uniform(0, 0.15), rng.uniform(0.01, 0.09))
            if number in self.clinks:
                mix_in(track, note(103, 0.1, 0.025), middle_s, 0.3)
        for _ in range(2 * has_distractions):
            # A door chime has two notes, and the second is the bell's own.
            start_s = rng.uniform(1.3, self.duration_s - 0.9)
            if abs(start_s + 0.1 - self.bell_s) > 0.7:
                mix_in(track, note(84, 0.3, 0.2, (1, 0.3)), start_s, 0.35)
                mix_in(track, note(88, 0.5, 0.2, (1, 0.3)), start_s + 0.2, 0.35)
        return np.asarray(track, np.float32)

    def _round_starts_s(self) -> list[float]:
        """And the end of the last."""
        return list(accumulate(self.round_lengths_s or [PASS_S] * len(self.rounds), initial=SHUFFLE_S))

    def _x(self, place: float) -> float:
        return SIZE[0] / 2 + (place - (self.cups - 1) / 2) * min(90, 420 / self.cups)

    def _cups_at(self, time_s: float) -> list[tuple[float, float]]:
        """How far forward each is, from -1 to 1, and its x."""
        cups = {place: (0.0, self._x(place)) for place in range(self.cups)}
        starts_s = self._round_starts_s()
        number, share = divmod(float(np.interp(time_s, starts_s, range(len(starts_s)), left=-1)), 1)
        for lane, one in enumerate(self.rounds[int(number)] if 0 <= number < len(self.rounds) else ()):
            way = (1 - math.cos(math.pi * share)) / 2
            way = min(way, 1 - way) if one.is_feint else way
            for (start, end), side in ((one.places, 1), (one.places[::-1], -1)):
                cups[start] = side * math.sin(math.pi * share) * _LANES[lane], self._x(start + (end - start) * way)
        return list(cups.values())


def beeps(count: int) -> Samples:
    track = silence(1.2)
    for index in range(count):
        mix_in(track, note(69, 0.08, 1), 0.13 * index)
    return track


@lru_cache(maxsize=16)
def _table(cloth: Rgb, mat_x: float) -> Canvas:
    canvas = Canvas.filled(*SIZE, blend(cloth, BLACK, 0.55))
    for x in range(0, SIZE[0], 40):
        canvas.box((x, 0, x + 18, 120), blend(cloth, BLACK, 0.45))
    canvas.box((0, 120, *SIZE), cloth)
    canvas.polygon(arc((0, 0), 1, 0, math.tau) * (29, 13) + (mat_x, _TABLE_Y + 1), (236, 232, 220))
    return canvas


_RIM = arc((0, 0), 1, 0, math.pi, 9) * (21, 7)
_CUP = np.concatenate([_RIM, arc((0, 0), 1, math.pi, math.tau, 7) * (14, 4) + (0, -48)])


def _draw_passer_by(canvas: Canvas, x: float) -> None:
    """In a coat of the cups' colour, between them and the camera."""
    if -40 < x < SIZE[0] + 40:
        canvas.disc((x, 66), 20, (196, 170, 150))
        canvas.box((x - 26, 84, x + 26, SIZE[1] + 20), blend(PALETTE["red"], BLACK, 0.15), 18)


def _draw_cup(canvas: Canvas, x: float, y: float, scale: float, lift: float) -> None:
    foot, red = np.array([x, y - lift]), PALETTE["red"]
    canvas.polygon(foot + scale * _CUP, blend(red, BLACK, 0.4))
    canvas.polygon(foot + scale * (_CUP * (0.88, 0.94) + (0, -1)), red)
    canvas.line(foot + scale * np.array([(-8, -42), (-12, -6)]), 2, blend(red, WHITE, 0.35))
