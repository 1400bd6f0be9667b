"""Written and spoken words for test clips."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import pylopdf_fonts_zh_cn
from PIL import Image, ImageDraw, ImageFont

from pytest_vibevideo.programs import espeak


@cache
def speak(text, language="en", words_per_minute=150):
    """In a new process. eSpeak's sound varies with all that it has said before, and so with the order of the tests."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(espeak.speak, text, language, words_per_minute).result()


@cache
def card(text, size=26, at=(20, 50), shape=(320, 180)):
    image = Image.new("RGB", shape, (30, 50, 90))
    font = ImageFont.truetype(str(pylopdf_fonts_zh_cn.sans_path()), size)
    ImageDraw.Draw(image).multiline_text(at, text, fill="white", font=font)
    return np.asarray(image)


def narration(sentences, language="en"):
    """A sound for `make_clip`, from each start time to what eSpeak says then."""

    def sound(times):
        mixed = np.zeros_like(times)
        for start_s, text in sentences.items():
            speech = speak(text, language)
            clock = start_s + np.arange(len(speech.samples)) / speech.rate
            mixed += 0.7 * np.interp(times, clock, speech.samples, 0, 0)
        return mixed

    return sound
