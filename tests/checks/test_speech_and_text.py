"""The checks on real clips, with real OCR and Whisper base."""

import os
import shutil
import subprocess
import sys
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from ctranslate2.models import Whisper

from pytest_vibevideo.checks.builtin import builtin_checks
from pytest_vibevideo.checks.evidence import gather_evidence
from pytest_vibevideo.checks.readiness import diagnose, prepare_models
from pytest_vibevideo.cli.main import main
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.media.answers import NotMeasurableError
from pytest_vibevideo.media.inference import use_threads
from pytest_vibevideo.media.questions import sync
from pytest_vibevideo.media.speech import measure as speech_measure
from pytest_vibevideo.media.speech.models import VARIABLE, fetch
from pytest_vibevideo.records.rollout import Deliverables
from pytest_vibevideo.suite.loader import load_task
from tests.support.clips import make_clip, tone
from tests.support.project import make_rubric, write_task
from tests.support.words import card, narration

pytestmark = pytest.mark.slow

BASE = "openai/whisper-base"  # quicker than the default
SENTENCES = {1: "The river is very long.", 4: "We need twenty five people."}
CAPTIONS = [("The river\nis very long", 1, 3.5), ("We need 25 people", 4, 6.5), ("欢迎参加", 6.5, 7.25)]
CHANNELS = ("narration", "music", "effects", "ambience")


@pytest.fixture(autouse=True)
def small_machine(monkeypatch):
    monkeypatch.setenv(VARIABLE, BASE)
    use_threads(1)
    yield
    use_threads(2)


def captions(time):
    return card(next((text for text, start, end in CAPTIONS if start <= time < end), ""))


def sentences(late_s=0.0):
    return narration({start_s + late_s: text for start_s, text in SENTENCES.items()})


@pytest.fixture(scope="module")
def narrated(tmp_path_factory):
    """The tests share its folder, and so its measurements."""
    return make_clip(tmp_path_factory.mktemp("narrated") / "a.mp4", seconds=8, picture=captions, sound=sentences())


def task_with(folder, *measures, proposals=(), **task):
    items = [
        {"id": f"M{number}", "title": "t", "criticality": "core", "pass_condition": "p", "measure": measure}
        for number, measure in enumerate(measures)
    ]
    rubric = {"task_rubric": items, "program_check_proposals": [{"id": name} for name in proposals]}
    return load_task(write_task(folder, "t", rubric=rubric, **task))


def evidence_of(video, task):
    return gather_evidence(task, Deliverables(video="a.mp4", bare=True), video, video.parent if video else task.folder)


def checks(video, task):
    return {check.id: check for check in builtin_checks(evidence_of(video, task))}


VOCABULARY = [
    ({"kind": "text_shown", "text": "The river is very long", "min_s": 2.5}, "pass"),
    ({"kind": "text_shown", "text": "The river", "min_s": 2.75}, "fail"),
    ({"kind": "text_shown", "text": "The river", "between": [3, 8]}, "fail"),
    ({"kind": "text_shown", "text": "The river", "between": [20, 30], "min_s": 0}, "fail"),
    ({"kind": "text_shown", "text": "We need 2"}, "fail"),
    ({"kind": "text_shown", "text": "欢迎参加", "min_s": 0.7}, "pass"),
    ({"kind": "text_in_order", "texts": ["river", "people", "欢迎"]}, "pass"),
    ({"kind": "text_in_order", "texts": ["people", "river"]}, "fail"),
    ({"kind": "text_in_order", "texts": ["river", "ocean"]}, "fail"),
    ({"kind": "text_absent", "text": "river", "between": [3.5, 8]}, "pass"),
    ({"kind": "text_absent", "text": "river", "between": [3.3, 8]}, "fail"),
    ({"kind": "text_absent", "text": "river", "between": [20, 30]}, "fail"),
    ({"kind": "phrase_spoken", "phrase": "need 25 people"}, "pass"),
    ({"kind": "phrase_spoken", "phrase": "need 35 people"}, "fail"),
    ({"kind": "phrase_spoken", "phrase": "very long", "between": [4, 8]}, "fail"),
    ({"kind": "spoken_while_shown", "phrase": "very long", "text": "river"}, "pass"),
    ({"kind": "spoken_while_shown", "phrase": "very long", "text": "people"}, "fail"),
    ({"kind": "narration_in_sync"}, "pass"),
    ({"kind": "silent", "between": [0, 0.8]}, "pass"),
    ({"kind": "narrated", "language": "en", "min_share": 0.3}, "pass"),
    ({"kind": "narrated", "language": "en", "min_share": 0.8}, "fail"),
    ({"kind": "narrated", "language": "zh"}, "fail"),
    ({"kind": "narrated", "language": "en", "max_words_per_minute": 90}, "unknown"),
    ({"kind": "captioned"}, "pass"),
    ({"kind": "values_given", "values": [25], "names": ["people"]}, "pass"),
    ({"kind": "values_given", "values": [25, 70]}, "fail"),
]


