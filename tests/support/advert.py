"""The files that the examples in docs/reference/video.md are about."""

import math
import shutil
from functools import cache

import numpy as np
import pylopdf_fonts_zh_cn
from PIL import Image, ImageDraw, ImageFont

from tests.support.clips import make_clip
from tests.support.pictures import LOGO, drawing, logo
from tests.support.words import narration

_LOGO = LOGO.replace("#e23d5b", "#f08020")  # red is kept for the ball
_SHOTS = {
    0: "#14285a",
    3: "#8050b0",
    3.42: "#203050",
    4: "#903090",
    5: "#14285a",
    6: "#8050b0",
    6.7: "#203050",
    7.29: "#903090",
}
_NOTES = {3: 880, 3.42: 660, 4: 261.6, 5: 329.6, 6: 392, 6.7: 523, 7.29: 784}
_TEXTS = {0: "Summer Sale", 4: "3", 5: "2", 6: "1", 6.7: "Ends Friday", 7.29: "Ends Friday"}


@cache
def _shot(start_s):
    bars = [
        ("#20d0e0", (300 + 220 * index, 950 - 5 * value, 460 + 220 * index, 950))
        for index, value in enumerate((40, 70, 100))
    ]
    image = Image.fromarray(
        drawing((logo(260, _LOGO), 1680, 880), boxes=bars * (start_s > 6), ground=_SHOTS[start_s], size=(1920, 1080))
    )
    text = _TEXTS.get(start_s, "")
    font = ImageFont.truetype(str(pylopdf_fonts_zh_cn.sans_path()), 170)
    ImageDraw.Draw(image).text((960, 540 if text.isdigit() else 230), text, "white", font, "mm")
    return image


def _picture(time):
    image = _shot(max(start_s for start_s in _SHOTS if start_s <= time + 0.01))
    if time < 3:
        part, image = min(1, time / 2.5), image.copy()
        ImageDraw.Draw(image).circle((1920 * (0.1 + 0.5 * part), 1080 * (0.8 - part * (1 - part))), 48, "#e02020")
    return np.asarray(image)


def _sound(clock):
    mixed = narration({0.4: "Everything is half price."})(clock)
    for start_s, hertz in _NOTES.items():
        since = np.maximum(0, clock - start_s)
        mixed += 0.4 * np.exp(-20 * since) * np.sin(2 * np.pi * hertz * since)
    return mixed


def write_advert(folder):
    make_clip(folder / "out/ad.mp4", width=1920, height=1080, fps=24, seconds=8, picture=_picture, sound=_sound)
    shutil.copytree(folder / "out", folder / "approved")
    make_clip(
        folder / "out/spinner.mp4",
        picture=lambda time: drawing(
            discs=[("gold", 160 + 50 * math.cos(math.pi * time), 90 + 50 * math.sin(math.pi * time), 15)]
        ),
    )
    (folder / "logo.svg").write_text(_LOGO)
    logo(400, _LOGO).save(folder / "logo.png")
    logo(400, LOGO.replace("#f2b705", "#30b050")).save(folder / "old-logo.png")
