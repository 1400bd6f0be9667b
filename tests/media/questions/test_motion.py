"""Motion, stillness and loops."""

import math

import numpy as np
import pytest

from pytest_vibevideo import NotMeasurableError
from tests.support.pictures import drawing


def ball(x, y=90, radius=10):
    return drawing(discs=[("gold", x, y, radius)])


def test_a_pause(film):
    video = film(lambda time: ball(40 + 60 * (min(time, 1) + max(time - 2, 0))), seconds=3)
    assert video.is_still(between=(1.05, 2))
    assert video.is_still(region=(0, 0, 1, 0.3))
    moved = video.is_still(between=(1.5, 3))
    assert (bool(moved), moved.time_s) == (False, pytest.approx(2.03, abs=0.04))
    assert moved.box == pytest.approx((0.28, 0.44, 0.35, 0.56), abs=0.02)
    assert video.moves(max_still_s=1.2)
    assert video.moves(max_still_s=0.5).spans[0] == pytest.approx((1, 2), abs=0.05)
    assert not video.moves(between=(1.05, 2))
    with pytest.raises(NotMeasurableError, match="ends at 3 s"):
        video.is_still(region=(0, 0, 1, 0.3), between=(2, 4))


def test_a_slideshow_neither_moves_nor_is_still(film):
    video = film(lambda time: ball(40 + 60 * int(time)), seconds=4)
    assert not video.moves()
    assert not video.is_still()


def test_a_slow_fade_adds_up(film):
    video = film(lambda time: np.array(60 + 10 * time), seconds=3)
    assert video.moves()
    assert not video.is_still()


def test_key_frames_are_no_motion(film):
    grain = np.random.default_rng(0).integers(60, 190, (45, 80, 3)).repeat(4, 0).repeat(4, 1)
    assert film(lambda _: grain, codec_options={"g": "12", "crf": "28"}).is_still()


@pytest.mark.parametrize(
    ("turns", "loops"),
    [(1, True), (60 / 59, True), (0.92, False)],
    ids=["whole", "ends on its first frame", "cut short"],
)
def test_a_loop(film, turns, loops):
    def orbit(time):
        return ball(160 + 60 * math.cos(math.pi * turns * time), 90 + 60 * math.sin(math.pi * turns * time), 16)

    assert bool(film(orbit).loops()) is loops


def test_a_decoration_is_no_movement_of_the_view(film):
    posts = np.tile(np.repeat([40, 200], 20), 20)
    panning = film(lambda time: np.tile(posts[round(10 * time) :][:320, None], (180, 1, 3)))
    assert panning.moves(min_share=0.25, max_still_s=0.5)
    assert film(lambda time: ball(20 + 140 * time)).moves(min_share=0.25).measured.startswith("nothing moves across")


def test_cards_that_add_up_are_no_movement_of_the_view(film):
    def cards(time):
        return drawing(boxes=[("white", (50, 5 + 23 * row, 270, 15 + 23 * row)) for row in range(int(2 * time))])

    assert not film(cards, seconds=4).moves(min_share=0.25)


def steps(share_of_step):
    """Right at 0.5 s and up at 1.2 s, beside a decoration that drifts all the while."""

    def picture(time):
        right, up = (share_of_step(np.clip((time - start_s) / 0.25, 0, 1)) for start_s in (0.5, 1.2))
        bob = 3 * math.sin(40 * time)
        return drawing(discs=[("gold", 100 + 40 * right, 120 - 40 * up + bob, 12), ("white", 250 + 10 * time, 20, 5)])

    return picture


@pytest.mark.parametrize(
    ("share_of_step", "directions", "missed_s"),
    [(float, ["right", "up"], ()), (float, ["right", "down"], (1.2,)), (np.ceil, ["right", "up"], (0.5, 1.2))],
    ids=["walks", "another way", "jumps"],
)
def test_travel(film, share_of_step, directions, missed_s):
    measure = {"kind": "travels", "times_s": [0.5, 1.2], "directions": directions, "within_s": 0.3}
    answer = film(steps(share_of_step)).check(measure)
    assert (bool(answer), answer.missed_s) == (not missed_s, missed_s)
