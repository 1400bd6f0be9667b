"""The bouncing balls' task, its verifier and its reference video."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random

import numpy as np

from pytest_vibevideo.families.family import Family, GeneratedTask, Requirement
from pytest_vibevideo.families.kit.briefs import write_brief
from pytest_vibevideo.families.kit.canvas import Canvas
from pytest_vibevideo.families.kit.palette import FPS, around
from pytest_vibevideo.families.kit.screen import Screen, centre, first_miss, miss
from pytest_vibevideo.families.kit.soundtrack import AUDIBLE, Soundtrack
from pytest_vibevideo.families.kit.style import Style
from pytest_vibevideo.families.kit.synthesis import TIMBRES, mix_in, note, silence
from pytest_vibevideo.families.physics.inputs import (
    COLORS,
    FOOTAGE_S,
    LOST_TILTS_S,
    NOTES,
    STRETCHES,
    random_rig,
    write_inputs,
)
from pytest_vibevideo.families.physics.simulation import BOX, DURATION_S, RADIUS, Rig, Simulation, simulate
from pytest_vibevideo.media.answers import Answer
from pytest_vibevideo.media.video import Video

_STRETCH_S = DURATION_S / STRETCHES
_HOP_S, _WINDOW_S = 0.02, 0.05
_SYNC_S, _RINGING_S = 0.08, 0.34


class PhysicsFamily(Family[Rig]):
    name, category, solution_type = "physics", "explainers", Rig
    faults = {
        "gravity_too_strong": "flight",
        "no_energy_lost": "flight",
        "five_pictures_a_second": "flight",
        "sound_late": "sound",
        "wrong_notes": "sound",
        "extra_rings": "sound",
    }

    def generate(self, rng: Random, level: int, language: str, inputs: Path) -> GeneratedTask[Rig]:
        rig = random_rig(rng, level)
        write_inputs(rig, level, inputs)
        requirements = []
        for index in range(STRETCHES):
            when = f"from {index * _STRETCH_S:.1f} to {(index + 1) * _STRETCH_S:.1f} s"
            requirements.append(Requirement(f"flight-{index + 1}", f"every ball on its true path {when}"))
            requirements.append(Requirement(f"sound-{index + 1}", f"the right note at each impact {when}", "audio"))
        brief = write_brief(
            __file__,
            language,
            level=level,
            rig=rig,
            colors=COLORS[: len(rig.balls)],
            lost_tilts=LOST_TILTS_S,
            footage=FOOTAGE_S.get(level),
            duration_s=DURATION_S,
            has_sound=True,
        )
        return GeneratedTask(brief.splitlines()[0], brief, requirements, rig, DURATION_S)

    def verify(self, solution: Rig, video: Video) -> Mapping[str, Answer]:
        screen, flight, answers = Screen(video), simulate(solution), {}
        sound_misses = sorted(_sound_misses(Soundtrack(video), flight), key=lambda one: one.time_s or 0)
        for index in range(STRETCHES):
            answers[f"flight-{index + 1}"] = first_miss(_flight_misses(screen, flight, index * _STRETCH_S))
            answers[f"sound-{index + 1}"] = first_miss(
                one for one in sound_misses if (one.time_s or 0) // _STRETCH_S == index
            )
        return answers

    def render(self, solution: Rig, inputs: Path, target: Path, rng: Random, fault: str | None = None) -> None:
        style, rig = Style.random(rng), solution.model_copy(deep=True)
        if fault == "gravity_too_strong":
            rig.gravity = [(time_s, x, 1.1 * y) for time_s, x, y in rig.gravity]
        for ball in rig.balls if fault == "no_energy_lost" else ():
            ball.bounce = 1
        flight, box = simulate(rig), style.background("The chime box")
        box.box((BOX[0] - 5, BOX[1] - 5, BOX[2] + 5, BOX[3] + 5), style.tint(0.45), 5)
        box.box(BOX, style.tint(0.04))

        def draw(time_s: float) -> Canvas:
            time_s = math.floor(time_s * 5) / 5 if fault == "five_pictures_a_second" else time_s
            canvas = box.copy()
            for age in range(8, 0, -1):
                for position in flight.positions(max(0, time_s - 0.035 * age)):
                    canvas.disc((position.real, position.imag), 5 - age / 2, style.tint(0.3 - age / 40))
            for impact in (impact for impact in flight.impacts if 0 <= time_s - impact.time_s < 0.3):
                age_s, position = time_s - impact.time_s, flight.positions(impact.time_s)[impact.ball]
                canvas.ring((position.real, position.imag), RADIUS + 60 * age_s, 1, style.tint(0.65 - 2 * age_s))
            for color, position in zip(COLORS, flight.positions(time_s), strict=False):
                style.ball(canvas, (position.real, position.imag), RADIUS, color)
            style.caption(canvas, f"Impacts {sum(impact.time_s <= time_s for impact in flight.impacts)}")
            return canvas

        track, timbre, decay_s = silence(DURATION_S), rng.choice(TIMBRES), rng.uniform(0.04, 0.1)
        rings = [(impact.time_s + 0.2 * (fault == "sound_late"), impact.ball) for impact in flight.impacts]
        rings += [(time_s, 0) for time_s in np.arange(0.3, DURATION_S, 0.7)] * (fault == "extra_rings")
        for time_s, index in rings:
            midi = list(NOTES.values())[index] + 2 * (fault == "wrong_notes")
            mix_in(track, note(midi, 0.25, decay_s, timbre), time_s, rng.uniform(0.16, 0.3))
        style.encoder.write(target, DURATION_S, draw, track)


def _flight_misses(screen: Screen, flight: Simulation, start_s: float) -> Iterator[Answer]:
    """A frame's slack in time is allowed, and one frame in which a ball is off."""
    misses = []
    for frame in range(round(start_s * FPS) + 1, round((start_s + _STRETCH_S) * FPS) - 1, 3):
        time_s = frame / FPS
        near_times = np.array([flight.positions(time_s + shift / FPS) for shift in np.linspace(-1, 1, 9)])
        for ball, (color, path) in enumerate(zip(COLORS, near_times.T, strict=False)):
            if any(abs(path[4] - other) < 1.9 * RADIUS for other in np.delete(near_times[4], ball)):
                continue  # balls that do not collide hide each other
            place = path[4].real, path[4].imag
            box = screen.find(time_s, color, around(place, 50))
            is_a_ball = box and max(box[2] - box[0], box[3] - box[1]) < 3 * RADIUS
            if not (box and is_a_ball and np.abs(path - complex(*centre(box))).min() <= 6):
                words = f"the {color} ball is not at ({place[0]:.0f}, {place[1]:.0f})"
                misses.append(miss(words, time_s, around(place, RADIUS)))
        if len({one.time_s for one in misses}) > 1:
            yield misses[0]


