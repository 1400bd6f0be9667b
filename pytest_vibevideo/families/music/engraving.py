"""A score as text, and in staff notation."""

from collections.abc import Sequence
from random import Random

import numpy as np

from pytest_vibevideo.families.kit.canvas import Canvas, arc
from pytest_vibevideo.families.kit.palette import Point
from pytest_vibevideo.families.kit.photo import PAPER, PENCIL
from pytest_vibevideo.families.music.score import Score, WrittenNote

_SPACE = 14
"""Pixels from one line of a staff to the next."""
_BARS_IN_A_LINE, _BAR_WIDTH, _LEFT, _HEADING = 4, 330, 50, 150
_SIGNATURE_STEPS = {"F": 10, "C": 7, "G": 11, "B": 6, "E": 9, "A": 5}
# A treble clef, in spaces right of its stem and above its G line.
_CLEF = (
    *((0.1, -0.4), (-0.4, 0), (0.2, 0.7), (0.9, 0), (0.1, -1), (-1, -0.2), (-0.6, 1.2), (0.5, 2.7)),
    *((0.4, 4), (-0.2, 3.2), (0.1, 0.5), (0.4, -1.8), (-0.1, -2.4), (-0.5, -2)),
)


def as_text(score: Score) -> str:
    key = " ".join(letter + {1: "#", -1: "b"}[sign] for letter, sign in score.key.items())
    lines = [f"key: {key or 'no sharps or flats'}"]
    for name, bars in zip(("upper", "lower") if len(score.voices) > 1 else ("tune",), score.voices, strict=False):
        words = [" ".join(map(_note_as_text, bar)) for bar in bars]
        if score.repeat:
            words[score.repeat[0]] = f"[: {words[score.repeat[0]]}"
            words[score.repeat[1]] += " :]"
        lines.append(f"{name}: {' | '.join(words)}")
    return "\n".join(lines) + "\n"


def _note_as_text(note: WrittenNote) -> str:
    sign = {None: "", -1: "b", 0: "n", 1: "#"}[note.accidental]
    return f"{note.letter}{sign}{4 + note.step // 7}/{note.eighths}"


def engrave(rng: Random, score: Score, page: range) -> Canvas:
    """The bars of one page. Notes stand a little unevenly along the staff, as a copyist's do."""
    lines, line_height = len(page) // _BARS_IN_A_LINE, 140 * len(score.voices) + 40
    sheet = Canvas.filled(2 * _LEFT + _HEADING + _BARS_IN_A_LINE * _BAR_WIDTH, lines * line_height + 50, PAPER)
    for line in range(lines):
        floors = [line * line_height + 140 * (voice + 1) for voice in range(len(score.voices))]
        sheet.line([(_LEFT, _height(floors[0], 10)), (_LEFT, _height(floors[-1], 2))], 3, PENCIL)
        for floor, bars in zip(floors, score.voices, strict=True):
            _draw_staff(sheet, floor, score.key)
            for place in range(_BARS_IN_A_LINE):
                number, left = page[line * _BARS_IN_A_LINE + place], _LEFT + _HEADING + place * _BAR_WIDTH
                _draw_bar(sheet, rng, bars[number], left, floor)
                for end, x, inwards in ((0, left, 1), (1, left + _BAR_WIDTH, -1)):
                    if score.repeat and score.repeat[end] == number:
                        _draw_repeat_sign(sheet, x, floor, inwards)
    return sheet


def _height(floor: float, step: float) -> float:
    """`floor` is the height of middle C."""
    return floor - step * _SPACE / 2


def _draw_staff(sheet: Canvas, floor: float, key: dict[str, int]) -> None:
    from scipy.interpolate import CubicSpline

    for step in range(2, 11, 2):
        sheet.line([(_LEFT, _height(floor, step)), (sheet.pixels.shape[1] - _LEFT, _height(floor, step))], 1, PENCIL)
    clef = CubicSpline(range(len(_CLEF)), np.array(_CLEF))(np.linspace(0, len(_CLEF) - 1, 120))
    sheet.line(clef * (_SPACE, -_SPACE) + (_LEFT + 32, _height(floor, 4)), 2, PENCIL)
    for place, (letter, sign) in enumerate(key.items()):
        _draw_accidental(sheet, sign, _LEFT + 68 + 17 * place, _height(floor, _SIGNATURE_STEPS[letter]))
    for digit, step in (("3", 8), ("4", 4)):
        sheet.text(digit, (_LEFT + 132, _height(floor, step)), 34, PENCIL)


def _draw_bar(sheet: Canvas, rng: Random, notes: Sequence[WrittenNote], left: float, floor: float) -> None:
    sheet.line([(left + _BAR_WIDTH, _height(floor, 2)), (left + _BAR_WIDTH, _height(floor, 10))], 2, PENCIL)
    x = left + 52
    for note in notes:
        _draw_note(sheet, note, x + rng.uniform(-3, 3), floor, rng.uniform(-0.55, -0.25))
        x += 48 * note.eighths


def _draw_note(sheet: Canvas, note: WrittenNote, x: float, floor: float, tilt: float) -> None:
    y, down = _height(floor, note.step), 1 if note.step >= 6 else -1
    head = arc((0, 0), 1, 0, 2 * np.pi, 24) * (9, 6) @ [(np.cos(tilt), np.sin(tilt)), (-np.sin(tilt), np.cos(tilt))]
    sheet.polygon(head + np.array([x, y]), PENCIL)
    if note.eighths >= 4:
        sheet.polygon(head * (0.72, 0.55) + np.array([x, y]), PAPER)
    if note.step >= 12:
        sheet.line([(x - 14, _height(floor, 12)), (x + 14, _height(floor, 12))], 1, PENCIL)
    stem, tip = x - 8 * down, y + 46 * down
    sheet.line([(stem, y), (stem, tip)], 2, PENCIL)
    if note.eighths == 1:
        sheet.line(
            [(stem, tip), (stem + 4, tip - 9 * down), (stem + 12, tip - 18 * down), (stem + 10, tip - 29 * down)],
            2,
            PENCIL,
        )
    if note.eighths in (3, 6):
        sheet.disc((x + 17, _height(floor, note.step | 1)), 2.6, PENCIL)
    if note.accidental is not None:
        _draw_accidental(sheet, note.accidental, x - 20, y)


def _draw_accidental(sheet: Canvas, sign: int, x: float, y: float) -> None:
    strokes: dict[int, list[list[Point]]] = {
        -1: [[(-4, -22), (-4, 7), (3, 1), (4, -4), (0, -6), (-4, -2)]],
        0: [[(-3, -17), (-3, 6), (3, 4)], [(3, 17), (3, -6), (-3, -4)]],
        1: [[(-2.5, -15), (-2.5, 17)], [(2.5, -17), (2.5, 15)], [(-6, -3), (6, -7)], [(-6, 7), (6, 3)]],
    }
    for stroke in strokes[sign]:
        sheet.line([(x + across, y + down) for across, down in stroke], 1 if sign > 0 else 2, PENCIL)


def _draw_repeat_sign(sheet: Canvas, x: float, floor: float, inwards: int) -> None:
    for offset, width in ((0, 5), (8, 1)):
        sheet.line([(x + offset * inwards, _height(floor, step)) for step in (2, 10)], width, PENCIL)
    for step in (5, 7):
        sheet.disc((x + 15 * inwards, _height(floor, step)), 2.8, PENCIL)
