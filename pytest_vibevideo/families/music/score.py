"""A short piece in 3/4, as it is written and as it sounds."""

from collections.abc import Iterator
from itertools import chain, combinations, pairwise
from random import Random
from typing import NamedTuple

from pydantic import BaseModel

EIGHTHS_IN_A_BAR = 6
LOWEST, HIGHEST = 60, 84
LETTERS = "CDEFGAB"

_SEMITONES = (0, 2, 4, 5, 7, 9, 11)
_QUICK_RHYTHMS = ((2, 2, 2), (1, 1, 2, 2), (2, 1, 1, 2), (3, 1, 2), (2, 2, 1, 1), (1, 1, 1, 1, 2), (1, 1, 1, 1, 1, 1))
_SLOW_RHYTHMS = ((2, 2, 2), (4, 2), (2, 4), (2, 2, 2), (6,))
# The steps and the rhythms of each voice.
_SOLO = [(range(1, 13), _QUICK_RHYTHMS)]
_DUET = [(range(7, 14), _QUICK_RHYTHMS), (range(1, 7), _SLOW_RHYTHMS)]


class WrittenNote(BaseModel):
    step: int
    """Lines and spaces above middle C."""
    eighths: int
    accidental: int | None = None
    """-1 is a flat, 0 a natural and 1 a sharp."""

    @property
    def letter(self) -> str:
        return LETTERS[self.step % 7]


class PlayedNote(NamedTuple):
    voice: int
    midi: int
    start: int
    end: int
    """Both in eighths from the start of the performance."""


class Score(BaseModel):
    key: dict[str, int]
    """What the signature does to a letter."""
    voices: list[list[list[WrittenNote]]]
    """By voice from the top, and then by bar."""
    repeat: tuple[int, int] | None = None
    """The first and the last bar, from 0, of a passage that is played twice."""

    def bars_played(self) -> list[int]:
        bars = list(range(len(self.voices[0])))
        return bars[: self.repeat[1] + 1] + bars[self.repeat[0] :] if self.repeat else bars

    def performance(self) -> list[PlayedNote]:
        notes = []
        for voice, bars in enumerate(self.voices):
            start = 0
            for bar in self.bars_played():
                for written, midi in zip(bars[bar], _pitches(bars[bar], self.key), strict=True):
                    notes.append(PlayedNote(voice, midi, start, start + written.eighths))
                    start += written.eighths
        return notes


def compose(rng: Random, level: int) -> Score:
    sharps, flats = dict.fromkeys("FCG"[: rng.randint(1, 3)], 1), dict.fromkeys("BEA"[: rng.randint(1, 3)], -1)
    key = rng.choice((sharps, flats)) if level >= 2 else {}
    count, first = {1: 6, 2: 6, 3: 6, 4: 8, 5: 24}[level], rng.randint(1, 3)
    parts = _DUET if level in (3, 5) else _SOLO
    while True:
        voices = [list(_melody(rng, count, steps, rhythms, key, 0.05 * (level - 1))) for steps, rhythms in parts]
        score = Score(key=key, voices=voices, repeat=(first, first + 1) if level >= 3 else None)
        if _notes_are_distinct(score.performance()):
            return score


def _notes_are_distinct(notes: list[PlayedNote]) -> bool:
    """No pitch follows itself, or is shared by two voices within a bar, so each note can be heard and seen alone."""
    near = ((a, b) for a, b in combinations(notes, 2) if a.voice != b.voice and abs(a.start - b.start) <= 6)
    return all(a.midi != b.midi for a, b in chain(pairwise(notes), near))


def _melody(
    rng: Random, bars: int, steps: range, rhythms: tuple[tuple[int, ...], ...], key: dict[str, int], chromatic: float
) -> Iterator[list[WrittenNote]]:
    """It moves mostly by step, and starts each bar on a note of that bar's chord."""
    signs = sum(key.values())
    tonic, step = 4 * signs % 7, rng.choice(steps)
    for number in range(bars):
        chord = {(tonic + (0, 3, 4, 0)[number % 4] + third) % 7 for third in (0, 2, 4)}
        bar: list[WrittenNote] = []
        for eighths in rng.choice(rhythms):
            choices = [other for other in steps if other != step and (bar or other % 7 in chord)]
            (step,) = rng.choices(choices, [1 / abs(other - step) ** 2 for other in choices])
            note = WrittenNote(step=step, eighths=eighths)
            if bar and rng.random() < 1.5 * chromatic:
                note.accidental = 0 if note.letter in key else {"C": 1, "F": 1, "G": 1}.get(note.letter, -1)
            pitches = list(_pitches([*bar, note], key))
            if len(set(pitches[-2:])) < len(pitches[-2:]):
                note.accidental = None
            bar.append(note)
        yield bar


def _pitches(bar: list[WrittenNote], key: dict[str, int]) -> Iterator[int]:
    """An accidental holds for its line or space until the end of the bar."""
    altered: dict[int, int] = {}
    for note in bar:
        if note.accidental is not None:
            altered[note.step] = note.accidental
        yield (
            LOWEST + 12 * (note.step // 7) + _SEMITONES[note.step % 7] + altered.get(note.step, key.get(note.letter, 0))
        )