def _sound_misses(sound: Soundtrack, flight: Simulation) -> Iterator[Answer]:
    times = np.arange(0, DURATION_S, _HOP_S)
    levels = sound.levels(list(NOTES.values()), (times - _WINDOW_S / 2).tolist(), _WINDOW_S)
    for ball, (color, name) in enumerate(zip(COLORS, NOTES, strict=True)):
        level, impacts = levels[:, ball], [impact.time_s for impact in flight.impacts if impact.ball == ball]
        may_ring = np.zeros(len(times), bool)
        for impact_s in impacts:
            since = times - impact_s
            is_fresh = not may_ring[since < -_SYNC_S][-4:].any()
            may_ring |= (since > -_SYNC_S - _WINDOW_S / 2) & (since < _RINGING_S)
            if not 0.15 < impact_s < DURATION_S - 0.15:
                continue
            peak = level[abs(since) <= _SYNC_S + _WINDOW_S / 2].max()
            has_started = not is_fresh or peak > 2 * level[since < -_SYNC_S - _WINDOW_S / 2][-1]
            if peak < max(AUDIBLE, 0.1 * levels[abs(since) <= _SYNC_S].max()) or not has_started:
                yield miss(f"the {color} ball strikes, and no {name} starts", impact_s)
        # The attack of one note splashes into the others, so a stray one must last, and be the loudest at its moment.
        is_stray = ~may_ring & (level > max(AUDIBLE, 0.15 * levels.max())) & (level == levels.max(axis=1))
        for time_s in times[1:][is_stray[1:] & is_stray[:-1]]:
            yield miss(f"{name} sounds with no impact", float(time_s))


FAMILY = PhysicsFamily()
