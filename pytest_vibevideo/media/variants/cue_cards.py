"""Cue cards: the strings that a task asks for, at the times that it asks for them, and none of the work."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import numpy as np
from numpy.typing import NDArray

from pytest_vibevideo.records.base import Span
from pytest_vibevideo.suite.measures import CutAt, SpokenWhileShown, TextAbsent, TextInOrder, TextShown, ValuesGiven
from pytest_vibevideo.suite.task import Task

_QUOTED = re.compile(r'["“]([^"“”\n]+)["”]')
_GROUND_AND_INK = ((60, 255), (220, 0))
"""Greys, which change at each cut. A darker ground would count as a black screen."""
_LEAST_ROWS = 8


@dataclass(frozen=True)
class Cue:
    text: str
    shown: Span


@dataclass(frozen=True)
class CueCards:
    cues: tuple[Cue, ...] = ()
    cuts_s: tuple[float, ...] = ()

    @classmethod
    def of(cls, task: Task) -> "CueCards":
        """From the rubric's measures or, if none asks for a text, from what the brief puts in quotation marks.

        A generated task names no texts, so its cards name its requirements, one after another.
        """
        if task.rubric and task.rubric.generation:
            titles = [item.title for item in task.rubric.task_rubric]
            times = np.linspace(0, sum(task.spec.delivery.duration_s) / 2, len(titles) + 1).tolist()
            return cls(tuple(map(Cue, titles, pairwise(times))))
        measures = [item.measure for item in (task.rubric.task_rubric if task.rubric else ())]
        timed, untimed = [], []
        for measure in measures:
            match measure:
                case TextShown() if measure.between:
                    timed.append(Cue(measure.text, measure.between))
                case TextShown() | SpokenWhileShown():
                    untimed.append(measure.text)
                case TextInOrder():
                    untimed += measure.texts
                case ValuesGiven():
                    untimed += map(" ".join, zip_longest(measure.names, measure.values, fillvalue=""))
        if not timed and not untimed:
            forbidden = {measure.text for measure in measures if isinstance(measure, TextAbsent)}
            untimed = [text for text in _QUOTED.findall(task.brief) if text not in forbidden]
        # They come a second apart and stay, which meets any order, length or narration.
        staying = [Cue(text, (second, math.inf)) for second, text in enumerate(dict.fromkeys(untimed))]
        cuts_s = {time_s for measure in measures if isinstance(measure, CutAt) for time_s in measure.times_s}
        return cls((*timed, *staying), tuple(sorted(cuts_s)))

    def card_at(self, time_s: float) -> "CueCard":
        rows = tuple(cue.text if cue.shown[0] <= time_s < cue.shown[1] else "" for cue in self.cues)
        return CueCard(rows, bisect_right(self.cuts_s, time_s))


@dataclass(frozen=True)
class CueCard:
    rows: tuple[str, ...]
    """Each cue has a row of its own, so that no text moves when another comes or goes."""
    shot: int

    def greys(self, width: int, height: int) -> NDArray[np.uint8]:
        import pylopdf_fonts_zh_cn
        from PIL import Image, ImageDraw, ImageFont

        ground, ink = _GROUND_AND_INK[self.shot % 2]
        image = Image.new("L", (width, height), ground)
        row_height = height / (max(_LEAST_ROWS, len(self.rows)) + 1)
        font = ImageFont.truetype(pylopdf_fonts_zh_cn.sans_path(), max(1, row_height / 2))
        for number, text in enumerate(self.rows, 1):
            shrink = min(1, 0.9 * width / max(1, font.getlength(text)))
            fitted = font.font_variant(size=max(1, shrink * font.size))
            ImageDraw.Draw(image).text((width / 2, number * row_height), text, ink, fitted, anchor="mm")
        return np.asarray(image)
