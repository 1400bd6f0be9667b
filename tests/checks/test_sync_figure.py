"""The figure that `vibevideo sync` prints and that every delivered video gets."""

import json

import numpy as np
import pylopdf_fonts_zh_cn
import pytest
from PIL import Image, ImageDraw, ImageFont

from pytest_vibevideo.checks.sync_figure import delivered_sync
from pytest_vibevideo.cli.main import main
from pytest_vibevideo.media.matching.captions import Caption, SpokenCaption
from pytest_vibevideo.media.questions.sync import _by_labels
from pytest_vibevideo.records.sync import Sync
from tests.support.sync_clips import DELIVERY, TIMES, asking, clip, evidence_of, hits
from tests.support.words import speak

pytestmark = pytest.mark.slow

CAPTIONS = {0.5: "The river is very long.", 3.5: "Thank you very much.", 6.5: "This is a beautiful morning."}


@pytest.fixture(scope="module")
def narrated(tmp_path_factory):
    """Each sentence is said 600 ms after it appears."""
    font, cards, voices = ImageFont.truetype(pylopdf_fonts_zh_cn.sans_path(), 24), {}, []
    for start_s, text in CAPTIONS.items():
        card = Image.new("RGB", (320, 180), "navy")
        ImageDraw.Draw(card).text((20, 70), text, font=font)
        cards[start_s] = np.asarray(card)
        speech = speak(text, words_per_minute=140)
        voices.append((start_s + 0.6 + np.arange(len(speech.samples)) / speech.rate, speech.samples))
    return clip(
        tmp_path_factory.mktemp("narrated") / "v.mp4",
        lambda time: next((card for start, card in cards.items() if 0 <= time - start < 2.7), np.array([0, 0, 128])),
        lambda times: 0.7 * sum(np.interp(times, clock, samples, 0, 0) for clock, samples in voices),
        width=320,
        height=180,
        seconds=10,
        fps=12,
    )


def sync_json(video, capsys):
    assert main(["sync", str(video), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_command_gives_late_sound_a_positive_offset(tmp_path, capsys):
    video = clip(tmp_path / "v.mp4", sound=hits(TIMES + 0.2))
    found = sync_json(video, capsys)
    assert (found["basis"], found["offset_ms"]) == ("events", pytest.approx(200, abs=10))
    assert main(["sync", str(video)]) == 0
    assert "ms late over 7 events" in capsys.readouterr().out


def test_the_command_says_why_there_is_no_offset(tmp_path, capsys):
    found = sync_json(clip(tmp_path / "v.mp4", audio=False, seconds=1), capsys)
    assert (found["offset_ms"], found["reason"]) == (None, "the video has no sound")
    (tmp_path / "text.mp4").write_text("no video")
    assert main(["sync", str(tmp_path / "text.mp4")]) == 1
    assert main(["sync", str(tmp_path / "absent.mp4")]) == 2


@pytest.mark.parametrize(("delays_s", "offset_ms"), [((0.1, 0.9, 0.4, 0.6, 0.5), 500), ((3.8, -1, 3, 0.2, 3.5), None)])
def test_headings_that_keep_no_time_with_their_words_give_no_figure(delays_s, offset_ms):
    pairs = [SpokenCaption(Caption("Step", 10 * step), 10 * step + delay) for step, delay in enumerate(delays_s, 1)]
    found = _by_labels(pairs, Sync(finding="no_captions", basis="narration"))
    assert (found and found.offset_ms) == offset_ms


def test_the_command_holds_narration_against_its_captions(narrated, capsys):
    found = sync_json(narrated, capsys)
    assert (found["basis"], found["offset_ms"]) == ("narration", pytest.approx(600, abs=200))


def test_a_delivery_is_transcribed_only_if_it_may_speak(narrated):
    evidence = evidence_of(narrated, audio_policy={"narration": "forbidden"})
    assert delivered_sync(evidence).basis == "events"
    assert not [*evidence.folder.glob("speech/transcript*"), *evidence.folder.glob("screen-text*")]
    evidence = evidence_of(narrated, audio_policy={"narration": "required"})
    assert delivered_sync(evidence).figures == {"sync.offset_ms": pytest.approx(600, abs=200)}


def late_studio(project):
    project.task("free", delivery=DELIVERY)
    project.task("bound", delivery=DELIVERY, rubric=asking(kind="sound_in_sync"))
    for video in project.videos("free", "bound"):
        clip(video, sound=hits(TIMES + 0.2))


def checks_of(project, task):
    (attempt,) = project.attempts(f"studio/{task}")
    return {check["id"]: check["verdict"] for check in json.loads((attempt / "checks.json").read_text())["checks"]}


def test_every_video_gets_the_figure_and_fails_only_where_it_was_asked_for(project):
    late_studio(project)
    cases = project.pytest("--system=studio").cases
    assert [float(case.properties["sync.offset_ms"]) for case in cases.values()] == pytest.approx([200, 200], abs=10)
    assert "fail" not in checks_of(project, "free").values()
    assert checks_of(project, "bound")["R2"] == "fail"
    stored = Sync.read(project.attempts()[0] / "sync.json")
    assert (stored.visual_events_s, stored.onsets_s) == (pytest.approx(TIMES), pytest.approx(TIMES + 0.2, abs=0.01))


def test_a_fault_in_measuring_costs_the_trial_nothing_else(project):
    late_studio(project)
    project.conftest("from pytest_vibevideo.media.sync import measure\nmeasure.visual_events = lambda *_: 1 / 0")
    outcome = project.pytest("--system=studio")
    assert outcome.outcomes == {"free-studio": "passed", "bound-studio": "error"}
    assert all("l1.passed" in case.properties for case in outcome.cases.values())
    assert not any("sync.offset_ms" in case.properties for case in outcome.cases.values())
    assert checks_of(project, "bound")["R2"] == "unknown"
    assert "ZeroDivisionError" in Sync.read(project.attempts()[0] / "sync.json").reason
