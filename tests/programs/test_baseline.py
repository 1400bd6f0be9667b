"""The baseline, run as the sandbox runs it, with its delivery measured by decoding."""

import json
import shutil
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest

from pytest_vibevideo.programs import baseline
from pytest_vibevideo.suite.spec import TaskSpec

ENGLISH = "Explain why the sky is blue. Air scatters short waves the most.\n\n- End on a red sunset over the sea."
CHINESE = "先画出直角三角形。再用四个三角形拼成一个大正方形，由面积相等推出结论。"
CHANNELS = ("narration", "music", "effects", "ambience")
# Stands in for the sandbox, where the plugin cannot be imported.
HIDE_PLUGIN = "import sys; sys.modules['pytest_vibevideo'] = None"


def only(**rules):
    return dict.fromkeys(CHANNELS, "forbidden") | rules


@pytest.fixture(scope="module")
def mount(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agent")
    shutil.copytree(Path(baseline.__file__).parents[1], folder / "programs")
    (folder / "sitecustomize.py").write_text(HIDE_PLUGIN)
    return folder


@pytest.fixture
def render(tmp_path, mount):
    def run(delivery=(), prompt=ENGLISH, **task):
        delivery = {"width": 160, "height": 90, "fps": 10, "duration_s": [8, 8], **dict(delivery)}
        spec = TaskSpec.model_validate({"task_id": "t", "title": "Sky", "language": "en", "delivery": delivery, **task})
        (tmp_path / "task.json").write_text(spec.model_dump_json(exclude_none=True), encoding="utf-8")
        (tmp_path / "prompt.txt").write_text(prompt, encoding="utf-8")
        subprocess.run(
            [sys.executable, "-m", "programs.baseline"], cwd=tmp_path, env={"PYTHONPATH": str(mount)}, check=True
        )
        return tmp_path / "video.mp4"

    return run


def pictures(video):
    with av.open(video) as container:
        return np.array([frame.to_ndarray(format="gray") for frame in container.decode(video=0)], int)


def sound(video):
    with av.open(video) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
        return samples, container.streams.audio[0].codec_context.rate


def audible_tenths(video):
    samples, rate = sound(video)
    step = rate // 10
    return np.abs(samples[: len(samples) // step * step]).reshape(-1, step).max(axis=1) > 0.02


def cards(video):
    return json.loads(video.with_name("timeline.json").read_bytes())["cards"]


def test_delivers_moving_cards_and_a_project_that_renders_them_again(render, tmp_path):
    video = render()
    manifest = json.loads((tmp_path / "submission.json").read_bytes())
    assert set(manifest) == {"video", "project", "timeline", "notes"}
    assert all((tmp_path / name).exists() for name in manifest.values())
    assert not (tmp_path / "render.part").exists()
    assert [card["text"] for card in cards(video)][:2] == ["Sky", "Explain why the sky is blue."]
    frames = pictures(video)
    assert all((before != after).any() for before, after in pairwise(frames))
    for card in cards(video):
        assert frames[round((card["start_s"] + card["end_s"]) * 5), 36:54].max() > 150

    project = tmp_path / manifest["project"]
    subprocess.run([sys.executable, "-m", "programs.baseline"], cwd=project, env={}, check=True)
    assert np.array_equal(pictures(project / "video.mp4"), frames)


@pytest.mark.parametrize(
    ("delivery", "rate", "count"),
    [
        ({"width": 90, "height": 160, "fps": 29.97, "duration_s": [2, 3], "frame_count": 61}, "30000/1001", 61),
        ({"width": 101, "height": 75, "fps": 12.5, "duration_s": [2, 2]}, "25/2", 25),
        ({"width": 320, "height": 16, "fps": 1, "duration_s": [5, 60]}, "1", 6),
    ],
)
def test_size_rate_and_length_are_exact(render, delivery, rate, count):
    with av.open(render(delivery)) as container:
        frames = list(container.decode(video=0))
    assert (frames[0].width, frames[0].height) == (delivery["width"], delivery["height"])
    assert [frame.pts * frame.time_base for frame in frames] == [n / Fraction(rate) for n in range(count)]


def test_encoding_keys_are_honoured(render):
    video = render({"profile": "High", "audio_sample_rate": 44100, "audio_channels": 1, "mean_mbps": [1, 2]})
    with av.open(video) as container:
        picture, audio = container.streams
        assert (picture.name, picture.profile, picture.codec_context.pix_fmt) == ("h264", "High", "yuv420p")
        assert (audio.name, audio.profile, audio.codec_context.rate, audio.codec_context.channels) == (
            "aac",
            "LC",
            44100,
            1,
        )
        assert picture.sample_aspect_ratio == 1
        assert 1e6 < picture.codec_context.bit_rate < container.bit_rate < 2e6
    data = video.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


def test_a_size_limit_lowers_the_rate(render):
    size = {"width": 640, "height": 360}
    free = render(size, audio_policy=only()).stat().st_size
    assert render({**size, "max_file_mb": free / 2e6}, audio_policy=only()).stat().st_size <= free / 2


@pytest.mark.parametrize(("language", "prompt"), [("en", ENGLISH), ("zh", CHINESE), ("xx", "")])
def test_narration_fills_the_video_and_keeps_to_its_card(render, language, prompt):
    policy = only(narration="required")
    video = render(
        {"duration_s": [16, 16]}, prompt, title="Why the sky is blue", language=language, audio_policy=policy
    )
    audible = audible_tenths(video)
    assert len(audible) == 160
    assert audible.mean() > 0.6
    for card in cards(video):
        start, end = round(card["start_s"] * 10), round(card["end_s"] * 10)
        assert audible[start : start + 5].any()
        assert not audible[start] | audible[end - 1]


def test_all_channels_at_once_do_not_clip(render):
    samples, _ = sound(render({"audio_channels": 1}, audio_policy=dict.fromkeys(CHANNELS, "required")))
    assert 0.3 < np.abs(samples).max() < 0.95


def test_effects_alone_sound_only_at_card_changes(render):
    video = render(audio_policy=only(effects="optional"))
    onsets = np.flatnonzero(np.diff(audible_tenths(video).astype(int), prepend=0) == 1) / 10
    assert onsets == pytest.approx([card["start_s"] for card in cards(video)], abs=0.11)


def test_forbidden_sound_is_absent(render, tmp_path):
    with av.open(render(audio_policy=only(), category="lessons")) as container:
        assert not container.streams.audio
    assert "Sound: none." in (tmp_path / "notes.md").read_text()
    assert not audible_tenths(render({"audio_required": True}, audio_policy=only())).any()
