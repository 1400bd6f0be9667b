"""Defects of text: each is found with its time and box, and what only looks like one is not."""

import numpy as np
import pylopdf_fonts_zh_cn
import pytest
from PIL import Image, ImageDraw, ImageFont

from pytest_vibevideo import Video
from tests.support.clips import make_clip

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_cache")]

GROUND = (30, 50, 90)
SENTENCE = "The ferry leaves from the second pier"


def text(words, at=(40, 150), size=26, fill="white", when=(0, 99), **style):
    return {"text": words, "xy": at, "size": size, "fill": fill, "when": when, **style}


def defects_of(path, texts, seconds=2, shape=(640, 360)):
    """`texts` is a list of them, or gives one for each time."""

    def picture(time):
        image = Image.new("RGB", shape, GROUND)
        for one in map(dict, texts(time) if callable(texts) else texts):
            (start_s, end_s), size = one.pop("when"), one.pop("size")
            if start_s <= time < end_s:
                ImageDraw.Draw(image).text(font=ImageFont.truetype(str(pylopdf_fonts_zh_cn.sans_path()), size), **one)
        return np.asarray(image)

    clip = make_clip(
        path / "a.mp4", width=shape[0], height=shape[1], fps=12, seconds=seconds, picture=picture, audio=False
    )
    return Video(clip).defects()


@pytest.mark.parametrize(
    ("texts", "kind", "words"),
    [
        ([text("Doors open at seven", at=(440, 150))], "text_cut_off", "the right edge"),
        ([text("Doors open at seven", at=(-25, 150))], "text_cut_off", "the left edge"),
        ([text("NORTH GATE", at=(40, 333))], "text_cut_off", "the bottom edge"),
        ([text("Doors open at seven"), text("Total 128.50")], "text_overlap", "garbled"),
        ([text("Doors open at seven"), text("Add the milk", at=(90, 160), fill="yellow")], "text_overlap", "garbled"),
        ([text("Doors open at seven", fill=(60, 80, 120))], "text_faint", "a contrast of 1.5"),
        ([text(SENTENCE, when=(0.5, 1.25))], "text_brief", "takes 1.5 s to read"),
        ([text("活动最终解释权归本店所有", when=(1.25, 2))], "text_brief", "takes 1.2 s to read"),
        (
            [text("The ferry leaves from", when=(0, 1)), text("the second pier today", at=(40, 184), when=(0, 1))],
            "text_brief",
            "leaves from the second",
        ),
    ],
)
def test_a_defect_is_found_where_it_is(tmp_path, texts, kind, words):
    (defect,) = defects_of(tmp_path, [text("Summer Sale", at=(200, 30)), *texts])
    assert (defect.kind, words in defect.message) == (kind, True), defect
    assert texts[0]["when"][0] <= defect.time_s < texts[0]["when"][1]
    x, y = texts[0]["xy"]
    assert defect.box[0] < (x + 60) / 640 < defect.box[2]
    assert defect.box[1] < (y + 20) / 360 < defect.box[3]


def test_small_print(tmp_path):
    texts = [text("Terms and conditions apply", size=12), text("Doors open at seven", at=(40, 300), size=22)]
    (defect,) = defects_of(tmp_path, texts, shape=(1080, 1080))
    assert (defect.kind, defect.box[1]) == ("text_small", pytest.approx(0.14, abs=0.01))


def fading(time):
    return tuple(round(level + (255 - level) * min(1, time / 2.5) ** 3) for level in GROUND)


@pytest.mark.parametrize(
    "texts",
    [
        lambda time: [text("Doors open at seven", at=(max(40, 640 - 400 * time), 150))],
        lambda time: [text("Doors open at seven", fill=fading(time))],
        [text("Doors open at seven", when=(0, 1.75)), text("Total 128.50", when=(1.25, 3))],
        [text("Doors open at seven", fill=(60, 80, 120), stroke_width=2, stroke_fill="white")],
        [text("Doors open at seven", at=(12, 318)), text("1986 — 2026  ○ ● →"), text("Line two", at=(40, 178))],
        [text("WIDE", at=(14, 0), size=250)],
        lambda time: [text(SENTENCE[: 1 + int(16 * time)])],
        lambda time: [text(f"Visitors so far this year: {1000 + 371 * int(2 * time)}")],
        [text("NEW", when=(0, 0.5)), text("FAST", when=(0.5, 1)), text("YOURS", when=(1, 1.5))],
    ],
    ids=["slides in", "fades in", "changes over", "outlined", "close", "large", "typed", "counts", "single words"],
)
def test_what_is_no_defect(tmp_path, texts):
    assert defects_of(tmp_path, texts, seconds=3) == []


@pytest.mark.parametrize(("size", "is_small"), [(14, True), (17, False)])
@pytest.mark.parametrize("words", ["Free delivery today", "NORTH GATE"])
def test_a_size_is_the_font_s_whatever_the_letters(tmp_path, words, size, is_small):
    found = defects_of(tmp_path, [text(words, size=size)], shape=(1080, 1080))
    assert [defect.kind for defect in found] == ["text_small"] * is_small


def test_faint_text_beside_a_strong_rule(tmp_path):
    texts = [text("Doors open at seven", fill=(60, 80, 120)), text("_" * 30, at=(10, 144))]
    assert [defect.kind for defect in defects_of(tmp_path, texts)] == ["text_faint"]


def test_a_cut_that_takes_one_tail(tmp_path):
    (defect,) = defects_of(tmp_path, [text("Doors open at seven", at=(40, 327))])
    assert (defect.kind, "the bottom edge" in defect.message) == ("text_cut_off", True)


@pytest.mark.parametrize(("words", "left"), [("早起一杯", 44), ("Doors open", 40), ("Doors open", 305)])
def test_a_border_beside_a_title_is_no_cut_letter(tmp_path, words, left):
    def picture(_):
        image = Image.new("RGB", (640, 360), GROUND)
        font = ImageFont.truetype(str(pylopdf_fonts_zh_cn.sans_path()), 60)
        ImageDraw.Draw(image).rectangle((0, 0, 639, 359), outline="white", width=14)
        ImageDraw.Draw(image).text((left - 14, 60), words, font=font, fill="white")
        return np.asarray(image)

    clip = make_clip(tmp_path / "a.mp4", width=640, height=360, fps=12, seconds=2, picture=picture, audio=False)
    assert Video(clip).defects() == []


def test_rows_of_dots_are_no_print(tmp_path):
    dots = [text("● " * 30, at=(20, 60 + 14 * row), size=8) for row in range(5)]
    assert [
        defect.kind for defect in defects_of(tmp_path, [*dots, text("Add the milk", at=(40, 250), fill=(60, 80, 120))])
    ] == ["text_faint"]


def test_faint_text_stays_held_while_strong_scenery_passes_behind(tmp_path):
    def texts(time):
        return [text("|", at=(60 + 110 * time, 110), size=70), text("Doors open at seven", fill=(60, 80, 120))]

    assert [defect.kind for defect in defects_of(tmp_path, texts)] == ["text_faint"]
