"""The rules that the briefs state, on cases worked out by hand. A reference shares them, and so cannot test them."""

import csv
from collections import Counter
from datetime import datetime, timedelta
from random import Random

import numpy as np
import pytest

from pytest_vibevideo.families.chart.inputs import OLD_NAMES, TEAMS, write_inputs
from pytest_vibevideo.families.derivation.construction import ConstructionStep
from pytest_vibevideo.families.game.rules import replay
from pytest_vibevideo.families.music.engraving import as_text
from pytest_vibevideo.families.music.score import Score, WrittenNote
from pytest_vibevideo.families.physics.simulation import Ball, Rig, simulate
from pytest_vibevideo.families.recut.footage import Pass, Take
from pytest_vibevideo.families.recut.rushes import plan_takes
from pytest_vibevideo.families.scene.model import Camera, Pose


@pytest.mark.parametrize(
    ("level", "keys", "after"),
    [
        ("PC..", ["right"], ".PC."),
        ("PCC.", ["right"], "PCC."),
        ("PC*", ["right"], "PC*"),
        ("P*.", ["right", "right"], "..P"),
        ("CP.", ["pull right"], ".CP"),
        (".PC.", ["pull right"], ".PC."),
        ("P~~..", ["right", "left", "left"], "...P."),
        ("P~C.", ["right", "right"], ".PC."),
        ("P~C.", ["right", "right", "right"], "..PC"),
        ("P>>.", ["right", None], "..P."),
        ("PC>.", ["right", None], ".P.C"),
        ("P_D", ["right"], ".P."),
        ("P_D.", ["right", "right", "right"], "..DP"),
        ("P.G./....", [None] * 3, "P.../...G"),
        ("P../.../..H", [None] * 2, "P../..H/..."),
        ("PH.", [None] * 2, "PH."),
    ],
)
def test_the_game(level, keys, after):
    rows = level.split("/")
    contents = replay(rows, keys)[-1].contents()
    assert "/".join("".join(contents.get((x, y), ".") for x in range(len(rows[0]))) for y in range(len(rows))) == after


@pytest.mark.parametrize("seed", range(5))
def test_the_ledger_adds_up_by_the_rules_of_the_brief(seed, tmp_path):
    rng = Random(seed)
    totals = [rng.sample(range(6, 46), 6) for _ in range(6)]
    write_inputs(rng, totals, 3, tmp_path)
    typed = csv.DictReader((tmp_path / "ledger.csv").read_text().splitlines())
    rows = {row["ticket"]: row for row in typed if "void" not in row["note"].lower()}
    replaced, sums = {row["note"].removeprefix("replaces ") for row in rows.values()}, Counter()
    for row in (row for ticket, row in rows.items() if ticket not in replaced):
        text = row["time"]
        time = datetime.strptime(text, "%d/%m/%Y %H:%M") if "/" in text else datetime.fromisoformat(text.rstrip("Z"))
        week = (time + timedelta(hours=8 * text.endswith("Z")) - datetime(2026, 6, 1)).days // 7
        team = {old: new for new, old in OLD_NAMES.items()}.get(row["team"], row["team"].strip().title())
        sums[week, team] += int(row["amount"]) * {"pods": 1, "bunch": 5, "dozen": 12}[row["unit"]]
    assert [[sums[week, team] for team in TEAMS[:6]] for week in range(6)] == totals


@pytest.mark.parametrize(
    ("kind", "uses", "point"),
    [
        ("midpoint", "BC", 2 + 1.5j),
        ("mirror", "AB", 8),
        ("foot", "ABC", 1.44 + 1.92j),
        ("crossing", "ADBC", 2 + 1.5j),
        ("circumcentre", "ABC", 2 + 1.5j),
        ("turn", "BA", 4j),
        ("incentre", "ABC", 1 + 1j),
        ("second_meeting", "ABD", 8),
    ],
)
def test_a_step_of_a_construction(kind, uses, point):
    step = ConstructionStep(name="Z", kind=kind, uses=list(uses), degrees=90)
    assert step.outcome({"A": 0j, "B": 4 + 0j, "C": 3j, "D": 4 + 3j}).point == pytest.approx(point)


def test_a_dropped_ball_lands_on_time_and_rebounds_by_its_bounce():
    ball = Ball(position=(100, 126), velocity=(0, 0), bounce=0.9, mass=1)
    flight = simulate(Rig(balls=[ball], gravity=[(0, 0, 400)], balls_collide=False))
    assert [impact.time_s for impact in flight.impacts[:2]] == pytest.approx([1, 2.8])
    assert flight.positions(1.9) == pytest.approx([100 + (326 - 200 * 0.81) * 1j])


def test_a_light_ball_rebounds_from_a_heavy_one():
    light = Ball(position=(172, 100), velocity=(100, 0), bounce=0.8, mass=1)
    heavy = Ball(position=(300, 100), velocity=(0, 0), bounce=0.8, mass=3)
    flight = simulate(Rig(balls=[light, heavy], gravity=[(0, 0, 0)], balls_collide=True))
    assert flight.positions(2) == pytest.approx([222 + 100j, 350 + 100j])


def test_an_accidental_holds_for_its_octave_until_the_bar_ends():
    first = [WrittenNote(step=step, eighths=2, accidental=sign) for step, sign in ((3, 0), (10, None), (3, None))]
    score = Score(key={"F": 1}, voices=[[first, [WrittenNote(step=3, eighths=6)]]], repeat=(1, 1))
    assert as_text(score) == "key: F#\ntune: Fn4/2 F5/2 F4/2 | [: F4/6 :]\n"
    assert [(note.midi, note.start) for note in score.performance()] == [(65, 0), (78, 2), (65, 4), (66, 6), (66, 12)]


def test_a_camera_in_the_south_has_east_on_its_right():
    camera = Camera(np.zeros(3), Pose(azimuth=-90, elevation=0, distance=10))
    assert camera.project(np.array([(1.0, 0, 0), (0, 0, 1)])) == pytest.approx(np.array([(372, 180), (320, 128)]))


@pytest.mark.parametrize(
    ("is_feint", "clinks", "place"), [(False, [], 2), (True, [], 0), (False, [0], 0), (True, [0], 2)]
)
def test_the_ball_follows_its_cup_unless_it_slips(is_feint, clinks, place):
    rounds = [[Pass(places=(1, 3)), Pass(places=(0, 2), is_feint=is_feint)]]
    unused = {"number": 1, "mat": 0, "bell_s": 2, "cloth": (0, 0, 0), "sway": 0, "noise_seed": 0}
    assert Take(cups=4, ball=0, rounds=rounds, clinks=clinks, **unused).last_place_of_ball() == place


@pytest.mark.parametrize("level", [3, 4, 5])
@pytest.mark.parametrize("seed", range(5))
def test_the_reel_has_the_last_take_of_each_trick_that_worked(level, seed):
    takes, reel = plan_takes(Random(seed), level)
    worked = [take for take in takes if take.last_place_of_ball() == take.mat]
    assert {take.number: take for take in worked} == dict(enumerate(reel, 1))
    assert level == 5 or len(worked) == 6
