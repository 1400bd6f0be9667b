"""The music's task, its verifier and its reference video."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random

from pytest_vibevideo.families.family import Family, GeneratedTask, Requirement
from pytest_vibevideo.families.kit.briefs import write_brief
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.palette import PALETTE, Color
from pytest_vibevideo.families.kit.photo import photograph_sheet
from pytest_vibevideo.families.kit.screen import Screen, first_miss, miss
from pytest_vibevideo.families.kit.soundtrack import AUDIBLE, Soundtrack
from pytest_vibevideo.families.kit.style import Style
from pytest_vibevideo.families.kit.synthesis import TIMBRES, mix_in, note, silence
from pytest_vibevideo.families.kit.tearing import photograph_three_sheets
from pytest_vibevideo.families.music.engraving import as_text, engrave
from pytest_vibevideo.families.music.score import EIGHTHS_IN_A_BAR, HIGHEST, LOWEST, PlayedNote, Score, compose
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.video import Video

COLORS: tuple[Color, ...] = ("orange", "cyan")
FIRST_NOTE_S, EIGHTH_S = 1.0, 0.25
LEFT, LANE, ROLL_TOP, LINE_Y, SPEED = 20, 24, 40, 300, 120

_KEYS = range(LOWEST, HIGHEST + 1)
_NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_HARMONICS = (0, 12, 19, 24)
_PAGES = (range(4), range(4, 12), range(12, 24))
"""The bars on each page at level 5."""


class MusicFamily(Family[Score]):
    name, category, solution_type = "music", "music", Score
    faults = {
        "one_note_flat": "sound",
        "an_octave_low": "sound",
        "sound_late": "sound",
        "one_note_in_the_wrong_lane": "roll",
        "roll_moves_once_a_beat": "roll",
    }

    def generate(self, rng: Random, level: int, language: str, inputs: Path) -> GeneratedTask[Score]:
        score = compose(rng, level)
        if level < 4:
            (inputs / "score.txt").write_text(as_text(score), encoding="utf-8")
        elif level == 4:
            photograph_sheet(engrave(rng, score, range(len(score.voices[0]))), rng, inputs / "score.jpg", curl=5)
        else:
            photograph_three_sheets([engrave(rng, score, page) for page in _PAGES], rng, inputs, "page")
        requirements = []
        for number in range(1, len(score.bars_played()) + 1):
            requirements += [
                Requirement(f"sound-{number}", f"the notes of bar {number}, as played, on time", "audio"),
                Requirement(f"roll-{number}", f"the notes of bar {number}, as played, falling in their lanes"),
            ]
        duration_s = _duration_s(score)
        brief = write_brief(
            __file__, language, level=level, voices=len(score.voices), duration_s=duration_s, has_sound=True
        )
        return GeneratedTask(brief.splitlines()[0], brief, requirements, score, duration_s)

    def verify(self, solution: Score, video: Video) -> Mapping[str, Answer]:
        screen, sound, notes, answers = Screen(video), Soundtrack(video), solution.performance(), {}
        for bar in range(len(solution.bars_played())):
            eighths = range(bar * EIGHTHS_IN_A_BAR, (bar + 1) * EIGHTHS_IN_A_BAR)
            answers[f"sound-{bar + 1}"] = first_miss(_wrong_notes(sound, notes, eighths))
            answers[f"roll-{bar + 1}"] = first_miss(_wrong_lanes(screen, notes, eighths))
        return answers

    def render(self, solution: Score, inputs: Path, target: Path, rng: Random, fault: str | None = None) -> None:
        style, heard, shown = Style.random(rng), solution.performance(), solution.performance()
        spoilt = rng.randrange(len(heard))
        if fault in ("one_note_flat", "one_note_in_the_wrong_lane"):
            (heard if fault == "one_note_flat" else shown)[spoilt] = heard[spoilt]._replace(midi=heard[spoilt].midi - 1)
        stage = _draw_stage(style)

        def draw(time_s: float) -> Canvas:
            time_s = time_s // 0.5 * 0.5 if fault == "roll_moves_once_a_beat" else time_s
            canvas = stage.copy()
            for one in shown:
                left, bottom, top = _lane_x(one.midi), _y(one.start, time_s), _y(one.end, time_s)
                if bottom > ROLL_TOP and top < LINE_Y:
                    style.block(canvas, (left + 2, top + 1, left + LANE - 2, bottom - 1), COLORS[one.voice])
            canvas.pixels[:ROLL_TOP], canvas.pixels[LINE_Y:] = stage.pixels[:ROLL_TOP], stage.pixels[LINE_Y:]
            for one in (one for one in shown if _time_s(one.start) <= time_s < _time_s(one.end)):
                left = _lane_x(one.midi)
                canvas.box((left + 2, LINE_Y + 4, left + LANE - 2, 349), PALETTE[COLORS[one.voice]], 3)
            return canvas

        track, timbre, decay_s = silence(_duration_s(solution)), rng.choice(TIMBRES), rng.uniform(0.25, 1.5)
        for one in heard:
            midi = one.midi - 12 * (fault == "an_octave_low")
            sound = note(midi, (one.end - one.start) * EIGHTH_S + 0.03, decay_s, timbre)
            mix_in(track, sound, _time_s(one.start) + 0.25 * (fault == "sound_late"), rng.uniform(0.22, 0.34))
        style.encoder.write(target, _duration_s(solution), draw, track)


def _time_s(eighth: float) -> float:
    return FIRST_NOTE_S + eighth * EIGHTH_S


def _duration_s(score: Score) -> float:
    return _time_s(len(score.bars_played()) * EIGHTHS_IN_A_BAR) + 1


def _lane_x(midi: int) -> int:
    return LEFT + LANE * (midi - LOWEST)


def _y(eighth: float, time_s: float) -> float:
    return LINE_Y - SPEED * (_time_s(eighth) - time_s)


def _name(midi: int) -> str:
    return f"{_NAMES[midi % 12]}{midi // 12 - 1}"


def _wrong_notes(sound: Soundtrack, notes: list[PlayedNote], eighths: range) -> Iterator[Answer]:
    keys = range(LOWEST - 12, HIGHEST + 1)
    for eighth, row in zip(eighths, sound.levels(keys, [_time_s(one) + 0.04 for one in eighths], 0.18), strict=True):
        levels = dict(zip(keys, row, strict=True))
        # A note that has just ended may still ring, and any note has overtones.
        allowed = {one.midi + above for one in notes if one.start <= eighth <= one.end for above in _HARMONICS}
        stray = max((midi for midi in keys if midi not in allowed), key=lambda midi: levels[midi])
        for one in (one for one in notes if one.start == eighth):
            if levels[one.midi] < max(AUDIBLE, 0.15 * row.max()):
                yield miss(f"{_name(one.midi)} is not heard", _time_s(eighth))
            elif levels[stray] > 0.6 * levels[one.midi]:
                yield miss(f"{_name(stray)} is heard, and is not in the score there", _time_s(eighth))


def _wrong_lanes(screen: Screen, notes: list[PlayedNote], eighths: range) -> Iterator[Answer]:
    """Each lane at the middle of each eighth, at three moments of the bar's fall."""
    wanted = {
        (one.midi, eighth): COLORS[one.voice] for one in notes for eighth in eighths if one.start <= eighth < one.end
    }
    for before_s in (0.56, 0.32, 0.08):
        time_s = _time_s(eighths[0]) - before_s
        boxes = {
            (midi, eighth): (_lane_x(midi) + 6, y - 7, _lane_x(midi) + LANE - 6, y + 7)
            for eighth, y in ((eighth, round(_y(eighth + 0.5, time_s))) for eighth in eighths)
            for midi in _KEYS
        }
        for (midi, eighth), seen in zip(boxes, screen.main_colors(time_s, list(boxes.values()), 0.25), strict=True):
            if seen != (color := wanted.get((midi, eighth))):
                place = f"the lane of {_name(midi)} is {seen or 'empty'} for {_time_s(eighth):g} s"
                yield miss(f"{place}, and should be {color or 'empty'}", time_s, boxes[midi, eighth])


def _draw_stage(style: Style) -> Canvas:
    canvas = style.background("A little waltz for the music box")
    for midi in _KEYS:
        left, is_black = _lane_x(midi), "#" in _name(midi)
        canvas.box((left + 1, ROLL_TOP, left + LANE - 1, LINE_Y), style.tint(0.09 if is_black else 0.03))
        canvas.box((left + 1, LINE_Y + 3, left + LANE - 1, 350), (44, 44, 52) if is_black else (250, 250, 246), 3)
        if not is_black:
            canvas.text(_name(midi)[0], (left + LANE / 2, 339), 11, (96, 96, 104))
    canvas.line([(LEFT, LINE_Y + 1), (LEFT + LANE * len(_KEYS), LINE_Y + 1)], 2, style.tint(0.6))
    return canvas


FAMILY = MusicFamily()
