"""Chords, and a supplied track as the only sound."""

import numpy as np
import pytest

from accuracy.excerpts import made
from pytest_vibevideo import NotMeasurableError, Video
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.suite.loader import BUNDLED
from tests.support.clips import tone

ROOTS = {"C7": 36, "F7": 41, "G7": 43}
CHART = ["C7", "F7", "C7", "G7"]
BAR_S = 2.5


def band(chart, bass, voicing, overtones):
    """Drums on each beat, a bass note on each beat, and a chord on the second and fourth."""

    def note(times, midi, start_s, decay):
        since = (times - start_s).clip(0)
        waves = (np.sin(2 * np.pi * 440 * 2 ** ((midi - 69) / 12) * k * since) / k for k in range(1, overtones + 1))
        return sum(waves) * np.exp(-decay * since)

    def sound(times):
        mixed = np.zeros_like(times)
        for beat in range(4 * len(chart)):
            root, start_s = ROOTS[chart[beat // 4]], beat * BAR_S / 4
            part = slice(*np.searchsorted(times, (start_s, start_s + 1)))
            since = times[part] - start_s
            kick = np.sin(2 * np.pi * (50 * since + 3 * (1 - np.exp(-30 * since)))) * np.exp(-12 * since)
            mixed[part] += 2 * kick + np.random.default_rng(beat).normal(0, 0.5, len(since)) * np.exp(-25 * since)
            mixed[part] += note(times[part], root + bass[beat % 4], start_s, 4)
            mixed[part] += beat % 2 * sum(0.4 * note(times[part], root + step, start_s, 5) for step in voicing)
        return mixed / 10

    return sound


def chords(video):
    return video.check({"kind": "chords_at", "times_s": [0, 2.5, 5, 7.5], "chords": CHART, "length_s": 2})


@pytest.mark.parametrize("overtones", [1, 8])
@pytest.mark.parametrize(
    ("bass", "voicing"),
    [((0, 7, 0, 7), (24, 28, 31, 34)), ((0, 4, 7, 9), (16, 22, 26)), ((0, 2, 3, 4), (12, 22, 28))],
    ids=["plain", "boogie under a ninth", "walking"],
)
def test_a_blues_follows_its_chart(film, bass, voicing, overtones):
    assert chords(film(sound=band(CHART, bass, voicing, overtones), seconds=10, fps=2))


def test_other_chords_and_none(film):
    wrong = film(sound=band(["C7", "C7", "C7", "F7"], (0, 7, 0, 7), (24, 28, 31, 34), 4), seconds=10, fps=2)
    assert chords(wrong).measured == "2 of 4 wrong, first C7 at 2.5 s"
    with pytest.raises(NotMeasurableError, match="unclear"):
        chords(film(sound=tone(277), seconds=10, fps=2))


TRACK = BUNDLED / "tasks/wren-on-five-wires/inputs/five-wires.flac"


@pytest.mark.usefixtures("own_cache")
@pytest.mark.parametrize(
    ("treatment", "passes"),
    [
        ("volume=0.3,adelay=45:all=1", True),
        ("loudnorm=I=-14,aresample=48000", True),
        ("aeval='val(ch)+0.03*sin(2*PI*3100*t)*between(t,5,5.3)'", False),
        ("aeval='val(ch)+0.05*(random(0)-0.5)'", False),
        ("adelay=400:all=1", False),
    ],
    ids=["quieter and slipped", "evened out", "a chirp", "wind", "late"],
)
def test_only_the_track(tmp_path, treatment, passes):
    sound = "-i", TRACK, "-t", 38, "-af", f"{treatment},aformat=channel_layouts=stereo"
    path = made(tmp_path / "a.mp4", "-f", "lavfi", "-i", "color=s=32x32:r=2", *sound)
    assert bool(Video(path).check({"kind": "only_sound", "sound": str(TRACK)})) is passes


def test_a_track_that_is_no_sound(film):
    with pytest.raises(InputError, match="holds no sound"):
        film(sound=tone()).check({"kind": "only_sound", "sound": __file__})
