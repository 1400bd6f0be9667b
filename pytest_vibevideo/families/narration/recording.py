"""A dispatcher's orders, and the recording in which they are spoken."""

from pathlib import Path
from random import Random

import numpy as np
from pydantic import BaseModel

from pytest_vibevideo.families.kit.briefs import write_csv
from pytest_vibevideo.families.kit.palette import Color
from pytest_vibevideo.families.kit.soundtrack import loudness_outline
from pytest_vibevideo.families.kit.synthesis import (
    RATE,
    Samples,
    SpokenLine,
    mix_in,
    note,
    rumble,
    silence,
    speak_all,
    write_wav,
)

BOATS: tuple[Color, ...] = ("red", "green", "blue", "yellow", "purple", "orange")
BERTHS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
RECORDING = "radio.wav"

_WOMEN, _MEN = ("en-us+f3", "en+f2", "en-us+f5"), ("en-us", "en+m3", "en-us+m7")
_MORE_WOMEN = ("en-gb-x-rp+f4", "en-029+f2", "en-gb-x-gbclan+linda", "en-us+belinda", "en-gb-scotland+f3", "en+Alicia")
_ORDERS = {1: 10, 2: 10, 3: 10, 4: 12, 5: 150}


class Order(BaseModel):
    start_s: float
    end_s: float
    berths: dict[Color, int]
    """Where each boat is once the order is carried out, from 0."""


class Shift(BaseModel):
    berths: dict[Color, int]
    """At the start."""
    orders: list[Order]
    duration_s: float
    outline: list[int]
    """Of the recording's loudness."""

    def before(self, index: int) -> dict[Color, int]:
        return self.orders[index - 1].berths if index else self.berths


def record_shift(rng: Random, level: int, inputs: Path) -> Shift:
    boats = BOATS[: 4 if level < 4 else 6]
    first = berths = dict(zip(boats, rng.sample(range(len(BERTHS)), len(boats)), strict=True))
    lines: list[tuple[str, dict[Color, int] | None]] = []
    for _ in range(_ORDERS[level]):
        if level >= 3 and rng.random() < 0.2:
            lines.append((f"{rng.choice(boats).title()}, keep clear of {rng.choice(BERTHS)}.", None))
        words, berths = _random_order(rng, berths, level)
        lines.append((words, berths))
    voices = {4: _WOMEN + _MEN, 5: _WOMEN + _MORE_WOMEN}.get(level, _MEN[:1])
    utterances = [SpokenLine(words, rng.choice(voices), rng.randint(150, 185)) for words, _ in lines]
    vocabulary = [*boats, *BERTHS, "to", "swap with", "keep clear of", "no"] if level >= 4 else []
    spoken = speak_all([*utterances, *(SpokenLine(word, voices[0]) for word in vocabulary)])
    for word, samples in zip(vocabulary, spoken[len(lines) :], strict=True):
        (inputs / "words").mkdir(exist_ok=True)
        write_wav(inputs / "words" / f"{word.replace(' ', '-')}.wav", 0.7 * samples)

    track, orders, time_s = silence(4 * len(lines)), [], 0.8
    for (_, after), samples in zip(lines, spoken, strict=False):
        mix_in(track, _with_echo(rng, samples) if level == 5 else samples, time_s, 0.5)
        end_s = round(time_s + len(samples) / RATE, 2)
        orders += [Order(start_s=time_s, end_s=end_s, berths=after)] if after else []
        time_s = round(end_s + rng.uniform(0.9, 1.3), 2)
    duration_s = round(time_s + 0.2, 1)
    track = _with_noise(rng, track[: round(duration_s * RATE)], orders, level)
    if level == 5:
        _add_crosstalk(rng, track, first)
    write_wav(inputs / RECORDING, track)
    if level == 1:
        rows = [(order.start_s, order.end_s, words) for order, (words, _) in zip(orders, lines, strict=True)]
        write_csv(inputs / "cues.csv", ("start_s", "end_s", "words"), rows)
    elif level < 4:
        (inputs / "script.txt").write_text("".join(f"{words}\n" for words, _ in lines), encoding="utf-8")
    return Shift(berths=first, orders=orders, duration_s=duration_s, outline=loudness_outline(track, RATE))


def _random_order(rng: Random, berths: dict[Color, int], level: int) -> tuple[str, dict[Color, int]]:
    boat, other = rng.sample(list(berths), 2)
    berth, slip = rng.sample([berth for berth in range(len(BERTHS)) if berth not in berths.values()], 2)
    if level >= 2 and rng.random() < 0.2:
        return f"{boat.title()} swap with {other}.", berths | {boat: berths[other], other: berths[boat]}
    correction = f"{BERTHS[slip]}, no, " if level >= 3 and rng.random() < 0.25 else ""
    return f"{boat.title()} to {correction}{BERTHS[berth]}.", berths | {boat: berth}


def _with_echo(rng: Random, samples: Samples) -> Samples:
    """As in a small, bare room, which is another each time."""
    from scipy.signal import fftconvolve

    time = np.arange(round(0.2 * RATE)) / RATE
    response = np.random.default_rng(rng.getrandbits(32)).normal(size=len(time)) * np.exp(-time / 0.045)
    response[0] = 1.2 * np.linalg.norm(response)
    heard = fftconvolve(samples, response)
    return np.asarray(heard / np.abs(heard).max(), np.float32)


def _add_crosstalk(rng: Random, track: Samples, berths: dict[Color, int]) -> None:
    """Another harbour's orders, with hardly a pause. They grow from a third of our strength to nine tenths."""
    count = round(len(track) / RATE)
    lines = [
        SpokenLine(_random_order(rng, berths, 5)[0], rng.choice(_MEN), rng.randint(150, 185)) for _ in range(count)
    ]
    time_s = 0.1
    for samples in speak_all(lines):
        mix_in(track, samples, time_s, float(np.interp(time_s, (0, count), (0.16, 0.45))))
        time_s += len(samples) / RATE + rng.uniform(0.05, 0.3)


def _with_noise(rng: Random, track: Samples, orders: list[Order], level: int) -> Samples:
    """A buoy's bell between some of the lines, and an engine behind them all."""
    for order in rng.sample(orders, 4) if level >= 3 else ():
        mix_in(track, note(rng.randint(76, 84), 0.35, 0.15, (1, 0.3)), order.end_s + 0.3, 0.25)
    engine = rumble(rng, len(track) / RATE) * 0.015 * (level >= 4)
    return np.asarray(track + engine, np.float32)
