"""Clipping, and narration that the end cuts off."""

import numpy as np
import pytest

from pytest_vibevideo import Video
from tests.support.clips import make_clip, tone
from tests.support.words import narration

pytestmark = pytest.mark.usefixtures("own_cache")


def defects_of(path, sound, **clip):
    return Video(make_clip(path / "a.mp4", sound=sound, fps=10, **clip)).defects()


def test_clipping_has_its_time(tmp_path):
    def sound(times):
        return np.clip(tone(220, 1)(times) * np.where((times > 1) & (times < 1.4), 2, 0.3), -1, 1)

    (defect,) = defects_of(tmp_path, sound)
    assert (defect.kind, defect.span, defect.box) == ("clipping", pytest.approx((1, 1.4), abs=0.04), None)


def test_flat_tops_that_an_encoder_turned_down(tmp_path):
    def chord(times):
        return 0.93 * np.clip(tone(220, 0.7)(times) + tone(277, 0.7)(times), -1, 1)

    assert [defect.kind for defect in defects_of(tmp_path, chord)] == ["clipping"]


@pytest.mark.parametrize(
    "sound",
    [tone(level=0.9), tone(level=0), lambda times: 1.05 * (np.abs(times - 1) < 4e-5)],
    ids=["loud", "silent", "one peak"],
)
def test_what_is_not_clipped(tmp_path, sound):
    assert defects_of(tmp_path, sound) == []


@pytest.mark.slow
@pytest.mark.parametrize("music", [0, 0.03])
def test_narration_that_is_cut_off(tmp_path, music):
    voice = narration({0.5: "The ferry leaves from the second pier every morning"})

    def sound(times):
        return voice(times) + tone(330, music)(times)

    (defect,) = defects_of(tmp_path, sound, seconds=2.6)
    assert (defect.kind, defect.span[1]) == ("narration_cut_off", pytest.approx(2.6, abs=0.05))
    assert defects_of(tmp_path, sound, seconds=4.4) == []


@pytest.mark.slow
def test_music_that_plays_to_the_end_is_no_narration(tmp_path):
    assert defects_of(tmp_path, lambda times: tone(330)(times) * np.exp(-8 * (times % 0.3))) == []