@pytest.mark.parametrize(("measure", "verdict"), VOCABULARY, ids=lambda value: str(value)[:70])
def test_vocabulary(narrated, tmp_path, measure, verdict):
    check = checks(narrated, task_with(tmp_path, measure))["M0"]
    assert (check.verdict, check.level) == (verdict, "measured"), check.measured
    assert check.spans or verdict != "pass"


def test_a_paraphrase_is_no_caption(tmp_path):
    video = make_clip(tmp_path / "a.mp4", seconds=8, picture=lambda _: card("A long river"), sound=sentences())
    check = checks(video, task_with(tmp_path, {"kind": "captioned"}))["M0"]
    assert (check.verdict, check.measured) == ("fail", "2 of 9 words are on screen as they are said")


def test_everything_fails_without_a_video(tmp_path):
    task = task_with(tmp_path, *(measure for measure, _ in VOCABULARY), audio_policy={"narration": "forbidden"})
    assert {check.verdict for check in checks(None, task).values() if check.level == "measured"} == {"fail"}


def test_what_judges_get(narrated, tmp_path):
    evidence = evidence_of(narrated, task_with(tmp_path))
    (start_s, _), text = evidence.video_file.transcript().sentences()[0]
    assert (text, evidence.video_file.transcript().model) == (SENTENCES[1], BASE)
    assert start_s == pytest.approx(1, abs=0.2)
    assert [line.text for line in evidence.video_file.lines_around(2)] == ["The river", "is very long"]
    assert evidence.video_file.lines_around(100) == []


def test_the_sound_decides_what_the_transcript_got_wrong(narrated, tmp_path):
    evidence_of(narrated, task_with(tmp_path / "first")).video_file.transcript()
    folder = shutil.copytree(narrated.parent, tmp_path / "copy")
    (record,) = folder.glob("speech/transcript-en-*.json")
    record.write_text(record.read_text().replace("river", "liver"))
    phrases = ("The river is very long", "The liver is not very long")
    task = task_with(tmp_path, *({"kind": "phrase_spoken", "phrase": phrase} for phrase in phrases))
    found = checks(folder / "a.mp4", task)
    assert 'heard as "The liver is very long."' in found["M0"].measured
    assert (found["M0"].verdict, found["M1"].verdict) == ("pass", "fail")


def test_the_sound_decides_a_slurred_number_and_a_joined_word(narrated, tmp_path):
    heard = evidence_of(narrated, task_with(tmp_path / "first")).video_file.transcript()
    folder = shutil.copytree(narrated.parent, tmp_path / "copy")
    (record,) = folder.glob("speech/transcript-en-*.json")
    slips = {" 25": " plenty five", " very": " verylong.", " long.": ""}
    assert set(slips) <= {word.text for word in heard.words}
    words = tuple(word.model_copy(update={"text": slips.get(word.text, word.text)}) for word in heard.words)
    heard.model_copy(update={"words": words}).write(record)
    verdicts = {"need twenty five people": "pass", "need 35 people": "fail", "river is very": "pass"}
    found = checks(folder / "a.mp4", task_with(tmp_path, *({"kind": "phrase_spoken", "phrase": p} for p in verdicts)))
    assert [found[f"M{number}"].verdict for number in range(3)] == list(verdicts.values())


def test_speech_that_a_task_needs_is_transcribed_during_the_scan(tmp_path, monkeypatch):
    video = make_clip(tmp_path / "a.mp4", seconds=3, sound=sentences())
    evidence = evidence_of(video, task_with(tmp_path, audio_policy={"narration": "required"}))
    monkeypatch.setattr(speech_measure, "whisper", None)
    assert evidence.video_file.transcript().text.endswith("is very long.")


def test_late_narration_is_caught(tmp_path):
    video = make_clip(tmp_path / "a.mp4", seconds=8, picture=captions, sound=sentences(0.5))
    check = checks(video, task_with(tmp_path, {"kind": "narration_in_sync"}))["M0"]
    assert (check.verdict, check.measured.split()[3]) == ("fail", "late")


def test_leaving_out_speech_or_text_fails(tmp_path):
    task = task_with(tmp_path, {"kind": "narration_in_sync"})
    mute = make_clip(tmp_path / "mute" / "a.mp4", picture=captions, audio=False)
    blank = make_clip(tmp_path / "blank" / "a.mp4", seconds=3, picture=lambda _: card(""), sound=sentences())
    assert [checks(video, task)["M0"].verdict for video in (mute, blank)] == ["fail", "fail"]


