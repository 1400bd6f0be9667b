"""Pitches as users write them: a note such as `C#4`, or a frequency."""

import math
import re

_SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}
_A4_HERTZ, _A4_NUMBER = 440, 69

LOWEST_HERTZ, HIGHEST_HERTZ = 50, 5000


def hertz_of(note: str | float) -> float:
    """Raises ValueError."""
    if not isinstance(note, str):
        hertz = float(note)
    elif parts := re.fullmatch(r"([A-Ga-g])([#♯b♭]?)(\d)", note.strip()):
        number = 12 * (int(parts[3]) + 1) + _SEMITONES[parts[1].upper()] + _ACCIDENTALS[parts[2]]
        hertz = _A4_HERTZ * 2 ** ((number - _A4_NUMBER) / 12)
    else:
        raise ValueError(f'write a note with its octave, such as "C#4", or a number of hertz, not {note!r}')
    if not LOWEST_HERTZ <= hertz <= HIGHEST_HERTZ:
        raise ValueError(f"only pitches from {LOWEST_HERTZ} to {HIGHEST_HERTZ} Hz can be measured, not {note!r}")
    return hertz


def note_name(hertz: float) -> str:
    """Of the nearest note."""
    octave, semitone = divmod(round(_A4_NUMBER + 12 * math.log2(hertz / _A4_HERTZ)), 12)
    return f"{_NAMES[semitone]}{octave - 1}"


def chord_notes(chord: str) -> tuple[int, ...]:
    """Each as semitones above C, for a name such as `F`, `Am`, `G7`, `Dm7` or `Bbmaj7`."""
    if not (match := re.fullmatch(r"([A-G][#b]?)(|m|7|m7|maj7)", chord)):
        raise ValueError(f"write a chord such as F, Am, G7, Dm7 or Bbmaj7, not {chord!r}")
    root = round(12 * math.log2(hertz_of(f"{match[1]}4") / hertz_of("C4")))
    steps = {"": (4, 7), "m": (3, 7), "7": (4, 7, 10), "m7": (3, 7, 10), "maj7": (4, 7, 11)}[match[2]]
    return tuple((root + step) % 12 for step in (0, *steps))
