"""Text that is hard to read, and the reading that is done during the scan."""

from pathlib import Path

import numpy as np
import pylopdf_fonts_zh_cn
import pytest
from PIL import Image, ImageDraw, ImageFont

from pytest_vibevideo import Video
from pytest_vibevideo.media.stored_scan import stored_scan
from pytest_vibevideo.media.text import screen
from pytest_vibevideo.media.text.screen import TextRequest
from tests.support.clips import make_clip
from tests.support.words import card

pytestmark = pytest.mark.slow
SHAPE = (640, 360)


def clip_of(tmp_path, picture, seconds=1):
    return make_clip(
        tmp_path / "clip.mp4", width=640, height=360, fps=12, seconds=seconds, picture=picture, audio=False
    )


def tiles(word, ground, tile, ink, outline=None):
    image = Image.new("RGB", SHAPE, ground)
    draw, font = ImageDraw.Draw(image), ImageFont.truetype(str(pylopdf_fonts_zh_cn.sans_path()), 66)
    for place, letter in enumerate(word):
        x = 150 + 113 * place
        draw.rounded_rectangle((x - 50, 130, x + 50, 230), 8, tile, outline, 3)
        draw.text((x, 180), letter, ink, font, anchor="mm", stroke_width=1)
    return np.asarray(image)


@pytest.mark.parametrize("colours", [("navy", "ivory", "navy"), ("white", "seagreen", "white")])
def test_letters_on_tiles(tmp_path, colours):
    video = Video(clip_of(tmp_path, lambda _: tiles("COLD", *colours)), folder=tmp_path)
    assert video.shows("COLD")
    assert not video.shows("GOLD")


@pytest.mark.parametrize(("shown", "other"), [("QUIZ", "QUIT"), ("SOIL", "SAIL"), ("0 1 0 0", "OLOO")])
def test_characters_in_outlined_boxes(tmp_path, shown, other):
    picture = tiles(shown.replace(" ", ""), "navy", "navy", "ivory", "ivory")
    video = Video(clip_of(tmp_path, lambda _: picture), folder=tmp_path)
    assert video.shows(shown)
    assert not video.shows(other)


@pytest.mark.parametrize(("character", "size"), [("一", 60), ("一", 160), ("7", 30)])
def test_a_lone_character(tmp_path, character, size):
    video = Video(clip_of(tmp_path, lambda _: card(character, size, (240, 60), SHAPE)), folder=tmp_path)
    assert [line.text for line in video.text()] == [character]


@pytest.fixture
def among_grass(tmp_path):
    """A frame of a model-made video, with its scan and all that the quick search reads."""
    picture = np.asarray(Image.open(Path(__file__).with_name("caption-in-grass.jpg")))
    clip = make_clip(tmp_path / "a.mp4", width=960, height=540, fps=2, seconds=1, picture=lambda _: picture)
    stored_scan(clip, tmp_path, text=[TextRequest((0, 1))])
    assert "Summer" not in [line.text for line in screen.stored_seconds(tmp_path)[0].lines]
    return Video(clip, folder=tmp_path)


@pytest.mark.parametrize(
    "finds",
    [
        lambda video: video.shows("Summer"),
        lambda video: not video.check({"kind": "text_absent", "text": "Summer"}),
        lambda video: "Summer" in [line.text for line in video.text()],
    ],
    ids=["shown", "absent", "listed"],
)
def test_a_word_among_clutter_is_found_by_the_close_search(among_grass, finds):
    assert finds(among_grass)


def test_one_changed_digit_among_text_that_stays(tmp_path):
    def picture(time):
        return card(f"Opening hours\nRoom {15 if time < 1.25 else 16}\nSecond floor", 30, shape=SHAPE)

    lines = Video(clip_of(tmp_path, picture, 2), folder=tmp_path).text()
    assert [(line.text, line.start_s, line.end_s) for line in lines] == [
        ("Opening hours", 0, 2),
        ("Room 15", 0, 1.25),
        ("Second floor", 0, 2),
        ("Room 16", 1.25, 2),
    ]


def test_a_skim_answers_yes_without_a_second_decode_and_never_no(tmp_path, monkeypatch):
    clip = clip_of(tmp_path, lambda time: card("Big sale\nends today" if time >= 0.75 else "7", 30, shape=SHAPE), 3)
    stored_scan(clip, tmp_path, text=[TextRequest((0, 9), text, 1) for text in ("big sale ends", "7")])
    video = Video(clip, folder=tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(screen, "_read_from", None)
        assert video.shows("big sale ends", min_s=2).start_s == 0.75
    assert video.shows("7", min_s=0.5)


def test_a_skim_for_a_first_appearance_ends_soon_after_it(tmp_path, monkeypatch):
    clip = clip_of(tmp_path, lambda time: card("Second" if time >= 1.5 else "First", 30, shape=SHAPE), 6)
    stored_scan(clip, tmp_path, text=[TextRequest((0, 9), text, until_seen=True) for text in ("First", "Second")])
    assert list(screen.stored_seconds(tmp_path)) == [0, 1, 2, 3]
    monkeypatch.setattr(screen, "_read_from", None)
    assert Video(clip, folder=tmp_path).shows_in_order("First", "Second")


def test_what_an_earlier_method_read_is_read_again(tmp_path):
    video = Video(clip_of(tmp_path, lambda _: card("Sale", shape=SHAPE)), folder=tmp_path)
    (tmp_path / "screen-text.json").write_text('{"model": "any", "seconds": [{"start_s": 0, "looks": 2, "lines": []}]}')
    assert video.shows("Sale")


def test_a_line_ends_with_the_video(tmp_path):
    video = Video(clip_of(tmp_path, lambda _: card("Opening hours", 30, shape=SHAPE), 1.5), folder=tmp_path)
    assert [line.end_s for line in video.text()] == [1.5]
