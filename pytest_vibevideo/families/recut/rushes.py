"""A day's random takes, and the file in which they are handed over."""

import colorsys
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np
from pydantic import BaseModel

from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.encoding import Encoder
from pytest_vibevideo.families.kit.palette import FPS, Rgb
from pytest_vibevideo.families.kit.soundtrack import loudness_outline
from pytest_vibevideo.families.kit.synthesis import RATE, Samples, SpokenLine, speak_all
from pytest_vibevideo.families.recut.footage import CLIP_S, PASS_S, SHUFFLE_S, Pass, Take, beeps

CLIPS = 6
RUSHES = "rushes.mp4"

_NUMBERS = ("one", "two", "three", "four", "five", "six")
_VOICES = ("en-us", "en-us+f3", "en+m3", "en+f2")
_SPOILT_TAKES = {1: 0, 2: 0, 3: 3, 4: 4, 5: 18}


class Clip(BaseModel):
    take: Take
    start_s: float
    """In the rushes."""
    outline: list[int]
    """Of its sound's loudness."""


class CutList(BaseModel):
    clips: list[Clip]


def shoot(rng: Random, level: int, inputs: Path) -> CutList:
    takes, good = plan_takes(rng, level)
    sounds = [take.sound(slate, level >= 3) for take, slate in zip(takes, _slates(rng, takes, level), strict=True)]
    starts_s = [0, *accumulate(take.duration_s for take in takes)]

    def draw(time_s: float) -> Canvas:
        index = bisect_right(starts_s, time_s + 0.5 / FPS) - 1
        return takes[index].draw(time_s - starts_s[index])

    Encoder().write(inputs / RUSHES, starts_s[-1], draw, np.concatenate(sounds))
    clips = []
    for take in good:
        index = takes.index(take)
        sound = sounds[index][round(take.bell_s * RATE) :][: round(CLIP_S * RATE)]
        clips.append(Clip(take=take, start_s=starts_s[index] + take.bell_s, outline=loudness_outline(sound, RATE)))
    return CutList(clips=clips)


def plan_takes(rng: Random, level: int) -> tuple[list[Take], list[Take]]:
    """All the takes in the order of the rushes, and the six that belong in the reel."""
    numbers = [*range(1, CLIPS + 1), *rng.choices(range(1, CLIPS + 1), k=_SPOILT_TAKES[level])]
    hues = rng.sample(range(len(numbers)), len(numbers))
    takes = [
        _random_take(rng, number, _cloth(hue / len(numbers)), level) for number, hue in zip(numbers, hues, strict=True)
    ]
    good = takes[:CLIPS]
    if level > 1:
        rng.shuffle(takes)
    for index, take in enumerate(takes):
        # At level 5 an earlier take may have worked too, so that finding one that did proves nothing.
        is_superseded = level == 5 and index < takes.index(good[take.number - 1]) and rng.random() < 0.4
        works = take in good or is_superseded
        take.mat = (take.last_place_of_ball() + (0 if works else rng.randrange(1, take.cups))) % take.cups
    return takes, good


def _cloth(share: float) -> Rgb:
    """From green to violet, so that it is never the colour of the cups."""
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(0.25 + 0.5 * share, 0.45, 0.55))
    return red, green, blue


def _random_take(rng: Random, number: int, cloth: Rgb, level: int) -> Take:
    cups = {1: 3, 2: 3, 3: 4, 4: 5, 5: 10}[level]
    rounds = []
    for _ in range(rng.randint(6, 7) + {4: 2, 5: 10}.get(level, 0)):
        places = rng.sample(range(cups), cups)
        pairs = [(places[2 * lane], places[2 * lane + 1]) for lane in range(4 if level == 5 else 1)]
        rounds.append([Pass(places=pair, is_feint=level >= 4 and rng.random() < 0.3) for pair in pairs])
    lengths_s = [rng.randint(9, 14) / FPS if level == 5 else PASS_S for _ in rounds]
    latest_bell_s = SHUFFLE_S + sum(lengths_s) - CLIP_S
    crossings_s = np.arange(SHUFFLE_S + 1, latest_bell_s + 1.2, 1.5).tolist() if level == 5 else []
    return Take(
        number=number,
        cups=cups,
        ball=rng.randrange(cups),
        mat=0,
        rounds=rounds,
        clinks=rng.sample(range(len(rounds)), 5) if level == 5 else [],
        bell_s=rng.randint(round(SHUFFLE_S * FPS), round(latest_bell_s * FPS)) / FPS,
        cloth=cloth,
        sway=max(0, 3 * level - 9),
        noise_seed=rng.getrandbits(32),
        round_lengths_s=lengths_s,
        passers_by=[(time_s, rng.choice((-1, 1)) * rng.uniform(350, 550)) for time_s in crossings_s],
    )


def _slates(rng: Random, takes: list[Take], level: int) -> list[Samples]:
    if level < 4:
        return [beeps(take.number) for take in takes]
    voices = _VOICES if level == 5 else _VOICES[:1]
    return speak_all([SpokenLine(f"Trick {_NUMBERS[take.number - 1]}.", rng.choice(voices)) for take in takes])