@pytest.mark.parametrize(
    ("picture", "clip", "verdict"),
    [
        (lambda time: card("Moving", at=(round(100 * time), 50)), {}, "pass"),
        (lambda time: card("Moving" if time % 0.5 < 0.2 else ""), {}, "fail"),
        (lambda _: np.rot90(card("Moving"), -1), {"width": 180, "height": 320, "rotation": 90}, "pass"),
        (lambda _: np.rot90(card("Moving")), {"width": 180, "height": 320}, "pass"),
        (lambda _: card("Moving")[:, ::2], {"width": 160, "pixel_aspect": Fraction(2)}, "pass"),
        (lambda _: card("Moving"), {"frame_times": [5, 6.9, 6.95]}, "pass"),
    ],
    ids=["sliding", "blinking", "rotated", "axis label", "anamorphic", "sparse frames from 5 s"],
)
def test_text_is_followed_as_a_player_shows_it(tmp_path, picture, clip, verdict):
    video = make_clip(tmp_path / "a.mp4", picture=picture, audio=False, **clip)
    check = checks(video, task_with(tmp_path, {"kind": "text_shown", "text": "Moving", "min_s": 1.8}))["M0"]
    assert check.verdict == verdict, check.measured


def test_only_the_window_is_read_and_seeking_keeps_the_clock(tmp_path):
    times = [3 + index / 30 for index in range(240)]
    video = make_clip(
        tmp_path / "a.mp4",
        frame_times=times,
        picture=lambda time: captions(time - 3),
        audio=False,
        codec_options={"g": "40", "bf": "2"},
    )
    evidence = evidence_of(video, task_with(tmp_path))
    found = evidence.video_file.lines((6, 8))
    # The last frame with text is on screen until 7.267 s, which is past the tick at 7.25 s.
    assert [(line.text[:2], line.start_s, line.end_s) for line in found] == [("We", 6, 6.5), ("欢迎", 6.5, 7.333)]
    assert "river" not in (tmp_path / "screen-text.json").read_text()


@pytest.mark.parametrize(("language", "verdict"), [("en", "pass"), ("zh", "fail")])
def test_lesson_checks(narrated, tmp_path, language, verdict):
    task = task_with(tmp_path, proposals=["A-P06", "A-P07"], category="lessons", language=language)
    found = checks(narrated, task)
    assert (found["A-P07"].verdict, found["A-P07"].level) == (verdict, "l1")
    assert 40 < float(found["A-P06"].measured.split()[2].rstrip("%,")) < 65


@pytest.mark.parametrize(("sound", "verdict"), [(sentences(-1), "pass"), (tone(), "fail")])
def test_a_frozen_picture_needs_speech(tmp_path, sound, verdict):
    video = make_clip(tmp_path / "a.mp4", seconds=2.1, picture=lambda _: card(""), sound=sound)
    assert checks(video, task_with(tmp_path, proposals=["P08"], category="papers"))["P08"].verdict == verdict


@pytest.mark.parametrize(("rule", "verdict"), [("required", "pass"), ("forbidden", "fail")])
def test_narration_policy(narrated, tmp_path, rule, verdict):
    task = task_with(tmp_path, audio_policy={"narration": rule})
    assert checks(narrated, task)["audio.narration"].verdict == verdict


def test_a_blip_like_a_voice_is_no_narration(tmp_path, monkeypatch):
    for module, name in ((speech_measure, "voice_spans"), (speech_measure, "utterances")):
        monkeypatch.setattr(module, name, lambda _: [(0.5, 0.6)])
    made_up = SimpleNamespace(sequences_ids=[list(range(400, 408))], no_speech_prob=0.1, scores=[-0.5])
    monkeypatch.setattr(Whisper, "generate", lambda *_, **__: [made_up])
    video = make_clip(tmp_path / "a.mp4", sound=melody)
    task = task_with(tmp_path, audio_policy={"narration": "forbidden"})
    assert checks(video, task)["audio.narration"].verdict == "pass"
    assert evidence_of(video, task).video_file.transcript().words == ()


def melody(times):
    pitch = 180 * 2 ** (np.array([0, 4, 7, 5])[(times * 3).astype(int) % 4] / 12) + 4 * np.sin(35 * times)
    return 0.3 * (np.cumsum(pitch) / 48000 % 1 - 0.5) * (1 - times * 3 % 1)


