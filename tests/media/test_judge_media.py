"""The frames and proxies that judges are shown."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from pytest_vibevideo.media import judge_writer, sampling
from pytest_vibevideo.media.detectors import plane_pixels, same_pixels
from pytest_vibevideo.media.judge_media import JudgeMedia
from pytest_vibevideo.media.scan import scan
from tests.support.clips import make_clip
from tests.support.ffmpeg import remade

COLOURS = np.array([[(220, 30, 30), (30, 200, 60)], [(0, 0, 0), (255, 255, 255)]], np.uint8)


def quarters(time):
    return COLOURS.repeat(90, axis=0).repeat(160, axis=1)


def corners(image):
    pixels = np.asarray(image.convert("RGB"), int)
    return pixels[10 :: pixels.shape[0] - 20, 10 :: pixels.shape[1] - 20]


def prepared(path):
    folder = path.with_name("media")
    scan(path, judge_media=folder)
    return folder, JudgeMedia.read(folder / "media.json")


def frames_of(path):
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_image()) for frame in container.decode(video=0)]


@pytest.mark.parametrize(
    ("seconds", "count", "edge", "fps"),
    [(6, 24, 1280, 4), (90, 90, 1280, 4), (200, 170, 1024, 2), (600, 230, 896, 1), (900, 300, 768, 0.5)],
)
def test_counts_and_sizes_follow_the_protocol(tmp_path, seconds, count, edge, fps):
    rate = Fraction(300, seconds)
    path = make_clip(tmp_path / "clip.mp4", width=1600, height=16, fps=rate, seconds=seconds, audio=False)
    folder, media = prepared(path)
    times = [frame.time_s for frame in media.frames]
    assert (len(times), media.inline_fps, media.has_audio) == (count, fps, False)
    assert (times[0], times[-1]) == (0, pytest.approx(seconds - 1 / rate))
    assert np.diff(times).max() <= seconds / (count - 1) + 1 / rate
    assert Image.open(folder / media.frames[-1].file).width == edge
    small = scan(folder / media.small)
    assert (small.width, small.fps, small.duration_s) == (480, 2, seconds)


@pytest.mark.parametrize(("plane", "levels", "is_same"), [(0, 2, True), (0, -3, False), (2, 3, False)])
def test_one_pixel_makes_another_picture_unless_it_is_only_retouched(plane, levels, is_same):
    first, second = (av.VideoFrame.from_ndarray(np.full((96, 64), 100, np.uint8), "yuv420p") for _ in range(2))
    plane_pixels(second, plane)[:, 0] = 101
    plane_pixels(second, plane)[21, 13] = 100 + levels
    assert same_pixels(first, second) == is_same


def test_each_picture_is_the_one_of_its_time(tmp_path, monkeypatch):
    monkeypatch.setattr(judge_writer, "_copy_fits", lambda file: False)
    folder, media = prepared(make_clip(tmp_path / "clip.mp4", fps=20, picture=lambda time: round(time * 120)))
    shown = [(frame.time_s, Image.open(folder / frame.file)) for frame in media.frames]
    shown += frames_of(folder / media.small) + frames_of(folder / media.inline)
    assert len(shown) == 24 + 4 + 8
    assert [corners(image).mean() for _, image in shown] == pytest.approx([time * 120 for time, _ in shown], abs=2.9)


@pytest.mark.parametrize(
    ("matrix", "tag", "levels", "pixel_format"),
    [
        ("bt601", "unknown", "tv", "yuv420p"),
        ("bt709", "bt709", "tv", "yuv420p"),
        ("bt709", "bt709", "pc", "yuvj420p"),
        ("bt2020", "bt2020nc", "tv", "yuv420p10le"),
    ],
)
def test_colours_are_kept(tmp_path, matrix, tag, levels, pixel_format):
    rgb = make_clip(tmp_path / "rgb.mp4", picture=quarters, seconds=0.2, codec="libx264rgb", pixel_format="rgb24")
    convert = f"scale=out_color_matrix={matrix}:out_range={levels},format={pixel_format}"
    for path in (rgb, remade(rgb, "clip.mp4", "-vf", convert, "-colorspace", tag, "-color_range", levels)):
        folder, media = prepared(path)
        for image in (Image.open(folder / media.frames[0].file), frames_of(folder / media.small)[0][1]):
            assert np.abs(corners(image) - COLOURS).max() <= 6


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_pictures_are_upright(tmp_path, rotation):
    path = make_clip(tmp_path / "clip.mp4", picture=quarters, seconds=0.2, rotation=rotation)
    folder, media = prepared(path)
    copies = (frames_of(folder / name)[0][1] for name in (media.small, media.inline))
    for image in (Image.open(folder / media.frames[0].file), *copies):
        assert np.abs(corners(image) - np.rot90(COLOURS, rotation // 90)).max() <= 6
    assert (scan(folder / media.inline).rotation, scan(folder / media.small).rotation) == (0, 0)


def test_pictures_have_the_displayed_shape(tmp_path):
    folder, media = prepared(make_clip(tmp_path / "clip.mp4", seconds=0.2, pixel_aspect=Fraction(3, 2), rotation=90))
    inline = scan(folder / media.inline)
    assert Image.open(folder / media.frames[0].file).size == (inline.width, inline.height) == (180, 480)


@pytest.mark.parametrize("copied", [True, False])
def test_nothing_names_the_system(tmp_path, monkeypatch, copied):
    monkeypatch.setattr(judge_writer, "_copy_fits", lambda file: copied)
    path = make_clip(tmp_path / "made-by-acme.mp4", title="made by acme")
    assert b"acme" in path.read_bytes()
    folder, media = prepared(path)
    assert media.inline_is_proxy != copied
    assert [file.name for file in folder.iterdir() if b"acme" in file.read_bytes()] == []
    assert scan(folder / media.inline).frame_count == (60 if copied else 8)


def test_noise_stays_within_the_sizes(tmp_path, monkeypatch):
    """Half a minute, with a thirtieth of the bytes that a quarter of an hour gets."""
    for module, name in [(sampling, "SMALL_BYTES"), (sampling, "INLINE_BYTES"), (judge_writer, "_SOUND_BYTES")]:
        monkeypatch.setattr(module, name, getattr(module, name) // 30)
    monkeypatch.setattr(judge_writer, "_ENCODED_SOUND_BYTES", judge_writer._ENCODED_SOUND_BYTES // 30)
    dice = np.random.default_rng(0)
    noise = {
        "picture": lambda time: dice.integers(0, 2, (270, 480, 1), np.uint8) * 255,
        "sound": lambda times: dice.uniform(-0.5, 0.5, (2, len(times))),
    }
    folder, media = prepared(make_clip(tmp_path / "clip.mp4", width=480, height=270, fps=2, seconds=30, **noise))
    assert media.inline_is_proxy
    assert (folder / media.inline).stat().st_size < 34e6 / 30
    assert (folder / media.small).stat().st_size < 12e6 / 30
    small = scan(folder / media.small)
    assert (small.frame_count, small.audio.duration_s) == (60, pytest.approx(30, abs=0.1))


def test_a_second_scan_leaves_nothing_of_the_first(tmp_path):
    prepared(make_clip(tmp_path / "clip.mp4"))
    folder, media = prepared(make_clip(tmp_path / "clip.mp4", seconds=0.1))
    assert sorted(file.name for file in folder.glob("*.jpg")) == [frame.file for frame in media.frames]