@pytest.mark.parametrize(
    ("policy", "clip", "failed"),
    [
        ({"narration": "forbidden", "music": "required"}, {"sound": melody}, []),
        ({"narration": "required"}, {"sound": melody}, ["audio.narration"]),
        ({"music": "required"}, {"sound": np.zeros_like}, ["audio.audible", "audio.loudness"]),
        ({"music": "required"}, {"sound": tone(level=0.005)}, ["audio.loudness"]),
        ({"music": "required"}, {"sound": tone(level=1.5)}, ["audio.clipping", "audio.loudness"]),
        (dict.fromkeys(CHANNELS, "forbidden"), {}, ["audio.silent"]),
        (dict.fromkeys(CHANNELS, "forbidden"), {"audio": False}, []),
    ],
)
def test_audio_policy(tmp_path, policy, clip, failed):
    found = checks(make_clip(tmp_path / "a.mp4", **clip), task_with(tmp_path, audio_policy=policy)).values()
    measured = [check for check in found if check.level == "measured"]
    assert measured
    assert [check.id for check in measured if check.verdict != "pass"] == failed


def test_a_missing_model_stops_the_run_and_later_gives_unknown(narrated, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "nothing"))
    policy = {"narration": "forbidden"}
    task = task_with(tmp_path, {"kind": "phrase_spoken", "phrase": "very long"}, audio_policy=policy)
    with pytest.raises(InputError, match=f"there is no folder.*{VARIABLE}"):
        prepare_models([task], print)
    assert [finding.ok for finding in diagnose()] == [True, True, False]
    found = checks(narrated, task)
    assert found["M0"].verdict == found["audio.narration"].verdict == "unknown"


@pytest.mark.parametrize(("name", "words"), [("model.bin", "does not load"), ("tokenizer.json", "lacks tokenizer")])
def test_a_damaged_model_stops_the_run(tmp_path, monkeypatch, name, words):
    folder = shutil.copytree(fetch(BASE), tmp_path / "model")
    os.truncate(folder / name, 10**6 if name == "model.bin" else 0)
    monkeypatch.setenv(VARIABLE, str(folder))
    with pytest.raises(InputError, match=words):
        prepare_models([task_with(tmp_path, audio_policy={"narration": "required"})], print)


def test_the_check_command_does_not_succeed_without_its_model(narrated, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "nothing"))
    task_with(tmp_path, {"kind": "phrase_spoken", "phrase": "very long"})
    assert main(["check", str(narrated), "--task", "t", "--suite", str(tmp_path)]) == 2
    assert "cannot be had" in capsys.readouterr().err


def test_the_check_command_owns_up_to_a_model_that_fails_midway(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pytest_vibevideo.media.text.follow", None)
    task_with(tmp_path, {"kind": "text_absent", "text": "river"})
    assert main(["check", str(make_clip(tmp_path / "a.mp4")), "--task", "t", "--suite", str(tmp_path)]) == 3
    assert "not measurable" in capsys.readouterr().out


def test_an_unknown_that_is_no_fault_leaves_the_check_command_successful(tmp_path, monkeypatch, capsys):
    def ambiguous(*_):
        raise NotMeasurableError("the events repeat", "nobody")

    monkeypatch.setattr(sync, "in_sync", ambiguous)
    task_with(tmp_path, {"kind": "sound_in_sync"})
    assert main(["check", str(make_clip(tmp_path / "a.mp4")), "--task", "t", "--suite", str(tmp_path)]) == 0
    assert "unknown" in capsys.readouterr().out


def test_failed_ocr_does_not_prove_absence(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pytest_vibevideo.media.text.follow", None)
    task = task_with(tmp_path, {"kind": "text_absent", "text": "river"})
    assert checks(make_clip(tmp_path / "a.mp4"), task)["M0"].verdict == "unknown"


def test_the_model_is_asked_for_only_when_a_task_or_panel_needs_it(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "nothing"))
    plain = task_with(tmp_path / "a", {"kind": "text_shown", "text": "x"})
    lesson = task_with(tmp_path / "b", proposals=["P07"], category="lessons")
    prepare_models([plain], print)
    for task, transcripts in ((plain, True), (lesson, False)):
        with pytest.raises(InputError, match="cannot be had"):
            prepare_models([task], print, transcripts=transcripts)


def test_a_task_without_words_loads_no_model(tmp_path):
    task_with(tmp_path)
    arguments = ["check", str(make_clip(tmp_path / "a.mp4")), "--task", "t", "--suite", str(tmp_path)]
    script = (
        f"import sys; from pytest_vibevideo.cli.main import main; assert main({arguments}) == 0;"
        "assert not {'faster_whisper', 'cv2', 'onnxruntime', 'rapidfuzz'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_model_that_fails_midway_is_an_error_and_missing_coverage(project):
    item = make_rubric()["task_rubric"][0] | {"measure": {"kind": "text_absent", "text": "river"}}
    project.task(rubric={"task_rubric": [item]})
    project.videos("tide")
    project.conftest("import sys\nsys.modules['pytest_vibevideo.media.text.follow'] = None")
    assert project.pytest("--system=studio").outcomes == {"tide-studio": "error"}
    assert project.rows()["studio"]["complete"] == 0
    project.conftest("")
    assert project.pytest("--system=studio").outcomes == {"tide-studio": "passed"}
